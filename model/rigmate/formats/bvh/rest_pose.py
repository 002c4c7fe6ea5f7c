"""How a BVH file's rig stands in Rigmate's world. The format states neither an up axis nor a rest pose."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import UP, Floats
from ...core.errors import FileError
from ...core.motion import Motion
from ...core.rest_poses import COLLAPSED, find_neutral_pose, is_lopsided, is_no_pose
from ...core.rotations import from_quaternions, inverse, rotate, rotation_between, to_quaternions
from ...core.skeleton import Skeleton
from ..sample_poses import MAX_SAMPLE_POSES, SAMPLE_FPS, keep_usable, spread
from .document import POSITION_CHANNELS, Document
from .motion_import import poses_at
from .stick_figure import StickFigure
from .up_axis import Y, is_z_up, turn_to_stand

UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
REST_POSES = ("offsets", "first-frame")
SAMPLED_FRAMES = 24
SEARCHED_FRAMES = 240  # a long capture may stand still only for moments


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
    turns, heads = _sample(document, SAMPLED_FRAMES)
    from_frame = rest.lower() == "first-frame" if rest else _offsets_are_no_pose(document, figure, turns, heads)
    if from_frame and not len(turns):
        raise FileError("it has no frames, so the first cannot be its rest pose")

    poses = figure.points(turns, heads)
    at_rest = poses[0] if from_frame else figure.zero_pose
    up = up.lower() if up else "z" if is_z_up(figure, at_rest, poses) else "y"
    axis = np.vstack([np.eye(3), -np.eye(3)])[UP_AXES.index(up)]
    to_world = np.diag([-1.0, -1, 1]) if up == "-y" else np.rint(rotation_between(axis, Y))
    if not from_frame:
        turn = turn_to_stand(figure, turns, poses, axis)
        rest_turns, rest_heads = np.tile(turn, (len(joints), 1, 1)), figure.zero_pose[: len(joints)] @ turn.T
    elif rest and not _starts_mid_step(document, figure, turns, heads):
        rest_turns, rest_heads = turns[0], heads[0]
    else:
        rest_turns, rest_heads = _find_neutral_frame(document, figure, to_world)

    rest_pose = _pose_rig(document, figure, to_world, rest_turns, rest_heads)
    if not len(turns):
        return rest_pose
    few = spread(len(turns), MAX_SAMPLE_POSES)
    shown = rest_pose.from_file(_to_motion(turns[few], heads[few]))
    return replace(rest_pose, skeleton=rest_pose.skeleton.replace(poses=keep_usable(shown.rotations, shown.positions)))


def _sample(document: Document, most: int) -> tuple[Floats, Floats]:
    """Rotations (F, J, 3, 3) and positions (F, J, 3) in the file's axes, from its first frame to its last."""
    frames = spread(len(document.frames), most)
    turns, heads = poses_at(document, frames, frames, np.zeros(len(frames)))
    if not np.isfinite(heads).all():
        raise FileError("its offsets or positions are too large to add up")
    return turns, heads


def _to_motion(turns: Floats, heads: Floats) -> Motion:
    return Motion(SAMPLE_FPS, to_quaternions(turns), heads)


def _pose_rig(document: Document, figure: StickFigure, to_world: Floats, turns: Floats, heads: Floats) -> RestPose:
    """With that pose, given in the file's axes, as its rest pose."""
    joints, positions = document.joints, heads @ to_world.T
    tips = positions + rotate(to_world @ turns, figure.end_sites)
    # Many files leave the root's height to the frames, so that the zero pose hangs through the floor at height 0.
    rises = POSITION_CHANNELS[np.abs(UP @ to_world).argmax()] in joints[0].channels
    hangs = positions[0] @ UP == 0 and np.nanmin(np.vstack([positions, tips]) @ UP) < 0 and rises
    skeleton = Skeleton(
        [joint.name for joint in joints],
        [joint.parent for joint in joints],
        positions,
        tips,
        can_translate=[bool(joint.axes("position")) for joint in joints],
        floor=0.0 if hangs else None,
    )
    return RestPose(skeleton, to_world, turns)


def _offsets_are_no_pose(document: Document, figure: StickFigure, turns: Floats, heads: Floats) -> bool:
    if not len(turns):
        return False
    zero_pose = figure.zero_pose[: len(document.joints)]
    # Offsets that are left to the frames make no skeleton to judge.
    if np.ptp(zero_pose, axis=0).max() < COLLAPSED * np.ptp(heads[0], axis=0).max():
        return True
    unturned = _pose_rig(document, figure, np.eye(3), np.tile(np.eye(3), (len(zero_pose), 1, 1)), zero_pose)
    return is_no_pose(unturned.skeleton, _to_motion(turns, heads))


def _starts_mid_step(document: Document, figure: StickFigure, turns: Floats, heads: Floats) -> bool:
    """Where the offsets are a pose, whoever asks for the first frame instead means that very frame."""
    first = _pose_rig(document, figure, np.eye(3), turns[0], heads[0])
    return _offsets_are_no_pose(document, figure, turns, heads) and is_lopsided(first.skeleton)


def _find_neutral_frame(document: Document, figure: StickFigure, to_world: Floats) -> tuple[Floats, Floats]:
    turns, heads = _sample(document, SEARCHED_FRAMES)
    first = _pose_rig(document, figure, to_world, turns[0], heads[0])
    frame = find_neutral_pose(first.skeleton, first.from_file(_to_motion(turns, heads)))
    return turns[frame], heads[frame]
