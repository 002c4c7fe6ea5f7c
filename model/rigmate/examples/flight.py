"""Sets the attitude of a flier's example: level on a body of another build, and banked in a turn."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, Part
from ..core.arrays import Floats
from ..core.rotations import from_vectors
from ..models.features import FPS, decode_poses, replace_poses
from ..models.library.tracks import Tracks

BANKING, STEEPEST_BANK = 0.7, np.radians(40)  # radians of roll for a radian a second of turn; and the most
ROLL_SECONDS = 0.25


def level_flight(motion: Floats, body: Body, made: Floats, source: Body) -> Floats:
    """An owl is built upright, and tips forward to fly as it was `made`. A bird that is built level would dive."""
    lowest = min(_measure_slope(source, Tracks(source, made).tips), _measure_slope(body, body.tips))
    lack = lowest - _measure_slope(body, Tracks(body, motion).tips)
    return _tilt(motion, body, np.tile([-lack, 0, 0], (len(motion), 1))) if lack > 0 else motion


def bank(motion: Floats, body: Body) -> Floats:
    """The inner wing goes down."""
    turning = gaussian_filter1d(Tracks(body, motion).rates[:, 2], ROLL_SECONDS * FPS, mode="nearest")
    return _tilt(motion, body, np.outer(STEEPEST_BANK * np.tanh(BANKING * turning / STEEPEST_BANK), [0, 0, -1]))


def _measure_slope(body: Body, tips: Floats) -> float:
    """Of the trunk, in radians up from the level; a mean if there are frames."""
    front = (body.bones_of(Part.SPINE) or body.bones_of(Part.NECK) or body.bones_of(Part.HEAD) or (0,))[-1]
    line = tips[..., front, :] - tips[..., 0, :]
    return float(np.arctan2(line[..., 1], line[..., 2]).mean())


def _tilt(motion: Floats, body: Body, turns: Floats) -> Floats:
    """About the hips, by rotation vectors (F, 3)."""
    poses = decode_poses(body, motion)
    return replace_poses(
        body, motion, body.forward_kinematics(from_vectors(turns)[:, None] @ poses.rotations, poses.hips)
    )
