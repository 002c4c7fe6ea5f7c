"""Finds a clip's own up axis and floor. An imported capture may share neither with its rest pose or the scene."""

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.kinds import Kind
from ..anatomy.labeller.network import AXES
from ..anatomy.orientation import stand_up
from ..core.arrays import UP, Floats
from ..core.motion import Motion
from ..core.rotations import from_quaternions, to_quaternions
from .source_clip import OWN_FLOOR

UPRIGHT = 0.7  # cosine
STEADY, STEADY_SHARE = 0.06, 0.3  # feet come down within so many hip heights of a floor, in so many of the frames
AT_ZERO = 0.1  # hip heights


def stand_clip_up(binding: Binding, motion: Motion) -> Motion:
    """If it stands on a plane across another axis than Y. A body that lies or swims is not like that."""
    ups = _find_ups(binding, motion)
    up = AXES[(AXES @ ups.mean(axis=0)).argmax()]
    if up[1] > 0 or not binding.body.legs or np.mean(ups @ up > UPRIGHT) < 0.8:
        return motion
    floor, points = _find_steady_floor(binding, motion, up), motion.positions[:, list(binding.core.bone_of)]
    rests_alike = binding.stance.up @ up > UPRIGHT
    stands_on_zero = floor is not None and abs(floor) < AT_ZERO * binding.unit
    lies_on_zero = abs(np.median(points[..., 1].min(axis=1))) < AT_ZERO * binding.unit
    if not (rests_alike or (stands_on_zero and not lies_on_zero)):
        return motion
    turn = stand_up(up)
    upright = Motion(motion.fps, to_quaternions(turn @ from_quaternions(motion.rotations)), motion.positions @ turn.T)
    return upright if floor is None else _lift(upright, binding.origin[1] - floor)


def put_clip_on_floor(binding: Binding, motion: Motion) -> Motion:
    """If its feet keep coming down well above the rest pose's. One that rests on the ground, or has wings, may fly."""
    has_wings = any(pair.kind == Kind.WING for pair in binding.core.reading.limbs.arms)
    if not binding.body.legs or has_wings or abs(binding.origin[1]) < AT_ZERO * binding.unit:
        return motion
    floor = _find_steady_floor(binding, motion, UP)
    is_apart = floor is not None and floor - binding.origin[1] > OWN_FLOOR * binding.unit
    return _lift(motion, binding.origin[1] - floor) if floor is not None and is_apart else motion


def _find_ups(binding: Binding, motion: Motion) -> Floats:
    """(F, 3) where the hips' up points."""
    return from_quaternions(motion.rotations[:, binding.core.hips])[:, :, 1]


def _find_steady_floor(binding: Binding, motion: Motion, up: Floats) -> float | None:
    """Along `up`: where the lowest foot is while the body stands, if it keeps coming back there."""
    soles = binding.to_rig_space(binding.to_body(motion).tips[:, binding.body.soles])
    heights = (soles @ up).min(axis=1)[_find_ups(binding, motion) @ up > UPRIGHT]
    if not len(heights):
        return None
    floor = float(np.percentile(heights, 10))
    return floor if np.mean(np.abs(heights - floor) < STEADY * binding.unit) > STEADY_SHARE else None


def _lift(motion: Motion, height: float) -> Motion:
    return Motion(motion.fps, motion.rotations, motion.positions + height * UP)
