"""The functions that `run_in_blender` can call. Each opens the source afresh, and none writes to it."""

from pathlib import Path
from typing import Any

import bpy
from addon.errors import RigError
from mathutils import Matrix

from . import blend, fbx_parts, fbx_take, fbx_textures, fbx_tree, shape_keys
from .armature import read_armature, register_saved_properties
from .errors import BlenderFileError
from .fbx_sets import add_fbx_takes, convert_to_fbx
from .linked_files import list_files
from .poses import Poses, check_playback
from .scene import (
    choose_armature,
    find_carried_objects,
    load,
    load_in_stored_pose,
    name_of_parts,
    scene_fps,
    scratch_scene,
    unhide,
)

__all__ = [
    "BlenderFileError",
    "add_fbx_takes",
    "animate_blend",
    "animate_fbx",
    "convert_to_fbx",
    "describe",
    "export_glb",
]


def describe(source: str, armature: str | None) -> dict[str, Any]:
    register_saved_properties()  # before loading, or a library override would lose its corrections
    load(source)
    rig = choose_armature(armature)
    files = list_files(rig)
    choice = {"armature": name_of_parts(rig) or rig.name, "is_made_of_parts": name_of_parts(rig) is not None}
    try:
        return {**choice, "fps": scene_fps(), "files": files, **read_armature(rig)}
    except RigError as error:
        raise BlenderFileError(f"the armature {str(error).removesuffix('.')}") from error


def export_glb(source: str, armature: str, output: str, world: list[list[float]], is_made_of_parts: bool) -> list[str]:
    """The armature and what it carries, with the clips that it has. The caller adds the new one. Returns warnings."""
    is_fbx = source.lower().endswith(".fbx")
    if is_fbx and is_made_of_parts:
        load_in_stored_pose(source)
    else:
        load(source, with_clips=True)
    rig = choose_armature(armature)
    character = [rig, *find_carried_objects(rig)]
    unhide(character)
    warnings = []
    if keyed := list(filter(shape_keys.needs_baking, character)):
        pose_position, rig.data.pose_position = rig.data.pose_position, "REST"  # a modifier may look at another mesh
        warnings = [warning for obj in keyed for warning in shape_keys.bake_modifiers(obj)]
        rig.data.pose_position = pose_position
    for candidate in bpy.context.view_layer.objects:
        candidate.select_set(candidate in character)
    if is_fbx:  # `describe` saw it without its takes, one of which has now moved it
        blend.unassign_action(rig)
        rig.matrix_world = Matrix(world)
    bpy.ops.export_scene.gltf(
        filepath=output, use_selection=True, use_active_scene=True, export_apply=True, export_current_frame=True
    )
    return warnings


def animate_blend(source: str, armature: str, output: str, motion: str, name: str, output_folder: str) -> None:
    """`output_folder` is the one that the output will be moved to."""
    load(source)
    rig = choose_armature(armature)
    with scratch_scene(rig) as scratch:
        poses = Poses.load(motion, rig, scratch)
        frames = poses.frames(bpy.context.scene.frame_start, scene_fps())
        blend.add_action(rig, name, poses, frames)
        check_playback(rig, scratch, poses, frames)
    blend.save_copy(Path(output), Path(output_folder), last_frame=frames[-1])


def animate_fbx(
    source: str, armature: str, output: str, motion: str, name: str, output_folder: str, textures: list[str]
) -> None:
    """Adds a take to the file's own tree, because a trip through Blender's exporter would rebuild all the rest."""
    tree = fbx_tree.Tree(source)
    probe = str(Path(output).with_name("probe.fbx"))
    tree.write(probe, as_probe=True)
    load(probe)
    rig = choose_armature(armature)
    with scratch_scene(rig) as scratch:
        poses = Poses.load(motion, rig, scratch)
    parts = fbx_parts.pose_parts(rig, poses) if name_of_parts(rig) else None
    take = (fbx_parts if parts else fbx_take).add_take(tree, rig, name, poses)
    fbx_textures.move_textures(tree, Path(source).parent, Path(output_folder), textures)
    tree.write(output)

    tree.keep_only_take(take)
    tree.write(probe)
    load(probe, with_clips=True)
    if parts:
        fbx_parts.check_playback(parts, poses.frames(0, scene_fps()))
        return
    rig = choose_armature(armature)
    with scratch_scene(rig) as scratch:
        check_playback(rig, scratch, poses, poses.frames(0, scene_fps()))
