"""Several clips as the takes of one FBX file."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from addon.rig.fbx_export import NOTES, export_fbx
from bpy.types import Object

from . import fbx_parts, fbx_take, fbx_textures
from .armature import read_placement
from .errors import BlenderFileError
from .fbx_tree import NODE_ID, Tree, element, ensure
from .poses import Floats, Poses, check_playback
from .scene import choose_armature, load, name_of_parts, scene_fps, scratch_scene

ROOT_NAME = "Root"


def convert_to_fbx(source: str, output: str, fps: float, notes: dict[str, Any]) -> None:
    """From a GLB, with all its clips. `notes` are by clip."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    render = bpy.context.scene.render
    render.fps, render.fps_base = round(fps), round(fps) / fps
    bpy.ops.import_scene.gltf(filepath=source, disable_bone_shape=True)
    animated = [each for each in bpy.data.objects if each.animation_data]
    rigs = [
        each
        for each in animated
        if each.type == "ARMATURE" and set(notes) <= set(each.animation_data.nla_tracks.keys())
    ]
    if not rigs:
        raise BlenderFileError("a character of parented parts has no armature to write. Write a .glb")
    for other in (each for each in (*animated, *bpy.data.shape_keys) if each != rigs[0]):
        other.animation_data_clear()  # each of its strips would become a take of its own
    export_fbx(rigs[0], output, notes)


def add_fbx_takes(
    source: str,
    armature: str,
    output: str,
    takes: list[dict[str, Any]],
    adds_root: bool,
    output_folder: str,
    textures: list[str],
) -> None:
    """To the file's own tree, as `animate_fbx` does. Each take has its `name`, `motion` and `notes`."""
    tree, probe = Tree(source), str(Path(output).with_name("probe.fbx"))
    rig = _load_probe(tree, probe, armature)
    if name_of_parts(rig) and adds_root:
        raise BlenderFileError("parented parts cannot be given a root bone in an FBX file. Write a .glb")
    top = max((bone for bone in rig.pose.bones if not bone.parent), key=lambda bone: len(bone.children_recursive))
    top_node = None if name_of_parts(rig) else int(top[NODE_ID])
    if adds_root and top_node is not None:
        top_node = _add_root(tree, rig, top_node)
        rig = _load_probe(tree, probe, armature)
    root = next(bone.name for bone in rig.pose.bones if int(bone[NODE_ID]) == top_node) if adds_root else ""
    with scratch_scene(rig) as scratch:
        clips = [Poses.load(take["motion"], rig, scratch) for take in takes]
        for take, poses in zip(takes, clips, strict=True) if root else ():
            _carry_root(rig, root, poses, take["motion"], read_placement(rig, scratch).to_server)
    parts = fbx_parts.pose_parts(rig, clips[-1]) if name_of_parts(rig) else None
    notes = {}
    for take, poses in zip(takes, clips, strict=True):
        before = tree.take_names()
        last = (fbx_parts if parts else fbx_take).add_take(tree, rig, take["name"], poses)
        notes[(tree.take_names() - before).pop().decode()] = take["notes"]
    if top_node is not None:
        table = ensure(tree.nodes[top_node], b"Properties70").elems
        table[:] = [entry for entry in table if entry.props[0] != NOTES.encode()]
        text = json.dumps(notes).encode()
        table.append(element(b"P", "SSSSS", NOTES.encode(), b"KString", b"", b"U", text))
    fbx_textures.move_textures(tree, Path(source).parent, Path(output_folder), textures)
    tree.write(output)

    tree.keep_only_take(last)
    tree.write(probe)
    load(probe, with_clips=True)
    frames = clips[-1].frames(0, scene_fps())
    if parts:
        fbx_parts.check_playback(parts, frames)
        return
    rig = choose_armature(armature)
    with scratch_scene(rig) as scratch:
        check_playback(rig, scratch, clips[-1], frames)


def _load_probe(tree: Tree, probe: str, armature: str) -> Object:
    tree.write(probe, as_probe=True)
    load(probe)
    return choose_armature(armature)


def _add_root(tree: Tree, rig: Object, top: int) -> int:
    """Between the top bones and their parent. It has no transform of its own, so their bind poses and takes hold."""
    tops = {int(bone[NODE_ID]) for bone in rig.pose.bones if not bone.parent}
    links = [each.props for each in tree.connections.elems if each.props[0] == b"OO" and each.props[1] in tops]
    holder = next(link[2] for link in links if link[1] == top and (link[2] == 0 or link[2] in tree.nodes))
    taken = {node.props[1].partition(b"\x00")[0].decode(errors="replace") for node in tree.nodes.values()}
    name = next(
        each for each in (ROOT_NAME, *(f"{ROOT_NAME}.{n:03}" for n in range(1, len(taken) + 1))) if each not in taken
    )
    inherit = element(b"P", "SSSSI", b"InheritType", b"enum", b"", b"", 1)
    attribute = element(b"P", "SSSSI", b"DefaultAttributeIndex", b"int", b"Integer", b"", 0)
    fields = [element(b"Version", "I", 232), element(b"Properties70", children=[inherit, attribute])]
    root = tree.add_object(b"Model", name.encode(), fields)
    tree.nodes[root] = tree.objects.elems[-1]
    tree.connect(tree.add_object(b"NodeAttribute", name.encode(), [element(b"TypeFlags", "S", b"Skeleton")]), root)
    for added in tree.objects.elems[-2:]:
        added.props[2] = b"LimbNode"
    for link in (link for link in links if link[2] == holder):
        link[2] = root
    tree.connect(root, holder)
    return root


def _carry_root(rig: Object, root: str, poses: Poses, motion: str, placement: Floats) -> None:
    """The file has the path as a move of the world's origin."""
    with np.load(motion) as arrays:
        moves = np.tile(np.eye(4), (len(poses), 1, 1))
        moves[:, :3, :3], moves[:, :3, 3] = arrays["turns"], arrays["way"]
    poses.matrices[root] = np.linalg.inv(placement) @ moves @ placement @ np.array(rig.data.bones[root].matrix_local)
