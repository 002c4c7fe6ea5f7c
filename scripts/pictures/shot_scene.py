"""The directed shot's character and set. Metres, Z up; the character starts at the origin, facing -Y."""

from math import radians

import bpy
from bpy.types import Object

from ..demo.bodies import HUMAN, Body, Colour, Part, Point
from ..demo.characters import add_skin

RISE, TREAD, FIRST_STEP = 0.16, 0.34, -1.1
LANDING = 3 * RISE
SEAT_HEIGHT = 0.5
STONE, FLOOR, WOOD, LIGHT = (0.6, 0.6, 0.62), (0.25, 0.27, 0.3), (0.55, 0.27, 0.1), (1.0, 0.8, 0.15)
BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))

# By a deforming bone's name without its side: the radii of its flesh, and the breadth.
FLESH = {
    "spine": (0.105, 0.1, 1.45),
    "spine.001": (0.1, 0.1, 1.35),
    "spine.002": (0.1, 0.115, 1.35),
    "spine.003": (0.115, 0.075, 1.4),
    "spine.004": (0.05, 0.047, 1.0),
    "spine.005": (0.047, 0.047, 1.0),
    "shoulder": (0.04, 0.05, 1.0),
    "upper_arm": (0.055, 0.049, 1.0),
    "upper_arm.001": (0.049, 0.042, 1.0),
    "forearm": (0.042, 0.036, 1.0),
    "forearm.001": (0.036, 0.027, 1.0),
    "hand": (0.027, 0.03, 1.0),
    "thigh": (0.085, 0.072, 1.0),
    "thigh.001": (0.072, 0.058, 1.0),
    "shin": (0.058, 0.05, 1.0),
    "shin.001": (0.05, 0.037, 1.0),
    "foot": (0.05, 0.018, 1.3),
    "toe": (0.018, 0.016, 2.2),
}
FINGER = (0.011, 0.01, 1.0)
PELVIS_RISE = 0.075  # the spine starts below the hip joints, where its ball would hang between the thighs
HEAD = "DEF-spine.006"


def add_character() -> Object:
    """Rigify's human, generated from its metarig, with a mannequin's body. The rig is left active."""
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = metarig.data.rigify_target_rig
    metarig.hide_set(True)
    parts = [Part(HEAD, None, (0, -0.045, 1.8), (0, -0.035, 1.88), (0.075, 0.1), breadth=0.9)]
    for bone in (each for each in rig.data.bones if each.use_deform):
        name = bone.name.removeprefix("DEF-").replace(".L", "").replace(".R", "")
        if flesh := FINGER if name.startswith(("f_", "thumb", "palm")) else FLESH.get(name):
            x, y, z = bone.head_local
            head = x, y, z + PELVIS_RISE * (name == "spine")
            parts.append(Part(bone.name, None, head, bone.tail_local[:], flesh[:2], flesh[2]))
    add_skin(Body("Hero", HUMAN.colour, parts), rig)
    visor = Part(HEAD, None, (-0.04, -0.115, 1.87), (0.04, -0.115, 1.87), (0.028, 0.028))  # which shows the gaze
    add_skin(Body("Visor", (0.9, 0.9, 0.9), [visor]), rig)
    bpy.context.view_layer.objects.active = rig
    return rig


def add_ground() -> list[Object]:
    steps = [((-1.2, -4.0, RISE * n), (1.2, FIRST_STEP - TREAD * n, RISE * (n + 1))) for n in range(3)]
    return [add_boxes("Floor", FLOOR, ((-3, -5, -0.1), (3, 1.5, 0))), add_boxes("Stairs", STONE, *steps)]


def add_chair() -> Object:
    top = SEAT_HEIGHT
    legs = [((x - 0.02, y - 0.02, 0), (x + 0.02, y + 0.02, top - 0.04)) for x in (-0.21, 0.21) for y in (-0.19, 0.22)]
    seat, back = ((-0.24, -0.22, top - 0.04), (0.24, 0.25, top)), ((-0.24, 0.22, top), (0.24, 0.25, top + 0.5))
    chair = add_boxes("Chair", WOOD, seat, back, *legs)
    chair.location, chair.rotation_euler.z = (-0.6, -3.1, LANDING), radians(90)
    return chair


def add_lamp() -> Object:
    lamp = add_boxes("Lamp", LIGHT, ((-0.1, -0.1, -0.1), (0.1, 0.1, 0.1)), ((-0.015, -0.015, -1.7), (0.015, 0.015, 0)))
    lamp.location = 0.4, -3.9, LANDING + 1.7
    return lamp


def add_boxes(name: str, colour: Colour, *boxes: tuple[Point, Point]) -> Object:
    """Each is its lowest and its highest corner."""
    mesh = bpy.data.meshes.new(name)
    corners = [(x[0], y[1], z[2]) for box in boxes for x in box for y in box for z in box]
    mesh.from_pydata(corners, [], [[8 * n + each for each in face] for n in range(len(boxes)) for face in BOX_FACES])
    mesh.shade_flat()
    mesh.materials.append(bpy.data.materials.new(name))
    mesh.materials[0].diffuse_color = (*colour, 1)
    added = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(added)
    return added
