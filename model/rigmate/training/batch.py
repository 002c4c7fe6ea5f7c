"""Training windows as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..anatomy.body import Body
from ..core.arrays import Floats, find_short_gaps
from ..models.builtin.denoiser import Bodies, Conditions
from ..models.features import CHANNELS, CONTACT, HEIGHT, PATH, POSITION
from ..models.sampling.conditioning import KeyCondition
from ..network.tensors import concatenate, pad_to
from .dataset import Window

FURTHEST = 12.0  # a cartoon can snap from pose to pose right beside a key
HIPS_WEIGHT, SOLE_WEIGHT = 4.0, 2.0
BUSY_SHARE, MOST_BUSY = 0.35, 10.0
LONGEST_BRIDGE = 45  # frames
MEAN_CHANCE = 0.75  # short gaps are filled mostly from the first step's estimate
ROUND_SIZE = 10  # several bodies are filled up to a round number of bones, so that a GPU meets few shapes


@dataclass(frozen=True)
class Batch:
    """N windows on S bodies."""

    bodies: Bodies
    given: Conditions
    residuals: Tensor  # (N, F, B, channels)
    weights: Tensor  # (N, 1, B, channels) for a mean over the bones, of which some may be padding
    bridges: Tensor  # (N, F, F) from errors of the path's residual to the drift of the root
    lifts: Tensor  # (N, F) likewise, from errors of the hips' height
    is_guided: Tensor  # (N,) by an example

    def __len__(self) -> int:
        return len(self.residuals)

    @property
    def is_gap(self) -> Tensor:
        """(N,): it has short gaps between whole poses, and no example."""
        return self.lifts.any(1) & ~self.is_guided

    @classmethod
    def of(cls, by_body: Sequence[tuple[Body, Sequence[Window]]]) -> "Batch":
        bodies = [body for body, _ in by_body]
        size = len(bodies[0]) if len(bodies) == 1 else -(-max(map(len, bodies)) // ROUND_SIZE) * ROUND_SIZE
        keys = [window.keys for _, windows in by_body for window in windows]
        bridges, lifts = (
            torch.from_numpy(np.stack(each, dtype=np.float16)) for each in zip(*map(_bridges, keys), strict=True)
        )
        return cls(
            Bodies.of(bodies, size),
            *concatenate([_by_bone(body, windows, size) for body, windows in by_body]),
            bridges,
            lifts,
            torch.tensor([bool(each.guided.any()) for each in keys]),
        )


@dataclass(frozen=True)
class Noise:
    """All the random inputs of a batch's loss."""

    t: Tensor
    tokens: Tensor

    @classmethod
    def like(cls, batch: Batch, seed: int) -> "Noise":
        device = batch.residuals.device
        generator = torch.Generator(device).manual_seed(seed)
        # Motion is so redundant that only the highest noise levels are hard to denoise, so favour those.
        t = 0.9 * torch.rand(len(batch), generator=generator, device=device) ** 2
        is_mean = batch.is_gap & (torch.rand(len(batch), generator=generator, device=device) < MEAN_CHANCE)
        tokens = torch.randn(batch.given.guide.shape, generator=generator, device=device)
        return cls(t * ~is_mean, tokens * ~is_mean[:, None, None, None])


def _by_bone(body: Body, windows: Sequence[Window], size: int) -> tuple[Conditions, Tensor, Tensor]:
    def pad(tensor: Tensor) -> Tensor:
        return tensor if size == len(body) else pad_to(tensor, size, 2)

    given = Conditions.of(*zip(*((each.keys, each.code, each.targets) for each in windows), strict=True))
    residuals = np.stack([each.keys.residual_of(each.features) for each in windows], dtype=np.float32)
    return (
        replace(given, guide=pad(given.guide), hints=pad(given.hints)),
        pad(torch.from_numpy(residuals).clamp_(-FURTHEST, FURTHEST)),
        pad(_weights(body, np.stack([each.features for each in windows], dtype=np.float32)) * size / len(body)),
    )


def _bridges(keys: KeyCondition) -> tuple[Floats, Floats]:
    """In a short gap between whole poses, the errors of the steps add up, less what the next key corrects."""
    frames = len(keys.path)
    bridges = np.zeros((frames, frames))
    for start, stop in find_short_gaps(keys.poses.all(axis=1) & keys.path, LONGEST_BRIDGE):
        steps = stop - start + 1
        bridges[start : stop + 1, start - 1 : stop] = np.tri(steps) - np.arange(1, steps + 1)[:, None] / steps
    return bridges * keys.leeway[:, 0, PATH[0]], bridges.any(axis=1) * keys.leeway[:, 0, HEIGHT]


def _weights(body: Body, windows: Floats) -> Tensor:
    """Errors show most in the hips and the feet; and in whatever moves while the rest is still, as in a nod."""
    weights = np.ones((len(body), CHANNELS))
    weights[0] = HIPS_WEIGHT
    weights[body.soles, POSITION] = SOLE_WEIGHT * np.array([1, 3, 1])
    swings = windows[..., :CONTACT].var(axis=1, keepdims=True).mean(axis=-1, keepdims=True)
    busy = np.minimum((swings + 1e-3) / (swings.mean(axis=2, keepdims=True) + 1e-3), MOST_BUSY)
    return torch.from_numpy(weights * (1 + BUSY_SHARE * (busy - 1))).float()
