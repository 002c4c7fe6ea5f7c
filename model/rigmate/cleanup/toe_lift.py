"""Where a leg can fold no further, its foot turns up instead, so that the toes do not drag."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Leg
from ..core.arrays import UP, Floats, cross, length, unit
from ..core.rotations import from_vectors

SLIGHT, STEEPEST = 0.01, np.radians(30)  # the first in hip heights


def measure_toe_angles(body: Body, motion: BodyMotion, lacks: Floats) -> Floats:
    """(F, legs): the radians by which each foot must turn up, for its toes to rise by `lacks`."""
    angles = np.zeros(lacks.shape)
    for number, (leg, lack) in enumerate(zip(body.legs, lacks.T, strict=True)):
        if leg.foot and lack.max() > SLIGHT:
            spokes = motion.tips[:, leg.foot[-1]] - motion.tips[:, leg.upper[-1]]
            pitches = np.arctan2(spokes[:, 1], (spokes * _find_ahead(motion, leg)).sum(axis=1))
            wanted = np.arcsin(np.clip(np.sin(pitches) + lack / (length(spokes) + 1e-9), -1, 0))
            angles[:, number] = np.clip(wanted - pitches, 0, STEEPEST) * (np.cos(pitches) > 0)
    return angles


def raise_toes(body: Body, motion: BodyMotion, angles: Floats) -> BodyMotion:
    rotations = motion.rotations.copy()
    for leg, angle in zip(body.legs, angles.T, strict=True):
        if leg.foot:
            turns = cross(_find_ahead(motion, leg), UP) * angle[:, None]
            rotations[:, leg.foot] = from_vectors(turns)[:, None] @ rotations[:, leg.foot]
    return body.forward_kinematics(rotations, motion.hips)


def _find_ahead(motion: BodyMotion, leg: Leg) -> Floats:
    return unit(cross(motion.rotations[:, leg.foot[0], :, 0], UP))
