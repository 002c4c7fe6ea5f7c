"""All the meshes of a glTF scene, as ground."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.directing import Ground
from ...core.errors import FileError
from ...core.limits import MAX_GROUND_TRIANGLES
from ..disk import as_file_error
from .document import Document, Json, load
from .nodes import NodeTree, transform_points

TRIANGLES, STRIP, FAN = 4, 5, 6  # a primitive's modes; the others are points and lines


def read_ground(path: str | Path, allow_folders: Iterable[str | Path] = ()) -> Ground:
    """From a .glb or .gltf file, without its skinned meshes. Any fault in it is a `FileError`."""
    return load_ground(Path(path), allow_folders)[0]


def load_ground(path: Path, allow_folders: Iterable[str | Path]) -> tuple[Ground, list[Path]]:
    """And the other files that it is made of."""
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise FileError(f"Cannot read {path}: the ground must be a .glb or .gltf file.")
    with as_file_error(path):
        document, pieces, count = load(path, allow_folders), list[Floats](), 0
        for matrix, primitive in _list_primitives(document):
            accessor = document.item("accessors", primitive.get("indices", primitive["attributes"]["POSITION"]))
            count += max(
                accessor["count"] // 3 if primitive.get("mode", TRIANGLES) == TRIANGLES else accessor["count"] - 2, 1
            )
            if count > MAX_GROUND_TRIANGLES:
                raise FileError(
                    f"it has more than {MAX_GROUND_TRIANGLES:,} triangles; export only what is near the way"
                )
            pieces.append(transform_points(matrix, _read_corners(document, primitive)))
        if not sum(map(len, pieces)):
            raise FileError("it has no triangles to stand on")
        corners = np.concatenate(pieces).reshape(-1, 3)
        return Ground(corners, np.arange(len(corners)).reshape(-1, 3)), [*document.list_files("buffers")]


def _list_primitives(document: Document) -> Iterator[tuple[Floats, Json]]:
    """With their world matrices."""
    tree = NodeTree(document)
    scene = document.item("scenes", document.json.get("scene", 0)) if document.all("scenes") else None
    shown, worlds = tree.hanging_from(scene.get("nodes", []) if scene else tree.order), tree.worlds(tree.stored)
    for index in (index for index in tree.order if index in shown):
        node = document.item("nodes", index)
        if "EXT_mesh_gpu_instancing" in node.get("extensions", {}):
            raise FileError("it uses GPU instances; export it again without them")
        for primitive in (
            document.item("meshes", node["mesh"])["primitives"] if "mesh" in node and "skin" not in node else ()
        ):
            if "KHR_draco_mesh_compression" in primitive.get("extensions", {}):
                raise FileError("it uses Draco compression; export it again without compression")
            if "POSITION" in primitive["attributes"] and primitive.get("mode", TRIANGLES) in (TRIANGLES, STRIP, FAN):
                yield worlds[index].matrix, primitive


def _read_corners(document: Document, primitive: Json) -> Floats:
    """(T, 3, 3)"""
    points, mode = document.array(primitive["attributes"]["POSITION"], 3), primitive.get("mode", TRIANGLES)
    order = (
        document.array(primitive["indices"], 1)[:, 0].astype(int) if "indices" in primitive else np.arange(len(points))
    )
    if mode == TRIANGLES:
        return points[order[: len(order) // 3 * 3].reshape(-1, 3)]
    firsts = order[:-2] if mode == STRIP else np.full_like(order[:-2], order[0])
    return points[np.column_stack([firsts, order[1:-1], order[2:]])]
