"""Sightings of known motion, with errors like the pose network's. They need no render, so TADiT can see very many."""

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn import functional as F

from ...anatomy.body import MIRROR, Body, Part, Plan
from ...core.arrays import Floats, length
from ...core.rotations import about_y, from_vectors
from ...models import features
from ...models.video.limb_pairs import find_pairs, find_twins
from ...models.video.sightings import RISE_FRAMES, UNSEEN, Sightings, find_lines
from ...models.video.skin import Camera
from .viewpoints import draw_angles

# How differently the subject's bones may lie from the rig's, in radians.
PERSON_BUILDS = {Part.SPINE: 0.1, Part.NECK: 0.2, Part.HEAD: 0.15, Part.COLLAR: 0.2, Part.FOOT: 0.2, Part.LEG: 0.03}
ANIMAL_BUILDS = {Part.SPINE: 0.08, Part.NECK: 0.2, Part.HEAD: 0.4, Part.TAIL: 0.15, Part.FOOT: 0.3, Part.LEG: 0.12}
OTHER_BUILD = 0.06
TRUNK_ERROR, LIMB_ERROR = 0.016, 0.026  # hip heights along each axis, for a body of a person's size
ANIMAL_LEVEL = 1.4
LEVELS = (-0.45, 0.45)  # the mean and the spread of the logarithm of a window's errors, against those
HARD_CHANCE = 0.25  # of footage that the pose network reads badly, and says so
SWAP_CHANCE, MERGE_CHANCE, ABSENT_CHANCE, GAP_CHANCE, SPARSE_CHANCE = 0.08, 0.15, 0.1, 0.15, 0.12


class Misreader:
    def __init__(self, body: Body, rng: Generator) -> None:
        self.body, self.rng, self.twins = body, rng, find_twins(body)
        self.pairs, self.lines = _tensor(find_pairs(body)), _tensor(find_lines(body))
        self.parts = np.zeros(len(body), int)
        for chain in body.chains:
            self.parts[list(chain.bones)] = chain.part

    def sight(self, windows: Tensor) -> Sightings:
        """From features (N, F, B, CHANNELS)."""
        body, (count, frames) = self.body, windows.shape[:2]
        tips = windows[..., features.POSITION] * _tensor(features.position_units(body)) + _tensor(body.tips)
        tips[:, :, 0, [0, 2]] = 0
        columns = windows[..., features.ROTATION] * features.ROTATION_UNIT + _tensor(features.UNTURNED)
        axes = columns[..., :3], columns[..., 3:], torch.linalg.cross(columns[..., :3], columns[..., 3:])
        unlike = self._draw_build(count)
        spokes = tips - tips[:, :, :1] + self.lines @ sum(axis * unlike[..., [k]] for k, axis in enumerate(axes))

        turns = windows[:, :, 0, features.PATH[-1]].numpy() * features.PATH_UNITS[-1]
        kind = "people" if body.plan == Plan.HUMANOID else "quadrupeds" if body.plan == Plan.FOUR_LEGS else ""
        cameras = np.array([Camera.orbit(np.zeros(3), 1, *draw_angles(kind, self.rng)).axes for _ in range(count)])
        headings = turns.cumsum(axis=1)
        views = cameras[:, None] @ about_y(headings - headings.mean(axis=1, keepdims=True))  # to the camera's axes
        level = np.exp(self.rng.normal(*LEVELS, (count, 1)))
        level *= np.where(self.rng.random((count, 1)) < HARD_CHANCE, self.rng.uniform(1.5, 4, (count, 1)), 1)
        seen, errors = self._misplace(spokes @ _tensor(views).mT, _tensor(level))

        level = level**0.6
        slips = level * (0.06 * self._wander(count, frames, 10).numpy() + self.rng.normal(0, 0.09, (count, 1)))
        tilts = from_vectors(level * self.rng.normal(0, [0.06, 0, 0.025], (count, 3)))
        believed = _tensor(tilts[:, None] @ views @ about_y(slips))
        facings = axes[2] + _tensor(level)[..., None, None] * 0.12 * self._mix_noise(axes[2].shape)
        rises = tips[:, :, 0, 1] * _tensor(-cameras[:, 1, 1:2]) + self._shake(count, frames)
        rises -= _tensor(gaussian_filter1d(rises.numpy(), RISE_FRAMES, axis=1))
        sighted = Sightings(
            seen @ believed,
            F.normalize(facings @ _tensor(views).mT @ believed, dim=-1),
            errors,
            believed[:, :, 2],
            _tensor(turns + np.gradient(slips, axis=1)),
            rises,
        )
        return self._drop_frames(sighted)

    def _draw_build(self, count: int) -> Tensor:
        """(N, 1, B, 3) to add to each bone at rest, alike on both sides."""
        table = PERSON_BUILDS if self.body.plan == Plan.HUMANOID else ANIMAL_BUILDS
        spreads = np.array([table.get(part, OTHER_BUILD) for part in self.parts]) * length(self.body.vectors)
        noise = self.rng.normal(size=(count, 1, len(self.body), 3))
        noise = (noise + MIRROR * noise[:, :, self.twins]) / np.where(self.twins == range(len(spreads)), 2, 2**0.5)[
            :, None
        ]
        return _tensor(noise * spreads[:, None] * self.rng.random((count, 1, 1, 1)) ** 2)

    def _misplace(self, true: Tensor, level: Tensor) -> tuple[Tensor, Tensor]:
        """In the camera's axes. Depth is known worst, and where the network is unsure it stays near a usual pose."""
        body, rng, (count, frames, bones) = self.body, self.rng, true.shape[:3]
        size = np.ptp(body.tips, axis=0).max() / 1.8
        level = level * (1 if body.plan == Plan.HUMANOID else ANIMAL_LEVEL)
        usual = size * np.where(self.parts >= Part.TAIL, LIMB_ERROR * (0.7 + 0.6 * body.spans[:, 1]), TRUNK_ERROR)
        doubts = self._wander(count, frames, 3, bones) + self._wander(count, frames, 5, bones) @ self._limbs
        doubts = 0.3 * (doubts + _tensor(rng.normal(size=(count, 1, bones))) @ self._limbs)
        errors = level[..., None] * _tensor(usual) * doubts.exp()
        noise = errors[..., None] * self._mix_noise(true.shape)
        seen = true + 0.8 * noise - 0.8 * noise[:, :, :1]
        drift = self.lines @ (errors * self._mix_noise(errors.shape) * _tensor(length(body.vectors) / size))[..., None]
        mean = true.mean(1, keepdim=True)
        shrink = _tensor(rng.uniform(0, 0.4, (count, 1, 1))) * level[..., None].clamp(max=1.25)
        seen[..., 2] += 3.5 * drift[..., 0] - shrink * (true[..., 2] - 0.8 * mean[..., 2])

        def draw_spells(chance: float) -> Tensor:
            """(N, F, B) from 0 to 1, for whole pairs of limbs."""
            shape = (count, 1, len(self.pairs))
            bars = _tensor(np.where(rng.random(shape) < chance, rng.normal(0.8, 0.7, shape), 9))
            return torch.sigmoid(6 * (self._wander(count, frames, 5, shape[-1]) - bars)) @ self.pairs

        side_on = (true[..., 2] - true[:, :, self.twins, 2]).mean(1, keepdim=True)  # positive for the farther limb
        width = (true - true[:, :, self.twins]).mean(1, keepdim=True).norm(dim=-1) + 1e-6
        share = draw_spells(SWAP_CHANCE) * (side_on.abs() > 0.6 * width)
        share = torch.maximum(share, 0.8 * draw_spells(MERGE_CHANCE) * (side_on > 0.6 * width))
        stray = share[..., None] * (seen[:, :, self.twins] - seen)[..., :2]
        seen[..., :2] += stray
        seen[:, :, 0] = 0
        stated = (1.2 * errors + 0.2 * stray.norm(dim=-1)) * (0.25 * self._mix_noise(errors.shape)).exp()
        extras = (Part.TAIL,) if body.plan == Plan.HUMANOID else (Part.TAIL, Part.COLLAR, Part.ARM, Part.HAND)
        is_absent = np.isin(self.parts, extras) & (rng.random((count, 1, 1)) < ABSENT_CHANCE * bool(body.legs))
        return seen, stated.clamp(max=0.5).masked_fill(torch.from_numpy(is_absent), UNSEEN)

    def _drop_frames(self, sighted: Sightings) -> Sightings:
        """The subject is hidden for a while, or the footage has few frames a second. Lines join those that are left."""
        frames = np.arange(sighted.tips.shape[1])
        for window in range(len(sighted.tips)):
            is_kept = np.ones(len(frames), bool)
            if self.rng.random() < SPARSE_CHANCE:
                is_kept = frames % self.rng.integers(2, 7) == 0
            if self.rng.random() < GAP_CHANCE:
                gap = slice(start := int(self.rng.integers(1, len(frames))), start + int(self.rng.integers(4, 40)))
                is_kept[gap], sighted.errors[window, gap] = False, UNSEEN
            if not is_kept.all():
                places = np.interp(frames, frames[is_kept], np.arange(is_kept.sum()))
                shares = _tensor(np.maximum(0, 1 - np.abs(places[:, None] - np.arange(is_kept.sum()))))
                for values in (sighted.tips, sighted.facings, sighted.turns, sighted.rises):
                    values[window] = torch.tensordot(shares, values[window, is_kept], 1)
        return sighted

    @property
    def _limbs(self) -> Tensor:
        """(B, B): gives each bone the value of its chain's first."""
        limbs = np.zeros((len(self.body),) * 2)
        for chain in self.body.chains:
            limbs[chain.bones[0], list(chain.bones)] = 1
        return _tensor(limbs)

    def _shake(self, count: int, frames: int) -> Tensor:
        """Of a camera that is held, or of a subject that comes nearer."""
        quick, slow = _tensor(np.exp(self.rng.normal([[[-4.8]], [[-3.5]]], 0.9, (2, count, 1))))
        return quick * self._wander(count, frames, 2) + slow * self._wander(count, frames, 15)

    def _mix_noise(self, shape: tuple[int, ...]) -> Tensor:
        """Of unit size: some jitter, some that wanders, and some that stays."""
        count, frames, *rest = shape
        bias = _tensor(self.rng.standard_normal((count, 1, *rest), np.float32))
        return 0.4 * self._wander(count, frames, 1.5, *rest) + 0.6 * self._wander(count, frames, 4, *rest) + 0.7 * bias

    def _wander(self, count: int, frames: int, blur: float, *rest: int) -> Tensor:
        """(count, frames, *rest) of unit size, smooth over about `blur` frames."""
        knots = np.arange(-blur, frames + blur, 1.5 * blur)
        kernel = F.normalize(_tensor(np.exp(-(((np.arange(frames)[:, None] - knots) / blur) ** 2) / 2)), dim=1)
        noise = self.rng.standard_normal((count, len(knots), int(np.prod(rest))), np.float32)
        return (kernel @ _tensor(noise)).view(count, frames, *rest)


def _tensor(values: Floats | np.ndarray) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)
