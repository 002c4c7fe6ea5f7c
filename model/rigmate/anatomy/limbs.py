"""Finds the limbs of a linked rig that faces +Z: the chains that the beliefs favour as a whole, in pairs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.arrays import Floats, length
from .beliefs import Beliefs
from .body import MIRROR
from .joint_runs import STRAIGHT, JointRun
from .kinds import FORELIMBS, LIMBS, Kind
from .name_hints import Hint
from .tree import NO_PARENT, Tree

MOST_LEG_PAIRS, MOST_ARM_PAIRS = 5, 2
UNLIKE = 0.9  # two limbs that differ by more, in their own lengths, are no twins
SURE_WITHOUT_A_TWIN = 0.85


@dataclass(frozen=True, eq=False)
class LimbPair:
    """One of the two may be missing."""

    kind: Kind
    socket: int  # the trunk joint that holds both
    sides: dict[int, JointRun]  # 1 is the left, at +X

    @cached_property
    def length(self) -> float:
        return max(run.length for run in self.sides.values())

    @cached_property
    def start(self) -> Floats:
        return np.mean([run.points[0] for run in self.sides.values()], axis=0)

    @cached_property
    def end(self) -> Floats:
        return np.mean([run.points[-1] for run in self.sides.values()], axis=0)

    @property
    def joints(self) -> list[int]:
        return [joint for run in self.sides.values() for joint in run.joints]


@dataclass(frozen=True, eq=False)
class Limbs:
    legs: list[LimbPair]  # from the rear
    arms: list[LimbPair]  # arms before wings and fins
    left_over: list[LimbPair]  # more than the model has room for

    @property
    def pairs(self) -> list[LimbPair]:
        return [*self.legs, *self.arms]


def find_limbs(tree: Tree, beliefs: Beliefs, axial: Collection[int]) -> Limbs:
    """No limb passes through the `axial` joints."""
    chains = find_chains(tree, beliefs, beliefs.of(*LIMBS) - 0.5, axial)
    runs = [_to_run(tree, beliefs, chain) for chain in _climb_to_the_trunk(tree, beliefs, chains, axial)]
    pairs = _pair_up(tree, beliefs, _drop_copies([run for run in runs if run.length > 1e-3 * tree.size]))
    pairs.sort(key=lambda pair: (not beliefs.is_declared[pair.joints].any(), -pair.length))
    legs, arms = ([pair for pair in pairs if pair.kind in kinds] for kinds in ([Kind.LEG], FORELIMBS))
    return Limbs(
        _sort_from_the_rear(legs[:MOST_LEG_PAIRS]),
        sorted(arms[:MOST_ARM_PAIRS], key=lambda pair: pair.kind),
        legs[MOST_LEG_PAIRS:] + arms[MOST_ARM_PAIRS:],
    )


def _sort_from_the_rear(legs: list[LimbPair]) -> list[LimbPair]:
    """On a body that rears, that is from below."""
    _, height, depth = np.ptp([pair.start for pair in legs] or np.zeros((1, 3)), axis=0)
    return sorted(legs, key=lambda pair: pair.start[1] if height > 2 * depth else pair.start[2] + 0.3 * pair.end[2])


def find_chains(tree: Tree, beliefs: Beliefs, gains: Floats, barred: Collection[int]) -> list[list[int]]:
    """The runs down the tree whose joints gain most in sum, the best first. None is a mere twig of another."""
    chains: list[list[int]] = []
    open_joints = [joint for joint in tree.descendants(NO_PARENT)[:1:-1] if joint not in barred]
    while open_joints:
        best: dict[int, tuple[float, int | None]] = {}
        for joint in open_joints:
            gain, child = max(
                ((best[each][0], each) for each in tree.children[joint] if each in best), default=(0, None)
            )
            # A twist bone or an end marker that is doubted does not break a chain.
            best[joint] = gains[joint] + max(gain, 0), child if gain > 0 else None
        chain = [max(best, key=lambda joint: best[joint][0])]
        if best[chain[0]][0] <= 0:
            break
        while (onward := best[chain[-1]][1]) is not None:
            chain.append(onward)
        open_joints = [joint for joint in open_joints if joint not in chain]
        _admit(tree, chains, chain, beliefs)
    return chains


def _admit(tree: Tree, chains: list[list[int]], new: list[int], beliefs: Beliefs) -> None:
    """Of two in one branch, the better stands alone; unless both fan out from a hub, as a spider's legs may."""
    above = tree.ancestors(new[0])
    for other in chains:
        if not set(new).isdisjoint(tree.ancestors(other[0])):
            return
        if forks := [joint for joint in above if joint in other]:
            rest = other[other.index(forks[0]) + 1 :]
            is_peer = rest and min(tree.reach[new[0]], tree.reach[rest[0]]) > 0.62 * tree.reach[other[0]]
            if not (is_peer or (rest and beliefs.is_declared[new].any())):
                return
            other[:] = rest
    chains.append(new)


def _climb_to_the_trunk(
    tree: Tree, beliefs: Beliefs, chains: list[list[int]], axial: Collection[int]
) -> list[list[int]]:
    """A collar bone or a pelvis bone belongs to the one limb that it carries."""
    carried = np.bincount([joint for chain in chains for joint in tree.ancestors(chain[0])], minlength=len(tree.heads))
    is_own = (carried == 1) & (beliefs.of(Kind.TRUNK, Kind.TAIL, Kind.HEAD) < 0.5) & ~beliefs.is_declared
    for chain in (chain for chain in chains if not beliefs.is_declared[chain[0]]):
        while is_own[parent := tree.parents[chain[0]]] and parent not in axial and tree.parents[parent] != NO_PARENT:
            chain.insert(0, parent)
    return chains


def _to_run(tree: Tree, beliefs: Beliefs, chain: list[int]) -> JointRun:
    if beliefs.of(Kind.ARM)[chain].mean() > 0.5:
        chain = chain + _middle_of_the_palm(tree, beliefs, chain[-1])
    return _drop_twist_bones(tree, JointRun.through(tree, chain))


def _middle_of_the_palm(tree: Tree, beliefs: Beliefs, joint: int) -> list[int]:
    """Where all fingers start at one wrist, there is no hand bone, and the longest finger's first stands in for it."""
    fingers = [child for child in tree.children[joint] if beliefs.kinds[child, Kind.ACCESSORY] < 0.5]
    if len(fingers) < 2:
        return []
    longest = max(fingers, key=lambda child: tree.reach[child])
    together = [child for child in fingers if tree.distance(child, longest) < 0.02 * tree.size]
    is_forearm = tree.distance(joint, longest) > 0.7 * tree.reach[longest]
    return [longest] if len(together) > 1 and is_forearm and tree.children[longest] else []


def _drop_twist_bones(tree: Tree, run: JointRun) -> JointRun:
    """Without names, they show as bones that were cut into equal parts. One such bone may be a plain straight limb."""
    straight = np.concatenate([[False], run.alignments > np.cos(np.radians(8))])
    named = straight & [Hint.TWIST in tree.hints[joint] for joint in run.joints]
    repeats = np.concatenate(
        [[False], (run.alignments > STRAIGHT) & np.isclose(run.lengths[1:], run.lengths[:-1], 1e-3)]
    )
    cut_bones = (repeats[1:] & ~repeats[:-1]).sum()
    return run.only(~(named | (repeats & (cut_bones > 1))))


def _drop_copies(runs: list[JointRun]) -> list[JointRun]:
    """A limb may be there two or three times over, for IK, for FK and for the skin."""
    kept: list[JointRun] = []
    for run in runs:
        if not any(_lies_on(run, other) for other in kept):
            kept.append(run)
    return kept


def _lies_on(run: JointRun, other: JointRun) -> bool:
    gaps = length(run.points[:3, None] - other.points).min(axis=1)
    return bool(gaps.max() < 0.01 * other.length < run.lengths[0])


def _pair_up(tree: Tree, beliefs: Beliefs, runs: list[JointRun]) -> list[LimbPair]:
    """By their upper ends and their lengths, which a pose leaves alone."""
    middle = float(np.average(tree.heads[:, 0], weights=beliefs.of(Kind.TRUNK, Kind.HEAD) + 1e-12))
    marks = {run: run.points[[0, 1, -1]] - [middle, 0, 0] for run in runs}
    kinds = {run: beliefs.kinds[run.joints][:, LIMBS].mean(axis=0) for run in runs}
    lefts = [run for run in runs if marks[run][:, 0] @ [1, 0.5, 0.1] >= 0]
    rights = [run for run in runs if run not in lefts]

    def unlikeness(left: JointRun, right: JointRun) -> float:
        gaps = length(marks[left] * MIRROR - marks[right]) @ [1.5, 0.4, 0.1] + 0.4 * abs(left.length - right.length)
        in_kind = abs(kinds[left][0] - kinds[right][0])
        return min(float(gaps / max(left.length, right.length) + in_kind), UNLIKE)

    costs = np.array([[unlikeness(left, right) for right in rights] for left in lefts]).reshape(len(lefts), len(rights))
    groups = [
        {1: lefts[i], -1: rights[j]} for i, j in zip(*linear_sum_assignment(costs), strict=True) if costs[i, j] < UNLIKE
    ]
    paired = [run for sides in groups for run in sides.values()]
    groups = [_trim_to_twin(tree, beliefs, sides) for sides in groups]
    groups += [{1 if run in lefts else -1: run} for run in runs if run not in paired]

    def to_pair(sides: dict[int, JointRun]) -> LimbPair:
        first, *others = (tree.ancestors(run.joints[0])[1:] for run in sides.values())
        socket = next(joint for joint in first if all(joint in other for other in others))
        joints = np.array([joint for run in sides.values() for joint in run.joints])
        is_declared = beliefs.is_declared[joints]
        votes = beliefs.kinds[joints[is_declared | ~is_declared.any()]][:, LIMBS].sum(axis=0)
        return LimbPair(Kind.LEG if votes[0] > votes[1:].sum() else FORELIMBS[votes[1:].argmax()], socket, sides)

    return [_hang_from_the_trunk(tree, beliefs, to_pair(sides)) for sides in groups]


def _trim_to_twin(tree: Tree, beliefs: Beliefs, sides: dict[int, JointRun]) -> dict[int, JointRun]:
    """Where one goes on and its twin does not, that is more often a weapon than a missing hand."""
    (_, short), (side, long) = sorted(sides.items(), key=lambda item: len(item[1]))
    joints = long.joints
    while len(joints) > len(short) and beliefs.of(*LIMBS)[joints[-1]] < SURE_WITHOUT_A_TWIN:
        joints = joints[:-1]
    return sides | {side: long if joints is long.joints else JointRun.through(tree, joints)}


def _hang_from_the_trunk(tree: Tree, beliefs: Beliefs, pair: LimbPair) -> LimbPair:
    """A lone leg may hang from its side's hub."""
    on_trunk = beliefs.of(Kind.TRUNK, Kind.HEAD, Kind.TAIL) > 0.3
    above = tree.ancestors(pair.socket)
    return pair if len(pair.sides) > 1 else replace(pair, socket=next((j for j in above if on_trunk[j]), above[-1]))
