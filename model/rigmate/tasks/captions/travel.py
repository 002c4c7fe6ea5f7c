"""Which way a clip goes: by its hips, or by its feet if it is played in place."""

import numpy as np

from ...anatomy.body import Body, BodyMotion, Part
from ...core.arrays import HORIZONTAL, Floats, length
from ...core.rotations import about_y, rotate
from ...models.captions.landmarks import find_path
from ...models.features import FPS, PATH_UNITS, heading_of
from ...models.library.measures import TRAVELLING, angle_between
from .result import Direction

SHORTEST_WAY = 0.8  # hip heights; a lunge or a stagger goes less far
SHORTEST_STRIDE = 0.25  # of a gait, which need not go as far to show its way
LIFTED = 0.35  # the correlation of the feet's height and speed that shows a gait's way
AHEAD, STEADY = 25.0, 45.0  # degrees


def name_direction(degrees: float) -> Direction:
    """The nearest of the four. Left is positive."""
    names: tuple[Direction, ...] = ("forward", "left", "backward", "right")
    return names[round(degrees / 90) % 4]


def measure_travel(body: Body, motion: BodyMotion, is_gait: bool) -> Direction | None:
    """Of the hips, if they get anywhere."""
    step = (find_path(motion).to_channels() * PATH_UNITS)[:-1, :2].mean(axis=0)
    shortest = SHORTEST_STRIDE if is_gait else SHORTEST_WAY
    if length(step) * FPS < TRAVELLING / (1 + is_gait) or length(step) * (len(motion) - 1) < shortest:
        return None
    return name_direction(np.degrees(np.arctan2(*step)) + measure_twist(body, motion))


def measure_stride(body: Body, motion: BodyMotion) -> Direction | None:
    """Planted feet slide against the travel, and lifted ones swing with it. None if the feet are not lifted so."""
    if not body.legs:
        return None
    soles = [motion.tips[:, leg.soles] for leg in body.legs]
    heights = motion.tips[:, body.ankles, 1]  # toes may dip through the floor as they swing
    places = np.stack([each.mean(axis=1) - motion.hips for each in soles], axis=1)
    steps = rotate(about_y(-find_path(motion).heading[:-1, None]), np.diff(places, axis=0) * HORIZONTAL)[..., ::2]
    lifts = heights[1:] + heights[:-1]
    lifts, steps = (lifts - lifts.mean(axis=0)).ravel(), (steps - steps.mean(axis=0)).reshape(-1, 2)
    way = lifts @ steps / (np.linalg.norm(lifts) * np.linalg.norm(steps) + 1e-9)
    if length(way) < LIFTED:
        return None
    return name_direction(np.degrees(np.arctan2(*way)) + measure_twist(body, motion))


def measure_twist(body: Body, motion: BodyMotion) -> float:
    """In degrees. In an artist's strafe the hips turn towards the travel, while the head faces as the rig does."""
    if not body.legs or not (head := body.bones_of(Part.HEAD)):
        return 0.0
    hips, gaze = (np.degrees(heading_of(motion.rotations[:, bone])) for bone in (0, head[-1]))
    return _wrap(hips.mean()) if angle_between(gaze, 0).max() < AHEAD and np.ptp(hips) < STEADY else 0.0


def _wrap(degrees: Floats) -> float:
    return float((degrees + 180) % 360 - 180)
