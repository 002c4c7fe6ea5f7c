"""What an animator does and sees, for the random sequences."""

from collections import defaultdict

from bl_ext.user_default.rigmate.curves.data_paths import bone_named_in
from bl_ext.user_default.rigmate.rig.actions import active_curves
from blocking import all_keys
from helpers import curves_of
from mathutils import Euler

POSE = [("scale", index) for index in range(3)] + [("rotation_quaternion", index) for index in range(4)]


def key_by_hand(rig, name, angle, frame, kind):
    bone = rig.pose.bones[name]
    bone.rotation_quaternion = rotation = Euler((angle, 0.3 * angle, -0.5 * angle)).to_quaternion()
    bone.keyframe_insert("rotation_quaternion", frame=frame, group=name, keytype=kind)
    return rotation


def unkeyed_pose(rig, name):
    """Its scale and rotation, with None for the channels that the action animates."""
    bone, animated = rig.pose.bones[name], {(curve.data_path, curve.array_index) for curve in active_curves(rig)}
    return [None if (bone.path_from_id(what), n) in animated else getattr(bone, what)[n] for what, n in POSE]


def pose_by_hand(rig, name, amount):
    """Nothing, if the action would overrule it."""
    if None in unkeyed_pose(rig, name):
        return None
    bone = rig.pose.bones[name]
    bone.scale, bone.rotation_quaternion = (1 + amount / 10, 1, 1), Euler((amount, 0, 0)).to_quaternion()
    return unkeyed_pose(rig, name)


def key_times(rig):
    return sorted({key.co.x for key in all_keys(rig)})


def is_blocking(rig):
    action = rig.animation_data and rig.animation_data.action
    return bool(action) and "rigmate" not in action


def rotation_keys(action):
    """Rows of a bone, a frame and the values on it."""
    keys = defaultdict(list)
    for curve in sorted(curves_of(action), key=lambda each: each.array_index):
        for key in curve.keyframe_points if curve.data_path.endswith("rotation_quaternion") else ():
            keys[bone_named_in(curve.data_path), key.co.x].append(key.co.y)
    return [(*where, values) for where, values in keys.items()]


def bones_without_a_match(rig):
    action = rig.animation_data and rig.animation_data.action
    named = {bone_named_in(curve.data_path) for curve in (curves_of(action) if action else ())}
    return named - {"", *rig.pose.bones.keys()}
