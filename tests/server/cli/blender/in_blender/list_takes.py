"""Writes to found.json where each take of an FBX file ends, and the notes about them."""

import json
import os
import sys
from pathlib import Path

import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.fbx(filepath=sys.argv[1], anim_offset=0)
[rig], scene, takes = [each for each in bpy.data.objects if each.type == "ARMATURE"], bpy.context.scene, {}
for action in (each for each in bpy.data.actions if each.name.startswith(f"{rig.name}|")):
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    rig.animation_data.action, rig.animation_data.action_slot = action, action.slots[0]
    scene.frame_set(last := round(action.frame_range[1]))
    skins = [each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in scene.objects if each.type == "MESH"]
    takes[action.name.split("|")[1]] = {
        "seconds": last / scene.render.fps,
        "heads": {bone.name: list(rig.matrix_world @ bone.head) for bone in rig.pose.bones},
        "skin": [list(skin.matrix_world @ vertex.co) for skin in skins for vertex in skin.data.vertices[:50]],
    }
[notes] = [json.loads(bone["rigmate_locomotion"]) for bone in rig.pose.bones if "rigmate_locomotion" in bone]
Path("found.json").write_text(json.dumps({"takes": takes, "notes": notes}))
os._exit(0)  # bpy can hang or crash while it exits
