"""The pose that a glTF file's skins were bound in, in the file's own space.

These are the rules of the library's `formats/gltf/bind_pose.py`, which the add-on may not import. Change them together.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, length

SCALE_TOLERANCE = np.log(1.25)
WORLD = -1  # the parent of the topmost nodes


@dataclass(frozen=True, eq=False)
class Nodes:
    """By node, parents first. `stored` has the local matrices."""

    parents: dict[int, int]
    stored: dict[int, Floats]

    def worlds(self, given: dict[int, Floats]) -> dict[int, Floats]:
        """The others hang from their parents as they are stored."""
        worlds = {WORLD: np.eye(4)}
        for node, parent in self.parents.items():
            worlds[node] = given[node] if node in given else worlds[parent] @ self.stored[node]
        return worlds

    def ancestors(self, node: int) -> list[int]:
        line = []
        while (node := self.parents[node]) != WORLD:
            line.append(node)
        return line


@dataclass(frozen=True, eq=False)
class FileSkin:
    inverse_binds: dict[int, Floats]  # by joint node
    meshes: list[int]


def find_bound_joints(nodes: Nodes, skins: list[FileSkin], weighted: set[int]) -> dict[int, Floats]:
    """World matrices. Where skins disagree, the one with the most joints decides."""
    stored = nodes.worlds({})
    usable = [(_drop_unbound(skin.inverse_binds, nodes, weighted), skin.meshes) for skin in skins]
    bound: dict[int, Floats] = {}
    for inverses, meshes in sorted((each for each in usable if each[0]), key=lambda each: -len(each[0])):
        if shared := [node for node in inverses if node in bound]:
            placement = bound[shared[0]] @ inverses[shared[0]]
        else:
            holders = [WORLD, *meshes, *nodes.ancestors(next(iter(inverses)))]
            placement = _find_placement(inverses, stored, [stored[node] for node in holders])
        bound = {node: placement @ np.linalg.inv(inverse) for node, inverse in inverses.items()} | bound
    return bound


def _drop_unbound(inverses: dict[int, Floats], nodes: Nodes, weighted: set[int]) -> dict[int, Floats]:
    """Parents first, and without the identities that exporters write for joints that they did not bind."""
    blank = {node for node, inverse in inverses.items() if np.array_equal(inverse, np.eye(4))}
    if len(blank) == len(inverses):
        return {}
    bound = inverses.keys() - {node for node in blank - weighted if nodes.parents[node] in inverses}
    return {node: inverses[node] for node in nodes.parents if node in bound and _scale(inverses[node]) > 1e-10}


def _find_placement(inverses: dict[int, Floats], stored: dict[int, Floats], candidates: list[Floats]) -> Floats:
    """Where the undeformed mesh stands: in the space, of those that exporters bind in, nearest the stored pose."""
    worlds, inverse_stack = np.array([stored[node] for node in inverses]), np.array(list(inverses.values()))
    implied, binds = worlds @ inverse_stack, np.linalg.inv(inverse_stack)
    scale, extent = np.median(_scale(implied)), np.ptp(worlds[:, :3, 3], axis=0).max() + 1e-12
    if not scale > 0 or np.abs(implied - implied[0]).max() < 1e-3 * scale:  # the stored pose is the bind pose
        return implied[0]

    def mismatch(placement: Floats) -> float:
        distance = length((placement @ binds - worlds)[:, :3, 3]).mean() / extent
        return float(distance + np.linalg.norm(placement[:3, :3] - implied[0, :3, :3]) / scale)

    def refit(candidate: Floats) -> Floats:
        """For quantised meshes, whose bind matrices hide a scale and a shift: keeps the first joint in place."""
        placement = np.eye(4)
        placement[:3, :3] = candidate[:3, :3] * scale / _scale(candidate)
        placement[:3, 3] = (worlds[0] - placement @ binds[0])[:3, 3]
        return placement

    candidates = [matrix for matrix in candidates if _scale(matrix) > 1e-10]
    fitting = [matrix for matrix in candidates if abs(np.log(_scale(matrix) / scale)) < SCALE_TOLERANCE]
    return min(fitting or map(refit, candidates), key=mismatch)


def _scale(matrices: Floats) -> Floats:
    return np.cbrt(np.abs(np.linalg.det(matrices[..., :3, :3])))
