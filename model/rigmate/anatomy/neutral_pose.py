"""Brings T poses, A poses and strides to one neutral stance, so that a rotation means the same on every rig."""

import numpy as np

from ..core.arrays import HORIZONTAL, Floats, length, unit
from ..core.rotations import rotate, rotation_between
from .body import MIRROR, Body, Chain, Part, Plan

DOWN = np.array([0.0, -1.0, 0.0])
IN_THE_AIR = 0.2  # of its own length: a leg that ends higher above the lowest is lowered
LEFT_ARM = np.array([0.6, -0.8, 0.0])


def neutral_rotations(body: Body) -> Floats:
    """(B, 3, 3): what turns each bone from the rig's rest pose to the neutral stance."""
    turns = rotation_between(body.vectors, _symmetric_vectors(body))
    if body.plan == Plan.HUMANOID:
        for chain in body.chains:
            if chain.part == Part.ARM:
                _lower_arm(body, chain, turns)
            elif chain.part == Part.LEG:
                _straighten_leg(body, chain, turns)
    else:
        _put_feet_down(body, turns)
    return turns


def _symmetric_vectors(body: Body) -> Floats:
    vectors = body.vectors.copy()
    for chain in body.chains:
        twin = body.bones_of(chain.part, -chain.side, chain.rank)
        if chain.side and len(twin) == len(chain.bones):
            vectors[list(chain.bones)] += body.vectors[list(twin)] * MIRROR
    return vectors


def _put_feet_down(body: Body, turns: Floats) -> None:
    """Swings each leg that rests in the air down about its socket, as far as it reaches."""
    tips = body.forward_kinematics(turns[None], body.heads[:1]).tips[0]
    floor = tips[body.soles, 1].min(initial=np.inf)
    for leg in body.legs:
        bones, sole = [*leg.upper, *leg.foot], min(leg.soles, key=lambda bone: tips[bone, 1])
        socket = tips[bones[0]] - turns[bones[0]] @ body.vectors[bones[0]]
        if tips[sole, 1] - floor > IN_THE_AIR * length(body.vectors[bones]).sum():
            reach = tips[sole] - socket
            drop = np.minimum(socket[1] - floor, length(reach))
            out = np.sqrt(np.maximum(length(reach) ** 2 - drop**2, 0)) * unit(reach * HORIZONTAL)
            turns[bones] = rotation_between(reach, out + drop * DOWN) @ turns[bones]


def _lower_arm(body: Body, arm: Chain, turns: Floats) -> None:
    turn = np.eye(3)
    for bone in arm.bones:
        turns[bone] = turn = rotation_between(rotate(turn, body.vectors[bone]), LEFT_ARM * [arm.side, 1, 1]) @ turn
    turns[list(body.bones_of(Part.HAND, arm.side, arm.rank))] = turn


def _straighten_leg(body: Body, leg: Chain, turns: Floats) -> None:
    """A knee that is built to bend backwards, or deeply, is part of the character and stays."""
    bones = list(leg.bones)
    vectors = rotate(turns[bones], body.vectors[bones])
    whole = vectors.sum(axis=0)
    slack = 1 - length(whole) / length(vectors).sum()
    knee_leads = rotate(rotation_between(whole, DOWN), vectors[0])[2] > 0
    straight = slack < (0.12 if knee_leads else 0.02)
    turns[bones] = rotation_between(vectors if straight else whole, DOWN) @ turns[bones]
