"""Adding an action to a .blend file."""

import math
import shutil
import uuid
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, PoseBone
from mathutils import Matrix

from .errors import BlenderFileError
from .poses import ADVICE, Floats, Poses, to_continuous_eulers

HAS_SLOTS = bpy.app.version >= (4, 4)
LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value


def add_action(rig: Object, name: str, poses: Poses, frames: Floats) -> None:
    """Keys every channel of every bone, so that nothing of the file's own pose shows through."""
    _check_writable(rig)
    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    holder = _add_curve_holder(action, rig)
    for bone in rig.pose.bones:
        group = holder.groups.new(bone.name)
        for channel, values in _compute_channels(bone, poses).items():
            for index, column in enumerate(values.T):
                curve = holder.fcurves.new(bone.path_from_id(channel), index=index)
                curve.group = group
                keys = np.column_stack([frames, column])
                keys = keys[[0, -1]] if len(keys) > 2 and np.ptp(column) < 1e-6 else keys
                curve.keyframe_points.add(len(keys))
                curve.keyframe_points.foreach_set("co", keys.ravel())
                curve.keyframe_points.foreach_set("interpolation", [LINEAR] * len(keys))
                curve.update()

    unassign_action(rig)
    animation = rig.animation_data or rig.animation_data_create()
    animation.action, animation.action_blend_type, animation.action_influence = action, "REPLACE", 1
    if HAS_SLOTS:
        animation.action_slot = action.slots[0]
    rig.data.pose_position = "POSE"


def unassign_action(rig: Object) -> None:
    if (animation := rig.animation_data) and animation.action:
        animation.action.use_fake_user = True  # or saving would drop it
        animation.use_tweak_mode = False
        if animation.action:  # the one that tweak mode had set aside
            animation.action.use_fake_user = True
        animation.action = None


def save_copy(output: Path, output_folder: Path, last_frame: float) -> None:
    """Saved in `output_folder` first, so that Blender makes the paths of textures and libraries relative to that."""
    scene = bpy.context.scene
    scene.frame_end = max(scene.frame_end, math.ceil(last_frame))
    temporary = output_folder / f".{uuid.uuid4().hex}.blend"
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(temporary), copy=True, relative_remap=True)
        shutil.move(temporary, output)
    finally:
        temporary.unlink(missing_ok=True)


def _check_writable(rig: Object) -> None:
    if rig.library:
        raise BlenderFileError(
            f"{rig.name!r} is linked from {rig.library.filepath}; make a library override, or use that file"
        )
    for curve in rig.animation_data.drivers if rig.animation_data else []:
        is_python = curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression
        if is_python and not curve.mute and curve.data_path.startswith("pose.bones"):
            raise BlenderFileError(
                f"the pose cannot be checked without running the Python in {curve.data_path}. {ADVICE}"
            )


def _add_curve_holder(action: Action, rig: Object) -> Any:
    if not HAS_SLOTS:
        return action
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    return strip.channelbag(action.slots.new("OBJECT", rig.name), ensure=True)


def _compute_channels(pose_bone: PoseBone, poses: Poses) -> dict[str, Floats]:
    bone, parent = pose_bone.bone, pose_bone.bone.parent
    bases = []
    for frame, pose in enumerate(poses.matrices[bone.name]):
        above = {}
        if parent:
            parent_pose = Matrix(poses.matrices[parent.name][frame])
            above = {"parent_matrix": parent_pose, "parent_matrix_local": parent.matrix_local}
        bases.append(bone.convert_local_to_pose(Matrix(pose), bone.matrix_local, invert=True, **above))
    channels = {"location": np.array([basis.translation for basis in bases]), "scale": np.ones((len(bases), 3))}

    if pose_bone.rotation_mode not in ("QUATERNION", "AXIS_ANGLE"):
        return channels | {"rotation_euler": to_continuous_eulers(bases, pose_bone.rotation_mode)}
    quaternions = _remove_sign_flips(np.array([basis.to_quaternion() for basis in bases]))
    if pose_bone.rotation_mode == "QUATERNION":
        return channels | {"rotation_quaternion": quaternions}
    axes = _remove_sign_flips(np.array([basis.to_quaternion().axis for basis in bases]))
    half_angles = np.arctan2((quaternions[:, 1:] * axes).sum(axis=1), quaternions[:, 0])
    return channels | {"rotation_axis_angle": np.column_stack([2 * np.unwrap(half_angles), axes])}


def _remove_sign_flips(vectors: Floats) -> Floats:
    """Each with the sign that is nearest to the one before, or the bone would spin between two keys."""
    flips = np.where((vectors[1:] * vectors[:-1]).sum(axis=1) < 0, -1, 1)
    return vectors * np.cumprod([1, *flips])[:, None]
