"""Finds the trunk and the paired limbs of a joined rig that faces along Z."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, length
from .joint_runs import STRAIGHT, JointRun
from .name_hints import WEIGHTLESS_LIMB, Hint
from .symmetry import find_mirror_pairs
from .tree import NO_PARENT, Tree

MOST_LEG_PAIRS = 5


@dataclass(frozen=True, eq=False)
class LimbPair:
    socket: int  # the trunk joint that holds both
    left: JointRun  # the one at +X
    right: JointRun

    @property
    def length(self) -> float:
        return (self.left.length + self.right.length) / 2

    @property
    def start(self) -> Floats:
        return (self.left.points[0] + self.right.points[0]) / 2

    @property
    def end(self) -> Floats:
        return (self.left.points[-1] + self.right.points[-1]) / 2

    @property
    def could_be_arms(self) -> bool:
        """Ears and breasts have fewer bones, and antlers rise."""
        return len(self.left) > 2 and self.left.descent > -0.3

    def is_named(self, tree: Tree, any_of: Hint) -> bool:
        """Only the upper half is asked: in French and Spanish, `fin` is the end of anything."""
        return any(tree.hints[joint] & any_of for joint in self.left.joints[: len(self.left) // 2 + 1])


@dataclass(frozen=True, eq=False)
class Limbs:
    trunk: list[int]  # every joint outside the pairs, the root first
    legs: list[LimbPair]  # by rising Z
    others: list[LimbPair]  # arms, wings, fins, ears and the like, the longest first


def find_limbs(tree: Tree, hips: int | None = None) -> Limbs:
    trunk, pairs = list(tree.children[NO_PARENT]), []
    axial = set() if hips is None else set(tree.ancestors(hips))
    for joint in trunk:
        paired = [pair for pair in find_mirror_pairs(tree, joint) if axial.isdisjoint(pair)]
        for left, right in paired:
            starts = zip(_limb_starts(tree, left), _limb_starts(tree, right), strict=False)
            pairs += [LimbPair(joint, _trace_limb(tree, a), _trace_limb(tree, b)) for a, b in starts]
        trunk += [child for child in tree.children[joint] if not any(child in pair for pair in paired)]
    pairs = _drop_copies(sorted(pairs, key=lambda pair: -pair.length))
    legs = _find_legs(tree, pairs)
    return Limbs(trunk, sorted(legs, key=lambda pair: pair.end[2]), [pair for pair in pairs if pair not in legs])


def _limb_starts(tree: Tree, joint: int) -> list[int]:
    """Usually the joint itself; but all the legs of one side may fan out from a short hub."""
    long = [child for child in tree.children[joint] if tree.reach[child] > 0.75 * tree.reach[joint]]
    return sorted(long, key=lambda child: tree.tips[child, 2]) if len(long) > 1 else [joint]


def _trace_limb(tree: Tree, start: int) -> JointRun:
    """From a limb's first joint to its hand or foot, leaving out fingers, feathers and twist bones."""
    joints, covered = [start], 0.0
    while children := tree.children[joints[-1]]:
        joint = joints[-1]
        branches = [child for child in children if not _is_on_the_bone(tree, joint, child)]
        fans_out = sum(tree.reach[child] + tree.distance(joint, child) > 0.45 * tree.reach[joint] for child in branches)
        on_floor = tree.heads[joint][1] < tree.floor + 0.35 * covered
        far_enough = covered > (0.3 if fans_out > 2 and not on_floor else 0.5) * tree.reach[start]
        if far_enough and fans_out >= (3 if on_floor else 2):
            joints += [] if on_floor else _middle_of_the_palm(tree, joint)
            break
        joints.append(max(children, key=lambda child: _continuation(tree, joint, child)))
        covered += tree.distance(joint, joints[-1])
    return _drop_twist_bones(tree, JointRun(joints, np.concatenate([tree.heads[joints], tree.tips[joints[-1:]]])))


def _middle_of_the_palm(tree: Tree, joint: int) -> list[int]:
    """Where all fingers start at one wrist, there is no hand bone, and the longest finger's first stands in for it."""
    longest = max(tree.children[joint], key=lambda child: tree.reach[child])
    together = [child for child in tree.children[joint] if tree.distance(child, longest) < 0.02 * tree.size]
    is_forearm = tree.distance(joint, longest) > 0.7 * tree.reach[longest]
    return [longest] if len(together) > 1 and is_forearm and tree.children[longest] else []


def _is_on_the_bone(tree: Tree, joint: int, child: int) -> bool:
    """As a twist bone is: it starts before the bone's tip, and all of it lies on the bone."""
    if Hint.TWIST in tree.hints[child]:
        return True
    span = tree.bone_length(joint)
    gaps = (tree.gaps([joint], point)[0] for point in tree.points(tree.descendants(child)))
    return tree.distance(joint, child) < 0.9 * span and all(gap < 0.05 * span for gap in gaps)


def _continuation(tree: Tree, joint: int, child: int) -> float:
    """Long branches that start at the bone's tip continue it; a heel marker does neither."""
    return tree.distance(joint, child) + tree.reach[child] - float(length(tree.heads[child] - tree.tips[joint]))


def _drop_twist_bones(tree: Tree, run: JointRun) -> JointRun:
    """Without names, they show as bones that were cut into equal parts. One such bone may be a plain straight limb."""
    straight = np.concatenate([[False], run.alignments > np.cos(np.radians(8))])
    named = straight & [Hint.TWIST in tree.hints[joint] for joint in run.joints]
    repeats = np.concatenate(
        [[False], (run.alignments > STRAIGHT) & np.isclose(run.lengths[1:], run.lengths[:-1], 1e-3)]
    )
    cut_bones = (repeats[1:] & ~repeats[:-1]).sum()
    return run.only(~(named | (repeats & (cut_bones > 1))))


def _drop_copies(pairs: list[LimbPair]) -> list[LimbPair]:
    """A limb may be there two or three times over, for IK, for FK and for the skin."""
    kept: list[LimbPair] = []
    for pair in pairs:
        if not any(_lies_on(pair.left, other.left) for other in kept):
            kept.append(pair)
    return kept


def _lies_on(run: JointRun, other: JointRun) -> bool:
    gaps = length(run.points[:2, None] - other.points).min(axis=1)
    return len(run) > 1 and bool(gaps.max() < 0.01 * other.length < run.lengths[0])


def _find_legs(tree: Tree, pairs: list[LimbPair]) -> list[LimbPair]:
    def drop(pair: LimbPair) -> float:
        return max(float(run.points[:, 1].max() - run.points[-1, 1]) for run in (pair.left, pair.right))

    def lowest(pair: LimbPair) -> float:
        return min(float(tree.points(tree.descendants(run.joints[0]))[:, 1].min()) for run in (pair.left, pair.right))

    def stands(pair: LimbPair) -> bool:
        reaches_floor = lowest(pair) - floor < 0.22 * drop(pair) + 0.02 * tree.size
        return reaches_floor and drop(pair) > 0.12 * pair.length and pair.length > 0.06 * tree.size

    def dangles_like_the_legs(pair: LimbPair) -> bool:
        alike = any(leg.socket == pair.socket and 0.7 < pair.length / leg.length < 1.3 for leg in legs)
        return len(legs) > 1 and alike and pair.left.descent > 0.6

    pairs = [pair for pair in pairs if not pair.is_named(tree, WEIGHTLESS_LIMB)]
    if not pairs:
        return []
    floor = min(map(lowest, pairs))
    legs = [pair for pair in pairs if stands(pair)]
    legs = [pair for pair in legs if not any(_is_right_above(pair, other) for other in legs)]
    legs = [pair for pair in legs if pair.length > 0.35 * legs[0].length]
    legs = [pair for pair in pairs if pair in legs or dangles_like_the_legs(pair)][:MOST_LEG_PAIRS]
    # A tail or a robe may hang lower than the feet of a walker, but not by much; an insect's abdomen may.
    if not legs or floor - tree.floor > (0.7 if len(legs) < 3 else 1.5) * drop(legs[0]):
        return []
    return legs if len(legs) > 1 or _can_balance(tree, legs[0], drop(legs[0])) else []


def _is_right_above(pair: LimbPair, legs: LimbPair) -> bool:
    """As an ape's arms are above its legs, however near the floor they hang."""
    _, rise, ahead = pair.start - legs.start
    return bool(pair.socket != legs.socket and rise > 0.3 * legs.length > 0.1 * pair.length and abs(ahead) < 0.5 * rise)


def _can_balance(tree: Tree, pair: LimbPair, height: float) -> bool:
    """A fish's fins may be its lowest parts, but they splay, or sit near one end. A blob's arms hang beside it."""
    depths = tree.points(list(tree.parents))[:, 2]
    off_centre = abs(2 * pair.start[2] - depths.min() - depths.max()) / tree.size
    splay, _, sweep = pair.left.chord / height
    sits_on_its_trunk = tree.heads[pair.socket, 1] < pair.end[1] - 0.1 * height
    is_upright = splay < (0.5 if off_centre > 0.35 else 1) and abs(sweep) < 1
    ends_a_tail = tree.heads[tree.ancestors(pair.socket)[-1], 1] > pair.start[1] + 2 * height  # a mermaid's flukes
    return bool(is_upright and height > 0.13 * np.ptp(depths) and not (sits_on_its_trunk or ends_a_tail))
