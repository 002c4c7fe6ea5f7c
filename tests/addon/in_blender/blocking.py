"""Keying poses as an animator does, and measuring what a run did to them."""

import contextlib
import random
from unittest import mock

import bpy
import numpy as np
from bl_ext.user_default.rigmate.curves.keys import KEY, read_keys
from bl_ext.user_default.rigmate.edit.job import EditJob
from bl_ext.user_default.rigmate.edit.scope import between
from bl_ext.user_default.rigmate.generate.base_job import KeyingJob
from bl_ext.user_default.rigmate.rig.actions import active_curves
from bl_ext.user_default.rigmate.state import state
from helpers import Options, RigmateError, server_address, world_matrices
from mathutils import Euler, Vector

POSED = ("hips", "spine", "upper_arm.L", "upper_arm.R", "forearm.L", "thigh.L", "shin.L", "thigh.R")
RIGIFY_IK = ("torso", "chest", "hips", "head", "foot_ik.L", "foot_heel_ik.L", "foot_ik.R", "hand_ik.L", "hand_ik.R")
RIGIFY_FK = ("torso", "chest", "neck", "thigh_fk.L", "shin_fk.L", "upper_arm_fk.R", "forearm_fk.R", "hand_fk.R")


def run(operator, **arguments):
    """Call it as a script does. The result has `request` and `reply`, the add-on's own `warnings`, and any `error`."""
    finish, result = KeyingJob.finish, type("Result", (), {"request": None, "reply": None})()

    def watched(self, scene):
        result.request, result.reply = self.request, self.job.reply.result()
        return finish(self, scene)

    KeyingJob.finish = watched
    try:
        with contextlib.suppress(RuntimeError):
            getattr(bpy.ops.rigmate, operator)(**arguments)
    finally:
        KeyingJob.finish = finish
    texts = {
        level: [each.text for each in state.notices if each.level.value == level] for level in ("ERROR", "WARNING")
    }
    result.error = next(iter(texts["ERROR"]), None)
    result.warnings = [text for text in texts["WARNING"] if text not in result.reply.warnings]
    return result


def succeed(operator, **arguments):
    result = run(operator, **arguments)
    assert (result.error, result.warnings) == (None, []), (result.error, result.warnings)
    return result


def request_of(operator, **arguments):
    """What it would send."""
    with mock.patch(
        "bl_ext.user_default.rigmate.generate.base_job.RemoteJob", side_effect=RigmateError("Not sent")
    ) as job:
        assert run(operator, **arguments).error == "Not sent"
    return job.call_args.args[1]


def insert_key(owner, attribute, frame):
    """In the group that pressing I gives it. Blender 4.2 gives a script's keys none."""
    group = owner.name if isinstance(owner, bpy.types.PoseBone) else "Object Transforms"
    owner.keyframe_insert(attribute, frame=frame, group=group)


def key_rotation(owner, angles, frame):
    turn = Euler(angles).to_quaternion()
    if owner.rotation_mode == "QUATERNION":
        name, value = "rotation_quaternion", turn
    elif owner.rotation_mode == "AXIS_ANGLE":
        name, value = "rotation_axis_angle", (turn.angle, *turn.axis)
    else:
        name, value = "rotation_euler", turn.to_euler(owner.rotation_mode)
    setattr(owner, name, value)
    insert_key(owner, name, frame)


def block(rig, frames, bones=POSED, travel="hips", seed=0):
    """Random poses, while the named bone, or with "" the object, goes forward."""
    dice = random.Random(seed)
    for frame in frames:
        ahead = Vector((0, -0.02 * frame, 0))
        for bone in (rig.pose.bones[name] for name in bones):
            key_rotation(bone, [0 if locked else dice.uniform(0.05, 0.35) for locked in bone.lock_rotation], frame)
        for bone in (rig.pose.bones[name] for name in {*bones, travel} if name and (name == travel or "_ik." in name)):
            offset = ahead * (travel == "torso" or bone.name == travel)
            offset += Vector((0, 0, -0.08)) * (bone.name == "torso")
            offset += Vector((-0.3 * bone.bone.head_local.x, 0, 0)) * bone.name.startswith("hand_ik")
            if not all(bone.lock_location):
                bone.location = bone.bone.matrix_local.to_3x3().inverted() @ offset
                insert_key(bone, "location", frame)
        if travel == "":
            rig.location = ahead
            insert_key(rig, "location", frame)
            key_rotation(rig, (0, 0, 0.02 * frame), frame)
    bpy.context.scene.frame_set(1)
    return rig


def push_down(rig, start=1):
    animation = rig.animation_data
    strip = animation.nla_tracks.new().strips.new("Strip", start, animation.action)
    animation.action = None
    return strip


def all_keys(rig):
    return [key for curve in active_curves(rig) for key in curve.keyframe_points]


def restyle(rig, **attributes):
    for key in all_keys(rig):
        for name, value in attributes.items():
            setattr(key, name, value)
    for curve in active_curves(rig):
        curve.update()


def select_keys(rig, *frames):
    for key in all_keys(rig):
        key.select_control_point = any(abs(key.co.x - frame) < 1e-3 for frame in frames)


def retime(rig, shift, scale=1):
    """As the dope sheet does: the handles go along."""
    for curve in active_curves(rig):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x = scale * point.x + shift
        curve.update()


def shapes(rig):
    """Everything about every key but its selection, by curve."""
    fields = [name for name in KEY.names if not name.startswith("select")]
    every = {(curve.data_path, curve.array_index): read_keys(curve) for curve in active_curves(rig)}
    return {channel: np.column_stack([keys[name] for name in fields]) for channel, keys in every.items()}


def are_alike(these, those):
    return these.keys() == those.keys() and all(
        these[each].shape == those[each].shape and np.allclose(these[each], those[each], atol=1e-4) for each in these
    )


def curve_of(rig, bone, attribute, index=0):
    path = rig.pose.bones[bone].path_from_id(attribute)
    return next(each for each in active_curves(rig) if (each.data_path, each.array_index) == (path, index))


def own_keys(rig):
    keys = ((curve, key) for curve in active_curves(rig) for key in curve.keyframe_points if key.type != "GENERATED")
    return sorted((curve.data_path, curve.array_index, *key.co) for curve, key in keys)


def generated_frames(rig):
    return sorted({key.co.x for key in all_keys(rig) if key.type == "GENERATED"})


def snapshot(rig):
    """Everything about every key."""
    return {
        f"{curve.data_path}{curve.array_index}": (read_keys(curve).tobytes().hex(), len(curve.modifiers))
        for curve in active_curves(rig)
    }


def size_of(rig):
    return np.ptp([[*each.head_local, *each.tail_local] for each in rig.data.bones], axis=0).max() * max(rig.scale)


def shown(rig, frames, only_deforming=False):
    """(frames, bones, 4, 3) the head, the tail and two points beside each bone, in sizes of the rig."""
    bones = [bone for bone in rig.pose.bones if bone.bone.use_deform or not only_deforming]
    marks = np.array([[(0, 0, 0, 1), (0, n, 0, 1), (n, 0, 0, 1), (0, 0, n, 1)] for n in (b.bone.length for b in bones)])
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        matrices = np.array(rig.matrix_world) @ np.array([bone.matrix for bone in bones])
        points.append(np.einsum("bij,bmj->bmi", matrices, marks)[..., :3])
    bpy.context.scene.frame_set(1)
    return np.array(points) / size_of(rig)


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1).max()


def around(first, last, *keys):
    """Frames and subframes outside a range, and those of keys within it."""
    offsets = np.array([0, 0.25, 0.5, 1, 2.3, 4, 6.5, 9.75, 14, 30])
    return [*(first - offsets), *keys, *(last + offsets)]


def off_the_reply(rig, result, frames, lead=0, part=None):
    """How far the joints that the server animated are from its reply, in the world, from its frame `lead` on."""
    understanding = result.reply.understanding
    rows = [row for row, role in enumerate(understanding.roles) if understanding.animated[row] and role != "finger"]
    rows = understanding.parts[part] if part else rows
    heads = world_matrices(rig, frames, [result.request.skeleton.joints[row].name for row in rows])[..., :3, 3]
    wanted = result.reply.positions[lead : lead + len(heads), rows]
    return distance(heads[..., [0, 2, 1]] * [1, 1, -1], wanted)


def key_frames(result):
    return [key.frame for key in result.request.keys]


def begin_between(rig, *frames):
    """The first half of what the In-between button does."""
    return EditJob(bpy.context, rig, server_address(bpy.context), between(frames), Options("", 0, 0))
