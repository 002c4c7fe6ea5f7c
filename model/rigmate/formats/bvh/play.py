"""BVH channels to world-space motion."""

import numpy as np

from ...core.arrays import Floats
from ...core.motion import Motion
from ...core.rotations import from_quaternions, rotate, to_quaternions
from ..sampling import bracket, frame_times, lerp, slerp
from .document import Document, Joint


def play(document: Document, fps: float) -> Motion:
    joints, frames = document.joints, document.frames
    key_times = np.arange(len(frames)) / document.fps
    before, after, share = bracket(key_times, frame_times(key_times[-1], fps, len(joints)))
    share = share[:, None]
    rotations, positions = np.empty((len(share), len(joints), 3, 3)), np.empty((len(share), len(joints), 3))
    columns = iter(frames.T)
    for index, joint in enumerate(joints):
        offsets, turns = _local_keys(joint, {channel: next(columns) for channel in joint.channels}, len(frames))
        offset = lerp(offsets[before], offsets[after], share)
        turn = from_quaternions(slerp(turns[before], turns[after], share))
        # Every joint's axes are the world's at rest, so its world rotation is also its change from rest:
        #   R = R_parent · turn        p = p_parent + R_parent · offset
        if joint.parent < 0:
            rotations[:, index], positions[:, index] = turn, offset
        else:
            rotations[:, index] = rotations[:, joint.parent] @ turn
            positions[:, index] = positions[:, joint.parent] + rotate(rotations[:, joint.parent], offset)
    return Motion(fps, to_quaternions(rotations), positions)


def _local_keys(joint: Joint, values: dict[str, Floats], count: int) -> tuple[Floats, Floats]:
    """Offsets from the parent (F, 3) and quaternions (F, 4)."""
    offsets = np.tile(joint.offset, (count, 1))
    moves = {"XYZ".index(axis): values[f"{axis}position"] for axis in joint.axes("position")}
    # Position channels replace the offset, as in Blender. Some exporters fill a limb's with zeros to mean "unmoved".
    if joint.parent < 0 or any(column.any() for column in moves.values()):
        for component, column in moves.items():
            offsets[:, component] = column
    turns = np.tile([0.0, 0.0, 0.0, 1.0], (count, 1))
    for axis in joint.axes("rotation"):
        turns = _turn_about(turns, "XYZ".index(axis), np.radians(values[f"{axis}rotation"]))
    return offsets, turns


def _turn_about(quaternions: Floats, axis: int, angles: Floats) -> Floats:
    """The product q · (sin(angle / 2) axis, cos(angle / 2)); many times faster than scipy's `from_euler`."""
    following, last = (axis + 1) % 3, (axis + 2) % 3
    times_axis = np.empty_like(quaternions)
    times_axis[:, [axis, following, last, 3]] = quaternions[:, [3, last, following, axis]] * [1, 1, -1, -1]
    return quaternions * np.cos(angles / 2)[:, None] + times_axis * np.sin(angles / 2)[:, None]
