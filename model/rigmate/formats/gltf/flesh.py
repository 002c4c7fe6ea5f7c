"""The vertices that each joint moves, and what they tell about its bone."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ...core.arrays import Floats, length, unit
from .bind_pose import inverse_binds
from .document import Document, Json
from .nodes import NodeTree, transform_points


@dataclass(frozen=True)
class Flesh:
    """Vertices (V, 3) in a joint's own space, and its weights (V,) on them."""

    points: Floats
    weights: Floats

    def tip(self, rest: Floats) -> Floats:
        """Where the bone ends, given the joint's world matrix: the middle of the flesh's far end."""
        firm = self.weights >= 0.5 * self.weights.max()
        spokes = self.points[firm] @ rest[:3, :3].T
        direction = np.average(spokes, axis=0, weights=self.weights[firm])
        if length(direction) < 0.1 * length(spokes).mean():  # a wheel or a ball; bones run along Y by custom
            direction = rest[:3, 1]
        reach = spokes @ unit(direction)
        return rest[:3, 3] + np.average(spokes, axis=0, weights=reach >= reach.max() - 0.15 * abs(reach.max()))


def flesh_by_joint(document: Document, tree: NodeTree, joints: Collection[int]) -> dict[int, Flesh] | None:
    """By node, for the joints that move any vertex; None if the file has no vertices that can be read."""
    pieces: dict[int, list[Flesh]] = defaultdict(list)
    for index, node in enumerate(document.all("nodes")):
        if "mesh" not in node:
            continue
        for primitive in document.item("meshes", node["mesh"])["primitives"]:
            attributes = primitive["attributes"]
            if "POSITION" not in attributes:
                continue
            if "KHR_draco_mesh_compression" in primitive.get("extensions", {}):
                return None
            if "skin" in node and "JOINTS_0" in attributes:
                found = _skinned(document, node["skin"], attributes)
            else:
                found = _rigid(document, tree, joints, index, attributes)
            for joint, piece in found:
                pieces[joint].append(piece)
    return {
        joint: Flesh(np.concatenate([part.points for part in parts]), np.concatenate([part.weights for part in parts]))
        for joint, parts in pieces.items()
    } or None


def _skinned(document: Document, skin: int, attributes: Json) -> Iterator[tuple[int, Flesh]]:
    points = document.array(attributes["POSITION"], 3)
    nodes, inverses = document.item("skins", skin)["joints"], inverse_binds(document, skin)
    for layer in count():
        if f"JOINTS_{layer}" not in attributes:
            return
        weights = document.array(attributes[f"WEIGHTS_{layer}"], 4)
        vertices, columns = np.nonzero((weights > 0) & np.isfinite(points).all(axis=1, keepdims=True))
        slots = document.array(attributes[f"JOINTS_{layer}"], 4)[vertices, columns].astype(int)
        for slot in np.unique(slots):
            node, mine = nodes[slot], slots == slot
            own_points = transform_points(inverses[node], points[vertices[mine]])
            yield node, Flesh(own_points, weights[vertices[mine], columns[mine]])


def _rigid(
    document: Document, tree: NodeTree, joints: Collection[int], node: int, attributes: Json
) -> Iterator[tuple[int, Flesh]]:
    """A mesh that hangs from a joint follows it with full weight."""
    chain = [node, *tree.ancestors(node)]
    if not any(link in joints for link in chain):
        return
    points = document.array(attributes["POSITION"], 3)
    for link in chain:
        if link in joints:
            yield link, Flesh(points, np.ones(len(points)))
            return
        local = tree.stored[link]
        points = (points * local.scale) @ local.rotation.T + local.translation
