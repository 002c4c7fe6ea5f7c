"""Keeps arms clear of a stocky body."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Part
from ..core.arrays import eased, unit
from ..core.rotations import from_vectors, inverse, rotate


def spaced_arms(body: Body, motion: BodyMotion, degrees: float) -> BodyMotion:
    """Swings hanging arms out from the chest. An arm that is raised or reaching is clear already, and stays."""
    rotations = motion.rotations.copy()
    for arm in (chain for chain in body.chains if chain.part == Part.ARM and degrees):
        upper, collars = arm.bones[0], body.bones_of(Part.COLLAR, arm.side, arm.rank)
        chest = motion.rotations[:, body.parents[(*collars, upper)[0]]]
        direction = rotate(inverse(chest) @ motion.rotations[:, upper], unit(body.vectors[upper]))
        hanging = eased(-direction[:, 1] / 0.8)
        swing = from_vectors((arm.side * np.radians(degrees) * hanging)[:, None] * chest[..., 2])
        bones = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
        rotations[:, bones] = swing[:, None] @ rotations[:, bones]
    return body.posed(rotations, motion.hips)
