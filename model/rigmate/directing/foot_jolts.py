"""Eases the feet of a take on uneven ground, where a stair or a key has jolted them or put them into a step."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..anatomy.body import BodyMotion
from ..anatomy.leg_ik import place_ankles
from ..cleanup.collider import Collider
from ..core.arrays import UP, Bools, Floats, length
from .footholds import SHIFTS, find_ways
from .terrain import Surface

SHARPEST = 60.0  # hip heights a second squared; a walking foot has about 45
ALONG = SHIFTS[SHIFTS[:, 1] == 0, 0]  # the shifts at which the ground is measured
PLANTED = 0.2  # how readily a foot that is down gives way, against one that swings
ROUNDS, SETTLED = 300, 5e-4


def ease_feet(
    collider: Collider,
    motion: BodyMotion,
    level: BodyMotion,
    down: Bools,
    is_keyed: Bools,
    surface: Surface,
    fps: float,
) -> BodyMotion:
    """No foot is in the ground, or jerks more than a walking one or than it did on the `level` floor. Keys stay."""
    body, points, ways = collider.body, collider.points(motion), find_ways(motion)
    ankles, sunk = motion.tips[:, body.ankles], np.minimum(collider.heights, 0)
    for leg, (sole, bone) in enumerate(zip(collider.soles, body.ankles, strict=True)):
        if len(motion) < 3 or is_keyed[:, leg].all():
            continue
        tried = points[:, None, sole] + (ALONG[:, None] * ways[:, None])[:, :, None]
        ground = surface.under(tried.reshape(len(motion), -1, 3))[0].reshape(tried.shape[:-1])
        # A riser may be anywhere between two of the shifts.
        lifts = maximum_filter1d((ground + sunk[sole] - tried[..., 1]).max(axis=2), 3, axis=1)
        limits = np.maximum(maximum_filter1d(length(np.diff(level.tips[:, bone], 2, axis=0)), 3), SHARPEST / fps**2)
        yields = np.where(down[:, leg], PLANTED, 1) * ~is_keyed[:, leg]
        ankles[:, leg] += _relax(ankles[:, leg], ways, lifts, limits, yields)
    return place_ankles(body, motion, ankles)


def _relax(ankle: Floats, ways: Floats, lifts: Floats, limits: Floats, yields: Floats) -> Floats:
    """(F, 3) shifts. By turns, excess acceleration is spread, and the foot takes the shortest way out of the ground.

    `lifts` (F, ALONG) is how far it must rise at each shift along its way.
    """
    shifts, frames = np.zeros(ankle.shape), np.arange(len(ankle))
    totals = yields[:-2] + 4 * yields[1:-1] + yields[2:] + 1e-9
    for _ in range(ROUNDS):
        before, bends = shifts, np.diff(ankle + shifts, 2, axis=0)
        excess = bends * (np.maximum(1 - limits / (length(bends) + 1e-12), 0) / totals)[:, None]
        shifts = shifts - 0.5 * yields[:, None] * np.diff(np.pad(excess, [(2, 2), (0, 0)]), 2, axis=0)

        moves, depths = ALONG - (shifts * ways).sum(axis=1, keepdims=True), np.maximum(lifts - shifts[:, 1:2], 0)
        here, out = np.abs(moves).argmin(axis=1), np.hypot(moves, depths).argmin(axis=1)
        escapes = (moves[frames, out] * (out != here))[:, None] * ways + depths[frames, out, None] * UP
        shifts = shifts + escapes * (yields > 0)[:, None]
        if np.abs(shifts - before).max() < SETTLED:
            break
    return shifts
