"""Rigs as riggers and game artists make them."""

import os
from contextlib import nullcontext
from math import radians
from pathlib import Path
from unittest import mock

import bpy
from helpers import add_rig, editing
from mathutils import Matrix, Vector

LIMBS = [
    (f"{a}.{side}", f"{b}.{side}", f"{c}.{side}", ahead)
    for side in "LR"
    for a, b, c, ahead in (("thigh", "shin", "foot", -0.5), ("upper_arm", "forearm", "hand", 0.5))
]


def quick_faces():
    """Rigify's face changes mode 600 times, and `bpy.ops` evaluates the whole rig around each, for nothing."""
    from rigify.rigs.faces.super_face import Rig

    operator = type(bpy.ops.object.mode_set)
    if not hasattr(operator, "_view_layer_update"):
        return nullcontext()
    without_updates = mock.patch.object(operator, "_view_layer_update", staticmethod(lambda context: None))
    return mock.patch.object(Rig, "generate", without_updates(Rig.generate))


def open_rigify(kind):
    """A file with the generated rig and its metarig. Generating takes seconds, so each is made once."""
    path = Path(os.environ["BLENDER_USER_RESOURCES"], f"{kind}.blend")
    if not path.exists():
        bpy.ops.wm.read_homefile(use_empty=True)  # or the first caller's objects would be in every later test
        bpy.ops.preferences.addon_enable(module="rigify")
        getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
        with quick_faces():
            bpy.ops.pose.rigify_generate()
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.context.view_layer.objects.active = bpy.data.objects["rig"]
    return bpy.data.objects["rig"]


def add_metarig():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    return bpy.context.object


def add_bone(bones, name, head, tail, parent=None, deform=True):
    bone = bones.new(name)
    bone.head, bone.tail, bone.use_deform, bone.parent = head, tail, deform, parent and bones[parent]
    return bone


def add_rooted_rig(body="human"):
    rig = add_rig(body)
    with editing(rig) as bones:
        bones["hips"].parent = add_bone(bones, "root", (0, 0, 0), (0, 0.3, 0), deform=False)
    return rig


def add_six_armed_rig():
    """With all six declared. The model moves four, so there is a doubt about two."""
    rig = add_rig()
    with editing(rig) as bones:
        for side, sign in (("L", 1), ("R", -1)):
            for name, height in (("middle", 1.3), ("low", 1.15)):
                parent = "spine"
                for link, x in enumerate((0.15, 0.35, 0.55)):
                    head, tail = (sign * x, 0, height), (sign * (x + 0.2), 0, height)
                    parent = add_bone(bones, f"{name}{link}.{side}", head, tail, parent).name
    for name in ("upper_arm", "middle0", "low0"):
        rig.pose.bones[f"{name}.L"].rigmate_limb = rig.pose.bones[f"{name}.R"].rigmate_limb = "ARM"
    return rig


def turn_rest_pose(rig, degrees, axis):
    rig.data.transform(Matrix.Rotation(radians(degrees), 4, axis))
    bpy.context.view_layer.update()


def add_capture(is_folded=False):
    """Like an imported BVH file: its rest pose hangs from the origin, and only its action stands on the floor.

    If `is_folded`, every bone rests along X.
    """
    rig = add_rig()
    standing = {bone.name: bone.matrix_local.copy() for bone in rig.data.bones}
    with editing(rig) as bones:
        for bone in bones:
            bone.use_connect = False
        placed = {}
        for bone in (bones["hips"], *bones["hips"].children_recursive):
            own = standing[bone.name]
            head = placed[bone.parent.name] @ standing[bone.parent.name].inverted() @ own if bone.parent else Matrix()
            turn = Matrix.Rotation(radians(-90), 3, "Z") if is_folded else own.to_3x3()
            bone.matrix = placed[bone.name] = Matrix.LocRotScale(head.translation, turn, None)
    for bone in (rig.pose.bones["hips"], *rig.pose.bones["hips"].children_recursive):
        bone.matrix = standing[bone.name]
        bpy.context.view_layer.update()
        for frame in (1, 20):
            bone.keyframe_insert("location", frame=frame)
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    return rig


def add_chain(names, points):
    rig = add_rig()
    with editing(rig) as bones:
        for bone in list(bones):
            bones.remove(bone)
        for name, parent, head, tail in zip(names, [None, *names], points, points[1:], strict=False):
            add_bone(bones, name, head, tail, parent)
    return rig


def move(rig, name, offset, tilt=0.0):
    """Pose a bone in the armature's axes."""
    bone = rig.pose.bones[name]
    bpy.context.view_layer.update()
    bone.matrix = Matrix.Translation(offset) @ Matrix.Rotation(tilt, 4, "X") @ bone.matrix
    bpy.context.view_layer.update()


def add_detailed_rig():
    """A human with a root bone, fingers, a jaw, hair, a skirt and a sword."""
    rig = add_rooted_rig()
    with editing(rig) as bones:
        for side, x in (("L", 1), ("R", -1)):
            for finger, y in (("thumb", -0.04), ("index", -0.02), ("middle", 0.0), ("ring", 0.02), ("pinky", 0.04)):
                parent, start = f"hand.{side}", 0.74 if finger == "thumb" else 0.81
                for link in range(3):
                    head, tail = ((x * (start + 0.03 * step), y + 0.01, 1.43) for step in (link, link + 1))
                    parent = add_bone(bones, f"{finger}{link + 1}.{side}", head, tail, parent).name
        add_bone(bones, "jaw", (0, -0.01, 1.62), (0, -0.09, 1.59), "head")
        add_bone(bones, "hair", (0, 0.08, 1.68), (0, 0.13, 1.55), "head")
        add_bone(bones, "skirt", (0, 0.12, 0.95), (0, 0.16, 0.75), "hips")
        add_bone(bones, "sword", (-0.78, 0, 1.41), (-0.78, -0.5, 1.41), "hand.R")
    return rig


def constrain(rig, name, kind, target, **settings):
    constraint = rig.pose.bones[name].constraints.new(kind)
    constraint.target, constraint.subtarget = rig, target
    for setting, value in settings.items():
        setattr(constraint, setting, value)
    return constraint


def drive(constraint, holder, path, expression="value"):
    driver = constraint.driver_add("influence").driver
    variable = driver.variables.new()
    variable.name, variable.targets[0].id_type = "value", holder.id_type
    variable.targets[0].id, variable.targets[0].data_path = holder, path
    driver.expression = expression


def add_ik(rig, upper, lower, target, pole):
    """With the pole angle that leaves the rest pose as it is."""
    top, bottom, pole_bone = (rig.data.bones[name] for name in (upper, lower, pole))
    axis = (bottom.tail_local - top.head_local).normalized()
    x, z = (top.matrix_local.col[column].xyz for column in (0, 2))
    across = axis.cross(pole_bone.head_local - top.head_local)
    side = Vector((-z.dot(across), x.dot(across)))
    side *= 1 if (side.x * x + side.y * z).dot(across.cross(axis)) > 0 else -1
    angle = side.angle_signed(Vector((1, 0)))
    return constrain(rig, lower, "IK", target, chain_count=2, pole_target=rig, pole_subtarget=pole, pole_angle=angle)


def _add_handles(bones, deform):
    for _, lower, end, ahead in LIMBS:
        add_bone(bones, f"ik {end}", bones[end].head, bones[end].tail, "root", deform).roll = bones[end].roll
        pole = bones[lower].head + Vector((0, ahead, 0))
        add_bone(bones, f"pole {lower}", pole, pole + Vector((0, 0, 0.1)), "root", deform)


def add_game_rig():
    """IK on the deforming bones themselves. Deform is left on for the handles, as it often is."""
    rig = add_rooted_rig()
    with editing(rig) as bones:
        _add_handles(bones, deform=True)
    for upper, lower, end, _ in LIMBS:
        add_ik(rig, upper, lower, f"ik {end}", f"pole {lower}")
        constrain(rig, end, "COPY_ROTATION", f"ik {end}")
    return rig


def add_layered_rig(switch_holder="bone"):
    """A deforming skeleton that copies a control skeleton. Each limb blends an FK and an IK chain; 10 is IK."""
    rig = add_rooted_rig()
    body = [bone.name for bone in rig.data.bones if bone.use_deform]
    with editing(rig) as bones:
        for prefix, names in (("c_", body), ("chain ", [name for limb in LIMBS for name in limb[:2]])):
            for name in names:
                parent = bones[name].parent.name
                parent = next(each for each in (prefix + parent, "c_" + parent, parent) if each in bones)
                double = add_bone(bones, prefix + name, bones[name].head, bones[name].tail, parent, deform=False)
                double.roll, double.use_connect = bones[name].roll, bones[name].use_connect
        for side in "LR":
            bones[f"c_toe.{side}"].parent = bones[f"foot.{side}"]
        _add_handles(bones, deform=False)
    for name in body:
        constrain(rig, name, "COPY_TRANSFORMS", f"c_{name}")
    for upper, lower, end, _ in LIMBS:
        add_ik(rig, f"chain {upper}", f"chain {lower}", f"ik {end}", f"pole {lower}")
        owner = {"bone": rig.pose.bones[f"ik {end}"], "data": rig.data}[switch_holder]
        owner["use ik"] = 10.0
        owner.id_properties_ui("use ik").update(min=0, max=10)
        path = f'{owner.path_from_id() if switch_holder == "bone" else ""}["use ik"]'
        for name, target in ((upper, f"chain {upper}"), (lower, f"chain {lower}"), (end, f"ik {end}")):
            drive(constrain(rig, name, "COPY_TRANSFORMS", target), owner.id_data, path, "value / 10")
    return rig


def override_of(rig, folder, editable=True):
    """Save the rig as a library, and override it in a new file."""
    name, path = rig.name, f"{folder}/library.blend"
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = [name]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    override = linked.objects[0].override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=editable
    )
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = override
    return override


def reopened(rig, folder):
    name, path = rig.name, f"{folder}/shot.blend"
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return bpy.data.objects[name, None]
