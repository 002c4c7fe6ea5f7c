"""An armature's NLA tracks as the takes of an FBX file. The command line uses this module too."""

import json
from typing import Any

import bpy
from bpy.types import Object

NOTES = "rigmate_locomotion"


def export_fbx(rig: Object, path: str, notes: dict[str, Any]) -> None:
    """All of the scene. It changes the rig. FBX has no markers, so the `notes` are a property of the top bone."""
    animation = rig.animation_data
    animation.action, animation.use_nla = None, True
    for track in animation.nla_tracks:
        track.mute = track.is_solo = False
        for strip in track.strips:
            strip.name, strip.mute = track.name, False
    top = max((bone for bone in rig.pose.bones if not bone.parent), key=lambda bone: len(bone.children_recursive))
    top[NOTES] = json.dumps(notes)
    bpy.ops.export_scene.fbx(
        filepath=path,
        object_types={"ARMATURE", "MESH", "EMPTY"},
        add_leaf_bones=False,
        use_custom_props=True,
        bake_anim_use_nla_strips=True,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )
