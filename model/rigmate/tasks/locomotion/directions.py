"""Fits a forward stride to another direction, as an example for the model to follow.

About the middle of a foot's stance, its leg's motion has a part that is the same forwards and backwards in time, which
lifts and lowers it, and a part that changes sign, which carries the body. Scaling the second alone changes the travel,
and leaves every footfall at its phase.

Sideways, the feet never cross. Going forward the left foot passes on the left of the way, and going backward on its
right, so between the two there must be a cycle in which it passes on neither side, or blends would take one leg through
the other.
"""

import numpy as np

from ...anatomy.body import Body, BodyMotion
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, Floats
from ...core.rotations import from_columns, to_columns
from .planting import rest_on_feet
from .postures import average_rotations, blend, find_arms
from .strides import AHEAD, Stride, list_pairs

LEFT = np.array([1.0, 0.0, 0.0])
SHARES = {  # of the forward speed, at most
    "walk": {45: 0.85, 90: 0.5, 135: 0.7, 180: 0.7},
    "run": {45: 0.7, 90: 0.38, 135: 0.5, 180: 0.55},
}
WIDEST_STEP = 0.65  # between a pair of feet, beyond where they pass, in leg lengths
DIAGONAL_STEP = 1.15  # times that
NEAREST, FOOT_LENGTH = 0.2, 0.3  # between two ankles: across, and along
SIZE_POWER = 0.7  # a body that goes half as fast moves three fifths as much
LEAST_SWING = 0.3  # of the arms


def choose_velocity(stride: Stride, kind: str, degrees: int) -> Floats:
    """The legs can only part so far, so a body goes sideways more slowly than forward."""
    angle, body = np.radians(degrees), stride.body
    sideways = stride.footwork.cancel(np.ones((stride.frames, len(body.legs), 1)) / stride.fps)[..., 0]
    apart = [sideways[:, left] - sideways[:, right] for left, right in list_pairs(body)]
    swing = max(np.ptp([*sideways.T, *apart], axis=1).max(), 1e-9)
    widest = WIDEST_STEP * body.leg_spans.min()
    fastest = widest / swing * (DIAGONAL_STEP if degrees % 90 else 1) / max(abs(np.sin(angle)), 1e-9)
    return min(SHARES[kind][abs(degrees)] * stride.speed, fastest) * (np.sin(angle) * LEFT + np.cos(angle) * AHEAD)


def pose_in_place(stride: Stride, phases: Floats, ahead: Floats, size: float) -> BodyMotion:
    """With `ahead` (F or 1,) times the stride's step forward, and `size` times its other movement."""
    body, forward = stride.body, stride.poses_at(phases)
    lap, down = stride.poses_at(np.arange(stride.frames) / stride.frames), stride.footwork.down[:-1]
    middles = stride.landings + stride.duties / 2
    # On two legs the whole body keeps time with either. On more, the trunk has to stay low for each foot in turn.
    backward = stride.poses_at(2 * middles[0] - phases).rotations if len(body.legs) == 2 else forward.rotations.copy()
    centre = average_rotations(lap.rotations)
    for number, leg in enumerate(body.legs):
        bones = [*leg.upper, *leg.foot]
        backward[:, bones] = stride.poses_at(2 * middles[number] - phases).rotations[:, bones]
        if down[:, number].any():
            centre[bones] = average_rotations(lap.rotations[down[:, number]][:, bones])
    swings = np.where(find_arms(body) & (np.abs(ahead[:, None]) < LEAST_SWING), LEAST_SWING, ahead[:, None]) / size
    mixed = blend(body, forward, BodyMotion(backward, forward.tips), (1 - np.clip(swings, -1, 1)) / 2)
    columns = to_columns(centre) + size * (to_columns(mixed.rotations) - to_columns(centre))
    middle = lap.hips.mean(axis=0)
    return body.forward_kinematics(from_columns(columns), middle + size * (forward.hips - middle))


def redirect(collider: Collider, stride: Stride, velocity: Floats) -> BodyMotion:
    """Its feet are yet to be planted."""
    phases, size = np.linspace(0, 1, stride.frames + 1), float(np.linalg.norm(velocity) / stride.speed) ** SIZE_POWER
    poses = pose_in_place(stride, phases, velocity[2:] / stride.speed, size)
    poses = rest_on_feet(collider, poses, stride.footwork)
    return poses.translate(phases[:, None] * velocity * stride.frames / stride.fps)


def find_spread(body: Body, motion: BodyMotion) -> Floats:
    """(legs, 3): how far each foot must move out, for no two to pass through each other."""
    spread = np.zeros((len(body.legs), 3))
    ankles = motion.at(np.linspace(0, len(motion) - 1, 4 * len(motion))).tips[:, body.ankles] * HORIZONTAL
    for left, right in list_pairs(body):
        built = body.tips[body.ankles[left], 0] - body.tips[body.ankles[right], 0]
        across, _, along = (ankles[:, left] - ankles[:, right]).T
        is_beside = np.abs(along) < FOOT_LENGTH
        needed = max(0.75 * built, min(built, NEAREST)) * np.sqrt(1 - (along[is_beside] / FOOT_LENGTH) ** 2)
        spread[[left, right]] = np.outer([0.5, -0.5], LEFT) * (needed - across[is_beside]).max(initial=0)
    return spread
