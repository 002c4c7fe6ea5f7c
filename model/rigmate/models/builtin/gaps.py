"""The likeliest motion in a short gap between whole poses.

A pose is (B, 9): each bone's tip and its rotation (6D). The network sees the poses around the gap from where the body
stands at the last key, and corrects their interpolation by a sum of sine waves that are zero at both keys.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...anatomy.aiming import aim_bones
from ...anatomy.body import Body, BodyMotion
from ...core.arrays import Bools, find_short_gaps
from ...core.rotations import from_columns, to_columns
from ...network.gap_mlp import GapMlp, GapMlpConfig
from .. import features
from ..tensor_file import read_tensors, write_tensors
from .checkpoint import WEIGHTS, reading_model
from .denoiser import Bodies
from .slots import SLOTS

FORMAT_VERSION = "1"
SHIPPED = Path(__file__).parents[1] / "gap_weights"
LONGEST_GAP = 45  # frames
EARLIER = (0, 1, 2, 5)  # the frames before the gap that are looked at, counted back from its key
WAVES = 8
MOMENTUM = 7.0  # frames over which the interpolation forgets the speed at a key
UNITS = torch.tensor([0.25] * 3 + [0.5] * 6)
CONFIG = GapMlpConfig(SLOTS, input_size=42, output_size=9 * WAVES, rest_size=features.REST_SIZE, shared_size=22)


@dataclass(frozen=True)
class Gaps:
    """N gaps on one body, in the world."""

    before: Tensor  # (N, len(EARLIER), B, 9)
    known: Tensor  # (N, len(EARLIER)) 1 for those of them that there are
    after: Tensor  # (N, B, 9) the key that ends the gap
    beyond: Tensor  # (N, B, 9) the next known pose after it
    lead: Tensor  # (N,) the frames from that key to that pose; 0 if there is none
    steps: Tensor  # (N,) from key to key


def predict(network: GapMlp, bodies: Bodies, neutral: Tensor, gaps: Gaps, times: Tensor) -> Tensor:
    """(N, T, B, 9) at those frames (N, T) after the first key. `neutral` is the neutral pose."""
    key, steps, lead = gaps.before[:, 0], gaps.steps[:, None, None], gaps.lead[:, None, None]
    heading, way = _heading(key), (gaps.after - key)[:, :1] * _FLOOR
    is_known = gaps.known[:, 1:, None, None]
    speed, curve = ((key - gaps.before[:, 1]) * is_known[:, 0], (key - 2 * gaps.before[:, 1] + gaps.before[:, 2]))
    onward = (gaps.beyond - gaps.after) / lead.clamp(min=1) * (lead > 0)
    ground = key[:, :1] * _FLOOR
    seen = [key - ground, 6 * speed, gaps.after - ground - way, 6 * lead.clamp(min=1) ** 0.3 * onward]
    seen += [15 * curve * is_known[:, 1], (key - gaps.before[:, 3]) * is_known[:, 2], way.expand_as(key)]
    start, speeds, end, ahead, curves, earlier, travel = (_turn(torch.stack(seen, 1), -heading) / UNITS).unbind(1)
    poses = [start - neutral / UNITS, speeds, end - neutral / UNITS, ahead, curves[..., :3], earlier[..., :3]]
    x = torch.cat(poses, -1).asinh()
    shared = _describe(gaps, travel[:, 0, [0, 2]], _heading(gaps.after) - heading)
    waves = network(x, shared, bodies.slots, bodies.trees.rest).unflatten(-1, (9, WAVES)) * UNITS[:, None]

    shares, orders = times / gaps.steps[:, None], torch.arange(1, WAVES + 1)
    size = (gaps.steps / 30).clamp(max=1)[:, None, None] ** 1.3
    # Each wave leaves a key level, if the speed there is known.
    is_run = torch.stack([gaps.known[:, 1], gaps.lead == 1], -1)[:, None]
    near = torch.stack([times, gaps.steps[:, None] - times], -1)
    level = (1 - is_run * (-near / 2).exp()).prod(-1, keepdim=True)
    basis = size * level * (torch.pi * shares[..., None] * orders).sin() / orders**0.7
    correction = _turn((basis @ waves.flatten(1, 2).mT).view(*times.shape, *key.shape[1:]), heading)

    slope = (gaps.after - key) / steps
    kinks = torch.stack([speed - slope, slope - onward], 1)
    carried = is_run * near * (1 - near / steps) ** 2 * (-near / MOMENTUM).exp()
    momentum = (carried @ kinks.flatten(2)).view(correction.shape)
    return key[:, None] + times[..., None, None] * slope[:, None] + momentum + correction


@torch.no_grad()
def fill_gaps(network: GapMlp, body: Body, motion: BodyMotion, is_keyed: Bools) -> BodyMotion:
    """Every gap of up to LONGEST_GAP frames, in order, so that each goes on as the one before it arrived."""
    poses, is_known, bodies = to_poses(motion), is_keyed.copy(), Bodies.of([body], len(body))
    for start, stop in find_short_gaps(is_keyed, LONGEST_GAP):
        earlier, later = start - 1 - np.array(EARLIER), np.flatnonzero(is_keyed[stop + 1 : stop + 2 + LONGEST_GAP])
        known = np.cumprod((earlier >= 0) & is_known[earlier.clip(0)])
        lead = int(later[0]) + 1 if len(later) else 0
        numbers = torch.tensor([[lead], [stop - start + 1]]).float()
        gap = Gaps(
            poses[None, earlier.clip(0)],
            torch.tensor(known[None]).float(),
            poses[[stop]],
            poses[[stop + lead]],
            *numbers,
        )
        poses[start:stop] = predict(
            network, bodies, neutral_pose(body), gap, torch.arange(1.0, stop - start + 1)[None]
        )[0]
        is_known[start:stop] = True
    made, is_new = poses.double().numpy(), is_known & ~is_keyed
    rotations, tips = motion.rotations.copy(), motion.tips.copy()
    if is_new.any():
        aimed = aim_bones(body, BodyMotion(from_columns(made[is_new, :, 3:]), made[is_new, :, :3]))
        rotations[is_new], tips[is_new] = aimed.rotations, aimed.tips
    return BodyMotion(rotations, tips)


def to_poses(motion: BodyMotion) -> Tensor:
    return torch.tensor(np.concatenate([motion.tips, to_columns(motion.rotations)], -1), dtype=torch.float32)


def neutral_pose(body: Body) -> Tensor:
    return to_poses(BodyMotion(np.tile(np.eye(3), (len(body), 1, 1)), body.tips))


def write_network(folder: Path, network: GapMlp, steps: int) -> None:
    tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
    write_tensors(folder / WEIGHTS, tensors, {"format_version": FORMAT_VERSION, "trained_steps": str(steps)})


def read_network(folder: Path) -> tuple[GapMlp, int]:
    """And the steps that it was trained for."""
    with reading_model(folder):
        file, network = read_tensors(folder / WEIGHTS), GapMlp(CONFIG)
        if (version := file.metadata.get("format_version")) != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}")
        network.load_state_dict(file.tensors)
        return network, int(file.metadata["trained_steps"])


@cache
def load_shipped_network() -> GapMlp:
    """It is so small that it stays on the CPU."""
    return read_network(SHIPPED)[0].eval()


_FLOOR = torch.tensor([1.0, 0, 1, 0, 0, 0, 0, 0, 0])


def _heading(poses: Tensor) -> Tensor:
    """(N,): the hips' twist about Y."""
    left, up = poses[:, 0, 3:6], poses[:, 0, 6:]
    ahead = torch.linalg.cross(left, up)
    return torch.atan2(ahead[:, 0] - left[:, 2], left[:, 0] + ahead[:, 2])


def _turn(poses: Tensor, angles: Tensor) -> Tensor:
    """(N, ..., 9) about Y, by (N,)."""
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    transposed = torch.stack([cos, zero, -sin, zero, 1 + zero, zero, sin, zero, cos], -1).view(-1, 3, 3)
    return (poses.reshape(len(poses), -1, 3) @ transposed).view(poses.shape)


def _describe(gaps: Gaps, travel: Tensor, turn: Tensor) -> Tensor:
    """The gap's length, what is known around it, and how far the body goes and turns in it."""
    steps, lead = gaps.steps[:, None], gaps.lead[:, None]
    angles = steps / torch.tensor([3.0, 6, 12, 24])
    values = [angles.sin(), angles.cos(), (steps / 20).log(), gaps.known[:, 1:], lead == 1, lead > 1, lead / 20]
    values += [travel / 4, (8 * travel / steps).asinh(), turn.sin()[:, None], turn.cos()[:, None] - 1]
    return torch.cat([*values, travel.norm(dim=1, keepdim=True) / 4], -1)
