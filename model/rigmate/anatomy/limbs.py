"""Finds the trunk and the paired limbs of a joined rig that faces along Z."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, length
from . import names
from .symmetry import twins
from .tree import NO_PARENT, Tree

MOST_LEG_PAIRS = 5


@dataclass(frozen=True, eq=False)
class Run:
    """Rig joints in a row, with the line through them: joint i's bone goes from point i to point i + 1."""

    joints: list[int]
    points: Floats

    def __len__(self) -> int:
        return len(self.joints)

    def __getitem__(self, span: slice) -> "Run":
        start, stop, _ = span.indices(len(self))
        return Run(self.joints[span], self.points[start : stop + 1])

    @property
    def lengths(self) -> Floats:
        return length(np.diff(self.points, axis=0))

    @property
    def length(self) -> float:
        return float(self.lengths.sum())


@dataclass(frozen=True, eq=False)
class LimbPair:
    socket: int  # the trunk joint that holds both
    left: Run  # the one at +X
    right: Run

    @property
    def length(self) -> float:
        return (self.left.length + self.right.length) / 2

    @property
    def start(self) -> Floats:
        return (self.left.points[0] + self.right.points[0]) / 2

    @property
    def end(self) -> Floats:
        return (self.left.points[-1] + self.right.points[-1]) / 2


@dataclass(frozen=True, eq=False)
class Limbs:
    trunk: list[int]  # every joint outside the pairs, the root first
    legs: list[LimbPair]  # by rising Z
    others: list[LimbPair]  # arms, wings, fins, ears and the like, the longest first


def find_limbs(tree: Tree) -> Limbs:
    trunk, pairs = list(tree.children[NO_PARENT]), []
    for joint in trunk:
        paired = twins(tree, joint)
        for left, right in paired:
            starts = zip(_limb_starts(tree, left), _limb_starts(tree, right), strict=False)
            pairs += [LimbPair(joint, _main_run(tree, a), _main_run(tree, b)) for a, b in starts]
        trunk += [child for child in tree.children[joint] if not any(child in pair for pair in paired)]
    pairs.sort(key=lambda pair: -pair.length)
    legs = _legs_among(tree, pairs)
    return Limbs(trunk, sorted(legs, key=lambda pair: pair.end[2]), [pair for pair in pairs if pair not in legs])


def _limb_starts(tree: Tree, joint: int) -> list[int]:
    """Usually the joint itself; but all the legs of one side may fan out from a short hub."""
    long = [child for child in tree.children[joint] if tree.reach[child] > 0.75 * tree.reach[joint]]
    return sorted(long, key=lambda child: tree.tips[child, 2]) if len(long) > 1 else [joint]


def _main_run(tree: Tree, start: int) -> Run:
    """From a limb's first joint to its hand or foot, leaving out fingers, feathers and twist bones."""
    joints, covered = [start], 0.0
    while children := tree.children[joints[-1]]:
        joint = joints[-1]
        fans_out = sum(tree.reach[child] + tree.distance(joint, child) > 0.45 * tree.reach[joint] for child in children)
        on_floor = tree.heads[joint][1] < tree.floor + 0.35 * covered
        if covered > 0.5 * tree.reach[start] and fans_out >= (3 if on_floor else 2):
            break
        joints.append(max(children, key=lambda child: _continuation(tree, joint, child)))
        covered += tree.distance(joint, joints[-1])
    return Run(joints, np.concatenate([tree.heads[joints], tree.tips[joints[-1:]]]))


def _continuation(tree: Tree, joint: int, child: int) -> float:
    """Long branches that start at the bone's tip continue it; a heel marker does neither."""
    return tree.distance(joint, child) + tree.reach[child] - float(length(tree.heads[child] - tree.tips[joint]))


def _legs_among(tree: Tree, pairs: list[LimbPair]) -> list[LimbPair]:
    def drop(pair: LimbPair) -> float:
        return max(float(run.points[:, 1].max() - run.points[-1, 1]) for run in (pair.left, pair.right))

    def stands(pair: LimbPair) -> bool:
        lowest = min(tree.points(tree.descendants(run.joints[0]))[:, 1].min() for run in (pair.left, pair.right))
        reaches_floor = lowest - floor < 0.22 * drop(pair) + 0.02 * tree.size
        return bool(reaches_floor and drop(pair) > 0.12 * pair.length and pair.length > 0.06 * tree.size)

    pairs = [pair for pair in pairs if not any(names.bears_no_weight(tree.names[joint]) for joint in pair.left.joints)]
    if not pairs:
        return []
    # A tail or a robe may hang lower than the feet, but not by much.
    floor = min(tree.points(tree.descendants(run.joints[0]))[:, 1].min() for p in pairs for run in (p.left, p.right))
    legs = [pair for pair in pairs if stands(pair)]
    legs = [pair for pair in legs if pair.length > 0.35 * legs[0].length][:MOST_LEG_PAIRS]
    if not legs or floor - tree.floor > 0.7 * drop(legs[0]):
        return []
    if len(legs) == 1:  # a fish's fins may be its lowest parts, but they splay and carry nothing
        splay = legs[0].left.points[-1, 0] - legs[0].left.points[0, 0]
        depth = np.ptp(tree.points(list(tree.parents))[:, 2])
        if splay > drop(legs[0]) or drop(legs[0]) < 0.13 * depth:
            return []
    return legs
