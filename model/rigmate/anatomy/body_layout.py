"""Names the runs of a rig that has been read: hips, spine, neck, head, tail, legs and arms."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import UP, length
from .body import Part, Plan
from .joint_runs import JointRun
from .limb_layout import AHEAD, split_pair
from .limbs import LimbPair
from .reading import Reading
from .tree import Tree
from .trunk import run_along


@dataclass(frozen=True)
class LabelledRun:
    part: Part
    run: JointRun
    holder: int | None  # the joint that it hangs from, or None if it continues the run before it
    side: int = 0
    rank: int = 0


@dataclass(frozen=True)
class Layout:
    plan: Plan
    runs: list[LabelledRun]  # the hips first; each hangs from one before it


def lay_out(reading: Reading) -> Layout:
    tree, limbs, trunk = reading.tree, reading.limbs, reading.trunk
    legs, arms = _label_limbs(tree, limbs.legs), _label_limbs(tree, limbs.arms)
    sockets = [leg.run.points[0] for leg in legs if (leg.part, leg.rank) == (Part.LEG, 0)]
    centre = np.mean(sockets, axis=0) if sockets else tree.heads[trunk.hips]

    forward = run_along(tree, trunk.to_head)
    chest, head = _spine_length(reading, forward), forward[-1:]
    if len(head) and head.length <= 1e-3 * tree.size:
        head = head.point_along(0.1 * tree.size * (AHEAD if trunk.is_level else UP))
    axial = [
        LabelledRun(Part.SPINE, forward[:chest], None),
        LabelledRun(Part.NECK, forward[chest:-1], None),
        LabelledRun(Part.HEAD, head, None),
        LabelledRun(Part.TAIL, run_along(tree, trunk.to_tail), trunk.to_tail[0]),
    ]
    axial = [LabelledRun(each.part, each.run.drop_empty_bones(), each.holder) for each in axial if len(each.run)]
    hips = LabelledRun(Part.HIPS, JointRun([trunk.hips], np.stack([centre, centre])), None)
    return Layout(_choose_plan(reading), [hips, *axial, *legs, *arms])


def _label_limbs(tree: Tree, pairs: list[LimbPair]) -> list[LabelledRun]:
    def find_holder(pair: LimbPair, side: int) -> int:
        return tree.parents[pair.sides[side].joints[0]] if side in pair.sides else pair.socket

    return [
        LabelledRun(part, run, None if place else find_holder(pair, side), side, rank)
        for rank, pair in enumerate(pairs)
        for side, parts in split_pair(tree, pair)
        for place, (part, run) in enumerate(parts)
    ]


def _spine_length(reading: Reading, forward: JointRun) -> int:
    """How many bones come before the neck: up to the one that holds the last forelimbs, or that they lie beside."""
    to_head, limbs = reading.trunk.to_head, reading.limbs
    if declared := [place for place, joint in enumerate(forward.joints) if joint in reading.neck]:
        return declared[0]
    if not limbs.legs:
        return max(len(forward) - 1, 0)
    if len(forward) < 2 or not (forelimbs := limbs.pairs[1:]):
        return max(len(forward) - 2, 0)
    if holders := [to_head.index(pair.socket) for pair in forelimbs if pair.socket in to_head[1:-1]]:
        return max(holders)
    return max(int(length(forward.points[:-1] - pair.start).argmin()) for pair in forelimbs)


def _choose_plan(reading: Reading) -> Plan:
    legs = reading.limbs.legs
    if len(legs) != 1:
        return {0: Plan.LEGLESS, 2: Plan.FOUR_LEGS}.get(len(legs), Plan.MANY_LEGS)
    _, up, ahead = reading.tree.heads[reading.trunk.to_head[-1]] - legs[0].start
    return Plan.HUMANOID if abs(ahead) <= 0.5 * up else Plan.TWO_LEGS
