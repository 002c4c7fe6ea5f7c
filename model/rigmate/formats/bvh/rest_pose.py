"""How a BVH file's rig stands in Rigmate's world. The format states neither an up axis nor a rest pose."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import UP, Floats, length, unit
from ...core.errors import FileError
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, rotate, rotation_between, to_quaternions
from ...core.skeleton import Skeleton
from .document import Document
from .motion_import import poses_at
from .stick_figure import StickFigure
from .up_axis import Y, Z, is_z_up, turn_to_stand

UP_AXES = ("y", "z")
REST_POSES = ("offsets", "first-frame")
SAMPLED_FRAMES = 24
Y_UP_FROM_Z_UP = np.rint(rotation_between(Z, Y))


@dataclass(frozen=True)
class RestPose:
    """The skeleton, and the way between its motions and the file's.

    to_world    (3, 3) from the file's axes to Rigmate's
    rest_turns  (J, 3, 3) each joint's rotation at rest, in the file's axes
    """

    skeleton: Skeleton
    to_world: Floats
    rest_turns: Floats

    def from_file(self, motion: Motion) -> Motion:
        return self._convert(motion, self.to_world, inverse(self.to_world @ self.rest_turns))

    def to_file(self, motion: Motion) -> Motion:
        return self._convert(motion, self.to_world.T, self.to_world @ self.rest_turns)

    def _convert(self, motion: Motion, axes: Floats, rest: Floats) -> Motion:
        # A joint's rotation R in the file is the change  W · R · (W · rest_turn)⁻¹  from rest in the world.
        if (axes == np.eye(3)).all() and (rest == np.eye(3)).all():
            return motion
        rotations = axes @ from_quaternions(motion.rotations) @ rest
        return Motion(motion.fps, to_quaternions(rotations), motion.positions @ axes.T)


def find_rest_pose(document: Document, up: str | None, rest: str | None) -> RestPose:
    """`up` and `rest` overrule what the content suggests."""
    joints, figure = document.joints, StickFigure(document.joints)
    samples = np.unique(np.linspace(0, len(document.frames) - 1, min(len(document.frames), SAMPLED_FRAMES)).astype(int))
    turns, heads = poses_at(document, samples, samples, np.zeros(len(samples)))
    if not np.isfinite(heads).all():
        raise FileError("its offsets or positions are too large to add up")
    from_frame = rest.lower() == "first-frame" if rest else _offsets_are_no_pose(figure, turns, heads)
    if from_frame and not len(samples):
        raise FileError("it has no frames, so the first cannot be its rest pose")

    poses = figure.points(turns, heads)
    at_rest = poses[0] if from_frame else figure.zero_pose
    z_up = up.lower() == "z" if up else is_z_up(figure, at_rest, poses)
    if from_frame:
        rest_turns, rest_heads = turns[0], heads[0]
    else:
        turn = turn_to_stand(figure, turns, poses, Z if z_up else Y)
        rest_turns, rest_heads = np.tile(turn, (len(joints), 1, 1)), figure.zero_pose[: len(joints)] @ turn.T

    to_world = Y_UP_FROM_Z_UP if z_up else np.eye(3)
    positions = rest_heads @ to_world.T
    tips = positions + rotate(to_world @ rest_turns, figure.end_sites)
    # Many files leave the root's height to the frames, so that the zero pose hangs through the floor at height 0.
    rises = ("Zposition" if z_up else "Yposition") in joints[0].channels
    hangs = positions[0] @ UP == 0 and np.nanmin(np.vstack([positions, tips]) @ UP) < 0 and rises
    skeleton = Skeleton(
        [joint.name for joint in joints],
        [joint.parent for joint in joints],
        positions,
        tips,
        can_translate=[bool(joint.axes("position")) for joint in joints],
        floor=0.0 if hangs else None,
    )
    return RestPose(skeleton, to_world, rest_turns)


def _offsets_are_no_pose(figure: StickFigure, turns: Floats, heads: Floats) -> bool:
    """True if the offsets are left to the frames, or each runs along its own bone's axis, as in many game rigs."""
    if not len(turns):
        return False
    zero_pose = figure.zero_pose
    if np.ptp(zero_pose[: heads.shape[1]], axis=0).max() < 1e-3 * np.ptp(heads[0], axis=0).max():
        return True
    links = figure.links
    bones = zero_pose[links] - zero_pose[figure.parents[links]]
    total = length(bones).sum()
    if len(figure.ends) < 3 or not total > 0:
        return False
    axis = np.abs(bones).sum(axis=0).argmax()
    along = np.abs(unit(bones)[:, axis]) > 0.999
    if length(bones[along]).sum() < 0.95 * total:
        return False
    # A true pose may be this straight too, with arms hanging. But then no joint stays folded in every frame.
    children = np.flatnonzero(figure.parents[: turns.shape[1]] >= 0)
    cosines = (np.einsum("fjab,fjab->fj", turns[:, children], turns[:, figure.parents[children]]) - 1) / 2
    lasting_fold = np.degrees(np.arccos(np.clip(cosines.max(axis=0).min(initial=1), -1, 1)))
    is_one_way = abs(bones[:, axis].sum()) > 0.9 * total
    return bool(lasting_fold > (60 if is_one_way or axis == 0 else 150))  # sitting folds a true pose by 90° or more
