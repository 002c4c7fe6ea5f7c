"""Turning a body's table into an armature and a skinned mesh."""

import bpy
from bpy.types import Object

from .bodies import Body
from .part_mesh import FACES, vertices_of


def add_armature(body: Body) -> Object:
    """The new armature is left active."""
    rig = bpy.data.objects.new(body.name, bpy.data.armatures.new(body.name))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for part in body.parts:
        bone = rig.data.edit_bones.new(part.name)
        bone.head, bone.tail = part.head, part.tail
        if part.parent:
            bone.parent = rig.data.edit_bones[part.parent]
            bone.use_connect = bone.head == bone.parent.tail
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_skin(body: Body, rig: Object) -> Object:
    """A mannequin: each bone carries its own piece, and the rounded ends meet as ball joints."""
    pieces = [vertices_of(part).tolist() for part in body.parts]
    count = len(pieces[0])
    mesh = bpy.data.meshes.new(f"{body.name} skin")
    faces = [[number * count + corner for corner in face] for number in range(len(pieces)) for face in FACES]
    mesh.from_pydata([vertex for piece in pieces for vertex in piece], [], faces)
    mesh.shade_smooth()
    material = bpy.data.materials.new(body.name)
    material.diffuse_color = (*body.colour, 1)
    mesh.materials.append(material)

    skin = bpy.data.objects.new(mesh.name, mesh)
    bpy.context.scene.collection.objects.link(skin)
    for number, part in enumerate(body.parts):
        skin.vertex_groups.new(name=part.name).add(range(number * count, (number + 1) * count), 1.0, "REPLACE")
    skin.parent = rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    return skin
