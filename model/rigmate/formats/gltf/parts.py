"""A glTF file's nodes as parts, for a robot or a prop that has no skin."""

from itertools import product

import numpy as np
from typing_extensions import TypedDict

from ...core.arrays import Floats
from ...core.errors import FileError
from .assemblies import Part
from .document import Document
from .nodes import NodeTree, transform_points
from .schema import Vector, check
from .skin_weights import MAX_VERTICES
from .tracks import find_moved_nodes

MAX_PARTS = 10_000


class _Bounds(TypedDict):
    min: Vector
    max: Vector


def read_parts(document: Document, tree: NodeTree, taken: set[int]) -> dict[int, Part]:
    """Parents first. The meshes of the `taken` nodes are left out."""
    nodes = document.all("nodes")
    meshes = {index: node["mesh"] for index, node in enumerate(nodes) if "mesh" in node and index not in taken}
    if len(meshes) > MAX_PARTS:
        raise FileError(f"it has {len(meshes)} meshes without a skin; the limit is {MAX_PARTS}")
    corners, worlds = _read_corners(document, set(meshes.values())), tree.worlds(tree.stored)
    moved = {node for clip in document.all("animations") for node in find_moved_nodes(document, clip)}
    parts = {}
    for node in tree.order:
        box = None
        if node in meshes and meshes[node] in corners:
            points = transform_points(worlds[node].matrix, corners[meshes[node]])
            box = np.array([points.min(axis=0), points.max(axis=0)])
        parts[node] = Part(nodes[node].get("children", []), worlds[node].position, box, node in moved)
    return parts


def _read_corners(document: Document, meshes: set[int]) -> dict[int, Floats]:
    """(8, 3) of the box around each mesh that has vertices."""
    corners, vertices = {}, 0
    for mesh in meshes:
        pieces = [np.empty((0, 3))]
        for primitive in document.item("meshes", mesh)["primitives"]:
            if (index := primitive["attributes"].get("POSITION")) is None:
                continue
            accessor = document.item("accessors", index)
            if (vertices := vertices + accessor["count"]) > MAX_VERTICES:
                raise FileError("its parts have too many vertices; animate a lighter mesh")
            if "KHR_draco_mesh_compression" in primitive.get("extensions", {}):
                check(accessor, _Bounds, f"accessors[{index}]")
                pieces.append(np.array([accessor["min"], accessor["max"]]))
            else:
                pieces.append(document.array(index, 3))
        points = np.concatenate(pieces)
        if len(points := points[np.isfinite(points).all(axis=1)]):
            corners[mesh] = np.array(list(product(*zip(points.min(axis=0), points.max(axis=0), strict=True))))
    return corners
