"""Finds where a body goes through a face of the ground that is too steep to stand on."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..core.arrays import HORIZONTAL, UP, Floats, accumulate_steps, cross, length, unit
from .terrain import HIGHEST_STEP, Terrain

TRUNK = Part.HIPS, Part.SPINE, Part.NECK, Part.HEAD
STEPS_AT_ONCE = 16
MUZZLE_POINTS = 40  # on the way from the hips to the head, at which the ground is followed
ROOM = 0.45  # hip heights that a body leaves before a wall, for its feet and arms


@dataclass(frozen=True, eq=False)
class Collision:
    frame: int  # at which the front of the trunk is at the wall
    way: Floats  # of the hips, from the first frame to the last that leaves room before the wall


def find_collision(body: Body, motion: BodyMotion, terrain: Terrain, levels: Floats) -> Collision | None:
    """The first, of a body that is over `levels` (F,).

    A wall is in the way if it is there just above a step's height, or at the hips. So what is overhead is no wall.
    """
    trunk = motion.tips[:, [bone for chain in body.chains if chain.part in TRUNK for bone in chain.bones]]
    way, lows = motion.hips, np.minimum(motion.tips[..., 1].min(axis=1) + HIGHEST_STEP, motion.hips[:, 1])
    if body.plan != Plan.HUMANOID:  # its head ends where its hips never get to
        ahead = np.linspace(way[-1], trunk[-1, -1], MUZZLE_POINTS)[1:]
        levels = np.append(levels, terrain.follow(ahead, levels[-1])[0])
        way, lows = np.vstack([way, ahead]), np.append(lows, ahead[:, 1])
    heights = np.maximum([lows, way[:, 1]], maximum_filter1d(levels, 3) + HIGHEST_STEP)
    if (crossing := _find_crossing(terrain.walls, way * HORIZONTAL + heights[..., None] * UP)) is None:
        return None
    steps, step = np.diff(way * HORIZONTAL, axis=0), min(int(crossing), len(way) - 2)
    gone, frame = accumulate_steps(length(steps)), min(step, len(motion) - 1)
    front = np.interp(crossing, range(len(way)), gone) - ((trunk[frame] - way[frame]) @ unit(steps[step])).max()
    last_clear, first_in = np.searchsorted(gone[: len(motion) - 1], [front - ROOM, front])
    return Collision(int(first_in), motion.hips[: max(last_clear, 1)])


def _find_crossing(walls: Floats, lines: Floats) -> float | None:
    """The fractional number of the point at which one of the lines (L, N, 3) first passes through a triangle."""
    lows, highs = walls.min(axis=1), walls.max(axis=1)
    for first in range(0, lines.shape[1] - 1, STEPS_AT_ONCE):
        points = lines[:, first : first + STEPS_AT_ONCE + 1]
        near = walls[((highs >= points.min(axis=(0, 1))) & (lows <= points.max(axis=(0, 1)))).all(axis=1)]
        normals = cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0])
        sides = points @ normals.T - (near[:, 0] * normals).sum(axis=1)
        line, step, face = np.nonzero((sides[:, :-1] > 0) != (sides[:, 1:] > 0))
        shares = sides[line, step, face] / (sides[line, step, face] - sides[line, step + 1, face])
        places = points[line, step] + shares[:, None] * (points[line, step + 1] - points[line, step])
        spokes = near[face] - places[:, None]
        areas = (cross(spokes, spokes[:, [1, 2, 0]]) * normals[face, None]).sum(axis=2)
        if (is_inside := areas.min(axis=1) >= -1e-9 * areas.sum(axis=1)).any():
            return first + float((step + shares)[is_inside].min())
    return None
