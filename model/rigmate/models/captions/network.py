"""Embeds a window of motion, of any length, so that it lies nearest to the code of its action."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.arrays import Floats
from ..features import FPS
from .landmarks import BUILD_SIZE, PATH, TURN, VECTORS, Landmarks

ROWS = 24  # every window is averaged or stretched to so many
LONGEST = 5 * FPS  # frames of a window
CHANNELS = 3 * VECTORS
ROW_SIZE = 4 * CHANNELS + 8
SUMMARY_SIZE = 4 * CHANNELS + BUILD_SIZE + 4


@dataclass(frozen=True)
class Sizes:
    width: int = 128
    blocks: int = 3


def describe_windows(windows: Sequence[Landmarks]) -> tuple[Tensor, Tensor]:
    """The network's inputs: (N, ROWS, ROW_SIZE) and (N, SUMMARY_SIZE).

    Changes go through arcsinh, so that a breath and a fall both show. Speeds are taken before frames are averaged.
    """
    stacked = []
    for window in windows:
        values = window.vectors.reshape(len(window), CHANNELS)
        speeds = np.diff(values, axis=0) * FPS
        stacked.append(_row_weights(len(speeds)) @ np.hstack([(values[1:] + values[:-1]) / 2, speeds, np.abs(speeds)]))
    poses, velocities, activity = torch.from_numpy(np.stack(stacked)).split(CHANNELS, dim=-1)
    seconds = torch.tensor([(len(window) - 1) / FPS for window in windows])[:, None]
    seams = torch.from_numpy(np.stack([(window.vectors[-1] - window.vectors[0]).ravel() for window in windows]))
    builds = torch.from_numpy(np.stack([window.build for window in windows]))

    mean = poses.mean(dim=1, keepdim=True)
    changes = poses - mean
    way = poses[..., [3 * PATH, 3 * PATH + 2, 3 * TURN]].cumsum(dim=1) * seconds[..., None] / ROWS
    effort, times = activity.mean(dim=2, keepdim=True), torch.linspace(-1, 1, ROWS).expand(len(poses), -1)[..., None]
    usual = effort.mean(dim=1, keepdim=True) + 0.01
    extras = [_compress(2 * way), times, times.abs(), effort / usual - 1, (effort + 0.01).log() / 2]
    extras.append(seconds.log()[:, None].expand(-1, ROWS, -1))
    rows = [_compress(2 * poses), _compress(10 * changes) / 1.5, _compress(velocities), _compress(2 * activity) / 2]
    summary = [_compress(2 * mean[:, 0]), _compress(20 * changes.square().mean(dim=1).sqrt()) / 2, _compress(4 * seams)]
    summary += [_compress(4 * activity.mean(dim=1)) / 2, builds, seconds.log(), usual[:, 0].log()]
    summary += [(seams.abs().mean(dim=1, keepdim=True) + 0.02).log() + 3, effort.amax(dim=1) / usual[:, 0] - 2]
    return torch.cat([*rows, *extras], dim=-1), torch.cat(summary, dim=-1)


class Block(nn.Module):
    """Each row sees its neighbours at some distance, and the mean of all rows."""

    def __init__(self, width: int, distance: int) -> None:
        super().__init__()
        self.distance, self.norm = distance, nn.LayerNorm(width)
        self.near, self.whole = nn.Linear(3 * width, 2 * width), nn.Linear(width, 2 * width, bias=False)
        self.out = nn.Linear(2 * width, width)

    def forward(self, rows: Tensor) -> Tensor:
        normed = self.norm(rows)
        padded = functional.pad(normed, (0, 0, self.distance, self.distance))
        near = self.near(torch.cat([padded[:, :ROWS], normed, padded[:, -ROWS:]], dim=-1))
        return rows + self.out(functional.relu(near + self.whole(normed.mean(dim=1, keepdim=True))))


class MotionEncoder(nn.Module):
    """Gives (N, 2 * width)."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width = sizes.width
        self.blocks_in = nn.ModuleList([nn.Linear(ROW_SIZE, width), nn.Linear(SUMMARY_SIZE, width)])
        self.blocks = nn.Sequential(*(Block(width, 2**number) for number in range(sizes.blocks)))
        self.norm = nn.LayerNorm(width)
        self.blocks_out = nn.Sequential(nn.Dropout(0.15), nn.Linear(3 * width, 2 * width), nn.GELU(), nn.Dropout(0.15))

    def forward(self, rows: Tensor, summary: Tensor) -> Tensor:
        whole = self.blocks_in[1](summary)
        rows = self.norm(self.blocks(self.blocks_in[0](rows) + whole[:, None]))
        return self.blocks_out(torch.cat([rows.mean(dim=1), rows.max(dim=1).values, functional.gelu(whole)], dim=-1))


def _compress(values: Tensor) -> Tensor:
    """Arcsinh, which torch's own computes one value at a time."""
    return (values.abs() + (values.square() + 1).sqrt()).log().copysign(values)


@lru_cache(maxsize=2 * LONGEST)
def _row_weights(steps: int) -> Floats:
    """(ROWS, steps)"""
    spacing = steps / ROWS
    distances = np.abs((np.arange(ROWS)[:, None] + 0.5) * spacing - 0.5 - np.arange(steps))
    weights = np.maximum(0, 1 - distances / max(1.0, 0.75 * spacing))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
