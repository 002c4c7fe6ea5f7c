"""The body's travel over the floor: finding it, and taking it out."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import HORIZONTAL, Floats
from ..core.rotations import about_y, rotate
from ..models.features import Trajectory, heading_of
from .loops import extend_loop

SWAY_SECONDS = 0.3  # quicker movement of the hips is the gait's own sway, not travel


def extract_ground_path(motion: BodyMotion, fps: float, loop: bool = False) -> Trajectory:
    """Starts and ends right under the hips. The heading counts from the first frame's."""
    margin = _sway_frames(fps)
    own = slice(margin, -margin) if loop else slice(None)
    whole = extend_loop(motion, margin) if loop else motion  # so that the path, too, has no corner at the seam
    heading = _smooth(heading_of(whole.rotations[:, 0]), fps)[own]
    ground = _smooth(whole.hips * HORIZONTAL, fps)[own]
    sway = rotate(about_y(heading - heading[0]), motion.hips[0] * HORIZONTAL - ground[0])
    return Trajectory(ground + sway, heading - heading[0])


def match_turn(headings: Floats, motion: BodyMotion) -> Floats:
    """Steadying rounds a turn off at its ends. This ends on the hips' own, for a turn that was made exact."""
    twist = heading_of(motion.rotations[:, 0], blur=0)
    return headings + np.linspace(0, twist[-1] - twist[0] - headings[-1], len(headings))


def make_in_place(motion: BodyMotion, fps: float) -> BodyMotion:
    """As on a treadmill: the clip ends where it began."""
    return motion.translate(-extract_ground_path(motion, fps).ground)


def fix_base(body: Body, motion: BodyMotion) -> BodyMotion:
    """The hips stay as they were built, and so do any legs. What rises from them moves as before."""
    rotations = motion.rotations.copy()
    rotations[:, [0, *(bone for leg in body.legs for bone in (*leg.upper, *leg.foot))]] = np.eye(3)
    return body.forward_kinematics(rotations, np.tile(body.tips[0], (len(motion), 1)))


def _sway_frames(fps: float) -> int:
    """How far the steadying looks to either side."""
    return round(4 * SWAY_SECONDS * fps) + 1


def _smooth(values: Floats, fps: float) -> Floats:
    margin = _sway_frames(fps)
    padding = [(margin, margin), *[(0, 0)] * (values.ndim - 1)]
    continued = np.pad(values, padding, mode="reflect", reflect_type="odd")
    return gaussian_filter1d(continued, SWAY_SECONDS * fps, axis=0)[margin:-margin]
