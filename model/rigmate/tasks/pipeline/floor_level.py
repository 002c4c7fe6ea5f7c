"""Finds the floor under the keys. The model knows only bodies near height 0, but keys may stand on a roof, or fly."""

import numpy as np

from ...cleanup.collider import Collider
from ...core.arrays import Floats, find_runs
from ...core.curve_correction import EXACT, fit_correction
from ...models.library.tracks import RAISED
from ...models.sampling.known_motion import KnownMotion

FLAT = np.cos(np.radians(12))
HIGHEST_JUMP = 1.0  # in hip heights
FREE_RISE = 0.3  # of a body without legs


def find_floor(collider: Collider, known: KnownMotion) -> tuple[float, Floats]:
    """The floor's height; and (F,) how far to lower the known motion, which is more where it rises high above that."""
    body, motion = collider.body, known.motion
    is_known = known.pose_mask[:, body.soles or [0]].all(axis=1) | (known.likeness is not None)
    if not is_known.any():
        return 0.0, np.zeros(len(known))
    if body.legs:
        feet = collider.clearances(motion)
        rises = np.minimum(feet.min(axis=1), -collider.depths(motion)[:, collider.on_trunk].max(axis=1))
        soles = np.array([leg.soles[-1] for leg in body.legs])[feet.argmin(axis=1)]
        is_flat = motion.rotations[np.arange(len(motion)), soles, 1, 1] > FLAT
        lowest = _find_lowest(rises[is_known])
        # One key at the foot of a ledge counts as much as many on top of it.
        below = min(_find_lowest(feet[start:stop].min(axis=1)) for start, stop in find_runs(is_known))
        lowest = below if below < lowest - RAISED else lowest
        stands = (is_flat & is_known & (rises < lowest + 0.02)).any()
        floor, allowance = float(lowest * (stands or not 0 < lowest < HIGHEST_JUMP)), HIGHEST_JUMP
    else:
        rises = motion.hips[:, 1] - body.tips[0, 1]
        floor, allowance = float(rises[is_known].min()), FREE_RISE
    return floor, floor + fit_correction(np.maximum(rises - floor - allowance, 0), EXACT * is_known)


def _find_lowest(heights: Floats) -> float:
    """A few frames may sink into the floor."""
    return float(np.percentile(heights, 10, method="lower"))
