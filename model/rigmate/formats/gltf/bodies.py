"""Telling several bodies apart in one skin, as when their meshes were joined.

One body often has several roots too: Rigify's deforming bones have one for each limb. So a branch counts as a body
only if it is its own mirror image, has limbs, and stands apart from the others.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ...core.arrays import Floats, length
from .nodes import NodeTree

WHOLE_BODY = 8  # joints
LIMBS = 4
MIRROR_TOLERANCE = 0.02  # of a body's size
MIRRORED_SHARE = 0.8  # of its joints; it may hold a weapon
BODIES_SHARE = 0.8  # of all joints; the others are roots and IK targets
LEVEL = [0, 2]  # the horizontal axes


def list_branches(tree: NodeTree, joints: list[int]) -> list[list[int]]:
    """The joints of each branch at the first fork into several large ones, parents first; if they may be bodies."""
    own, nearest = set(joints), {-1: -1}
    children: dict[int, list[int]] = defaultdict(list)
    for node in tree.leading_to(joints):
        above = nearest[tree.parents[node]]
        nearest[node] = node if node in own else above
        if node in own:
            children[above].append(node)

    def list_below(top: int) -> list[int]:
        below = [top]
        for node in below:
            below += children[node]
        return below

    large = [[-1]]
    while len(large) == 1:
        large = [branch for branch in map(list_below, children[large[0][0]]) if len(branch) >= WHOLE_BODY]
    is_most = sum(map(len, large)) >= BODIES_SHARE * len(joints)
    return large if is_most and all(_count_limbs(branch, children) >= LIMBS for branch in large) else []


def are_bodies(branches: list[list[int]], positions: Mapping[int, Floats]) -> bool:
    """In the pose that the nodes' world `positions` give."""
    points = [np.array([positions[node] for node in branch]) for branch in branches]
    # The front and the back half of an animal are each symmetric too, but in the same mirror, and they are not alike.
    are_halves = len({len(branch) for branch in branches}) > 1 and _is_symmetric(np.concatenate(points))
    return (
        not are_halves and all(map(_is_symmetric, points)) and all(_are_apart(*two) for two in combinations(points, 2))
    )


def share_out(
    tree: NodeTree, joints: list[int], bodies: list[list[int]], positions: Mapping[int, Floats]
) -> list[list[int]]:
    """Each body's joints, in the order given. A loose one goes to the nearest body, and one above a body to none."""
    owners = {node: number for number, body in enumerate(bodies) for node in body}
    above = set(tree.leading_to(owners))
    middles = np.array([np.mean([positions[node] for node in body], axis=0) for body in bodies])
    loose = set(joints) - above
    for node in tree.order:
        if node in loose:
            owners[node] = owners.get(tree.parents[node], int(length(middles - positions[node]).argmin()))
    return [[node for node in joints if owners.get(node) == number] for number in range(len(bodies))]


def _count_limbs(branch: list[int], children: Mapping[int, list[int]]) -> int:
    """The ends that are at least a bone away from a fork."""
    return sum(len(children[node]) == 1 and not children[children[node][0]] for node in branch)


def _is_symmetric(points: Floats) -> bool:
    """In an upright mirror, with limbs to either side. Its normal is a world axis, or an axis of the points' spread."""
    tolerance, level = MIRROR_TOLERANCE * np.ptp(points, axis=0).max(), points[:, LEVEL] - points[:, LEVEL].mean(axis=0)
    if not np.isfinite(spread := level.T @ level).all():
        return False
    for x, z in (*np.eye(2), *np.linalg.eigh(spread)[1].T):
        normal = np.array([x, 0, z])
        sides = points @ normal - np.median(points @ normal)
        images = points - 2 * sides[:, None] * normal
        has_twin = np.array([length(points - image).min() <= tolerance for image in images])
        if has_twin.mean() >= MIRRORED_SHARE and (has_twin & (sides > tolerance)).sum() >= LIMBS:
            return True
    return False


def _are_apart(one: Floats, other: Floats) -> bool:
    """Seen from above, the middle of neither is within the other. Spread arms may overlap."""

    def is_outside(points: Floats, around: Floats) -> bool:
        middle = points[:, LEVEL].mean(axis=0)
        gaps = np.maximum(around[:, LEVEL].min(axis=0) - middle, middle - around[:, LEVEL].max(axis=0))
        return bool(gaps.max() > 0.1 * np.ptp(around, axis=0).max())

    return is_outside(one, other) and is_outside(other, one)
