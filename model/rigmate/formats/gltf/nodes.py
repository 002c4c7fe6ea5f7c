"""The node tree, and how transforms pass down it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, length
from ...core.errors import FileError
from ...core.limits import MAX_JOINTS
from ...core.rotations import from_quaternions
from .document import Document, Json

MAX_DEPTH = 2 * MAX_JOINTS


@dataclass(frozen=True)
class LocalTransform:
    """A node's transform in its parent: translation (..., 3), rotation (..., 3, 3) and scale (..., 3)."""

    translation: Floats
    rotation: Floats
    scale: Floats

    @staticmethod
    def of(node: Json) -> "LocalTransform":
        if "matrix" in node:
            matrix = np.array(node["matrix"], float).reshape(4, 4).T
            return LocalTransform.nearest(matrix, np.array([-1.0 if np.linalg.det(matrix) < 0 else 1.0, 1.0, 1.0]))
        quaternion = np.array(node.get("rotation", (0, 0, 0, 1)), float)
        if not 1e-6 < length(quaternion) < 1e6:
            raise FileError(f"the rotation {quaternion.tolist()} of a node is not a unit quaternion")
        return LocalTransform(
            np.array(node.get("translation", (0, 0, 0)), float).reshape(3),
            from_quaternions(quaternion),
            np.array(node.get("scale", (1, 1, 1)), float).reshape(3),
        )

    @staticmethod
    def nearest(matrix: Floats, signs: Floats) -> "LocalTransform":
        """A 4 by 4 matrix without its shear, mirrored along the axes where `signs` is -1."""
        if not np.isfinite(matrix).all():
            raise FileError("a node's transform is not finite")
        left, _, right = np.linalg.svd(matrix[:3, :3] * signs)
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        return LocalTransform(matrix[:3, 3], left @ right, np.linalg.norm(matrix[:3, :3], axis=0) * signs)

    @property
    def signs(self) -> Floats:
        return np.where(self.scale < 0, -1.0, 1.0)


@dataclass(frozen=True)
class WorldTransform:
    """A node's place in the world.

    matrix  (..., 4, 4) its full transform
    axes    (..., 3, 3) the same chain of rotations and mirrorings without the scales, so it stays
            orthogonal when a clip squashes a bone or shrinks it to nothing
    """

    matrix: Floats
    axes: Floats

    def child(self, local: LocalTransform) -> "WorldTransform":
        linear = local.rotation * local.scale[..., None, :]
        matrix = np.zeros((*np.broadcast_shapes(linear.shape[:-2], local.translation.shape[:-1]), 4, 4))
        matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = linear, local.translation, 1
        return WorldTransform(self.matrix @ matrix, self.axes @ (local.rotation * local.signs[..., None, :]))

    @property
    def position(self) -> Floats:
        return self.matrix[..., :3, 3]


ORIGIN = WorldTransform(np.eye(4), np.eye(3))


class NodeTree:
    """`parents` has -1 for a root, `order` puts parents first, and `stored` holds the file's own transforms."""

    def __init__(self, document: Document) -> None:
        nodes = document.all("nodes")
        self.parents = [-1] * len(nodes)
        for parent, node in enumerate(nodes):
            for child in node.get("children", []):
                if self.parents[document.index("nodes", child)] >= 0:
                    raise FileError(f"node {child} has more than one parent")
                self.parents[child] = parent
        self.order = [node for node, parent in enumerate(self.parents) if parent < 0]
        depths = dict.fromkeys(self.order, 0)
        for parent in self.order:
            if depths[parent] > MAX_DEPTH:
                raise FileError(f"its nodes are nested more than {MAX_DEPTH} deep")
            children = nodes[parent].get("children", [])
            self.order.extend(children)
            depths |= dict.fromkeys(children, depths[parent] + 1)
        if len(self.order) < len(nodes):
            raise FileError("its nodes form a cycle")
        self.stored = {index: LocalTransform.of(nodes[index]) for index in self.order}

    def ancestors(self, node: int) -> list[int]:
        """Nearest first."""
        chain = []
        while (node := self.parents[node]) >= 0:
            chain.append(node)
        return chain

    def leading_to(self, nodes: Iterable[int]) -> list[int]:
        """The nodes and all their ancestors, parents first."""
        needed = set(nodes)
        for node in reversed(self.order):
            if node in needed:
                needed.add(self.parents[node])
        return [node for node in self.order if node in needed]

    def hanging_from(self, nodes: Iterable[int]) -> set[int]:
        """The nodes and all below them."""
        hanging = set(nodes)
        for node in self.order:
            if self.parents[node] in hanging:
                hanging.add(node)
        return hanging

    def worlds(self, transforms: Mapping[int, LocalTransform]) -> dict[int, WorldTransform]:
        """`transforms` must list parents first."""
        worlds = {-1: ORIGIN}
        for node, local in transforms.items():
            worlds[node] = worlds[self.parents[node]].child(local)
        return worlds


def transform_points(matrix: Floats, points: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", matrix[..., :3, :3], points) + matrix[..., :3, 3]
