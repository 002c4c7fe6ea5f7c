"""The vertices that each joint moves, and what they tell about its bone."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ...core.arrays import Bools, Floats, length, unit
from ...core.errors import FileError
from ...core.hulls import FIRM_SHARE, pick_outermost
from ...core.limits import MAX_COORDINATE
from .bind_pose import inverse_binds
from .document import Document, Json
from .nodes import NodeTree, transform_points

MAX_VERTICES = 10_000_000  # counted at every use: a small file can use one mesh any number of times
PRIMITIVE_COST = 500  # in vertices, however few it has


@dataclass(frozen=True)
class JointVertices:
    """Vertices (V, 3) in a joint's own space, its weights (V,) on them, and whether each moves mostly with it."""

    points: Floats
    weights: Floats
    is_own: Bools

    def tip(self, rest: Floats) -> Floats:
        """Where the bone ends, given the joint's world matrix: the middle of its farthest vertices."""
        firm = self.weights >= 0.5 * self.weights.max()
        spokes = self.points[firm] @ rest[:3, :3].T
        direction = np.average(spokes, axis=0, weights=self.weights[firm])
        if length(direction) < 0.1 * length(spokes).mean():  # a wheel or a ball; bones run along Y by custom
            direction = rest[:3, 1]
        reach = spokes @ unit(direction)
        return rest[:3, 3] + np.average(spokes, axis=0, weights=reach >= reach.max() - 0.15 * abs(reach.max()))

    def hull(self, rest: Floats) -> Floats:
        """The outermost of its own vertices, in the world."""
        points = pick_outermost(self.points[self.is_own] @ rest[:3, :3].T) + rest[:3, 3]
        return points[(np.abs(points) <= MAX_COORDINATE).all(axis=1)]


def read_joint_vertices(
    document: Document, tree: NodeTree, joints: Collection[int], meshes: list[int]
) -> dict[int, JointVertices] | None:
    """By node, for the joints that move any vertex of those mesh nodes; None if no vertices can be read."""
    carried = []
    vertices = 0
    for node, primitive in list_primitives(document, meshes):
        if "KHR_draco_mesh_compression" in primitive.get("extensions", {}):
            return None
        attributes = primitive["attributes"]
        layers = max(1, sum(name.startswith("JOINTS_") for name in attributes))
        vertices += layers * max(PRIMITIVE_COST, document.item("accessors", attributes["POSITION"])["count"])
        if vertices > MAX_VERTICES:
            raise FileError("its joints carry too many vertices or meshes; animate a lighter mesh")
        carried.append((node, attributes))

    pieces: dict[int, list[JointVertices]] = defaultdict(list)
    for node, attributes in carried:
        if (skin := document.item("nodes", node).get("skin")) is not None and "JOINTS_0" in attributes:
            found = _read_skinned(document, skin, attributes)
        else:
            found = _read_rigid(document, tree, joints, node, attributes)
        for joint, piece in found:
            if joint in joints:  # another character may share the skin
                pieces[joint].append(piece)
    return {
        joint: JointVertices(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.is_own for part in parts]),
        )
        for joint, parts in pieces.items()
    } or None


def list_primitives(document: Document, meshes: list[int]) -> Iterator[tuple[int, Json]]:
    """With their nodes."""
    for node in meshes:
        primitives = document.item("meshes", document.item("nodes", node)["mesh"])["primitives"]
        yield from ((node, primitive) for primitive in primitives if "POSITION" in primitive["attributes"])


def _read_skinned(document: Document, skin: int, attributes: Json) -> Iterator[tuple[int, JointVertices]]:
    points = document.array(attributes["POSITION"], 3)
    nodes, inverses = document.item("skins", skin)["joints"], inverse_binds(document, skin)
    for layer in count():
        if f"JOINTS_{layer}" not in attributes:
            return
        if f"WEIGHTS_{layer}" not in attributes:
            raise FileError(f"a mesh has JOINTS_{layer} but no WEIGHTS_{layer}")
        all_slots, weights = (document.array(attributes[f"{kind}_{layer}"], 4) for kind in ("JOINTS", "WEIGHTS"))
        if not len(points) == len(all_slots) == len(weights):
            raise FileError("a mesh has different numbers of positions, joints and weights")
        vertices, columns = np.nonzero(
            (weights > 0) & np.isfinite(weights) & np.isfinite(points).all(axis=1, keepdims=True)
        )
        slots = all_slots[vertices, columns].astype(int)
        if ((slots < 0) | (slots >= len(nodes))).any():
            raise FileError(f"a mesh is weighted to a joint that skin {skin} does not have")
        # Exporters put the greatest weights in the first layer.
        is_own = (weights >= FIRM_SHARE * weights.max(axis=1, keepdims=True))[vertices, columns] & (layer == 0)
        for slot in np.unique(slots):
            node, mine = nodes[slot], slots == slot
            own_points = transform_points(inverses[node], points[vertices[mine]])
            yield node, JointVertices(own_points, weights[vertices[mine], columns[mine]], is_own[mine])


def _read_rigid(
    document: Document, tree: NodeTree, joints: Collection[int], node: int, attributes: Json
) -> Iterator[tuple[int, JointVertices]]:
    """A mesh that hangs from a joint follows it with full weight."""
    points = document.array(attributes["POSITION"], 3)
    for link in (node, *tree.ancestors(node)):
        if link in joints:
            yield link, JointVertices(points, np.ones(len(points)), np.ones(len(points), bool))
            return
        local = tree.stored[link]
        points = (points * local.scale) @ local.rotation.T + local.translation
