"""Writes rigs with modifiers, textures and libraries into the current folder."""

import os
from pathlib import Path

import bpy

RIGS, SHARED = Path("rigs").resolve(), Path("shared").resolve()
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)]


def add(name, data):
    bpy.context.scene.collection.objects.link(added := bpy.data.objects.new(name, data))
    return added


def start():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    rig = bpy.context.view_layer.objects.active = add("Rig", bpy.data.armatures.new("Rig"))
    bpy.ops.object.mode_set(mode="EDIT")
    for height in range(2):
        bone = rig.data.edit_bones.new(f"Bone{height}")
        bone.head, bone.tail, bone.parent = (0, 0, height), (0, 0, height + 1), rig.data.edit_bones.get("Bone0")
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def square(rig, name, offset=None, *modifiers):
    """Its shape key moves the first corner, which is on the mirror's plane."""
    mesh = add(name, bpy.data.meshes.new(name))
    mesh.data.from_pydata(SQUARE, [], [range(4)])
    mesh.data.uv_layers.new()
    mesh.vertex_groups.new(name="Bone1").add(range(4), 1, "REPLACE")
    mesh.parent, mesh.modifiers.new("Armature", "ARMATURE").object = rig, rig
    if offset:
        mesh.shape_key_add(name="Basis")
        mesh.shape_key_add(name="Smile").data[0].co = offset
    for kind in modifiers:
        mesh.modifiers.new(kind.title(), kind)
    return mesh


def picture(path):
    image = bpy.data.images.new("new", 1, 1)
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return bpy.data.images.load(str(path))


def paint(mesh, image):
    material = bpy.data.materials.new("Skin")
    material.use_nodes = True
    tree = material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = image
    tree.links.new(texture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    mesh.data.materials.append(material)


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)


(RIGS / "maps").mkdir(parents=True)
SHARED.mkdir()

rig = start()
smooth = square(rig, "Smooth", (0, 1, 0), "SUBSURF")
smooth.modifiers["Subsurf"].subdivision_type = "SIMPLE"
paint(smooth, picture(RIGS / "maps" / "skin.png"))
smile = smooth.data.shape_keys.key_blocks["Smile"]
for frame, smile.value in ((1, 0.25), (10, 1)):
    smile.keyframe_insert("value", frame=frame)
square(rig, "Mirrored", (0.1, 0, 0), "MIRROR")
welded = square(rig, "Welded", (-1, 0, 0), "MIRROR", "WELD")
welded.modifiers["Mirror"].use_axis, welded.modifiers["Mirror"].use_mirror_merge = (False, False, True), False
welded.data.shape_keys.key_blocks["Smile"].data[0].co.z = 10
picture(SHARED / "sky.png").use_fake_user = True  # no part of the character
bpy.context.scene.frame_set(1)
save(SHARED / "library.blend")
save(RIGS / "keyed.blend")

rig = start()
paint(body := square(rig, "Body"), bpy.data.images.load(str(RIGS / "maps" / "skin.png")))
bpy.ops.export_scene.fbx(filepath=str(RIGS / "painted.fbx"), path_mode="RELATIVE", add_leaf_bones=False)
bpy.data.images["skin.png"].filepath = str(SHARED / "sky.png")
bpy.ops.export_scene.fbx(filepath=str(RIGS / "outside.fbx"), path_mode="RELATIVE", add_leaf_bones=False)
# Saving packs every file that exists, so this one is made afterwards.
bpy.data.images["skin.png"].filepath, bpy.data.use_autopack = str(SHARED / "notes.png"), True
try:
    save(RIGS / "packing.blend")
except RuntimeError as error:
    assert "notes.png" in str(error)
picture(SHARED / "notes.png")

bpy.ops.wm.read_factory_settings(use_empty=True)
with bpy.data.libraries.load(str(SHARED / "library.blend"), link=True) as (_, linked):
    linked.objects = ["Rig", "Smooth"]
for each in linked.objects:
    bpy.context.scene.collection.objects.link(each)
save(RIGS / "linking.blend")
os._exit(0)  # bpy can hang or crash while it exits
