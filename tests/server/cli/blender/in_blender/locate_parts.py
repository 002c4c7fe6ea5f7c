"""Plays a file's action, and writes where its meshes end up to found.json, with Y up."""

import json
import os
import sys
from pathlib import Path

import bpy

path, name, seconds = sys.argv[1:]
if path.endswith(".fbx"):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=path)
    for part in bpy.data.objects:
        if action := next((each for each in bpy.data.actions if each.name.startswith(f"{part.name}|{name}")), None):
            part.animation_data_create().action = action
            part.animation_data.action_slot = action.slots[0]
else:
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
frame, subframe = divmod(1 + float(seconds) * bpy.context.scene.render.fps, 1)
bpy.context.scene.frame_set(int(frame), subframe=subframe)
origins = {each.name: each.matrix_world.translation for each in bpy.data.objects if each.type == "MESH"}
found = {"places": {name: [x, z, -y] for name, (x, y, z) in origins.items()}, "actions": bpy.data.actions.keys()}
Path("found.json").write_text(json.dumps(found))
os._exit(0)  # bpy can hang or crash while it exits
