"""Direct transfer: matched chains turn alike, and legs reach for the source's footsteps."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Chain, Part, Plan
from ..core.arrays import UP, Floats, length, unit
from ..core.rotations import from_vectors, inverse, rotate, rotation_between, scale_angles
from ..models.features import CONTACT, FPS, PATH, decode_poses, encode_poses
from .footsteps import copy_footsteps, map_contacts, stride_ratio
from .matching import TAIL_LAG, Matching
from .postures import adapt_posture, differ_in_build, measure_fall

HANGING_ARM = unit(np.array([0.22, -1.0, 0.0]))
ARM_SWING, WING_SWING = 0.7, 0.3  # of the swing of the leg that it follows
EASY_ELBOW, ELBOW_FOLD, SHARPEST_ELBOW = 0.3, 2.5, 1.7  # radians: at least, for a leg folded to nothing, and at most


def retarget_poses(matching: Matching, given: BodyMotion, fps: float = FPS) -> BodyMotion:
    """From the source's poses to the target's, both in the heading's frame."""
    source, target = matching.source, matching.target
    rise = given.hips - source.tips[0]
    hips = target.tips[0] + stride_ratio(source, target) * rise
    if target.legs:
        hips += (measure_fall(source, given) ** 2 * (_lying_height(target) - hips[:, 1]))[:, None] * UP
    adapted = adapt_posture(source, given, target, fps) if differ_in_build(source, target) else given
    rotations = matching.rotations(adapted, round(TAIL_LAG * fps / FPS))
    their_legs = {bone: leg.upper for leg in source.legs for bone in leg.upper}
    for chain in target.chains:
        if chain.part == Part.ARM and (leg := their_legs.get(matching.bones[chain.bones[0]])):
            _swing_like_a_leg(source, given, list(leg), target, chain, rotations)
    return copy_footsteps(matching, adapted, target.forward_kinematics(rotations, hips))


def retarget_features(features: Floats, source: Body, target: Body, matching: Matching | None = None) -> Floats:
    """The same for a clip's features."""
    matching, stride = matching or Matching.by_anatomy(source, target), stride_ratio(source, target)
    result = encode_poses(target, retarget_poses(matching, decode_poses(source, features)))
    result[..., CONTACT] = map_contacts(matching, features[..., CONTACT])
    result[:, 0, PATH] = features[:, 0, PATH] * [stride, stride, 1]
    return result


def _lying_height(body: Body) -> float:
    """Of its hips. How far apart its legs are tells how stout it is."""
    return float(np.clip(1.4 * abs(body.heads[body.legs[0].upper[0], 0]), 0.1, 0.45))


def _swing_like_a_leg(
    source: Body, given: BodyMotion, leg: list[int], target: Body, arm: Chain, rotations: Floats
) -> None:
    """Bone by bone, a foreleg would bend an elbow backwards. So the arm only swings and folds when the leg does."""
    line, trunk = source.vectors[leg].sum(axis=0), given.rotations[:, source.parents[leg[0]]]
    span = rotate(inverse(trunk), rotate(given.rotations[:, leg], source.vectors[leg]).sum(axis=1))
    is_hanging, bones = target.plan == Plan.HUMANOID and arm.rank == 0, list(arm.bones)
    swing = rotations[:, target.parents[bones[0]]] @ scale_angles(
        rotation_between(line, span), ARM_SWING if is_hanging else WING_SWING
    )
    rotations[:, bones] = swing[:, None]
    if is_hanging:
        lowering = rotation_between(target.vectors[bones].sum(axis=0), HANGING_ARM * [arm.side, 1, 1])
        fold = np.clip(EASY_ELBOW + ELBOW_FOLD * (1 - length(span) / (length(line) + 1e-9)), EASY_ELBOW, SHARPEST_ELBOW)
        shares = np.where(np.arange(len(bones)) < len(bones) / 2, 0.3, -0.7) * (len(bones) > 1)
        rotations[:, bones] = swing[:, None] @ from_vectors(np.outer(fold, shares)[..., None] * [1, 0, 0]) @ lowering
    rotations[:, target.bones_of(Part.HAND, arm.side, arm.rank)] = rotations[:, bones[-1:]]
