"""The rest pose. A file's node transforms may be any pose; its inverse bind matrices hold the modelled one."""

from collections.abc import Collection

import numpy as np

from ...core.arrays import Floats, length
from ...core.errors import FileError
from .document import Document
from .nodes import ORIGIN, LocalTransform, NodeTree, WorldTransform

SCALE_TOLERANCE = np.log(1.25)


def inverse_binds(document: Document, skin: int) -> dict[int, Floats]:
    """By joint node: the matrix from the space of the skin's vertices to the joint's own."""
    entry = document.item("skins", skin)
    joints = [document.index("nodes", node) for node in entry["joints"]]
    if "inverseBindMatrices" not in entry:
        return {node: np.eye(4) for node in joints}
    matrices = document.array(entry["inverseBindMatrices"], 16).reshape(-1, 4, 4).swapaxes(1, 2)
    if len(matrices) < len(joints):
        raise FileError(f"skin {skin} has {len(joints)} joints but {len(matrices)} inverse bind matrices")
    return dict(zip(joints, matrices[: len(joints)], strict=True))


def rest_pose(
    document: Document, tree: NodeTree, skins: list[int], joints: Collection[int], weighted: Collection[int]
) -> dict[int, LocalTransform]:
    """Every node's transform at rest, parents first. All but the `joints` that have a bind matrix stay as stored."""
    bound = _bound_joints(document, tree, skins, set(joints), weighted)
    pose, worlds = {}, {-1: ORIGIN}
    for node in tree.order:
        parent, local = worlds[tree.parents[node]], tree.stored[node]
        if node in bound and _is_invertible(parent.matrix):
            local = LocalTransform.nearest(np.linalg.solve(parent.matrix, bound[node]), local.signs)
        pose[node], worlds[node] = local, parent.child(local)
    return pose


def _bound_joints(
    document: Document, tree: NodeTree, skins: list[int], joints: set[int], weighted: Collection[int]
) -> dict[int, Floats]:
    """World matrices at rest. Where skins disagree, the one with the most joints decides."""
    stored = tree.worlds(tree.stored)
    by_skin = {}
    for skin in skins:
        own = {node: inverse for node, inverse in inverse_binds(document, skin).items() if node in joints}
        by_skin[skin] = _drop_unbound(own, tree, weighted)
    bound: dict[int, Floats] = {}
    for skin, inverses in sorted(by_skin.items(), key=lambda pair: -len(pair[1])):
        if not inverses:
            continue
        # A vertex is drawn at  world_j · inverse_bind_j · v.  At rest nothing is deformed, so that product
        # is one matrix for all joints, the mesh's placement, and  rest_j = placement · inverse_bind_j⁻¹.
        if shared := [node for node in inverses if node in bound]:
            placement = bound[shared[0]] @ inverses[shared[0]]
        else:
            meshes = [index for index, node in enumerate(document.all("nodes")) if node.get("skin") == skin]
            holders = [-1, *meshes, *tree.ancestors(next(iter(inverses)))]
            placement = _find_placement(inverses, stored, [stored[node].matrix for node in holders])
        bound = {node: placement @ np.linalg.inv(inverse) for node, inverse in inverses.items()} | bound
    return bound


def _drop_unbound(inverses: dict[int, Floats], tree: NodeTree, weighted: Collection[int]) -> dict[int, Floats]:
    """Parents first, and without the identities that exporters write for joints that they did not bind."""
    blank = {node for node, inverse in inverses.items() if np.array_equal(inverse, np.eye(4))}
    if len(blank) == len(inverses):
        return {}
    unbound = {node for node in blank if node not in weighted and tree.parents[node] in inverses}
    usable = {node for node, inverse in inverses.items() if node not in unbound and _is_invertible(inverse)}
    return {node: inverses[node] for node in tree.order if node in usable}


def _find_placement(inverses: dict[int, Floats], stored: dict[int, WorldTransform], candidates: list[Floats]) -> Floats:
    """Where the undeformed mesh stands in the world in which the clips play.

    The file does not say. Exporters bind in world space, the mesh node's or the armature's: these are the
    candidates, and the stored pose, however bent, lies nearest to the right one.
    """
    worlds = np.array([stored[node].matrix for node in inverses])
    inverse_stack = np.array(list(inverses.values()))
    implied = worlds @ inverse_stack
    scale = np.median(_scale(implied))
    if not scale > 0:
        return np.eye(4)
    if np.abs(implied - implied[0]).max() < 1e-3 * scale:  # the stored pose is the bind pose
        return implied[0]

    binds = np.linalg.inv(inverse_stack)
    extent = np.ptp(worlds[:, :3, 3], axis=0).max() + 1e-12

    def mismatch(placement: Floats) -> float:
        distance = length((placement @ binds - worlds)[:, :3, 3]).mean() / extent
        return distance + np.linalg.norm(placement[:3, :3] - implied[0, :3, :3]) / scale

    if fitting := [matrix for matrix in candidates if abs(np.log(_scale(matrix) / scale)) < SCALE_TOLERANCE]:
        return min(fitting, key=mismatch)

    def refit(candidate: Floats) -> Floats:
        """For quantised meshes, whose bind matrices hide a scale and a shift: keeps the first joint in place."""
        placement = np.eye(4)
        placement[:3, :3] = candidate[:3, :3] * scale / _scale(candidate)
        placement[:3, 3] = (worlds[0] - placement @ binds[0])[:3, 3]
        return placement

    return min((refit(matrix) for matrix in candidates if _is_invertible(matrix)), key=mismatch)


def _scale(matrices: Floats) -> Floats:
    return np.cbrt(np.abs(np.linalg.det(matrices[..., :3, :3])))


def _is_invertible(matrix: Floats) -> bool:
    return bool(np.isfinite(matrix).all() and abs(np.linalg.det(matrix)) > 1e-30)
