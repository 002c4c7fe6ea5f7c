"""Names the runs of a rig that faces +Z: hips, spine, neck, head, tail, legs and arms."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..core.arrays import Floats, length
from . import names
from .body import Part, Plan
from .limbs import LimbPair, Limbs, Run
from .tree import Tree

MOST_ARM_PAIRS = 2


@dataclass(frozen=True)
class LabelledRun:
    part: Part
    run: Run
    side: int = 0
    rank: int = 0


@dataclass(frozen=True)
class Layout:
    plan: Plan
    runs: list[LabelledRun]  # the hips first; each hangs from one before it


def lay_out(tree: Tree, limbs: Limbs) -> Layout:
    hips = limbs.legs[0].socket if limbs.legs else _legless_hips(tree, limbs)
    to_head = _path_to_head(tree, limbs, hips)
    arms = _arms(tree, limbs, to_head)
    plan = _plan(tree, limbs, to_head)

    legs = [
        LabelledRun(part, run, side, rank)
        for rank, pair in enumerate(limbs.legs)
        for side, leg in ((1, pair.left), (-1, pair.right))
        for part, run in _split_leg(leg)
    ]
    sockets = [leg.run.points[0] for leg in legs if (leg.part, leg.rank) == (Part.LEG, 0)]
    centre = np.mean(sockets, axis=0) if sockets else tree.heads[hips]
    runs = [LabelledRun(Part.HIPS, Run([hips], np.stack([centre, centre])))]

    forward = _run_from(tree, to_head)
    holders = [to_head.index(pair.socket) for pair in limbs.legs + arms if pair.socket in to_head[:-1]]
    chest = max(holders, default=0) if limbs.legs else len(forward) - 1
    runs += [LabelledRun(Part.SPINE, forward[: max(chest, 0)]), LabelledRun(Part.NECK, forward[max(chest, 0) : -1])]
    runs += [LabelledRun(Part.HEAD, forward[-1:]), LabelledRun(Part.TAIL, _tail(tree, limbs, to_head)), *legs]
    runs += [
        LabelledRun(part, run, side, rank)
        for rank, pair in enumerate(arms)
        for side, arm in ((1, pair.left), (-1, pair.right))
        for part, run in _split_arm(arm, middle=centre[0])
    ]
    return Layout(plan, [labelled for labelled in runs if len(labelled.run)])


def _far_end(tree: Tree, joint: int, direction: Floats) -> float:
    return float(max(tree.heads[joint] @ direction, tree.tips[joint] @ direction))


def _is_level(tree: Tree, limbs: Limbs) -> bool:
    """Whether the trunk lies more than it stands. A snout should not count, so tips do only for want of joints."""
    _, height, depth = np.ptp(tree.heads[limbs.trunk] if len(limbs.trunk) > 2 else tree.points(limbs.trunk), axis=0)
    return bool(depth > 0.7 * height)


def _legless_hips(tree: Tree, limbs: Limbs) -> int:
    """A level body bends about a point a third of the way from its head. An upright one stands on its root."""
    points = tree.points(limbs.trunk)
    if not _is_level(tree, limbs):
        return limbs.trunk[0]
    ahead = np.array([0.0, 0.0, 1.0])
    front = max(limbs.trunk, key=lambda joint: _far_end(tree, joint, ahead))
    rear = max(limbs.trunk, key=lambda joint: _far_end(tree, joint, -ahead))
    third = points[:, 2].max() - np.ptp(points[:, 2]) / 3
    return min(tree.path(front, rear), key=lambda joint: abs(tree.heads[joint, 2] + tree.tips[joint, 2] - 2 * third))


def _path_to_head(tree: Tree, limbs: Limbs, hips: int) -> list[int]:
    named = [joint for joint in limbs.trunk if names.is_head(tree.names[joint])]
    if named:
        return tree.path(hips, named[0])
    direction = np.array([0.0, 0.5, 1.0] if _is_level(tree, limbs) else [0.0, 1.0, 0.2])
    path = tree.path(hips, max(reversed(limbs.trunk), key=lambda joint: _far_end(tree, joint, direction)))

    # The path may run on into a nose or a crest. The head is where the face branches off.
    main_pairs = limbs.legs + (limbs.others[:1] if len(limbs.legs) < 2 else [])
    neck = 1 + max((path.index(pair.socket) for pair in main_pairs if pair.socket in path), default=0)
    head = max(
        reversed(range(neck, len(path))), key=lambda i: max(len(tree.children[path[i]]), 1), default=len(path) - 1
    )
    if head > neck and not tree.bone_length(path[head]):
        head -= 1  # only an end marker
    if head > neck and tree.distance(path[head], path[head - 1]) < 0.005 * tree.size:
        head -= 1  # a holder of face bones, in the same place as the head
    return path[: head + 1]


def _arms(tree: Tree, limbs: Limbs, to_head: list[int]) -> list[LimbPair]:
    """The long pairs that hang from the trunk, as against ears, brows, breasts and hip markers."""
    on_trunk = to_head[:-1] if any(pair.socket in to_head[:-1] for pair in limbs.others) else to_head
    if len(limbs.legs) > 1 and len(to_head) > 1:
        on_trunk = to_head[:-1]
    shortest = 0.6 * limbs.legs[0].length if len(limbs.legs) > 1 else 0.1 * tree.size
    arms = [pair for pair in limbs.others if pair.socket in on_trunk and pair.length > shortest]
    return [pair for pair in arms if pair.length > 0.65 * arms[0].length][:MOST_ARM_PAIRS]


def _plan(tree: Tree, limbs: Limbs, to_head: list[int]) -> Plan:
    if len(limbs.legs) != 1:
        return {0: Plan.LEGLESS, 2: Plan.FOUR_LEGS}.get(len(limbs.legs), Plan.MANY_LEGS)
    _, up, ahead = tree.heads[to_head[-1]] - limbs.legs[0].start
    return Plan.HUMANOID if abs(ahead) <= 0.5 * up else Plan.TWO_LEGS


def _run_from(tree: Tree, path: list[int]) -> Run:
    """The bones after the path's first. They may run against the rig's own hierarchy."""
    if len(path) == 1:
        return Run([], tree.heads[path])
    pivots = [tree.pivot(joint, before) for before, joint in pairwise(path)]
    end = max(tree.tips[path[-1]], tree.heads[path[-1]], key=lambda point: float(length(point - pivots[-1])))
    return Run(path[1:], np.stack([*pivots, end]))


def _tail(tree: Tree, limbs: Limbs, to_head: list[int]) -> Run:
    """The longest run that leaves the hips, or the spine just above them, backwards."""
    behind = np.array([0.0, -0.1, -1.0])
    hips = to_head[0]
    for end in sorted(limbs.trunk, key=lambda joint: -_far_end(tree, joint, behind)):
        if _far_end(tree, end, behind) < tree.heads[hips] @ behind + 0.03 * tree.size:
            break
        path = tree.path(hips, end)
        shared = len(set(path) & set(to_head))
        if shared < len(path) and shared <= max(1, len(to_head) // 2):
            return _run_from(tree, path[shared - 1 :])
    return _run_from(tree, [hips])


def _split_leg(leg: Run) -> list[tuple[Part, Run]]:
    """Short level bones at the top only place the socket. Bones that start near the floor are the foot."""
    while len(leg) > 2 and leg.lengths[0] < 0.22 * leg.length and _descent(leg[:1]) < 0.72 and _descent(leg[1:]) > 0.6:
        leg = leg[1:]
    heights = leg.points[:, 1] - leg.points[:, 1].min()
    ankle = len(leg)
    while ankle > 1 and ankle > min(2, len(leg) - 1):
        lies_flat = _descent(leg[ankle - 1 :]) < 0.7 and heights[ankle - 1] < 0.4 * heights.max()
        if heights[ankle - 1] > 0.2 * heights.max() and not lies_flat:
            break
        ankle -= 1
    return [(Part.LEG, leg[:ankle]), (Part.FOOT, leg[ankle:])]


def _descent(run: Run) -> float:
    """1 for straight down, 0 for level."""
    return float(run.points[0, 1] - run.points[-1, 1]) / run.length if run.length else 0.0


def _split_arm(arm: Run, middle: float) -> list[tuple[Part, Run]]:
    out = np.abs(arm.points[:, 0] - middle)
    collar = int(len(arm) > 2 and arm.lengths[0] < 0.3 * arm.length and out[0] < 0.7 * out[1])
    wrist = len(arm) - (len(arm) - collar > 2)
    while wrist - collar > 2 and arm[wrist - 1 :].length < 0.33 * arm[collar:].length:
        wrist -= 1
    return [(Part.COLLAR, arm[:collar]), (Part.ARM, arm[collar:wrist]), (Part.HAND, arm[wrist:])]
