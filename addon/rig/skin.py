"""How much of the character each bone carries. The server uses it to tell the body from its controls."""

from collections import defaultdict
from collections.abc import Iterator

import bpy
from bpy.types import Object


def skin_weights(rig: Object) -> list[float | None]:
    """Total weight per bone, by its number. With no bound mesh, only a non-deforming bone's is known."""
    totals: defaultdict[str, float] = defaultdict(float)
    for mesh in bpy.data.objects:
        if mesh.type == "MESH" and mesh.users_collection:
            for bone_name, weight in _carried_weights(rig, mesh):
                totals[bone_name] += weight
    bones = [pose_bone.bone for pose_bone in rig.pose.bones]
    if any(totals.values()):
        return [totals[bone.name] for bone in bones]
    return [None if bone.use_deform else 0.0 for bone in bones]


def armature_of(mesh: Object) -> Object | None:
    """The armature that deforms an object, or else the nearest that it hangs from."""
    while mesh.type != "ARMATURE":
        for modifier in mesh.modifiers:
            if modifier.type == "ARMATURE" and modifier.object:
                return modifier.object
        if mesh.parent is None:
            return None
        mesh = mesh.parent
    return mesh


def _carried_weights(rig: Object, mesh: Object) -> Iterator[tuple[str, float]]:
    if _is_skinned(rig, mesh):
        deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
        yield from ((name, weight) for name, weight in _group_weights(mesh) if name in deforming)
    elif bone_name := _carrying_bone(rig, mesh):
        yield bone_name, len(mesh.data.vertices)


def _is_skinned(rig: Object, mesh: Object) -> bool:
    return (mesh.parent == rig and mesh.parent_type == "ARMATURE") or any(
        modifier.type == "ARMATURE" and modifier.object == rig for modifier in mesh.modifiers
    )


def _carrying_bone(rig: Object, child: Object) -> str | None:
    """The bone that an object hangs from, directly or through other objects."""
    while child.parent and child.parent != rig:
        child = child.parent
    return child.parent_bone if child.parent and child.parent_type == "BONE" else None


def _group_weights(mesh: Object) -> Iterator[tuple[str, float]]:
    totals: defaultdict[int, float] = defaultdict(float)
    for vertex in mesh.data.vertices:
        for membership in vertex.groups:
            totals[membership.group] += membership.weight
    # Half a character under a Mirror modifier is common, and its other side must not look unskinned.
    is_mirrored = any(modifier.type == "MIRROR" and modifier.use_mirror_vertex_groups for modifier in mesh.modifiers)
    for group in mesh.vertex_groups:
        yield group.name, totals[group.index]
        if is_mirrored:
            twin = bpy.utils.flip_name(group.name)
            yield twin if twin in mesh.vertex_groups else group.name, totals[group.index]
