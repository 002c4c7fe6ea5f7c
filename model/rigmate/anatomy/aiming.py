"""Rotations from positions, by inverse kinematics."""

import numpy as np

from ..core.arrays import length
from ..core.rotations import rotate, rotation_between, scale_angles
from .body import Body, BodyMotion
from .leg_ik import place_ankles

SHORT_BONE = 0.15  # where a bone this short points, its tip's place tells no better than its stated rotation


def aim_bones(body: Body, stated: BodyMotion) -> BodyMotion:
    """Swings each bone towards its stated tip, by the shortest way from its stated rotation, whose twist so stays."""
    rotations, heads = stated.rotations.copy(), np.empty_like(stated.tips)
    heads[:, 0] = stated.hips
    for bone, parent in enumerate(body.parents[1:], 1):
        heads[:, bone] = heads[:, parent] + rotate(rotations[:, parent], body.heads[bone] - body.heads[parent])
        swing = rotation_between(rotate(rotations[:, bone], body.vectors[bone]), stated.tips[:, bone] - heads[:, bone])
        size = float(length(body.vectors[bone])) ** 2
        rotations[:, bone] = scale_angles(swing, size / (size + SHORT_BONE**2)) @ rotations[:, bone]
    return place_ankles(body, body.forward_kinematics(rotations, stated.hips), stated.tips[:, body.ankles])
