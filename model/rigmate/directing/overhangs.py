"""Keeps a foot that is longer than its stair from rolling over a heel or toes that hang in the air."""

import numpy as np

from ..anatomy.body import BodyMotion
from ..cleanup.collider import Collider
from ..cleanup.smoothing import envelope
from ..core.arrays import HORIZONTAL, Floats, Ints
from ..core.rotations import from_vectors, inverse, rotate, to_vectors
from .footholds import Foothold
from .terrain import Surface

WIDEST_GAP = 0.01  # hip heights, between a standing foot and what bears it
FLATTENING_SECONDS = 0.2


def flatten_overhangs(
    collider: Collider,
    motion: BodyMotion,
    footholds: list[list[Foothold]],
    freedom: Floats,
    surface: Surface,
    fps: float,
) -> BodyMotion:
    """Such a foot lands flat, or stays flat until it leaves. Only the feet are moved: the legs are yet to follow.

    `freedom` (F, legs) is 0 where a foot is keyed.
    """
    body, points, frames = collider.body, collider.points(motion), np.arange(len(motion))
    rotations, tips = motion.rotations.copy(), motion.tips.copy()
    for leg, sole, holds, free in zip(body.legs, collider.soles, footholds, freedom.T, strict=True):
        if not (leg.foot and holds):
            continue
        rises, ankle, feet = points[:, sole, 1] - collider.heights[sole], tips[:, leg.upper[-1]], rotations[:, leg.foot]
        flattest, (shares, drops) = frames.copy(), np.zeros((2, len(motion)))
        for hold in holds:
            own = hold.frames
            gaps = (rises[own] + _measure_drops(points[own, sole], hold, surface)).min(axis=1) - rises[own].min(axis=1)
            flattest[own] = own.start + (gaps + np.ptp(rises[own], axis=1)).argmin()
            least = gaps[flattest[own.start] - own.start]  # even then, it may stand only on toes that hang over
            shares[own] = 1 - WIDEST_GAP / np.maximum(gaps - least, WIDEST_GAP)
            if hold.is_keyed:  # it could not choose its place, and may roll over the edge from one frame to the next
                shares[own] = envelope(shares[own], FLATTENING_SECONDS * fps)
            drops[own] = np.maximum(np.minimum(gaps, least) - WIDEST_GAP, 0)
        shares, drops = shares * free, drops * free
        if not (shares.any() or drops.any()):
            continue
        changes = np.hstack([(ankle[flattest] - ankle)[:, None], to_vectors(feet[flattest] @ inverse(feet))])
        down = np.concatenate([frames[hold.frames] for hold in holds])
        changes = shares[:, None, None] * changes
        changes[:, 0, 1] -= drops
        changes = np.apply_along_axis(_spread, 0, changes, down)
        rotations[:, leg.foot] = from_vectors(changes[:, 1:]) @ feet
        tips[:, leg.soles] = body.forward_kinematics(rotations, motion.hips).tips[:, leg.soles] + changes[:, :1]
    return BodyMotion(rotations, tips)


def _measure_drops(points: Floats, hold: Foothold, surface: Surface) -> Floats:
    """(frames, N): how far the ground under each point of a sole is below its foothold."""
    placed = hold.centre + hold.move + rotate(from_vectors(hold.tilt), points * HORIZONTAL - hold.centre)
    return np.maximum(placed[..., 1] - surface.under(placed, hold.frames)[0], 0)


def _spread(values: Floats, frames: Ints) -> Floats:
    """From those frames, over the swings between them."""
    return np.interp(range(len(values)), frames, values[frames])
