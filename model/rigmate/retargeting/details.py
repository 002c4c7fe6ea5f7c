"""Carries over what a body leaves out: fingers, jaws and ears; and between copies of one rig, everything."""

from collections.abc import Mapping

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.flesh import fit_flesh
from ..anatomy.local_poses import to_local, to_world
from ..core.arrays import Bools, Floats
from ..core.hulls import DIRECTIONS
from ..core.motion import Motion
from ..core.rotations import from_quaternions, inverse

SAME_PLACE = 0.002  # hip heights
SAME_FLESH = 0.03
SLIGHTEST_TURN = np.radians(2)


def copy_details(source: Binding, given: Motion, target: Binding, motion: Motion, pairs: Mapping[int, int]) -> Motion:
    """Each of those joints of the target turns against its link as its pair does."""
    if not pairs:
        return motion
    theirs = to_local(source.links, from_quaternions(given.rotations), given.positions)[0]
    turns, offsets = to_local(target.links, from_quaternions(motion.rotations), motion.positions)
    for own, other in pairs.items():
        their_axes, our_axes = _palm(source, other), _palm(target, own)
        if their_axes is None or our_axes is None:
            their_axes, our_axes = _neutral_axes(source, other), _neutral_axes(target, own)
        change = our_axes.T @ their_axes
        turns[:, own] = change @ theirs[:, other] @ change.T
    return to_world(target, turns, offsets, motion.fps)


def are_copies(source: Binding, target: Binding) -> bool:
    """Whatever their names, sizes, places and facings."""
    if not np.array_equal(source.links, target.links) or source.body.chains != target.body.chains:
        return False
    theirs, ours = (each.to_body_space(each.skeleton.positions) for each in (source, target))
    return bool(np.abs(theirs - ours).max() < SAME_PLACE)


def have_same_flesh(source: Binding, target: Binding) -> bool:
    """For copies of one rig: whether what suits the source's skin suits the target's, for all that is known of it."""
    theirs, ours = fit_flesh(source), fit_flesh(target)
    reaches = [[(points @ DIRECTIONS.T).max(axis=0) for points in each.points] for each in (theirs, ours)]
    return bool(not ours.is_fitted.any() or np.ptp(reaches, axis=0).max() < SAME_FLESH)


def find_turning_joints(binding: Binding, motion: Motion) -> Bools:
    """(J,) those that turn against their links at some time."""
    turns = to_local(binding.links, from_quaternions(motion.rotations), motion.positions)[0]
    return np.ptp(turns, axis=0).max(axis=(1, 2)) > SLIGHTEST_TURN


def copy_all_details(source: Binding, given: Motion, target: Binding, motion: Motion, joints: Bools) -> Motion:
    """For copies of one rig: those joints get back all that the source's lose on their way through its body."""
    on_body = source.to_body(given)
    rigid = source.to_rig(source.body.forward_kinematics(on_body.rotations, on_body.hips), given.fps)
    real, plain, made = (
        to_local(source.links, from_quaternions(each.rotations), each.positions) for each in (given, rigid, motion)
    )
    change, (turns, offsets) = target.facing @ source.facing.T, made
    slides = target.unit / source.unit * (real[1] - plain[1]) @ change.T
    turns[:, joints] = (turns @ change @ inverse(plain[0]) @ real[0] @ change.T)[:, joints]
    offsets[:, joints] += (slides * target.skeleton.can_translate[:, None])[:, joints]
    return to_world(target, turns, offsets, motion.fps)


def _palm(binding: Binding, joint: int) -> Floats | None:
    """Its rows are axes in the rig's space: palms face any way at rest."""
    return next((hand.axes for hand in binding.hands if joint in hand.joints), None)


def _neutral_axes(binding: Binding, joint: int) -> Floats:
    core = binding.core
    to_neutral = binding.to_neutral[core.bone_of[core.hosts[joint]]] if joint in core.hosts else np.eye(3)
    return to_neutral @ binding.facing.T
