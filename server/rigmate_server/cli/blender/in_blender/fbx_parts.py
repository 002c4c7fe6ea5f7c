"""Poses as a new take on the nodes of an FBX file that has parented parts and no skeleton."""

import math
from typing import Any

import bpy
import numpy as np
from addon.parts.hierarchy import world_of
from bpy.types import Object
from mathutils import Euler

from .errors import BlenderFileError, format_names
from .fbx_take import ROTATION, SCALING, TRANSLATION, add_node_take, compute_channels, read_rotation_setup
from .fbx_tree import NODE_ID, Tree
from .poses import AXIS_TOLERANCE, CHECKED_FRAMES, DISTANCE_TOLERANCE, Floats, Poses


def pose_parts(rig: Object, poses: Poses) -> dict[str, Floats]:
    """By name, the world matrices (F, 4, 4) that the poses give to the objects on the bones."""
    world = world_of(rig)
    return {
        part.name: world
        @ poses.matrices[part.parent_bone]
        @ np.linalg.inv(world @ np.array(rig.data.bones[part.parent_bone].matrix_local))
        @ np.array(part.matrix_world)
        for part in rig.children
    }


def add_take(tree: Tree, rig: Object, name: str, poses: Poses) -> int:
    """The parts were imported from a probe of the tree, and `rig` was made for them. Returns the take's id."""
    world, channels = world_of(rig), {}
    changes = {
        bone: world @ poses.matrices[bone.name] @ np.linalg.inv(world @ np.array(bone.matrix_local))
        for bone in rig.data.bones
    }
    if lost := [part.name for part in rig.children if NODE_ID not in part]:
        raise BlenderFileError(f"no node of the file could be found for {format_names(lost)}")
    for part in rig.children:
        node, bone = int(part[NODE_ID]), rig.data.bones[part.parent_bone]
        properties = tree.properties(node)
        stored, scale = _read_local(properties), np.array(properties.get(SCALING, [1, 1, 1]), float)
        # The importer gives the object its node's matrix W, times the one that only places the node's geometry.
        # With changes D in the world, the node's matrix in its parent is  stored · W⁻¹ · D_parent⁻¹ · D · W.
        rest = np.array(part.matrix_world) @ np.linalg.inv(_read_geometric(properties))
        change = np.linalg.inv(changes[bone.parent]) @ changes[bone] if bone.parent else changes[bone]
        local = stored @ np.linalg.inv(rest) @ change @ rest
        local[:, :3, :3] /= scale
        channels[node] = compute_channels(properties, local, scale)
    holders, holder = [], rig
    while holder := holder.parent:
        holders += [int(holder[NODE_ID])] if NODE_ID in holder else []
    return add_node_take(tree, name, poses, channels, holders)


def check_playback(wanted: dict[str, Floats], frames: Floats) -> None:
    """Of the file that is open. A node cannot take up the skew that its parent's uneven scale gives it."""
    size, mismatched = np.ptp([matrices[0, :3, 3] for matrices in wanted.values()], axis=0).max(), set()
    for index in np.unique(np.linspace(0, len(frames) - 1, CHECKED_FRAMES).round().astype(int)):
        subframe, frame = math.modf(frames[index])
        bpy.context.scene.frame_set(int(frame), subframe=subframe)
        for name, matrices in wanted.items():
            errors = np.abs(world_of(bpy.data.objects[name]) - matrices[index])
            is_turned = errors[:3, :3].max() > AXIS_TOLERANCE * np.abs(matrices[index, :3, :3]).max()
            if is_turned or errors[:3, 3].max() > DISTANCE_TOLERANCE * size:
                mismatched.add(name)
    if mismatched:
        raise BlenderFileError(
            f"uneven scale keeps {format_names(sorted(mismatched))} from taking the pose. Write a .glb or .bvh"
        )


def _read_local(properties: dict[bytes, list[Any]]) -> Floats:
    """The reverse of `compute_channels`."""

    def vector(name: bytes, default: float = 0) -> Floats:
        return np.array(properties.get(name, [default] * 3), float)

    order, before, after = read_rotation_setup(properties)
    axes, scale = (
        before @ np.array(Euler(np.radians(vector(ROTATION)), order).to_matrix()) @ after.T,
        vector(SCALING, 1),
    )
    inner = vector(b"ScalingOffset") + (1 - scale) * vector(b"ScalingPivot") - vector(b"RotationPivot")
    origin = vector(TRANSLATION) + vector(b"RotationOffset") + vector(b"RotationPivot") + axes @ inner
    return np.block([[axes * scale, origin[:, None]], [np.eye(4)[3]]])


def _read_geometric(properties: dict[bytes, list[Any]]) -> Floats:
    axes = np.array(Euler(np.radians(properties.get(b"GeometricRotation", [0, 0, 0]))).to_matrix())
    origin = np.array(properties.get(b"GeometricTranslation", [0, 0, 0]), float)
    return np.block([[axes * properties.get(b"GeometricScaling", 1), origin[:, None]], [np.eye(4)[3]]])
