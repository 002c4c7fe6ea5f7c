"""A glTF file's joints as a `Skeleton`, with the way back to its nodes."""

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ...core.hulls import stack_hulls
from ...core.limits import MAX_JOINTS
from ...core.skeleton import Skeleton
from .bind_pose import rest_pose
from .characters import choose_character
from .document import Document
from .nodes import NodeTree
from .skin_weights import read_joint_vertices
from .vrm import humanoid_nodes, swinging_nodes


class Armature:
    """One character of the file. `name` chooses among several.

    others      the file's other characters
    nodes       (J) each joint's node
    rest        every node's transform at rest
    rest_world  every node's place in the world at rest
    """

    def __init__(self, document: Document, name: str | None = None) -> None:
        self.tree = NodeTree(document)
        self.character, self.others = choose_character(document, self.tree, name)
        self.nodes = self.character.joints
        if len(self.nodes) > MAX_JOINTS:
            raise FileError(f"it has {len(self.nodes)} joints; the limit is {MAX_JOINTS}")
        self.joint_of = {node: joint for joint, node in enumerate(self.nodes)}
        vertices = read_joint_vertices(document, self.tree, self.joint_of, self.character.meshes)
        weighted = self.nodes if vertices is None else vertices
        self.rest = rest_pose(document, self.tree, self.character.skins, self.nodes, weighted)
        self.rest_world = self.tree.worlds(self.rest)

        parents = [self._parent_joint(node) for node in self.nodes]
        weights = np.full(len(self.nodes), np.nan if vertices is None else 0.0)
        tips = np.full((len(self.nodes), 3), np.nan)
        hulls: list[Floats | None] = [None] * len(self.nodes)
        for node, moved in (vertices or {}).items():
            joint = self.joint_of[node]
            weights[joint] = moved.weights.sum()
            hulls[joint] = moved.hull(self.rest_world[node].matrix)
            if joint not in parents and np.isfinite(moved.points).all():
                tips[joint] = moved.tip(self.rest_world[node].matrix)
        self._hand_swinging_weight_to_body(swinging_nodes(document, self.tree), weights)
        names = [str(document.item("nodes", node).get("name") or f"node_{node}") for node in self.nodes]
        positions, humanoid = [self.rest_world[node].position for node in self.nodes], humanoid_nodes(document)
        aliases = [humanoid.get(node, "") for node in self.nodes]
        self.skeleton = Skeleton(names, parents, positions, tips, weights, aliases=aliases, hulls=stack_hulls(hulls))

    def _hand_swinging_weight_to_body(self, swinging: set[int], weights: Floats) -> None:
        """Weightless joints just follow their parents, so hair is not taken for a limb, whatever its name."""
        for node in reversed(self.tree.order):
            if node in swinging and (joint := self.joint_of.get(node)) is not None:
                if (parent := self._parent_joint(node)) >= 0:
                    weights[parent] += weights[joint]
                weights[joint] = 0

    def _parent_joint(self, node: int) -> int:
        return next((self.joint_of[above] for above in self.tree.ancestors(node) if above in self.joint_of), -1)
