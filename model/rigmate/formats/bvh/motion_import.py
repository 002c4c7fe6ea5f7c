"""BVH channels to world-space motion."""

import numpy as np

from ...core.arrays import Floats, Ints, length
from ...core.errors import FileError
from ...core.motion import Motion
from ...core.rotations import from_quaternions, rotate, to_quaternions
from ..interpolation import bracket, frame_times, lerp, slerp
from .document import POSITION_CHANNELS, Document, Joint


def import_motion(document: Document, fps: float) -> Motion:
    if np.isnan(document.fps):
        raise FileError("its Frame Time must be the seconds from one frame to the next, such as 0.033333")
    key_times = np.arange(len(document.frames)) / document.fps
    times = frame_times(key_times[-1], fps, len(document.joints))
    rotations, positions = poses_at(document, *bracket(key_times, times))
    return Motion(fps, to_quaternions(rotations), positions)


def poses_at(document: Document, before: Ints, after: Ints, share: Floats) -> tuple[Floats, Floats]:
    """Rotations (F, J, 3, 3) and positions (F, J, 3), each a share of the way between two of the file's frames."""
    joints, share = document.joints, share[:, None]
    rotations, positions = np.empty((len(share), len(joints), 3, 3)), np.empty((len(share), len(joints), 3))
    if not len(share):
        return rotations, positions
    columns = iter(document.frames.T)
    values = [{channel: next(columns) for channel in joint.channels} for joint in joints]
    adds = _positions_add_to_offsets(joints, values)
    used = np.union1d(before, after)
    before, after = np.searchsorted(used, [before, after])
    for index, joint in enumerate(joints):
        offsets, turns = _local_keys(joint, values[index], used, adds)
        offset = lerp(offsets[before], offsets[after], share)
        turn = from_quaternions(slerp(turns[before], turns[after], share))
        # Every joint's axes are the world's at rest, so its world rotation is also its change from rest:
        #   R = R_parent · turn        p = p_parent + R_parent · offset
        if joint.parent < 0:
            rotations[:, index], positions[:, index] = turn, offset
        else:
            rotations[:, index] = rotations[:, joint.parent] @ turn
            positions[:, index] = positions[:, joint.parent] + rotate(rotations[:, joint.parent], offset)
    return rotations, positions


def _positions_add_to_offsets(joints: list[Joint], values: list[dict[str, Floats]]) -> bool:
    """Position channels replace the offset, as in Blender, unless that would collapse most of the limbs."""
    collapses = [
        np.median(length(np.stack([own[channel] for channel in POSITION_CHANNELS], 1))) < 0.1 * length(joint.offset)
        for joint, own in zip(joints, values, strict=True)
        if joint.parent >= 0 and joint.offset.any() and len(joint.axes("position")) == 3
    ]
    return 2 * sum(collapses) > len(collapses)


def _local_keys(joint: Joint, values: dict[str, Floats], frames: Ints, adds: bool) -> tuple[Floats, Floats]:
    """Offsets from the parent (F, 3) and quaternions (F, 4) at those frames."""
    offsets = np.tile(joint.offset, (len(frames), 1))
    moves = {"XYZ".index(axis): values[f"{axis}position"] for axis in joint.axes("position")}
    if joint.parent < 0 or any(column.any() for column in moves.values()):  # a limb's zeros mean "unmoved"
        for component, column in moves.items():
            offsets[:, component] = column[frames] + (joint.offset[component] if adds and joint.parent >= 0 else 0)
    turns = np.tile([0.0, 0.0, 0.0, 1.0], (len(frames), 1))
    for axis in joint.axes("rotation"):
        turns = _turn_about(turns, "XYZ".index(axis), np.radians(values[f"{axis}rotation"][frames]))
    return offsets, turns


def _turn_about(quaternions: Floats, axis: int, angles: Floats) -> Floats:
    """The product q · (sin(angle / 2) axis, cos(angle / 2)); many times faster than scipy's `from_euler`."""
    following, last = (axis + 1) % 3, (axis + 2) % 3
    times_axis = np.empty_like(quaternions)
    times_axis[:, [axis, following, last, 3]] = quaternions[:, [3, last, following, axis]] * [1, 1, -1, -1]
    return quaternions * np.cos(angles / 2)[:, None] + times_axis * np.sin(angles / 2)[:, None]
