"""A rig's mirror plane, and the branches that come in pairs."""

from itertools import combinations

import numpy as np

from ..core.arrays import HORIZONTAL, Floats, length, unit
from .body import MIRROR
from .tree import NO_PARENT, Tree

MOST_SIBLINGS = 40  # only the longest are compared, since pairs grow with the square
SNAP = np.radians(8)  # rigs this close to an axis were meant to face along it


def find_body_axis(tree: Tree) -> float:
    """The yaw of the line along which the body faces, one way or the other."""
    votes = [vote for siblings in tree.children.values() for vote in _mirror_votes(tree, siblings)]
    if sum(weight for _, weight in votes) > 0.03 * tree.size:
        yaws, weights = np.array(votes).T
        agreement = np.cos(yaws[:, None] - yaws) ** 200 * weights
        yaw = np.angle(agreement[agreement.sum(1).argmax()] @ np.exp(2j * yaws)) / 2
    else:
        yaw = _long_axis(tree)
    nearest = np.round(yaw / (np.pi / 2)) * np.pi / 2
    return float(nearest if abs(yaw - nearest) < SNAP else yaw)


def find_mirror_pairs(tree: Tree, joint: int) -> list[tuple[int, int]]:
    """The joint's children that mirror each other in X, the one at +X first."""
    siblings = _longest(tree, tree.children[joint])
    if len(siblings) < 2:
        return []
    centres = {child: _centre(tree, child) for child in siblings}
    candidates = []
    for pair in combinations(siblings, 2):
        a, b = sorted(pair, key=lambda child: -centres[child][0])
        apart = centres[a][0] - centres[b][0]
        middle = np.array([tree.heads[joint][0], 0, 0])
        mismatch = length((tree.heads[a] - middle) * MIRROR - (tree.heads[b] - middle))
        mismatch += 0.5 * length((centres[a] - middle) * MIRROR - (centres[b] - middle))
        straddles = centres[a][0] > middle[0] > centres[b][0]
        if straddles and apart > 0.01 * tree.size and mismatch < 1.5 * apart and _likeness(tree, a, b) > 0.5:
            candidates.append((float(mismatch), a, b))
    pairs: list[tuple[int, int]] = []
    for _, a, b in sorted(candidates):
        if not any(a in pair or b in pair for pair in pairs):
            pairs.append((a, b))
    return pairs


def _mirror_votes(tree: Tree, siblings: list[int]) -> list[tuple[float, float]]:
    """For each two siblings: the facing that would make them mirror images, and how well they would be."""
    siblings = _longest(tree, siblings)
    if len(siblings) < 2:
        return []
    parent = tree.parents[siblings[0]]
    points = tree.points(list(tree.parents) if parent == NO_PARENT else tree.descendants(tree.ancestors(parent)[-1]))
    middles = np.array([points.mean(axis=0), tree.heads[parent] if parent != NO_PARENT else np.median(points, axis=0)])
    centres = {joint: _centre(tree, joint) for joint in siblings}
    votes = []
    for a, b in combinations(siblings, 2):
        # Sockets stay put in a striding rest pose, so they are more reliable where they differ.
        sockets_differ = tree.distance(a, b) > 0.01 * tree.size
        first, second = (tree.heads[a], tree.heads[b]) if sockets_differ else (centres[a], centres[b])
        across = unit((first - second) * HORIZONTAL)
        if not across.any():
            continue
        off_plane = np.abs(((first + second) / 2 - middles) @ across).mean() + abs(first[1] - second[1])
        fit = np.exp(-off_plane / (0.04 * tree.size)) * _likeness(tree, a, b) ** 8
        votes.append((float(np.arctan2(-across[2], across[0])), float(fit * tree.reach[a])))
    return votes


def _long_axis(tree: Tree) -> float:
    """Without limbs, a body faces along its length. One that only stands up has no facing but the usual."""
    points = tree.points(list(tree.parents))[:, [0, 2]]
    if np.ptp(points, axis=0).max() < 0.2 * tree.size:
        return 0.0
    x, z = np.linalg.eigh(np.cov(points.T))[1][:, -1]
    return float(np.arctan2(x, z))


def _likeness(tree: Tree, a: int, b: int) -> float:
    shorter, longer = sorted((tree.reach[a], tree.reach[b]))
    return shorter / longer if longer else 1.0


def _centre(tree: Tree, joint: int) -> Floats:
    return tree.points(tree.descendants(joint)).mean(axis=0)


def _longest(tree: Tree, joints: list[int]) -> list[int]:
    return sorted(joints, key=lambda joint: -tree.reach[joint])[:MOST_SIBLINGS]
