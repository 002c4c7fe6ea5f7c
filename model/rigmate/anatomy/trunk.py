"""Finds the hips, the head and the tail along the trunk of a rig that faces +Z."""

from itertools import pairwise

import numpy as np

from ..core.arrays import Floats, length, unit
from .joint_runs import JointRun
from .limbs import Limbs
from .name_hints import Hint
from .tree import Tree

AHEAD = np.array([0.0, 0.0, 1.0])


def has_fixed_base(tree: Tree, limbs: Limbs) -> bool:
    """Lamps, robot arms and plants: one limbless chain that rises from its root, or hangs from it."""
    root = limbs.trunk[0]
    if limbs.legs or any(tree.hints[joint] & (Hint.BODY | Hint.TAIL | Hint.FACE) for joint in tree.parents):
        return False
    if Hint.BASE in tree.hints[root]:
        return True
    if any(pair.length > 0.25 * tree.size for pair in limbs.others):
        return False
    lengths = np.array([tree.bone_length(joint) for joint in limbs.trunk])
    rises = (tree.heads + tree.tips)[limbs.trunk, 1] / 2 - tree.heads[root, 1]
    away = max(lengths[sign * rises > 0.08 * tree.size].sum() for sign in (1, -1))
    heights = tree.points(limbs.trunk)[:, 1] - tree.heads[root, 1]
    stands, hangs = heights.min() > -0.1 * tree.size, heights.max() < 0.1 * tree.size and not is_level(tree, limbs)
    return bool((stands or hangs) and away > 0.7 * lengths.sum() and np.ptp(heights) > 0.35 * tree.size)


def is_level(tree: Tree, limbs: Limbs) -> bool:
    """Whether the trunk lies more than it stands. A snout should not count, so tips do only for want of joints."""
    _, height, depth = np.ptp(tree.heads[limbs.trunk] if len(limbs.trunk) > 2 else tree.points(limbs.trunk), axis=0)
    return bool(depth > 0.7 * height)


def find_hips(tree: Tree, limbs: Limbs) -> int:
    """Without legs, an upright body stands on its root, and a level one bends about a third of the way back."""
    if limbs.legs:
        return limbs.legs[0].socket
    rises = [pair.start - tree.heads[limbs.trunk[0]] for pair in limbs.others[:1] if pair.could_be_arms]
    if not is_level(tree, limbs) or any(up > max(2 * abs(ahead), 0.1 * tree.size) for _, up, ahead in rises):
        return limbs.trunk[0]  # or it has a person's chest above a snake's tail
    rear = max(limbs.trunk, key=lambda joint: _far_end(tree, joint, -AHEAD))
    spine = path_to_head(tree, limbs, rear)[::-1]
    if len(spine) < 3:
        return min(spine, key=limbs.trunk.index)
    middles = (tree.heads + tree.tips)[spine] / 2
    along = tree.bone_length(spine[0]) / 2 + np.concatenate([[0], np.cumsum(length(np.diff(middles, axis=0)))])
    misses = np.abs(along - (along[-1] + tree.bone_length(rear) / 2) / 3)
    if middles[0, 1] > tree.floor + 0.4 * tree.size:  # a rearing snake rests on the part that lies down
        misses += tree.size * (middles[:, 1] > tree.floor + 0.2 * tree.size)
    return spine[1 + int(misses[1:].argmin())]


def path_to_head(tree: Tree, limbs: Limbs, start: int) -> list[int]:
    named = [joint for joint in limbs.trunk if tree.hints[joint] & (Hint.HEAD | Hint.END) == Hint.HEAD]
    if named and (named[0] != start or not tree.children[start]):  # a blob may be all head
        return tree.path(start, named[0])
    direction = np.array([0.0, 0.5, 1.0] if is_level(tree, limbs) else [0.0, 1.0, 0.2])
    path = tree.path(start, max(reversed(limbs.trunk), key=lambda joint: _far_end(tree, joint, direction)))

    # The path may run on into a nose or a crest. The head is where the face branches off.
    centaurs_arms = [pair for pair in limbs.others[:1] if pair.could_be_arms and pair.socket in path[:-2]]
    arms = (
        limbs.others[:1]
        if len(limbs.legs) < 2
        else [p for p in centaurs_arms if p.length > 0.45 * limbs.legs[0].length]
    )
    main_pairs = limbs.legs + arms
    neck = 1 + max((path.index(pair.socket) for pair in main_pairs if pair.socket in path), default=0)
    neck = max(neck, 0 if limbs.legs else len(path) // 2)
    head = max(
        reversed(range(neck, len(path))), key=lambda i: max(len(tree.children[path[i]]), 1), default=len(path) - 1
    )
    if head > neck and not tree.bone_length(path[head]) and _marks_an_end(tree, path[: head + 1], neck):
        head -= 1
    while head > neck and _belongs_to_the_face(tree, path[head], path[head - 1]):
        head -= 1
    return path[: head + 1]


def path_to_far_end(tree: Tree, base: int) -> list[int]:
    """Along a fixed object, up to where it fans out into a gripper or into leaves."""
    path = [base]
    while children := tree.children[path[-1]]:
        if len(children) > 1 and tree.reach[path[-1]] < 0.3 * tree.reach[base]:
            break
        path.append(max(children, key=lambda child: tree.distance(path[-1], child) + tree.reach[child]))
    return path


def find_tail(tree: Tree, limbs: Limbs, to_head: list[int]) -> JointRun:
    """The longest run that leaves the hips, or the spine just above them, backwards; or down, in place of legs."""
    behind = np.array([0.0, -0.1 if limbs.legs or is_level(tree, limbs) else -1.0, -1.0])
    hips = to_head[0]
    for end in sorted(limbs.trunk, key=lambda joint: -_far_end(tree, joint, behind)):
        if _far_end(tree, end, behind) < tree.heads[hips] @ behind + 0.03 * tree.size:
            break
        path = tree.path(hips, end)
        shared = len(set(path) & set(to_head))
        if shared < len(path) and shared <= max(1, len(to_head) // 2):
            return run_along(tree, _extend_to_end(tree, path[shared - 1 :]))
    return run_along(tree, [hips])


def _extend_to_end(tree: Tree, path: list[int]) -> list[int]:
    """A tail that curls over goes on past its rearmost point."""
    while len(onward := tree.children[path[-1]]) == 1 and onward[0] not in path:
        last, following = (unit(tree.tips[joint] - tree.heads[joint]) for joint in (path[-1], onward[0]))
        if last @ following < -0.5:
            break
        path = path + onward
    return path


def run_along(tree: Tree, path: list[int]) -> JointRun:
    """The bones after the path's first. They may run against the rig's own hierarchy."""
    if len(path) == 1:
        return JointRun([], tree.heads[path])
    pivots = [tree.pivot(joint, before) for before, joint in pairwise(path)]
    end = max(tree.tips[path[-1]], tree.heads[path[-1]], key=lambda point: float(length(point - pivots[-1])))
    return JointRun(path[1:], np.stack([*pivots, end]))


def _belongs_to_the_face(tree: Tree, joint: int, before: int) -> bool:
    """A holder of face bones sits in the head, not at the end of the neck."""
    inside = tree.distance(joint, before) < max(0.005 * tree.size, 0.5 * tree.bone_length(before))
    return inside or Hint.FACE in tree.hints[joint]


def _marks_an_end(tree: Tree, path: list[int], neck: int) -> bool:
    """A last joint without a tip is the head itself if only a short neck leads to it."""
    return len(path) - neck > 2 or tree.distance(path[-1], path[-2]) > 0.09 * tree.size


def _far_end(tree: Tree, joint: int, direction: Floats) -> float:
    return float(max(tree.heads[joint] @ direction, tree.tips[joint] @ direction))
