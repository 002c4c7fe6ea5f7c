"""Keeps arms clear of a stocky body, and limits the roll of forearms and hands."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Part
from ..core.arrays import Bools, smoothstep, unit
from ..core.rotations import from_vectors, inverse, roll_about, rotate

FURTHEST_ROLL = np.radians(105)


def space_arms(body: Body, motion: BodyMotion, degrees: float) -> BodyMotion:
    """Swings hanging arms out from the chest. An arm that is raised or reaching is clear already, and stays."""
    rotations = motion.rotations.copy()
    for arm in (chain for chain in body.chains if chain.part == Part.ARM and degrees):
        upper, collars = arm.bones[0], body.bones_of(Part.COLLAR, arm.side, arm.rank)
        chest = motion.rotations[:, body.parents[(*collars, upper)[0]]]
        direction = rotate(inverse(chest) @ motion.rotations[:, upper], unit(body.vectors[upper]))
        hanging = smoothstep(-direction[:, 1] / 0.8)
        swing = from_vectors((arm.side * np.radians(degrees) * hanging)[:, None] * chest[..., 2])
        bones = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
        rotations[:, bones] = swing[:, None] @ rotations[:, bones]
    return body.forward_kinematics(rotations, motion.hips)


def limit_arm_roll(body: Body, motion: BodyMotion, pose_mask: Bools) -> BodyMotion:
    """Past its limit a forearm or hand rolls back, to nothing at half a turn, so that nothing jumps.

    An arm with any key is left alone. So are upper arms, whose roll aims the elbow.
    """
    rotations = motion.rotations.copy()
    for arm in (chain for chain in body.chains if chain.part == Part.ARM and len(chain.bones) > 1):
        bones = [arm.bones[-1], *body.bones_of(Part.HAND, arm.side, arm.rank)]
        if pose_mask[:, bones].any():
            continue
        for number, bone in enumerate(bones):
            axis, carried = unit(body.vectors[bone]), bones[number:]
            roll = roll_about(axis, inverse(rotations[:, body.parents[bone]]) @ rotations[:, bone])
            excess = np.sign(roll) * np.interp(np.abs(roll), [FURTHEST_ROLL, np.pi], [0, np.pi])
            back = from_vectors(-excess[:, None] * rotate(rotations[:, bone], axis))
            rotations[:, carried] = back[:, None] @ rotations[:, carried]
    return body.forward_kinematics(rotations, motion.hips)
