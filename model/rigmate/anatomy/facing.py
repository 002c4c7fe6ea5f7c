"""Which end of a rig is its front."""

from statistics import fmean

import numpy as np

from . import names
from .limbs import Limbs, Run
from .tree import Tree


def forwardness(tree: Tree, limbs: Limbs) -> float:
    """Positive if a rig that faces along Z faces +Z. No single cue is trusted: artists swap even left and right."""
    return _by_names(tree, limbs) + _by_legs(tree, limbs) + _by_trunk(tree, limbs)


def _by_names(tree: Tree, limbs: Limbs) -> float:
    pairs = limbs.legs + limbs.others
    sides = sum(names.side(tree.names[p.left.joints[0]]) - names.side(tree.names[p.right.joints[0]]) for p in pairs)
    ahead = (tree.tips[:, 2] - tree.heads[limbs.trunk[0], 2]) / tree.size
    head = next((ahead[joint] for joint in limbs.trunk if names.is_head(tree.names[joint])), 0.0)
    tail = next((ahead[joint] for joint in limbs.trunk[::-1] if names.is_tail(tree.names[joint])), 0.0)
    return 1.4 * float(np.sign(sides)) + 3 * _vote(head - tail, 0.3)


def _by_legs(tree: Tree, limbs: Limbs) -> float:
    """Toes point forwards, and so do a biped's knees."""
    legs = [leg for pair in limbs.legs for leg in (pair.left, pair.right) if len(leg) > 1]
    if not legs or len(limbs.legs) > 2:
        return 0.0
    toes = fmean(map(_toe_lead, legs))
    knees = fmean(map(_knee_lead, legs)) if len(limbs.legs) == 1 else 0.0
    trust = _vote(limbs.legs[0].length / tree.size, 0.3) ** 2 / len(limbs.legs)  # a flier's small legs just dangle
    return trust * (2 * _vote(toes, 0.08) + 0.5 * _vote(knees, 0.04))


def _toe_lead(leg: Run) -> float:
    heights = leg.points[:, 1] - leg.points[-1, 1]
    ankle = leg.points[np.argmax(heights <= 0.25 * heights.max())]
    return float(leg.points[-1, 2] - ankle[2]) / leg.length


def _knee_lead(leg: Run) -> float:
    return float(leg.points[1, 2] - (leg.points[0, 2] + leg.points[2, 2]) / 2) / leg.length


def _by_trunk(tree: Tree, limbs: Limbs) -> float:
    """Along a level trunk the head is the higher and busier end, and the tail the longer and barer one."""
    trunk = tree.points(limbs.trunk)
    rear, front = trunk[:, 2].min(), trunk[:, 2].max()
    level = _vote(max(0.0, (front - rear) / tree.size - 0.2), 0.2)
    if not level:
        return 0.0
    along = 2 * (tree.heads[:, 2] - rear) / (front - rear) - 1  # from -1 to 1
    joints = list(tree.parents)
    busier = np.mean([along[joint] for joint in joints]) - np.mean([along[joint] for joint in limbs.trunk])
    pairs = limbs.legs + limbs.others
    if not limbs.legs:  # fins and wings sit nearer the head, and a bare spine starts there
        widest = 2 * (pairs[0].start[2] - rear) / (front - rear) - 1 if pairs else 0.0
        return level * (_vote(widest, 0.3) + 0.7 * _vote(along[limbs.trunk[0]], 0.5))
    rise = (trunk[:, 1] * (trunk[:, 2] - trunk[:, 2].mean())).mean() / trunk[:, 2].var()
    starts_behind = np.mean([pair.start[2] for pair in limbs.legs]) - tree.heads[limbs.trunk[0], 2]
    return level * (_vote(rise, 0.15) + 0.7 * _vote(busier, 0.1) + 0.5 * _vote(starts_behind / tree.size, 0.1))


def _vote(evidence: float, convincing: float) -> float:
    return float(np.clip(evidence / convincing, -1, 1))
