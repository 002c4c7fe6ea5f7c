"""Turning a body's table into an armature and a skinned mesh."""

from collections.abc import Iterator
from math import cos, pi, sin, tau

import bpy
from bpy.types import Object
from mathutils import Vector

from .bodies import Body, Part

SIDES = 14
CAP_RINGS = 4
SHAFT_RINGS = 3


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
    pieces = [list(_piece_vertices(part)) for part in body.parts]
    count = len(pieces[0])
    mesh = bpy.data.meshes.new(f"{body.name} skin")
    faces = [face for number in range(len(pieces)) for face in _piece_faces(number * count, count // SIDES)]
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


def _piece_vertices(part: Part) -> Iterator[Vector]:
    head, tail = Vector(part.head), Vector(part.tail)
    axes = (tail - head).to_track_quat("Z", "Y")
    for along, latitude in _profile():
        radius = part.radii[0] + along * (part.radii[1] - part.radii[0])
        for side in range(SIDES):
            longitude = tau * side / SIDES
            outward = axes @ Vector((cos(latitude) * cos(longitude), cos(latitude) * sin(longitude), sin(latitude)))
            outward.x *= part.breadth
            yield head.lerp(tail, along) + radius * outward


def _profile() -> list[tuple[float, float]]:
    """Each ring's fraction of the way along the bone, and its latitude on the ball there."""
    latitudes = [0.47 * pi * ring / CAP_RINGS for ring in range(1, CAP_RINGS + 1)]
    shaft = [(ring / SHAFT_RINGS, 0.0) for ring in range(SHAFT_RINGS + 1)]
    return [*((0.0, -each) for each in reversed(latitudes)), *shaft, *((1.0, each) for each in latitudes)]


def _piece_faces(first: int, rings: int) -> Iterator[list[int]]:
    def vertex(ring: int, side: int) -> int:
        return first + ring * SIDES + side % SIDES

    yield [vertex(0, -side) for side in range(SIDES)]
    yield [vertex(rings - 1, side) for side in range(SIDES)]
    for ring in range(rings - 1):
        for side in range(SIDES):
            yield [vertex(ring, side), vertex(ring, side + 1), vertex(ring + 1, side + 1), vertex(ring + 1, side)]
