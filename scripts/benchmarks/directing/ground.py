"""Slopes and stairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.ndimage import binary_dilation

import rigmate
from rigmate.core.arrays import Floats, length

from .rigs import FPS, HeldOutRig, summarise

STILL = 0.25  # hip heights a second


@dataclass(frozen=True)
class Profile:
    """Ground that is the same at every x: heights at distances ahead, in hip heights."""

    name: str
    ahead: list[float]
    heights: list[float]

    @classmethod
    def of_stairs(cls, name: str, start: float, rise: float, tread: float, count: int) -> "Profile":
        edges = [start + tread * step + nudge for step in range(count) for nudge in (0, 1e-6)]
        return cls(name, [-9, *edges, 30], [0, *(rise * ((at + 1) // 2) for at in range(2 * count)), rise * count])

    def to_ground(self, size: float) -> rigmate.Ground:
        vertices = [(x, y, z) for z, y in zip(self.ahead, self.heights, strict=True) for x in (-9, 9)]
        return rigmate.Ground(size * np.array(vertices), np.arange(len(vertices) - 2)[:, None] + [0, 1, 2])

    def at(self, ahead: Floats) -> Floats:
        return np.interp(ahead, self.ahead, self.heights)


PROFILES = [
    Profile("up a slope", [-9, 1.8, 30], [0, 0, 28.2 / 4]),
    Profile("down a slope", [-9, 1.8, 30], [0, 0, -28.2 / 4]),
    Profile.of_stairs("up stairs", 1.9, 0.18, 0.33, 6),
    Profile.of_stairs("down stairs", 1.9, -0.18, 0.33, 6),
]


KEYED_FRAMES = range(0, 151, 15), range(0, 151, 25), range(0, 151, 50), [*range(45), *range(100, 151)]


@dataclass(frozen=True)
class Footing:
    """A take's worst of each, but for the share of its frames that `skate`."""

    gap: float
    depth: float
    skate: float
    jolt: float

    @classmethod
    def of(cls, rig: HeldOutRig, profile: Profile, motion: rigmate.Motion, keyed: Sequence[int] = ()) -> "Footing":
        """The depth and the jolt are those of the frames that are not `keyed`, or beside one that is not."""
        clip, is_made = rig.judge(motion), binary_dilation(~np.isin(range(len(motion)), keyed))
        above = _measure_heights(rig, profile, clip)
        is_still = length(np.diff(clip.path, axis=0)) * FPS < STILL
        return cls(
            gap=float(_measure_gaps(rig, profile, clip).max()),
            depth=float(-(above - np.minimum(clip.rest[:, 1], 0))[is_made][:, clip.soles].min().clip(max=0)),
            skate=1 - float(is_still[:, clip.soles].any(axis=1).mean()),
            jolt=float(length(np.diff(clip.path[:, clip.soles], 2, axis=0))[is_made[1:-1]].max()),
        )

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in vars(self).items())


def _measure_heights(rig: HeldOutRig, profile: Profile, clip: Any) -> Floats:
    """(F, points) of the judge's clip, above the ground."""
    ahead = clip.path[..., 2] + rig.skeleton.positions[rig.skeleton.names.index(rig.data["hips"]), 2] / rig.unit
    return clip.path[..., 1] - profile.at(ahead)


def _measure_clearances(rig: HeldOutRig, profile: Profile, clip: Any) -> Floats:
    """(F - 3, feet)"""
    rises = (_measure_heights(rig, profile, clip) - clip.rest[:, 1])[1:-2]
    return np.stack([rises[:, foot].min(axis=1) for foot in rig.find_feet(clip)], axis=1)


def _measure_gaps(rig: HeldOutRig, profile: Profile, clip: Any) -> Floats:
    """(F - 3, feet): how far each is from the ground, where one of its points is still for three frames in a row."""
    is_still = length(np.diff(clip.path, axis=0)) * FPS < STILL
    still = np.stack([is_still[:, foot].any(axis=1) for foot in rig.find_feet(clip)], axis=1)
    return np.abs(_measure_clearances(rig, profile, clip)) * (still[:-2] & still[1:-1] & still[2:])


def measure_ground(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    found = []
    for rig, profile, seed in product(rigs, PROFILES, seeds):
        ground = profile.to_ground(rig.unit)
        take = rigmate.generate(model, rig.skeleton, "walks forward", seconds=6, seed=seed, ground=ground)
        found.append(Footing.of(rig, profile, take.motion))
        if verbose:
            print(f"{rig.name}, {profile.name}: {found[-1]}", *take.warnings)
    _summarise(found)


def measure_keyed_stairs(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    """In-betweens poses of a walk on stairs, without a prompt."""
    found = []
    for rig, profile, seed in product(rigs, PROFILES[2:], seeds):
        generate = partial(rigmate.generate, model, rig.skeleton, seconds=5, ground=profile.to_ground(rig.unit))
        walk = generate("walks forward", seed=seed).motion
        for frames in KEYED_FRAMES:
            keys = [rigmate.Key(frame, walk.rotations[frame], walk.positions[frame]) for frame in frames]
            found.append(Footing.of(rig, profile, generate(keys=keys, seed=seed + 1).motion, frames))
            if verbose:
                print(f"{rig.name}, {profile.name}, {len(frames)} keys: {found[-1]}")
    _summarise(found)


def _summarise(found: list[Footing]) -> None:
    summarise("a still foot's distance from the ground, a take's worst", [each.gap for each in found], 0.03)
    summarise("depth of any foot in it, a take's worst", [each.depth for each in found], 0.01)
    summarise("frames without a still foot", [each.skate for each in found], 0.03)
    summarise("acceleration of a foot, a take's worst", [each.jolt for each in found], 0.15)
