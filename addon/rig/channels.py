"""From wanted poses to the values of each bone's location, rotation and scale."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Bone, Object
from mathutils import Euler, Quaternion

from ..arrays import IDENTITY, Floats, invert, multiply, rotate
from .rest import RestPose
from .space import Poses

NEGLIGIBLE_SLIDE = 1e-5  # of the rig's size: rounding in the reply, not motion


@dataclass(frozen=True, eq=False)
class Channel:
    """One property of one bone; `values` is (frames, components)."""

    bone_name: str
    data_path: str
    values: Floats


def channels_for(rig: Object, rest: RestPose, poses: Poses) -> Iterator[Channel]:
    """Everything that decides the pose, so that nothing left over from an earlier one shows through."""
    negligible_slide = NEGLIGIBLE_SLIDE * rest.size
    for joint, name in enumerate(rest.names):
        pose_bone = rig.pose.bones[name]
        location, rotation = _local_pose(pose_bone.bone, joint, rest, poses)
        properties = {}
        if not rest.connected[joint]:
            properties["location"] = location if np.abs(location).max() > negligible_slide else np.zeros_like(location)
        properties |= _in_rotation_mode(pose_bone.rotation_mode, _without_sign_flips(rotation))
        properties["scale"] = np.ones_like(location)
        for attribute, values in properties.items():
            yield Channel(name, pose_bone.path_from_id(attribute), values)


def _local_pose(bone: Bone, joint: int, rest: RestPose, poses: Poses) -> tuple[Floats, Floats]:
    # This is Bone.convert_local_to_pose(invert=True) at unit scale, for all frames at once. With the bone's rest
    # orientation R, its turn T and its parent's turn P, Blender composes
    #     T R  = P R rotation                        (without P if the bone does not inherit rotation)
    #     head = carried head + P R location         (with the parent's R if the location is not local)
    # where the carried head is where the parent's motion alone would take it.
    orientation, parent = rest.orientations[joint], rest.parents[joint]
    if parent is None:
        parent_turn, parent_orientation, carried_head = IDENTITY, IDENTITY, rest.heads[joint]
    else:
        parent_turn, parent_orientation = poses.turns[:, parent], rest.orientations[parent]
        carried_head = poses.heads[:, parent] + rotate(parent_turn, rest.heads[joint] - rest.heads[parent])

    rotation_axes = multiply(parent_turn, orientation) if bone.use_inherit_rotation else orientation
    location_axes = multiply(parent_turn, orientation if bone.use_local_location else parent_orientation)
    return (
        rotate(invert(location_axes), poses.heads[:, joint] - carried_head),
        multiply(invert(rotation_axes), multiply(poses.turns[:, joint], orientation)),
    )


def _without_sign_flips(quaternions: Floats) -> Floats:
    """q and -q are one rotation, but a curve from one to the other spins the bone between frames."""
    previous = np.concatenate([[IDENTITY], quaternions[:-1]])
    flips = np.where((quaternions * previous).sum(axis=1) < 0, -1.0, 1.0)
    return quaternions * np.cumprod(flips)[:, None]


def _in_rotation_mode(mode: str, quaternions: Floats) -> dict[str, Floats]:
    if mode == "QUATERNION":
        return {"rotation_quaternion": quaternions}
    if mode == "AXIS_ANGLE":
        return {"rotation_axis_angle": _axis_angles(quaternions)}
    return {"rotation_euler": _eulers(quaternions, mode)}


def _eulers(quaternions: Floats, order: str) -> Floats:
    eulers = [Euler((0, 0, 0), order)]
    for quaternion in quaternions.tolist():
        eulers.append(Quaternion(quaternion).to_euler(order, eulers[-1]))
    return np.array([euler[:] for euler in eulers[1:]])


def _axis_angles(quaternions: Floats) -> Floats:
    """Rows of (angle, x, y, z). Passing through rest makes the angle negative instead of reversing the axis."""
    sines = np.linalg.norm(quaternions[:, 1:], axis=1)
    has_axis = sines > 1e-6
    # A frame at rest has no axis of its own, and keeps that of the frame before; leading ones take the first there is.
    first = has_axis.argmax()
    axis = quaternions[first, 1:] / sines[first] if has_axis.any() else np.array([0.0, 1.0, 0.0])
    axes = np.empty((len(quaternions), 3))
    for frame, vector in enumerate(quaternions[:, 1:]):
        if has_axis[frame]:
            axis = vector / np.copysign(sines[frame], vector @ axis)
        axes[frame] = axis
    half_angles = np.arctan2((quaternions[:, 1:] * axes).sum(axis=1), quaternions[:, 0])
    return np.column_stack([2 * np.unwrap(half_angles), axes])
