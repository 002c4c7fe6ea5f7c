"""The likeliest motion in a short gap between whole poses.

A pose is (B, 9): each bone's tip and its rotation (6D). The network sees the poses around the gap from where the body
stands at the last key, and corrects their interpolation by a sum of sine waves that are zero at both keys.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from ...anatomy.aiming import aim_bones
from ...anatomy.body import Body, BodyMotion
from ...core.arrays import Bools, find_short_gaps
from ...core.rotations import from_columns, to_columns
from ...network.device import prefers_bfloat16
from ...network.gap_mlp import GapMlpConfig
from ...network.tensors import concatenate, repeat_each
from .. import features
from .slots import SLOTS, assign_slots

LONGEST_GAP = 45  # frames
EARLIER = (0, 1, 2, 4, 6, 9, 14)  # the frames before the gap that are looked at, counted back from its key
WAVES = 10
MOMENTUM = 7.0  # frames over which the interpolation forgets the speed at a key
MIRROR_SIGNS = torch.tensor(features.MIRROR_SIGNS[:9], dtype=torch.float32)
POSITION_UNIT, ROTATION_UNIT = 0.25, 0.5
CONFIG = GapMlpConfig(
    SLOTS,
    input_size=33 + 3 * len(EARLIER),
    output_size=9 * WAVES,
    rest_size=features.REST_SIZE,
    shared_size=18 + len(EARLIER),
)


@dataclass(frozen=True)
class GapBodies:
    """S bodies, as the network is told of them. Bones that only fill a body up have no slot."""

    slots: Tensor  # (S, B, SLOTS)
    rest: Tensor  # (S, B, REST_SIZE)
    neutral: Tensor  # (S, B, 9) their neutral poses

    @classmethod
    def of(cls, body: Body) -> "GapBodies":
        neutral = to_poses(BodyMotion(np.tile(np.eye(3), (len(body), 1, 1)), body.tips))
        return cls(torch.tensor(assign_slots(body)).float()[None], features.topology_of(body, 0).rest, neutral[None])


@dataclass(frozen=True)
class Gaps:
    """N gaps, in the world. The bodies share them out evenly, in their order."""

    before: Tensor  # (N, len(EARLIER), B, 9)
    known: Tensor  # (N, len(EARLIER)) 1 for those of them that there are
    after: Tensor  # (N, B, 9) the key that ends the gap
    beyond: Tensor  # (N, B, 9) the next known pose after it
    lead: Tensor  # (N,) the frames from that key to that pose; 0 if there is none
    steps: Tensor  # (N,) from key to key

    def mirror(self) -> "Gaps":
        before, after, beyond = (each * MIRROR_SIGNS for each in (self.before, self.after, self.beyond))
        return replace(self, before=before, after=after, beyond=beyond)


def predict(network: nn.Module, bodies: GapBodies, gaps: Gaps, times: Tensor) -> Tensor:
    """(N, T, B, 9) at those frames (N, T) after the first key."""
    key, steps, lead = gaps.before[:, 0], gaps.steps[:, None, None], gaps.lead[:, None, None]
    earlier = (key[:, None] - gaps.before[:, 1:]) * gaps.known[:, 1:, None, None]
    speed, onward = earlier[:, 0], (gaps.beyond - gaps.after) / lead.clamp(min=1) * (lead > 0)
    curve = (2 * speed - earlier[:, 1]) * gaps.known[:, 2, None, None]
    rates = torch.stack([6 * speed, 6 * lead.clamp(min=1) ** 0.3 * onward, 15 * curve], 1)
    waves = _predict_waves(network, bodies, gaps, rates, torch.cat([(gaps.after - key)[:, None], earlier[:, 2:]], 1))

    shares, orders = times / gaps.steps[:, None], torch.arange(1, WAVES + 1, device=times.device)
    size = (gaps.steps / 30).clamp(max=1)[:, None, None] ** 1.3
    # Each wave leaves a key level, if the speed there is known.
    is_run = torch.stack([gaps.known[:, 1], gaps.lead == 1], -1)[:, None]
    near = torch.stack([times, gaps.steps[:, None] - times], -1)
    level = (1 - is_run * (-near / 2).exp()).prod(-1, keepdim=True)
    basis = size * level * (torch.pi * shares[..., None] * orders).sin() / orders**0.7
    correction = _turn((basis @ waves.flatten(1, 2).mT).view(*times.shape, *key.shape[1:]), _heading(key))

    slope = (gaps.after - key) / steps
    kinks = torch.stack([speed - slope, slope - onward], 1)
    carried = is_run * near * (1 - near / steps) ** 2 * (-near / MOMENTUM).exp()
    momentum = (carried @ kinks.flatten(2)).view(correction.shape)
    return key[:, None] + times[..., None, None] * slope[:, None] + momentum + correction


def _predict_waves(network: nn.Module, bodies: GapBodies, gaps: Gaps, rates: Tensor, swings: Tensor) -> Tensor:
    """(N, B, 9, WAVES) in the heading's frame.

    rates   (N, 3, B, 9) the speeds at both keys, and the acceleration at the first
    swings  (N, any, B, 9) the changes of pose over the gap, and then since each of the earliest frames
    """
    key, heading = gaps.before[:, 0], _heading(gaps.before[:, 0])
    units = torch.where(torch.arange(9, device=key.device) < 3, POSITION_UNIT, ROTATION_UNIT)
    poses, rates, swings = (
        _turn(each, -heading) / units for each in (torch.stack([key, gaps.after], 1), rates, swings)
    )
    poses = poses - _ground_of(poses) - repeat_each(bodies.neutral, len(key))[:, None] / units
    # The body's travel would hide a limb's swing. It stays in the speeds, so that a planted foot has none.
    travel = _ground_of(swings)
    swings = torch.cat([swings[:, :, :1], (swings - travel)[:, :, 1:]], 2)[..., :3]
    x = torch.cat([*poses.unbind(1), rates[:, 0], rates[:, 1], rates[:, 2, :, :3], *swings.unbind(1)], -1).asinh()
    shared = _describe(gaps, travel[:, 0, 0, :3:2], _heading(gaps.after) - heading)
    with torch.autocast(x.device.type, torch.bfloat16, enabled=torch.is_grad_enabled() and prefers_bfloat16(x.device)):
        waves = network(x, shared, bodies.slots, bodies.rest)
    return waves.float().unflatten(-1, (9, WAVES)) * units[:, None]


@torch.no_grad()
def fill_gaps(networks: Mapping[nn.Module, float], body: Body, motion: BodyMotion, is_keyed: Bools) -> BodyMotion:
    """Every gap of up to LONGEST_GAP frames, in order, so that each goes on as the one before it arrived."""
    poses, is_known = to_poses(motion), is_keyed.copy()
    bodies = concatenate([GapBodies.of(body), GapBodies.of(body.mirror())])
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
        times = torch.arange(1.0, stop - start + 1).expand(2, -1)
        both = concatenate([gap, gap.mirror()])
        own, mirrored = torch.stack(
            [share * predict(each, bodies, both, times) for each, share in networks.items()]
        ).sum(0)
        poses[start:stop] = (own + mirrored * MIRROR_SIGNS) / 2  # their errors differ, so the mean is nearer
        is_known[start:stop] = True
    made, is_new = poses.double().numpy(), is_known & ~is_keyed
    rotations, tips = motion.rotations.copy(), motion.tips.copy()
    if is_new.any():
        aimed = aim_bones(body, BodyMotion(from_columns(made[is_new, :, 3:]), made[is_new, :, :3]))
        rotations[is_new], tips[is_new] = aimed.rotations, aimed.tips
    return BodyMotion(rotations, tips)


def to_poses(motion: BodyMotion) -> Tensor:
    return torch.tensor(np.concatenate([motion.tips, to_columns(motion.rotations)], -1), dtype=torch.float32)


def _ground_of(poses: Tensor) -> Tensor:
    """(..., B, 9) to (..., 1, 9): the hips' place on the floor, and zeros."""
    channels = torch.arange(9, device=poses.device)
    return poses[..., :1, :] * ((channels == 0) | (channels == 2))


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
    angles = steps / (3 * 2 ** torch.arange(4, device=steps.device))
    values = [angles.sin(), angles.cos(), (steps / 20).log(), gaps.known[:, 1:], lead == 1, lead > 1, lead / 20]
    values += [travel / 4, (8 * travel / steps).asinh(), turn.sin()[:, None], turn.cos()[:, None] - 1]
    return torch.cat([*values, travel.norm(dim=1, keepdim=True) / 4], -1)
