"""Plays a file's action, and writes where its skin ends up to found.json."""

import json
import os
import sys
from pathlib import Path

import bpy

path, name, seconds = sys.argv[1:]
if path.endswith(".fbx"):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=path)
else:
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
[mesh] = [candidate for candidate in bpy.data.objects if candidate.type == "MESH"]
rig, scene = mesh.find_armature(), bpy.context.scene
rig.hide_viewport = False
if path.endswith(".fbx"):
    rig.animation_data.action = action = next(action for action in bpy.data.actions if name in action.name)
    rig.animation_data.action_slot = action.slots[0]
frame, subframe = divmod(1 + float(seconds) * scene.render.fps, 1)
scene.frame_set(int(frame), subframe=subframe)
skin = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
found = {
    "points": [list(skin.matrix_world @ vertex.co) for vertex in skin.data.vertices],
    "actions": [action.name for action in bpy.data.actions],
    "scale": list(rig.scale),
    "pictures": [os.path.normpath(bpy.path.abspath(picture.filepath)) for picture in bpy.data.images],
}
Path("found.json").write_text(json.dumps(found))
os._exit(0)  # bpy can hang or crash while it exits
