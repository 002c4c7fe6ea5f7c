"""Smooths pops: frames in which a bone's angular acceleration is too high to look like motion."""

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Bools, length
from ..core.rotations import from_columns, to_columns

SHARPEST = 250.0  # radians a second squared: 16° a frame, each frame, at 30 a second
SHARPEST_AT_THE_FLOOR = 375.0  # a landing is sharp; but beyond this, a slip for a frame looks better
MOST_ROUNDS = 30


def smooth_pops(body: Body, motion: BodyMotion, pose_mask: Bools, fps: float, sharpest: float = SHARPEST) -> BodyMotion:
    """Only the excess is spread over the frames around, so a strike stays quick. Bones in `pose_mask` (F, B) stay."""
    columns, limit = to_columns(motion.rotations), sharpest / fps**2
    for rounds in range(MOST_ROUNDS):
        bends = np.diff(columns, 2, axis=0)
        excess = np.maximum(1 - limit / (length(bends) + 1e-12), 0) * ~pose_mask[1:-1]
        if not (excess > 0.05).any():
            if not rounds:
                return motion
            break
        popping = columns[1:-1][excess > 0] + (excess[..., None] * bends)[excess > 0] / 4
        columns[1:-1][excess > 0] = to_columns(from_columns(popping))  # or a flip would shrink, and stay a flip
    return body.forward_kinematics(from_columns(columns), motion.hips)
