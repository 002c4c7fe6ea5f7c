"""Which end of a rig is its front. Each heuristic votes from -1 (it faces -Z) to 1 (+Z)."""

from collections.abc import Callable
from statistics import fmean

import numpy as np

from ..core.arrays import Floats, length
from .joint_runs import JointRun
from .limbs import Limbs
from .name_hints import Hint, side
from .tree import Tree


def vote_on_facing(tree: Tree, limbs: Limbs) -> float:
    """For a rig that faces along Z. No single vote is trusted: artists swap even left and right."""
    return sum(weight * voter(tree, limbs) for voter, weight in VOTERS.items())


def _named_sides(tree: Tree, limbs: Limbs) -> float:
    pairs = limbs.legs + limbs.others
    return float(np.sign(sum(side(tree.hints[p.left.joints[0]]) - side(tree.hints[p.right.joints[0]]) for p in pairs)))


def _named_ends(tree: Tree, limbs: Limbs) -> float:
    ahead = (tree.tips[:, 2] - tree.heads[limbs.trunk[0], 2]) / tree.size
    head = next((ahead[joint] for joint in limbs.trunk if Hint.HEAD in tree.hints[joint]), 0.0)
    tail = next((ahead[joint] for joint in limbs.trunk[::-1] if Hint.TAIL in tree.hints[joint]), 0.0)
    return _vote(head - tail, 0.3)


def _toes_point_forwards(tree: Tree, limbs: Limbs) -> float:
    def lead(leg: JointRun) -> float:
        heights = leg.points[:, 1] - leg.points[-1, 1]
        ankle = int(np.argmax(heights <= 0.25 * heights.max()))
        foot = tree.descendants(leg.joints[min(ankle, len(leg) - 1)])
        reach = tree.tips[foot, 2] - leg.points[ankle, 2]
        return float(max(reach.max(), 0) + min(reach.min(), 0)) / leg.length

    legs = _jointed_legs(limbs)
    return _vote(fmean(map(lead, legs)), 0.1) * _standing(tree, limbs) / len(limbs.legs) if legs else 0.0


def _knees_point_forwards(tree: Tree, limbs: Limbs) -> float:
    """Of two legs only: on four, the elbows of the front ones point the other way."""

    def lead(leg: JointRun) -> float:
        return float(leg.points[1, 2] - (leg.points[0, 2] + leg.points[2, 2]) / 2) / leg.length

    legs = _jointed_legs(limbs) if len(limbs.legs) == 1 else []
    return _vote(fmean(map(lead, legs)), 0.04) * _standing(tree, limbs) if legs else 0.0


def _hind_legs_are_more_bent(tree: Tree, limbs: Limbs) -> float:
    if len(limbs.legs) != 2:
        return 0.0
    rear, front = (float(length(pair.end - pair.start)) / pair.length for pair in limbs.legs)
    return _vote(front - rear, 0.06)


def _poles_stand_in_front(tree: Tree, limbs: Limbs) -> float:
    """Loose controls at the height of a biped's knees."""
    if len(limbs.legs) != 1:
        return 0.0
    hip, foot = limbs.legs[0].start, limbs.legs[0].end
    offsets = np.delete(tree.heads, list(tree.parents), axis=0) - hip
    loose = np.delete(tree.weights, list(tree.parents)) == 0
    at_knees = loose & (offsets[:, 1] < -0.1 * (hip - foot)[1]) & (offsets[:, 1] > -0.8 * (hip - foot)[1])
    return _vote(float(offsets[at_knees, 2].mean()), limbs.legs[0].length) if at_knees.any() else 0.0


def _face_looks_forwards(tree: Tree, limbs: Limbs) -> float:
    """On an upright body, the last bones at the top lean forwards, and eyes and jaws sit in front."""
    top = tree.points(limbs.trunk)[:, 1].max()
    ends = [j for j in tree.parents if not tree.children[j] and tree.parents[j] in limbs.trunk]
    ends = [joint for joint in ends if tree.tips[joint, 1] > top - 0.35 * tree.size]
    leads = [_vote(tree.tips[joint, 2] - tree.heads[tree.parents[joint], 2], 0.05 * tree.size) for joint in ends]
    return (1 - _levelness(tree, limbs)) * fmean(leads or [0])


def _wings_sweep_back(tree: Tree, limbs: Limbs) -> float:
    if not limbs.others or limbs.others[0].length < 0.15 * tree.size:
        return 0.0
    wing = limbs.others[0]
    sweep = float(wing.start[2] - wing.end[2]) / wing.length
    return _vote(max(sweep - 0.15, 0) + min(sweep + 0.15, 0), 0.25) * (len(limbs.legs) == 0 or wing.left.descent < 0.3)


def _head_is_heavier(tree: Tree, limbs: Limbs) -> float:
    """A face has many more vertices than a tail."""
    joints = list(tree.parents)
    along, weights = _along(tree, limbs, (tree.heads + tree.tips) / 2)[joints], np.nan_to_num(tree.weights[joints])
    lengths = np.array([tree.bone_length(joint) for joint in joints])
    ends = [np.isin(joints, limbs.trunk) & (sign * along > 0.4) for sign in (1, -1)]
    if not all(weights[end].sum() and lengths[end].sum() for end in ends):
        return 0.0
    front, rear = (weights[end].sum() / lengths[end].sum() for end in ends)
    return _levelness(tree, limbs) * _vote(np.log(front / rear), 1.0)


def _head_is_busier(tree: Tree, limbs: Limbs) -> float:
    along = _along(tree, limbs, tree.heads)
    return _levelness(tree, limbs) * _vote(along[list(tree.parents)].mean() - along[limbs.trunk].mean(), 0.1)


def _head_is_higher(tree: Tree, limbs: Limbs) -> float:
    """A tail may be held high too, but then it points up, where a head points along."""
    if not limbs.legs or not (levelness := _levelness(tree, limbs)):
        return 0.0
    trunk = tree.points(limbs.trunk) if len(limbs.trunk) < 3 else tree.heads[limbs.trunk]
    rise = (trunk[:, 1] * (trunk[:, 2] - trunk[:, 2].mean())).mean() / (trunk[:, 2].var() + 1e-30)
    return levelness * _vote(rise, 0.15)


def _root_is_at_the_hips(tree: Tree, limbs: Limbs) -> float:
    """On legs, that is behind their middle. A bare spine starts at the head instead."""
    root = limbs.trunk[0]
    if not limbs.legs:
        return _levelness(tree, limbs) * _vote(_along(tree, limbs, tree.heads)[root], 0.5)
    middle = fmean(pair.start[2] for pair in limbs.legs)
    return _levelness(tree, limbs) * _vote(middle - tree.heads[root, 2], 0.1 * tree.size)


def _wings_are_in_front(tree: Tree, limbs: Limbs) -> float:
    """Of the legs, or else of the trunk's middle. So are arms and fins."""
    if not limbs.others or len(limbs.legs) > 1:
        return 0.0
    if limbs.legs:
        return _levelness(tree, limbs) * _vote(limbs.others[0].start[2] - limbs.legs[0].start[2], 0.1 * tree.size)
    return _levelness(tree, limbs) * _vote(_along(tree, limbs, limbs.others[0].start[None])[0], 0.3)


VOTERS: dict[Callable[[Tree, Limbs], float], float] = {
    _named_ends: 3.0,
    _named_sides: 1.2,
    _toes_point_forwards: 2.0,
    _knees_point_forwards: 0.5,
    _hind_legs_are_more_bent: 0.7,
    _poles_stand_in_front: 1.5,
    _face_looks_forwards: 0.8,
    _wings_sweep_back: 1.0,
    _head_is_heavier: 1.0,
    _head_is_busier: 0.3,
    _head_is_higher: 1.0,
    _root_is_at_the_hips: 0.5,
    _wings_are_in_front: 1.0,
}


def _jointed_legs(limbs: Limbs) -> list[JointRun]:
    pairs = limbs.legs if len(limbs.legs) <= 2 else []
    return [leg for pair in pairs for leg in (pair.left, pair.right) if len(leg) > 1]


def _standing(tree: Tree, limbs: Limbs) -> float:
    """From 0 to 1. A flier's small legs just dangle."""
    return _vote(limbs.legs[0].length / tree.size, 0.3) ** 2


def _levelness(tree: Tree, limbs: Limbs) -> float:
    """0 for an upright trunk, 1 for one that lies along Z."""
    return _vote(max(0.0, float(np.ptp(tree.points(limbs.trunk)[:, 2])) / tree.size - 0.2), 0.2)


def _along(tree: Tree, limbs: Limbs, points: Floats) -> Floats:
    """From -1 at the trunk's rear to 1 at its front."""
    depths = tree.points(limbs.trunk)[:, 2]
    return 2 * (points[:, 2] - depths.min()) / max(np.ptp(depths), 1e-3 * tree.size) - 1


def _vote(evidence: float, convincing: float) -> float:
    return float(np.clip(evidence / convincing, -1, 1))
