"""A rig's mirror plane."""

import numpy as np

from ..core.arrays import HORIZONTAL, Floats, length, unit
from .tree import NO_PARENT, Tree

MOST_SIBLINGS = 40  # only the longest are compared, since pairs grow with the square
SNAP = np.radians(8)  # rigs this close to an axis were meant to face along it


def find_body_axis(tree: Tree) -> float:
    """The yaw of the line along which the body faces, one way or the other."""
    yaws, weights = np.concatenate([_mirror_votes(tree, siblings) for siblings in tree.children.values()]).T
    if weights.sum() > 0.03 * tree.size:
        agreement = np.cos(yaws[:, None] - yaws) ** 200 * weights
        yaw = np.angle(agreement[agreement.sum(1).argmax()] @ np.exp(2j * yaws)) / 2
    else:
        yaw = find_long_axis(tree.points(list(tree.parents)), tree.size)
    return snap_to_axis(float(yaw))


def find_long_axis(points: Floats, size: float) -> float:
    """Without limbs, a body faces along its length. One that only stands up has no facing but the usual."""
    points = points[:, [0, 2]]
    if np.ptp(points, axis=0).max() < 0.2 * size:
        return 0.0
    x, z = np.linalg.eigh(np.cov(points.T))[1][:, -1]
    return float(np.arctan2(x, z))


def snap_to_axis(yaw: float) -> float:
    nearest = np.round(yaw / (np.pi / 2)) * np.pi / 2
    return float(nearest if abs(yaw - nearest) < SNAP else yaw)


def _mirror_votes(tree: Tree, siblings: list[int]) -> Floats:
    """For each two siblings: the facing that would make them mirror images, and how well they would be."""
    siblings = _longest(tree, siblings)
    if len(siblings) < 2:
        return np.zeros((0, 2))
    parent = tree.parents[siblings[0]]
    points = tree.points(list(tree.parents) if parent == NO_PARENT else tree.descendants(tree.ancestors(parent)[-1]))
    middles = np.array([points.mean(axis=0), tree.heads[parent] if parent != NO_PARENT else np.median(points, axis=0)])
    pairs = np.array(np.triu_indices(len(siblings), 1))
    sockets, centres = tree.heads[siblings][pairs], np.array([_centre(tree, joint) for joint in siblings])[pairs]
    reaches = np.array([tree.reach[joint] for joint in siblings])[pairs]  # the longer first
    # Sockets stay put in a striding rest pose, so they are more reliable where they differ.
    first, second = np.where(length(sockets[0] - sockets[1])[:, None] > 0.01 * tree.size, sockets, centres)
    across = unit((first - second) * HORIZONTAL)
    off_plane = np.abs((((first + second) / 2 - middles[:, None]) * across).sum(axis=-1)).mean(axis=0)
    likeness = np.divide(reaches[1], reaches[0], out=np.ones(len(across)), where=reaches[0] > 0)
    fits = np.exp(-(off_plane + np.abs(first - second)[:, 1]) / (0.04 * tree.size)) * likeness**8
    return np.column_stack([np.arctan2(-across[:, 2], across[:, 0]), fits * reaches[0]])[across.any(axis=1)]


def _centre(tree: Tree, joint: int) -> Floats:
    return tree.points(tree.descendants(joint)).mean(axis=0)


def _longest(tree: Tree, joints: list[int]) -> list[int]:
    return sorted(joints, key=lambda joint: -tree.reach[joint])[:MOST_SIBLINGS]
