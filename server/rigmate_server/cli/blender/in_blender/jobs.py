"""What the server can ask of Blender. Every job opens the source afresh, and none writes to it."""

from pathlib import Path
from typing import Any

import bpy
from addon.errors import RigError
from addon.generate.corrections import register_properties
from mathutils import Matrix

from . import blend, fbx_take, fbx_textures, fbx_tree, shape_keys
from .armature import read_armature
from .linked_files import list_files
from .poses import Poses, check_shown
from .refusal import Refusal
from .scene import carried_objects, choose_armature, load, on_stage, scene_fps, show

__all__ = ["Refusal", "animate_blend", "animate_fbx", "describe", "export_glb"]


def describe(source: str, armature: str | None) -> dict[str, Any]:
    register_properties()  # before loading, or a library override would lose its corrections
    load(source)
    rig = choose_armature(armature)
    files = list_files(rig)
    try:
        return {"armature": rig.name, "fps": scene_fps(), "files": files, **read_armature(rig)}
    except RigError as error:
        raise Refusal(f"the armature {str(error).removesuffix('.')}") from error


def export_glb(source: str, armature: str, output: str, world: list[list[float]]) -> list[str]:
    """The armature and what it carries, with the clips that it has. The server adds the new one. Returns warnings."""
    load(source, with_clips=True)
    rig = choose_armature(armature)
    character = [rig, *carried_objects(rig)]
    show(character)
    warnings = []
    if keyed := list(filter(shape_keys.needs_baking, character)):
        pose_position, rig.data.pose_position = rig.data.pose_position, "REST"  # a modifier may look at another mesh
        warnings = [warning for held in keyed for warning in shape_keys.bake_modifiers(held)]
        rig.data.pose_position = pose_position
    for candidate in bpy.context.view_layer.objects:
        candidate.select_set(candidate in character)
    if source.lower().endswith(".fbx"):  # `describe` saw it without its takes, one of which has now moved it
        blend.unassign_action(rig)
        rig.matrix_world = Matrix(world)
    bpy.ops.export_scene.gltf(
        filepath=output, use_selection=True, use_active_scene=True, export_apply=True, export_current_frame=True
    )
    return warnings


def animate_blend(source: str, armature: str, output: str, motion: str, name: str, home: str) -> None:
    """`home` is the folder that the output will be moved to."""
    load(source)
    rig = choose_armature(armature)
    with on_stage(rig) as stage:
        poses = Poses.load(motion, rig, stage)
        frames = poses.frames(bpy.context.scene.frame_start, scene_fps())
        blend.add_action(rig, name, poses, frames)
        check_shown(rig, stage, poses, frames)
    blend.save_copy(Path(output), Path(home), last_frame=frames[-1])


def animate_fbx(
    source: str, armature: str, output: str, motion: str, name: str, home: str, textures: list[str]
) -> None:
    """Adds a take to the file's own tree, because a trip through Blender's exporter would rebuild all the rest."""
    tree = fbx_tree.Tree(source)
    probe = str(Path(output).with_name("probe.fbx"))
    tree.write(probe, as_probe=True)
    load(probe)
    rig = choose_armature(armature)
    with on_stage(rig) as stage:
        poses = Poses.load(motion, rig, stage)
    take = fbx_take.add_take(tree, rig, name, poses)
    fbx_textures.move_textures(tree, Path(source).parent, Path(home), textures)
    tree.write(output)

    tree.keep_only_take(take)
    tree.write(probe)
    load(probe, with_clips=True)
    rig = choose_armature(armature)
    with on_stage(rig) as stage:
        check_shown(rig, stage, poses, poses.frames(0, scene_fps()))
