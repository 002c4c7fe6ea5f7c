"""A rig's skin at rest, from which the server tells what each joint looks like."""

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Material, Object

from ..arrays import Floats, Ints, length, transform
from ..client.messages.video import Mesh
from ..controls.rig_graph import RigGraph
from ..generate.rig_snapshot import RigSnapshot
from ..rig.skin import carrier_of, meshes_of, rest_matrix_of
from ..rig.surfaces import read_triangles

SENT_TRIANGLES = 20_000  # more are thinned
READ_TRIANGLES = 2_000_000  # more would hold Blender up for seconds, so no mesh is sent
WEIGHTS = 4  # of a vertex
COARSER = 1.3  # each grid that thinning tries, than the last
GREY = (0.8, 0.8, 0.8)  # Blender's default
GAMMA = 2.2


def read_mesh(rig: Object, snapshot: RigSnapshot) -> Mesh | None:
    """Of the meshes that are shown, or of all if none is. Of their modifiers only Mirror counts."""
    holders = [each for each in meshes_of(rig) if each.data.polygons]
    holders = [each for each in holders if each.visible_get()] or holders
    counts = [len(each.data.loops) - 2 * len(each.data.polygons) for each in holders]
    if sum(counts) > READ_TRIANGLES:
        return None
    graph, body = RigGraph(rig, snapshot.rest), snapshot.body
    joints = {name: body.carrying_joint(rig, graph, bone) for bone, name in enumerate(snapshot.rest.names)}
    parts = []
    for holder, count in zip(holders, counts, strict=True):
        to_server = snapshot.placement.to_server @ np.array(rest_matrix_of(rig, holder))
        most = max(SENT_TRIANGLES * count // sum(counts), 12)
        parts += [_keep_usable(_move(part, to_server)) for part in _read_parts(rig, holder, joints, most)]
    return _join(parts) if any(len(part.triangles) for part in parts) else None


def _read_parts(rig: Object, holder: Object, joints: dict[str, int | None], most: int) -> Iterator[Mesh]:
    """In the object's own space: the mesh, and its mirror images."""
    copies = _list_copies(holder)
    points, triangles = read_triangles(holder.data)
    colours = _colour_vertices(holder, triangles)
    kept, triangles = _thin(points, triangles, max(most // len(copies), 12))
    carrier = carrier_of(rig, holder)
    if carrier:
        groups, weights = np.zeros((len(kept), 1), int), np.ones((len(kept), 1))
    else:
        groups, weights = _read_groups(holder, kept)
    for matrix, is_flipped in copies:
        owners = [joints[carrier.name]] if carrier else _list_owners(rig, holder, joints, is_flipped)
        # The last entry stands for every group that is no more.
        table = np.array([-1 if joint is None else joint for joint in (*owners, None)])
        shares = _keep_largest(table[groups.clip(max=len(owners))], weights)
        yield _move(Mesh(points[kept].astype(float), triangles, *shares, colours[kept]), matrix)


def _list_copies(holder: Object) -> list[tuple[Floats, bool]]:
    """Each one's matrix, and whether its left and right groups change places."""
    copies = [(np.eye(4), False)]
    for mirror in (each for each in holder.modifiers if each.type == "MIRROR" and each.show_viewport):
        centre = np.array(holder.matrix_world.inverted_safe() @ (mirror.mirror_object or holder).matrix_world)
        for axis in np.flatnonzero(mirror.use_axis[:]):
            flip = centre @ np.diag(1 - 2 * np.eye(4)[axis]) @ np.linalg.pinv(centre)
            copies += [(flip @ matrix, is_flipped != mirror.use_mirror_vertex_groups) for matrix, is_flipped in copies]
    return copies


def _list_owners(rig: Object, holder: Object, joints: dict[str, int | None], is_flipped: bool) -> list[int | None]:
    """The joint of each vertex group."""
    names = holder.vertex_groups.keys()
    if is_flipped:
        names = [twin if (twin := bpy.utils.flip_name(name)) in holder.vertex_groups else name for name in names]
    return [joints[name] if name in joints and rig.data.bones[name].use_deform else None for name in names]


def _read_groups(holder: Object, kept: Ints) -> tuple[Ints, Floats]:
    """(V, N) each. Blender has no `foreach_get` for all weights at once, so this comes after thinning."""
    vertices = holder.data.vertices
    rows = [[(each.group, each.weight) for each in vertices[vertex].groups] for vertex in kept.tolist()]
    width = max([1, *map(len, rows)])
    table = np.array([row + [(0, 0.0)] * (width - len(row)) for row in rows]).reshape(len(rows), width, 2)
    return table[..., 0].astype(int), table[..., 1]


def _keep_largest(joints: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """A joint of -1 is none. The weights of a vertex that has no other stay 0."""
    padding = ((0, 0), (0, WEIGHTS))
    joints, weights = np.pad(joints.clip(0), padding), np.pad(np.where(joints >= 0, weights, 0.0), padding)
    largest = np.argsort(-weights, axis=1)[:, :WEIGHTS]
    joints, weights = np.take_along_axis(joints, largest, axis=1), np.take_along_axis(weights, largest, axis=1)
    return joints, weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)


def _colour_vertices(holder: Object, triangles: Ints) -> Floats:
    palette = np.array([_colour_of(slot.material) for slot in holder.material_slots] or [GREY])
    slots, of_vertices = np.zeros(len(triangles), np.int32), np.zeros(len(holder.data.vertices), int)
    if len(palette) > 1:
        holder.data.loop_triangles.foreach_get("material_index", slots)
    of_vertices[triangles] = slots.clip(0, len(palette) - 1)[:, None]
    return (palette.clip(0, 1) ** (1 / GAMMA))[of_vertices]


def _colour_of(material: Material | None) -> tuple[float, ...]:
    """Its base colour if that is one plain colour that somebody chose, or else its colour in the viewport."""
    if material is None:
        return GREY
    for node in material.node_tree.nodes if material.node_tree else ():
        base = node.inputs["Base Color"] if node.type == "BSDF_PRINCIPLED" else None
        if base and not base.is_linked and not np.allclose(base.default_value[:3], GREY):
            return tuple(base.default_value[:3])
    return tuple(material.diffuse_color[:3])


def _thin(points: Floats, triangles: Ints, most: int) -> tuple[Ints, Ints]:
    """The vertices that stay, and their triangles. One vertex stands for all that share its cell of a grid."""
    if len(triangles) > most:
        points = np.nan_to_num(points, posinf=0, neginf=0)
        a, b, c = points[triangles[:: len(triangles) // most].T]
        area = float(length(np.cross(b - a, c - a)).mean()) / 2 * len(triangles)
        low = points.min(axis=0)
        cell = max(np.sqrt(2 * area / most), 1e-5 * float(np.ptp(points, axis=0).max()), 1e-30)
        while len(triangles) > most:
            used = np.flatnonzero(np.bincount(triangles.ravel()))
            cells = ((points[used] - low) / cell).astype(np.int64) @ [1, 2**20, 2**40]
            _, first, members = np.unique(cells, return_index=True, return_inverse=True)
            stand_ins = np.zeros(len(points), int)
            stand_ins[used] = used[first][members]
            triangles = stand_ins[triangles]
            triangles, cell = triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)], cell * COARSER
    kept, corners = np.unique(triangles, return_inverse=True)
    return kept, corners.reshape(-1, 3)


def _move(mesh: Mesh, matrix: Floats) -> Mesh:
    triangles = mesh.triangles[:, ::-1] if np.linalg.det(matrix) < 0 else mesh.triangles
    return replace(mesh, vertices=transform(matrix, mesh.vertices), triangles=triangles)


def _keep_usable(mesh: Mesh) -> Mesh:
    """Without the vertices that no joint moves."""
    is_usable = (mesh.weights[:, 0] > 0.1) & np.isfinite(mesh.vertices).all(axis=1)
    kept, corners = np.unique(mesh.triangles[is_usable[mesh.triangles].all(axis=1)], return_inverse=True)
    return Mesh(mesh.vertices[kept], corners.reshape(-1, 3), mesh.joints[kept], mesh.weights[kept], mesh.colours[kept])


def _join(parts: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    moved = [replace(part, triangles=part.triangles + start) for part, start in zip(parts, starts, strict=True)]
    return Mesh(*map(np.concatenate, zip(*(vars(part).values() for part in moved), strict=True)))
