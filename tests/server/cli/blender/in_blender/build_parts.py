"""Writes a crane of parented objects, with keys: as crane.blend, crane.fbx and, with a second one, two.blend."""

import os
from pathlib import Path

import bpy


def add_crane(name, x):
    parts = []
    for label, place in (("", (x, 0, 0)), (" arm", (0, 0, 1)), (" jib", (0, 0, 1)), (" hook", (0, -1, 0))):
        bpy.ops.mesh.primitive_cube_add(size=0.4, location=place, rotation=(0, 0, 0.3))
        part = bpy.context.object
        part.name, part.parent = name + label, parts[-1] if parts else None
        parts.append(part)
    for frame in (10, 1):
        parts[1].rotation_euler.x = (frame - 1) / 10
        parts[1].keyframe_insert("rotation_euler", frame=frame)


bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.context.scene.render.fps, bpy.context.scene.frame_end = 30, 10
add_crane("Crane", 2)
bpy.ops.mesh.primitive_plane_add(size=20)
bpy.ops.wm.save_as_mainfile(filepath=str(Path.cwd() / "crane.blend"))
bpy.ops.export_scene.fbx(filepath="crane.fbx")
add_crane("Other", -2)
bpy.ops.wm.save_as_mainfile(filepath=str(Path.cwd() / "two.blend"))
os._exit(0)  # bpy can hang or crash while it exits
