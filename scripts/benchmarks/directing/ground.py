"""Slopes and stairs."""

from dataclasses import dataclass

import numpy as np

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


def measure_ground(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    gaps, depths, skates, jolts = [], [], [], []
    for rig, profile, seed in ((rig, profile, seed) for rig in rigs for profile in PROFILES for seed in seeds):
        ground = profile.to_ground(rig.unit)
        take = rigmate.generate(model, rig.skeleton, "walks forward", seconds=6, seed=seed, ground=ground)
        clip = rig.judge(take.motion)
        ahead = clip.path[..., 2] + rig.skeleton.positions[rig.skeleton.names.index(rig.data["hips"]), 2] / rig.unit
        above = clip.path[..., 1] - profile.at(ahead)
        clearances, is_still = above - clip.rest[:, 1], length(np.diff(clip.path, axis=0)) * FPS < STILL
        # A foot is planted if one of its points is still for three frames in a row.
        own = [(clearances[1:-2, foot].min(axis=1), is_still[:, foot].any(axis=1)) for foot in rig.find_feet(clip)]
        planted = [(height, still[:-2] & still[1:-1] & still[2:]) for height, still in own]
        gaps.append(max(float(np.abs(height[still]).max(initial=0)) for height, still in planted))
        skates.append(1 - float(np.any([still for _, still in own], axis=0).mean()))
        depths.append(float(-(above - np.minimum(clip.rest[:, 1], 0))[:, clip.soles].min().clip(max=0)))
        jolts.append(float(length(np.diff(clip.path[:, clip.soles], 2, axis=0)).max()))
        if verbose:
            figures = f"gap {gaps[-1]:.3f}, depth {depths[-1]:.3f}, skate {skates[-1]:.3f}, jolt {jolts[-1]:.3f}"
            print(f"{rig.name}, {profile.name}: {figures}, to {ahead[-1, 0]:.1f}", *take.warnings)
    summarise("a planted foot's distance from the ground, a take's worst", gaps, 0.03)
    summarise("depth of any foot in it, a take's worst", depths, 0.01)
    summarise("frames without a still foot", skates, 0.03)
