"""Makes a body's legs take the steps of another body's."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Leg, Plan
from ..anatomy.leg_ik import place_ankles, sockets_of, usual_bends
from ..core.arrays import UP, Floats, length, unit
from ..core.rotations import rotate, rotation_between
from .matching import Matching

NEAR_FLOOR = 0.35  # a foot below this follows the source's path; above it, only the source's rotations count
ALIKE = 0.8  # the cosine between two legs' bends


def stride_ratio(source: Body, target: Body) -> float:
    """How much further the target goes with each step, in its own unit."""
    return float(np.clip(_leg_span(target) / _leg_span(source), 0.6, 1.3)) if source.legs and target.legs else 1.0


def copy_footsteps(matching: Matching, given: BodyMotion, poses: BodyMotion) -> BodyMotion:
    """Both motions are in the heading's frame."""
    source, target, pairs = matching.source, matching.target, matching.legs
    if not pairs:
        return poses
    if unlike := {ours: theirs for ours, theirs in pairs.items() if not _bend_alike(source, target, theirs, ours)}:
        poses = _use_own_bends(source, given, target, poses, unlike)
    ankles = poses.tips[:, target.ankles]
    for ours, theirs in pairs.items():
        ankles[:, ours] = _ankle_path(source, given, source.legs[theirs], target, poses, target.legs[ours])
    return place_ankles(target, poses.translate(_rise(source, given, target, poses, ankles) * UP), ankles)


def map_contacts(matching: Matching, contacts: Floats) -> Floats:
    """From (F, the source's bones) to (F, the target's)."""
    source, target = matching.source, matching.target
    result = np.zeros((len(contacts), len(target)))
    for ours, theirs in matching.legs.items():
        result[:, target.legs[ours].soles] = contacts[:, _their_soles(source.legs[theirs], target.legs[ours])]
    return result


def _bend_alike(source: Body, target: Body, theirs: int, ours: int) -> bool:
    legs = source.vectors[list(source.legs[theirs].upper)], target.vectors[list(target.legs[ours].upper)]
    if len(legs[0]) != len(legs[1]):
        return False
    if source.plan == target.plan == Plan.HUMANOID:
        return True
    their_bends, our_bends = (unit(usual_bends(leg[None]).ravel()) for leg in legs)
    return bool(their_bends @ our_bends > ALIKE)


def _use_own_bends(
    source: Body, given: BodyMotion, target: Body, poses: BodyMotion, pairs: dict[int, int]
) -> BodyMotion:
    """A horse's foreleg says nothing of a dog's elbow. Those legs only point and shorten as the source's do."""
    rotations, ankles = poses.rotations.copy(), poses.tips[:, target.ankles]
    spans, sockets = given.tips[:, source.ankles] - sockets_of(source, given), sockets_of(target, poses)
    for own, other in pairs.items():
        theirs, ours = list(source.legs[other].upper), list(target.legs[own].upper)
        their_line, our_line = source.vectors[theirs].sum(axis=0), target.vectors[ours].sum(axis=0)
        trunk = given.rotations[:, source.parents[theirs[0]]]
        swing = rotation_between(rotate(trunk, their_line), spans[:, other]) @ trunk
        rotations[:, ours] = swing[:, None]
        stretch = length(spans[:, other]) / (length(their_line) + 1e-9)
        ankles[:, own] = sockets[:, own] + rotate(swing, our_line) * stretch[:, None]
    return place_ankles(target, target.forward_kinematics(rotations, poses.hips), ankles)


def _rise(source: Body, given: BodyMotion, target: Body, poses: BodyMotion, ankles: Floats) -> float:
    """Lifts the hips until the legs straighten as far as the source's do. One per cent of height is 16° of knee."""

    def fullest_reach(body: Body, motion: BodyMotion, ends: Floats) -> float:
        sockets = sockets_of(body, motion)
        return float(np.percentile((length(ends - sockets) / (body.leg_spans + 1e-6)).max(axis=1), 75))

    wanted = fullest_reach(source, given, given.tips[:, source.ankles])
    is_standing = np.median(given.rotations[:, 0, 1, 1]) > 0.7
    return float(np.clip(wanted - fullest_reach(target, poses, ankles), -0.06, 0.06)) * _leg_span(target) * is_standing


def _their_soles(theirs: Leg, ours: Leg) -> list[int]:
    """One for each of ours."""
    last = len(theirs.soles) - 1
    return [*(theirs.soles[min(place, last)] for place in range(len(ours.soles) - 1)), theirs.soles[last]]


def _leg_span(body: Body) -> float:
    return float(body.leg_spans.mean()) + 1e-6


def _ankle_path(source: Body, given: BodyMotion, theirs: Leg, target: Body, poses: BodyMotion, ours: Leg) -> Floats:
    """Puts the target's soles where the source's are: equally high, and each planted when its counterpart is."""
    their_soles = _their_soles(theirs, ours)
    wanted = stride_ratio(source, target) * (given.tips[:, their_soles] - source.tips[their_soles])
    reached = poses.tips[:, ours.soles] - target.tips[list(ours.soles)]
    lowness = np.exp(-(wanted[..., 1] - wanted[..., 1].min(axis=1, keepdims=True)) / 0.03)
    shift = ((wanted - reached) * lowness[..., None]).sum(axis=1) / lowness.sum(axis=1, keepdims=True)
    shift[:, 1] = wanted[..., 1].min(axis=1) - reached[..., 1].min(axis=1)

    near_floor = np.clip(2 - 2 * wanted[..., 1].min(axis=1) / NEAR_FLOOR, 0, 1)
    upright = np.clip((given.rotations[:, 0, 1, 1] - 0.3) / 0.3, 0, 1)
    return poses.tips[:, ours.upper[-1]] + shift * (near_floor * upright)[:, None]
