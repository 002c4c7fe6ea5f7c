"""Finds the hips, the head and the tail of a linked rig that faces +Z."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..core.arrays import Floats, length
from .beliefs import Beliefs
from .body import FEWEST_BONES
from .joint_runs import JointRun
from .kinds import LIMBS, Kind
from .limbs import Limbs
from .tree import NO_PARENT, Tree

LEAST_HEAD = 0.15
OFF_THE_MIDDLE = 0.1  # of the rig's size


@dataclass(frozen=True)
class Trunk:
    to_head: list[int]  # from the hips
    to_tail: list[int]  # from the joint of `to_head` that holds the tail
    is_level: bool  # it lies more than it stands

    @property
    def hips(self) -> int:
        return self.to_head[0]


def find_head(tree: Tree, beliefs: Beliefs) -> int | None:
    """The belief may be shared among a few joints in a row."""
    joints, heads = list(tree.parents), beliefs.of(Kind.HEAD)
    return joints[int(heads[joints].argmax())] if heads[joints].max() > LEAST_HEAD else None


def find_trunk(tree: Tree, beliefs: Beliefs, limbs: Limbs, head: int | None, hips: int | None, fixed: bool) -> Trunk:
    """A fixed object has its base for hips. If it has legs, they are part of that base."""
    (top,) = tree.children[NO_PARENT]
    in_limbs = {
        joint for pair in limbs.pairs for run in pair.sides.values() for joint in tree.descendants(run.joints[0])
    }
    if hips is None and (limbs.legs or fixed):
        hips = limbs.legs[0].socket if limbs.legs else top
    if fixed and not limbs.pairs and not beliefs.is_declared.any():
        assert hips is not None
        return Trunk(_path_to_far_end(tree, hips), [hips], is_level=False)

    tails, trunks = beliefs.of(Kind.TAIL), beliefs.of(Kind.TRUNK)
    is_open = hips is None and not (limbs.pairs or beliefs.is_declared.any())
    if head is None:
        start = top if hips is None else hips
        head = _find_best_end(tree, start, trunks - 0.5, in_limbs)
    if hips is None:
        spine = tree.path(head, _find_best_end(tree, head, tails + trunks - 0.5, in_limbs))
        hips = _find_legless_hips(tree, spine, any(pair.kind == Kind.ARM for pair in limbs.arms))
    to_head = tree.path(hips, head)
    gains = tails + (0.4 if limbs.legs else 1) * trunks - 0.5
    gains[to_head] = 0
    to_tail = tree.path(hips, _find_best_end(tree, hips, gains, in_limbs | set(to_head[1:][-1:])))
    to_tail = to_tail[len(set(to_tail) & set(to_head)) - 1 :]
    if limbs.legs and tails[to_tail[1:]].max(initial=0) < 0.5:  # a pelvis below the legs' holder is no tail
        to_tail = [hips]
    if is_open and len(to_head) + len(to_tail) - 1 < FEWEST_BONES <= len(chain := _path_along_middle(tree, top)):
        to_head, to_tail = chain, [top]  # a blob is all head, and bends along it
    return Trunk(to_head, to_tail, _is_level(tree, [*to_head, *to_tail[1:]]))


def find_axial_joints(tree: Tree, beliefs: Beliefs, head: int | None, hips: int | None) -> set[int]:
    """Those that no limb may pass through, unless it is declared to."""
    above = {joint for end in (head, hips) if end is not None for joint in tree.ancestors(end)}
    return {joint for joint in above if joint == hips or not (beliefs.is_declared & (beliefs.of(*LIMBS) > 0))[joint]}


def run_along(tree: Tree, path: list[int]) -> JointRun:
    """The bones after the path's first. They may run against the rig's own hierarchy."""
    if len(path) == 1:
        return JointRun([], tree.heads[path])
    pivots = [tree.pivot(joint, before) for before, joint in pairwise(path)]
    end = max(tree.tips[path[-1]], tree.heads[path[-1]], key=lambda point: float(length(point - pivots[-1])))
    return JointRun(path[1:], np.stack([*pivots, end]))


def _find_best_end(tree: Tree, start: int, gains: Floats, barred: set[int]) -> int:
    """Of the path from the start, up or down the tree, whose joints gain most in sum."""
    totals, reached = {start: 0.0}, [start]
    for joint in reached:
        for neighbour in (tree.parents[joint], *tree.children[joint]):
            if neighbour != NO_PARENT and neighbour not in totals and neighbour not in barred:
                totals[neighbour] = totals[joint] + gains[neighbour]
                reached.append(neighbour)
    return max(totals, key=totals.__getitem__)


def _path_to_far_end(tree: Tree, base: int) -> list[int]:
    """Along a fixed object, up to where it fans out into a gripper or into leaves."""
    path = [base]
    while children := sorted(
        tree.children[path[-1]], key=lambda child: tree.distance(path[-1], child) + tree.reach[child]
    ):
        are_alike = len(children) > 1 and tree.reach[children[-2]] > 0.8 * tree.reach[children[-1]]
        if len(children) > 1 and tree.reach[path[-1]] < (0.5 if are_alike else 0.3) * tree.reach[base]:
            break
        path.append(children[-1])
    return path


def _path_along_middle(tree: Tree, top: int) -> list[int]:
    """Of two eyebrows, neither leads on."""
    sides = (tree.heads[:, 0] - tree.heads[top, 0]) / tree.size
    forks = [children for children in tree.children.values() if len(children) > 1]
    aside = [joint for children in forks for joint in children if abs(sides[joint]) > OFF_THE_MIDDLE]
    return _path_to_far_end(tree.without(aside), top)


def _find_legless_hips(tree: Tree, spine: list[int], has_arms: bool) -> int:
    """An upright body stands on its top joint, and a level one bends about a third of the way back from its head."""
    top = min(spine, key=lambda joint: len(tree.ancestors(joint)))
    _, up, ahead = tree.heads[spine[0]] - tree.heads[top]
    if len(spine) < 3 or not _is_level(tree, spine) or (has_arms and up > 2 * abs(ahead)):  # a chest on a snake's tail
        return top
    middles = (tree.heads + tree.tips)[spine] / 2
    along = tree.bone_length(spine[0]) / 2 + np.concatenate([[0], np.cumsum(length(np.diff(middles, axis=0)))])
    misses = np.abs(along - (along[-1] + tree.bone_length(spine[-1]) / 2) / 3)
    if middles[0, 1] > tree.floor + 0.4 * tree.size:  # a rearing snake rests on the part that lies down
        misses += tree.size * (middles[:, 1] > tree.floor + 0.2 * tree.size)
    return spine[1 + int(misses[1:].argmin())]


def _is_level(tree: Tree, joints: list[int]) -> bool:
    """A snout should not count, so tips do only for want of joints."""
    _, height, depth = np.ptp(tree.heads[joints] if len(joints) > 2 else tree.points(joints), axis=0)
    return bool(depth > 0.7 * height)
