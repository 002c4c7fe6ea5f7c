"""The triangles that objects show on the current frame, with their modifiers and instances."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Depsgraph, Mesh, Object
from numpy.typing import NDArray

from ..arrays import Floats, Ints, transform
from .scratch_scene import scene_with_only
from .space import Y_UP_FROM_Z_UP


@dataclass(frozen=True, eq=False)
class Piece:
    """In the server's space. A triangle's corners go anticlockwise, seen from its front."""

    owner: str  # the name of the object that was asked for
    vertices: Floats  # (V, 3)
    triangles: Ints  # (T, 3)


def read_pieces(
    context: Context, objects: Collection[Object], is_wanted: Callable[[Floats], bool] = lambda _: True
) -> Iterator[Piece]:
    """One for each mesh and instance. `is_wanted` is given the corners of its box, and may spare reading it."""
    shown = {each for each in objects if each.visible_get(view_layer=context.view_layer)}
    with ExitStack() as stack:
        graphs = [(context.evaluated_depsgraph_get(), shown)]
        if hidden := set(objects) - shown:  # which Blender may not have evaluated
            layer = stack.enter_context(scene_with_only(*hidden, like=context.scene)).view_layers[0]
            layer.update()
            graphs.append((layer.depsgraph, hidden))
        for graph, owners in graphs:
            yield from _pieces_in(graph, owners, is_wanted)


def _pieces_in(graph: Depsgraph, owners: set[Object], is_wanted: Callable[[Floats], bool]) -> Iterator[Piece]:
    """The faces of a curve or a text come as an instance of a mesh."""
    for instance in graph.object_instances if owners else ():
        owner, shown = (instance.parent if instance.is_instance else instance.object).original, instance.object
        if owner not in owners or shown.type != "MESH" or not shown.data.polygons:
            continue
        matrix = Y_UP_FROM_Z_UP @ np.array(instance.matrix_world)
        if not is_wanted(transform(matrix, np.array(shown.bound_box))):
            continue
        points, triangles = read_triangles(shown.data)
        triangles = triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles
        yield Piece(owner.name, points @ matrix[:3, :3].T + matrix[:3, 3], triangles)


def read_triangles(mesh: Mesh) -> tuple[NDArray, Ints]:
    """Its vertices, in single precision, and their triangles."""
    points, corners = np.empty((len(mesh.vertices), 3), np.float32), np.empty(len(mesh.loops), np.int32)
    loops = np.empty((len(mesh.loop_triangles), 3), np.int32)
    # Attributes and loops are copied whole, whereas a triangle's `vertices` are looked up one by one.
    mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
    mesh.loop_triangles.foreach_get("loops", loops.ravel())
    return points, corners[loops].astype(np.int64)
