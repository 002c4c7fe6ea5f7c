"""Re-poses a clip on another body of the same plan, so that every action is seen on many rigs."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Leg
from ..anatomy.legs import place_ankles
from ..core.arrays import Floats, length
from ..models.features import CONTACT, PATH, decode_poses, encode_poses

NEAR_FLOOR = 0.35  # a foot below this follows the source's path; above it, only the source's rotations count


def retarget(features: Floats, source: Body, target: Body) -> Floats:
    """The bodies must have equally many legs."""
    given = decode_poses(source, features)
    pairs = list(zip(source.legs, target.legs, strict=True))
    stride = float(np.clip(_leg_span(target) / _leg_span(source), 0.6, 1.3)) if pairs else 1.0
    hips = target.tips[0] + stride * (given.hips - source.tips[0])
    poses = target.posed(given.rotations[:, _counterparts(source, target)], hips)
    if pairs:
        ankles = [_ankle_path(source, given, theirs, target, poses, ours, stride) for theirs, ours in pairs]
        poses = place_ankles(target, poses, np.stack(ankles, axis=1))

    result = encode_poses(target, poses)
    result[:, 0, PATH] = features[:, 0, PATH] * [stride, stride, 1]
    for theirs, ours in pairs:
        result[:, ours.soles, CONTACT] = features[
            :, [theirs.soles[i] for i in _sole_counterparts(theirs, ours)], CONTACT
        ]
    return result


def _counterparts(source: Body, target: Body) -> list[int]:
    """For each target bone, the source bone at the same place of the same part, or else its parent's."""
    found = [0] * len(target)
    for chain in target.chains[1:]:
        theirs = source.bones_of(chain.part, chain.side, chain.rank)
        for place, bone in enumerate(chain.bones):
            if len(theirs) == len(chain.bones):
                found[bone] = theirs[place]
            elif theirs:
                found[bone] = theirs[np.searchsorted(source.spans[list(theirs), 1], target.spans[bone].mean())]
            else:
                found[bone] = found[target.parents[bone]]
    return found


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
