"""Names the runs of a rig that faces +Z: hips, spine, neck, head, tail, legs and arms."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import HORIZONTAL, UP, length, unit
from .body import Part, Plan
from .joint_runs import JointRun
from .limbs import LimbPair, Limbs
from .name_hints import Hint
from .tree import Tree
from .trunk import AHEAD, find_hips, find_tail, is_level, path_to_far_end, path_to_head, run_along

MOST_ARM_PAIRS = 2


@dataclass(frozen=True)
class LabelledRun:
    part: Part
    run: JointRun
    side: int = 0
    rank: int = 0


@dataclass(frozen=True)
class Layout:
    plan: Plan
    runs: list[LabelledRun]  # the hips first; each hangs from one before it


def lay_out(tree: Tree, limbs: Limbs, hips: int | None = None, fixed: bool = False) -> Layout:
    """A fixed object has its base for hips. If it has legs, they are part of that base."""
    if hips is None:
        hips = limbs.trunk[0] if fixed and not limbs.legs else find_hips(tree, limbs)
    if fixed and not (limbs.legs or limbs.others):
        to_head = path_to_far_end(tree, hips)
    else:
        to_head = path_to_head(tree, limbs, hips)
    arms, plan = _find_arms(tree, limbs, to_head), _choose_plan(tree, limbs, to_head)

    legs = [
        LabelledRun(part, run, side, rank)
        for rank, pair in enumerate(limbs.legs)
        for side, leg in ((1, pair.left), (-1, pair.right))
        for part, run in _split_leg(leg)
    ]
    sockets = [leg.run.points[0] for leg in legs if (leg.part, leg.rank) == (Part.LEG, 0)]
    centre = np.mean(sockets, axis=0) if sockets else tree.heads[hips]

    forward = run_along(tree, to_head)
    chest = _spine_length(to_head, forward, [*limbs.legs[1:], *arms]) if limbs.legs else max(len(forward) - 1, 0)
    runs = [LabelledRun(Part.SPINE, forward[:chest]), LabelledRun(Part.NECK, forward[chest:-1])]
    runs += [LabelledRun(Part.HEAD, forward[-1:]), LabelledRun(Part.TAIL, find_tail(tree, limbs, to_head)), *legs]
    runs += [
        LabelledRun(part, run, side, rank)
        for rank, pair in enumerate(arms)
        for side, arm in ((1, pair.left), (-1, pair.right))
        for part, run in _split_arm(arm, middle=centre[0])
    ]
    runs = [replace(labelled, run=_guess_tip(tree, limbs, labelled)) for labelled in runs if len(labelled.run)]
    return Layout(plan, [LabelledRun(Part.HIPS, JointRun([hips], np.stack([centre, centre]))), *runs])


def _spine_length(to_head: list[int], forward: JointRun, forelimbs: list[LimbPair]) -> int:
    """How many bones come before the neck: up to the one that holds the last forelimbs, or that they lie beside."""
    if len(forward) < 2 or not forelimbs:
        return max(len(forward) - 2, 0)
    if holders := [to_head.index(pair.socket) for pair in forelimbs if pair.socket in to_head[1:-1]]:
        return max(holders)
    return max(int(length(forward.points[:-1] - pair.start).argmin()) for pair in forelimbs)


def _guess_tip(tree: Tree, limbs: Limbs, labelled: LabelledRun) -> JointRun:
    """A head, hand, foot or toe whose tip is unknown gets a likely one."""
    run, last = labelled.run, labelled.run.joints[-1]
    if labelled.part == Part.FOOT and len(run) == 2 and not run.lengths[1] and Hint.END not in tree.hints[last]:
        run = JointRun(run.joints, np.stack([*run.points[:2], run.points[1] + 0.4 * run.chord * HORIZONTAL]))
    run = run.drop_empty_bones()
    joint, head = run.joints[0], run.points[0]
    if run.length > 1e-3 * tree.size or labelled.part not in (Part.HEAD, Part.HAND, Part.FOOT):
        return run
    onward = unit(head - tree.heads[tree.ancestors(joint)[:2][-1]])
    direction = {Part.HEAD: AHEAD if is_level(tree, limbs) else UP, Part.HAND: onward, Part.FOOT: AHEAD}[labelled.part]
    return JointRun(
        [joint], np.stack([head, head + (0.1 if labelled.part == Part.HEAD else 0.06) * tree.size * direction])
    )


def _find_arms(tree: Tree, limbs: Limbs, to_head: list[int]) -> list[LimbPair]:
    """The long pairs that hang from the trunk, as against ears, brows, breasts and hip markers."""
    pairs = [pair for pair in limbs.others if not pair.is_named(tree, Hint.FACE)]
    on_trunk = to_head[:-1] if any(pair.socket in to_head[:-1] for pair in pairs) else to_head
    if len(limbs.legs) > 1 and len(to_head) > 1:
        on_trunk = to_head[:-1]
    if not limbs.legs:
        on_trunk = on_trunk + tree.ancestors(to_head[0])
    arms = [pair for pair in pairs if pair.socket in on_trunk and pair.length > _shortest_arm(tree, limbs, pair)]
    arms = [pair for pair in arms if pair.length > (0.3 if pair.could_be_arms else 0.65) * arms[0].length]
    # An angel's arms come before its wings: they are so named, or else further forward.
    is_upright = len(limbs.legs) == 1 and not is_level(tree, limbs)
    arms.sort(key=lambda pair: (not pair.is_named(tree, Hint.ARM), -(pair.start + pair.end)[2] * is_upright))
    return arms[:MOST_ARM_PAIRS]


def _shortest_arm(tree: Tree, limbs: Limbs, pair: LimbPair) -> float:
    leg = limbs.legs[0].length if limbs.legs else tree.size
    if pair.is_named(tree, Hint.ARM):
        return 0.1 * leg
    if len(limbs.legs) > 1:
        return (0.45 if pair.could_be_arms else 0.6) * leg
    return min(0.1 * tree.size, 0.2 * leg if pair.could_be_arms else tree.size)


def _choose_plan(tree: Tree, limbs: Limbs, to_head: list[int]) -> Plan:
    if len(limbs.legs) != 1:
        return {0: Plan.LEGLESS, 2: Plan.FOUR_LEGS}.get(len(limbs.legs), Plan.MANY_LEGS)
    _, up, ahead = tree.heads[to_head[-1]] - limbs.legs[0].start
    return Plan.HUMANOID if abs(ahead) <= 0.5 * up else Plan.TWO_LEGS


def _only_places_the_socket(leg: JointRun) -> bool:
    """As a short level first bone does; or, on a wide body, a longer one out to the side of a whole upright leg."""
    share = leg.lengths[0] / leg.length
    if share < 0.22 and leg[:1].descent < 0.72 and leg[1:].descent > 0.6:
        return True
    is_sideways = abs(leg.vectors[0, 0]) > 0.9 * leg.lengths[0]
    return bool(len(leg) > 3 and share < 0.35 and is_sideways and leg[1:3].descent > 0.9)


def _split_leg(leg: JointRun) -> list[tuple[Part, JointRun]]:
    """Into the leg proper and the foot, whose bones start near the floor. Bones above the thigh are dropped."""
    while len(leg) > 2 and leg.length and _only_places_the_socket(leg):
        leg = leg[1:]
    heights = leg.points[:, 1] - leg.points[:, 1].min()
    ankle = len(leg)
    while ankle > 1 and ankle > min(2, len(leg) - 1):
        lies_flat = leg[ankle - 1 :].descent < 0.7 and heights[ankle - 1] < 0.4 * heights.max()
        if heights[ankle - 1] > 0.2 * heights.max() and not lies_flat:
            break
        ankle -= 1
    return [(Part.LEG, leg[:ankle]), (Part.FOOT, leg[ankle:])]


def _split_arm(arm: JointRun, middle: float) -> list[tuple[Part, JointRun]]:
    arm = arm.only(np.append(arm.lengths[:-1] > 1e-3 * arm.length, True))
    out = np.abs(arm.points[:, 0] - middle)
    leaves_an_arm = len(arm) > 2 and arm.lengths[2] > 0.4 * arm.lengths[1]
    is_short = arm.lengths[0] < (0.36 if len(arm) > 3 else 0.3) * arm.length
    collar = int(leaves_an_arm and is_short and (out[0] < 0.7 * out[1] or arm.lengths[0] < 0.45 * arm.lengths[1]))
    wrist = len(arm) - (len(arm) - collar > 2)
    while wrist - collar > 2 and arm[wrist - 1 :].length < 0.33 * arm[collar:].length:
        wrist -= 1
    return [(Part.COLLAR, arm[:collar]), (Part.ARM, arm[collar:wrist]), (Part.HAND, arm[wrist:])]
