"""Re-poses a clip on another body of the same plan, so that every action is seen on many rigs."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Leg, Part, Plan
from ..anatomy.legs import place_ankles, sockets_of, usual_bends
from ..core.arrays import UP, Floats, length, unit
from ..core.rotations import between, from_columns, rotate, to_columns
from ..models.features import CONTACT, PATH, decode_poses, encode_poses

NEAR_FLOOR = 0.35  # a foot below this follows the source's path; above it, only the source's rotations count
ALIKE = 0.8  # the cosine between two legs' bends
TAIL_LAG = 3  # frames by which each bone of a tail that the source lacks trails the one before it


def retarget(features: Floats, source: Body, target: Body) -> Floats:
    """The target must have as many legs as the source, or none."""
    given = decode_poses(source, features)
    pairs = list(zip(source.legs, target.legs, strict=True)) if target.legs else []
    stride = float(np.clip(_leg_span(target) / _leg_span(source), 0.6, 1.3)) if pairs else 1.0
    hips = target.tips[0] + stride * (given.hips - source.tips[0])
    poses = target.posed(_rotations(source, given, target), hips)
    if unlike := [number for number, pair in enumerate(pairs) if not _bend_alike(source, target, *pair)]:
        poses = _with_own_bends(source, given, target, poses, unlike)
    if pairs:
        ankles = np.stack(
            [_ankle_path(source, given, theirs, target, poses, ours, stride) for theirs, ours in pairs], 1
        )
        poses = place_ankles(target, poses.moved(_rise(source, given, target, poses, ankles) * UP), ankles)

    result = encode_poses(target, poses)
    result[:, 0, PATH] = features[:, 0, PATH] * [stride, stride, 1]
    for theirs, ours in pairs:
        soles = [theirs.soles[place] for place in _sole_counterparts(theirs, ours)]
        result[:, ours.soles, CONTACT] = features[:, soles, CONTACT]
    return result


def _rotations(source: Body, given: BodyMotion, target: Body) -> Floats:
    """Each target bone turns as the source does at the same place of the same part, or else as its parent does."""
    columns = to_columns(given.rotations)
    result = np.repeat(columns[:, :1], len(target), axis=1)
    for chain in target.chains[1:]:
        bones, theirs = list(chain.bones), list(source.bones_of(chain.part, chain.side, chain.rank))
        if chain.part == Part.SPINE and not target.legs:  # a legless body has no neck but its spine
            theirs += source.bones_of(Part.NECK)
        if len(theirs) == len(bones):
            result[:, bones] = columns[:, theirs]
        elif theirs:
            lengths = length(source.vectors[theirs]) + 1e-9
            middles = (np.cumsum(lengths) - lengths / 2) / lengths.sum()
            shares = [np.interp(target.spans[bones].mean(axis=1), middles, one) for one in np.eye(len(theirs))]
            result[:, bones] = np.einsum("sb,fsc->fbc", shares, columns[:, theirs])
        else:
            earlier = np.maximum(np.arange(len(given)) - TAIL_LAG * (chain.part == Part.TAIL), 0)
            for bone in bones:
                result[:, bone] = result[earlier, target.parents[bone]]
    return from_columns(result)


def _bend_alike(source: Body, target: Body, theirs: Leg, ours: Leg) -> bool:
    if len(theirs.upper) != len(ours.upper):
        return False
    bends = (
        usual_bends(body.vectors[None, list(leg.upper)]).ravel() for body, leg in ((source, theirs), (target, ours))
    )
    return source.plan == Plan.HUMANOID or bool(unit(next(bends)) @ unit(next(bends)) > ALIKE)


def _with_own_bends(source: Body, given: BodyMotion, target: Body, poses: BodyMotion, legs: list[int]) -> BodyMotion:
    """A horse's foreleg says nothing of a dog's elbow. Those legs only point and shorten as the source's do."""
    rotations, ankles = poses.rotations.copy(), poses.tips[:, target.ankles]
    spans, sockets = given.tips[:, source.ankles] - sockets_of(source, given), sockets_of(target, poses)
    for number in legs:
        theirs, ours = (list(body.legs[number].upper) for body in (source, target))
        their_line, our_line = source.vectors[theirs].sum(axis=0), target.vectors[ours].sum(axis=0)
        trunk = given.rotations[:, source.parents[theirs[0]]]
        swing = between(rotate(trunk, their_line), spans[:, number]) @ trunk
        rotations[:, ours] = swing[:, None]
        stretch = length(spans[:, number]) / (length(their_line) + 1e-9)
        ankles[:, number] = sockets[:, number] + rotate(swing, our_line) * stretch[:, None]
    return place_ankles(target, target.posed(rotations, poses.hips), ankles)


def _rise(source: Body, given: BodyMotion, target: Body, poses: BodyMotion, ankles: Floats) -> float:
    """Lifts the hips until the legs straighten as far as the source's do. One per cent of height is 16° of knee."""

    def fullest_reach(body: Body, motion: BodyMotion, ends: Floats) -> float:
        sockets = sockets_of(body, motion)
        spans = length(body.tips[body.ankles] - body.heads[[leg.upper[0] for leg in body.legs]])
        return float(np.percentile((length(ends - sockets) / (spans + 1e-6)).max(axis=1), 75))

    wanted = fullest_reach(source, given, given.tips[:, source.ankles])
    is_standing = np.median(given.rotations[:, 0, 1, 1]) > 0.7
    return float(np.clip(wanted - fullest_reach(target, poses, ankles), -0.06, 0.06)) * _leg_span(target) * is_standing


def _sole_counterparts(theirs: Leg, ours: Leg) -> list[int]:
    last = len(theirs.soles) - 1
    return [*(min(place, last) for place in range(len(ours.soles) - 1)), last]


def _leg_span(body: Body) -> float:
    return float(np.mean([length(body.tips[leg.upper[-1]] - body.heads[leg.upper[0]]) for leg in body.legs])) + 1e-6


def _ankle_path(
    source: Body, given: BodyMotion, theirs: Leg, target: Body, poses: BodyMotion, ours: Leg, stride: float
) -> Floats:
    """Puts the target's soles where the source's are: equally high, and each planted when its counterpart is."""
    their_soles = [theirs.soles[place] for place in _sole_counterparts(theirs, ours)]
    wanted = stride * (given.tips[:, their_soles] - source.tips[their_soles])
    reached = poses.tips[:, ours.soles] - target.tips[list(ours.soles)]
    lowness = np.exp(-(wanted[..., 1] - wanted[..., 1].min(axis=1, keepdims=True)) / 0.03)
    shift = ((wanted - reached) * lowness[..., None]).sum(axis=1) / lowness.sum(axis=1, keepdims=True)
    shift[:, 1] = wanted[..., 1].min(axis=1) - reached[..., 1].min(axis=1)

    near_floor = np.clip(2 - 2 * wanted[..., 1].min(axis=1) / NEAR_FLOOR, 0, 1)
    upright = np.clip((given.rotations[:, 0, 1, 1] - 0.3) / 0.3, 0, 1)
    return poses.tips[:, ours.upper[-1]] + shift * (near_floor * upright)[:, None]
