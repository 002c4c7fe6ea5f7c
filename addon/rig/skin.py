"""What each bone carries of the character. The server uses it to tell the body from its controls."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import bpy
import numpy as np
from bpy.types import Bone, Modifier, Object, PoseBone
from mathutils import Matrix

from ..arrays import Floats, length, transform, unit

FOLLOWING = ("CHILD_OF", "COPY_TRANSFORMS")
# As in the library's `core/hulls.py`, which the add-on may not import. Change them together.
HULL_DIRECTIONS = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
FIRM_SHARE = 0.8  # of a vertex's greatest weight


@dataclass(frozen=True, eq=False)
class Skin:
    """By bone number.

    weights  the total weight; where the meshes do not tell, only a non-deforming bone's is known
    ends     for bones that have skin: the middle of its far end, in armature space
    hulls    the outermost of the vertices that move mostly with each bone, in armature space
    """

    weights: list[float | None]
    ends: dict[int, Floats]
    hulls: dict[int, Floats]

    @classmethod
    def of(cls, rig: Object) -> Self:
        pieces: defaultdict[str, list[Floats]] = defaultdict(list)
        has_groups = has_envelopes = False
        for mesh in meshes_of(rig):
            carried = [(name, piece) for name, piece in _carried_vertices(rig, mesh) if piece[:, 3].any()]
            has_groups |= bool(carried) and _is_skinned(rig, mesh)
            has_envelopes |= not carried and any(each.use_bone_envelopes for each in _modifiers(rig, mesh))
            for bone_name, piece in carried:
                pieces[bone_name].append(piece)
        bones = [pose_bone.bone for pose_bone in rig.pose.bones]
        vertices = [np.concatenate([np.empty((0, 5)), *pieces[bone.name]]) for bone in bones]
        totals: list[float | None] = [float(each[:, 3].sum()) for each in vertices]
        # A robot has a part on most of its bones. Eyeballs and a sword say nothing of the others.
        is_made_of_parts = any(totals) and 2 * sum(map(bool, totals)) >= sum(bone.use_deform for bone in bones)
        if has_envelopes or not (has_groups or is_made_of_parts):
            return cls([None if bone.use_deform or totals[n] else 0.0 for n, bone in enumerate(bones)], {}, {})
        ends = {n: _far_end(bone, vertices[n]) for n, bone in enumerate(bones) if totals[n]}
        firm = (each[(each[:, 4] >= FIRM_SHARE) & np.isfinite(each).all(axis=1), :3] for each in vertices)
        return cls(totals, ends, {n: pick_outermost(points) for n, points in enumerate(firm) if len(points)})


def pick_outermost(points: Floats) -> Floats:
    """Of (N, 3) points, the furthest towards each face, edge and corner of a cube, without repeats."""
    return points[np.unique((HULL_DIRECTIONS @ points.T).argmax(axis=1))]


def meshes_of(rig: Object) -> list[Object]:
    """Those that it deforms, and those that hang from its bones."""
    # Finding its collections searches the whole file, so that is asked last.
    return [
        each
        for each in bpy.data.objects
        if each.type == "MESH" and (_is_skinned(rig, each) or carrier_of(rig, each)) and each.users_collection
    ]


def carrier_of(rig: Object, mesh: Object) -> PoseBone | None:
    """The bone that moves it as a whole, if the rig does not deform it."""
    name = None if _is_skinned(rig, mesh) else _carrying_bone(rig, mesh)
    return rig.pose.bones.get(name) if name else None


def rest_matrix_of(rig: Object, mesh: Object) -> Matrix:
    """From its own space to the armature's, at rest."""
    present, carrier = rig.matrix_world.inverted_safe() @ mesh.matrix_world, carrier_of(rig, mesh)
    return carrier.bone.matrix_local @ carrier.matrix.inverted_safe() @ present if carrier else present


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


def left_behind_by(rig: Object) -> list[Object]:
    """What the rig deforms, but would not take along if the object itself moved."""

    def follows(each: Object | None) -> bool:
        while each and each != rig:
            if any(one.type in FOLLOWING and one.enabled and one.target == rig for one in each.constraints):
                return True
            each = each.parent
        return each is not None

    return [each for each in bpy.data.objects if each.users_scene and _modifiers(rig, each) and not follows(each)]


def _far_end(bone: Bone, vertices: Floats) -> Floats:
    head, firm = np.array(bone.head_local), vertices[vertices[:, 3] >= 0.5 * vertices[:, 3].max()]
    spokes = firm[:, :3] - head
    direction = np.average(spokes, axis=0, weights=firm[:, 3])
    if not length(direction) > 0.1 * length(spokes).mean():  # it lies all round the joint, as a wheel does
        direction = np.array(bone.tail_local) - head
    reach = spokes @ unit(direction)
    return head + spokes[reach >= reach.max() - 0.15 * abs(reach.max())].mean(axis=0)


def _carried_vertices(rig: Object, mesh: Object) -> Iterator[tuple[str, Floats]]:
    """For each bone, rows of (x, y, z, weight, its share of the vertex's greatest) at rest."""
    carrier, to_rest = carrier_of(rig, mesh), rest_matrix_of(rig, mesh)
    flat = np.empty(3 * len(mesh.data.vertices), dtype=np.float32)
    mesh.data.vertices.foreach_get("co", flat)
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    points = flat.reshape(-1, 3).astype(float)
    groups = [(carrier.name, points, np.ones((len(points), 2)))] if carrier else _groups(mesh, points, deforming)
    for name, own, weights in groups:
        if carrier or name in deforming:
            yield name, np.column_stack([transform(np.array(to_rest), own), weights])


def _is_skinned(rig: Object, mesh: Object) -> bool:
    return (mesh.parent == rig and mesh.parent_type == "ARMATURE") or bool(_modifiers(rig, mesh))


def _modifiers(rig: Object, mesh: Object) -> list[Modifier]:
    return [each for each in mesh.modifiers if each.type == "ARMATURE" and each.object == rig]


def _carrying_bone(rig: Object, child: Object) -> str | None:
    """The bone that an object hangs from, directly or through other objects."""
    while child.parent and child.parent != rig:
        child = child.parent
    return child.parent_bone if child.parent and child.parent_type == "BONE" else None


def _groups(mesh: Object, points: Floats, deforming: set[str]) -> Iterator[tuple[str, Floats, Floats]]:
    memberships = [(v.index, each.group, each.weight) for v in mesh.data.vertices for each in v.groups]
    vertices, numbers, weights = np.array(memberships).reshape(-1, 3).T
    counts = np.isin(numbers, [group.index for group in mesh.vertex_groups if group.name in deforming])
    greatest = np.full(len(points), 1e-9)
    np.maximum.at(greatest, vertices[counts].astype(int), weights[counts])
    weights = np.column_stack([weights, weights / greatest[vertices.astype(int)]])
    # Half a character under a Mirror modifier is common, and its other side must not look unskinned.
    mirror = next((each for each in mesh.modifiers if each.type == "MIRROR" and each.use_mirror_vertex_groups), None)
    for group in mesh.vertex_groups:
        is_member = numbers == group.index
        own = points[vertices[is_member].astype(int)]
        yield group.name, own, weights[is_member]
        if mirror:
            twin, signs = bpy.utils.flip_name(group.name), np.where(mirror.use_axis[:], -1, 1)
            yield twin if twin in mesh.vertex_groups else group.name, own * signs, weights[is_member]
