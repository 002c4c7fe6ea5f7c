"""Writes the test rigs into the current folder."""

import os
import sys
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np
from io_scene_fbx import encode_bin, parse_fbx

from rigmate_server.cli.blender.in_blender.fbx_tree import _encode

sys.path.append(str(Path(__file__).parents[5]))
corrections = import_module("addon.generate.corrections")

BONES = [  # name, parent, head, tail; Y up and in centimetres, as Mixamo's are
    ("Hips", None, (0, 100, 0), (0, 110, 0)),
    ('Spine "é"', "Hips", (0, 110, 0), (0, 170, 0)),
    ("Thigh.L", "Hips", (10, 95, 0), (10, 50, 2)),
    ("Shin.L", "Thigh.L", (10, 50, 2), (10, 0, 0)),
    ("Thigh.R", "Hips", (-10, 95, 0), (-10, 50, 2)),
    ("Shin.R", "Thigh.R", (-10, 50, 2), (-10, 0, 0)),
]


def add(name, data):
    bpy.context.scene.collection.objects.link(added := bpy.data.objects.new(name, data))
    return added


def character(name, bones=BONES, skinned=True):
    rig = bpy.context.view_layer.objects.active = add(name, bpy.data.armatures.new(name))
    rig.scale, rig.rotation_euler = [0.01] * 3, (np.pi / 2, 0, 0)
    bpy.ops.object.mode_set(mode="EDIT")
    for roll, (label, parent, head, tail) in enumerate(bones):
        bone = rig.data.edit_bones.new(label)
        bone.head, bone.tail, bone.roll, bone.parent = head, tail, roll, rig.data.edit_bones.get(parent or "")
        bone.use_connect, bone.use_deform = label.startswith("Shin"), not label.startswith(("ORG", "torso"))
    bpy.ops.object.mode_set(mode="OBJECT")
    if skinned:
        mesh = add(name + " body", bpy.data.meshes.new("Body"))
        points = [np.add(head, tail) / 2 + (x, 0, z) for *_, head, tail in BONES for x, z in [(2, 1), (-2, 1), (0, -2)]]
        mesh.data.from_pydata(points, [], np.arange(len(points)).reshape(-1, 3).tolist())
        for index, (label, *_) in enumerate(BONES):
            mesh.vertex_groups.new(name=label).add(range(3 * index, 3 * index + 3), 1, "REPLACE")
        mesh.parent, mesh.modifiers.new("Armature", "ARMATURE").object = rig, rig
        mesh.shape_key_add(name="Basis")
        mesh.shape_key_add(name="Smile").data[0].co.x += 1
    return rig


bpy.ops.wm.read_factory_settings(use_empty=True)
rig = character("Hero")
for frame in (1, 10):
    rig.pose.bones["Thigh.L"].rotation_quaternion = (1, frame / 20, 0, 0)
    rig.pose.bones["Thigh.L"].keyframe_insert("rotation_quaternion", frame=frame)
    rig.location.y = frame - 10
    rig.keyframe_insert("location", index=1, frame=frame)
rig.animation_data.action.name = "kick"
bpy.context.scene.frame_set(10)
bpy.ops.export_anim.bvh(filepath="y_up.bvh", frame_end=10)
rig.pose.bones["Thigh.R"].scale *= 2  # left over in the stored pose
bpy.ops.export_scene.fbx(filepath="hero.fbx", add_leaf_bones=False)

# As Maya writes joints: right under the scene, with an orientation, an order and a pivot of their own.

tree, version = parse_fbx.parse("hero.fbx")
objects, links = (next(part.elems for part in tree.elems if part.id == id) for id in (b"Objects", b"Connections"))
[holder] = [node for node in objects if node.id == b"Model" and node.props[2] == b"Null"]
objects.remove(holder)
links[:] = [link for link in links if link.props[1] != holder.props[0]]
for link in links:
    link.props[2] *= link.props[2] != holder.props[0]
for node in objects:
    if node.id == b"Model" and node.props[2] == b"LimbNode":
        for types, *values in [
            (b"SSSSI", b"RotationActive", b"bool", b"", b"", 1),
            (b"SSSSI", b"RotationOrder", b"enum", b"", b"", 3),
            (b"SSSSDDD", b"PreRotation", b"Vector3D", b"Vector", b"", 10.0, 20.0, 30.0),
            (b"SSSSDDD", b"PostRotation", b"Vector3D", b"Vector", b"", 5.0, -40.0, 15.0),
            (b"SSSSDDD", b"RotationPivot", b"Vector3D", b"Vector", b"", 1.0, 2.0, 3.0),
        ]:
            table = next(part.elems for part in node.elems if part.id == b"Properties70")
            table[:] = [entry for entry in table if entry.props[0] != values[0]]
            table.append(parse_fbx.FBXElem(b"P", values, bytearray(types), []))

encode_bin.write("maya.fbx", _encode(tree), version)

rig.pose.bones["Thigh.R"].rotation_mode, rig.pose.bones["Shin.R"].rotation_mode = "ZXY", "AXIS_ANGLE"
rig.data.bones["Shin.L"].use_inherit_rotation = False
character("Spare", skinned=False)
rig.hide_viewport, rig.data.pose_position, rig.location.x = True, "REST", 3
script = bpy.data.texts.new("startup.py")
script.write(f"open({str(Path('script ran').resolve())!r}, 'w')")
script.use_module = True
picture = bpy.data.images.new("skin", 1, 1)
picture.source, picture.filepath, picture.use_fake_user = "FILE", "//skin.png", True
bpy.ops.wm.save_as_mainfile(filepath=str(Path("hero's $(é).blend").resolve()), relative_remap=False)

# As Rigify builds them: the thighs hang from a helper, which follows a control and which the hips copy.
bpy.ops.wm.read_factory_settings(use_empty=True)
bones = [("torso", *BONES[0][1:]), ("ORG-Hips", "torso", *BONES[0][2:])]
bones += [(n, "ORG-Hips" if "Thigh" in n else p, *ends) for n, p, *ends in BONES]
rig = character("Controlled", bones)
copy = rig.pose.bones["Hips"].constraints.new("COPY_TRANSFORMS")
copy.target, copy.subtarget = rig, "ORG-Hips"
driver = character("Other").pose.bones["Hips"].driver_add("location", 0).driver
driver.expression = f"open({str(Path('script ran').resolve())!r}, 'w') and 1"
bpy.context.window.scene = bpy.data.scenes.new("Elsewhere")  # so the rigs are not evaluated on loading
bpy.ops.wm.save_as_mainfile(filepath=str(Path("two.blend").resolve()))

# With the properties that the add-on leaves, and a hat for its only mesh.
bpy.ops.wm.read_factory_settings(use_empty=True)
rig = character("Corrected", [*bones, ("ORG-Pole", None, (0, 50, 50), (0, 60, 50))], skinned=False)
copy = rig.pose.bones["Hips"].constraints.new("COPY_TRANSFORMS")
copy.target, copy.subtarget = rig, "ORG-Hips"
hat = add("Hat", bpy.data.meshes.new("Hat"))
hat.data.vertices.add(3)
hat.parent, hat.parent_type, hat.parent_bone = rig, "BONE", BONES[1][0]
corrections.register_properties()
rig.rigmate_facing, rig.rigmate_facing_turn, rig.rigmate_base = "POS_X", np.pi / 2, "FREE"
rig.pose.bones["torso"].rigmate_hips = True
rig.pose.bones["Shin.L"].rigmate_excluded = rig.pose.bones["ORG-Pole"].rigmate_excluded = True
bpy.ops.wm.save_as_mainfile(filepath=str(Path("corrected.blend").resolve()))

bpy.ops.wm.read_factory_settings(use_empty=True)
rig = character("Standing")
rig.select_set(True)
bpy.ops.object.transform_apply()
bpy.ops.export_anim.bvh(filepath="z_up.bvh", frame_end=3)
os._exit(0)  # bpy can hang or crash while it exits
