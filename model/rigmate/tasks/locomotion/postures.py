"""Gives the clips of a set one posture, and the poses at which they meet."""

import numpy as np

from ...anatomy.body import MIRROR, Body, BodyMotion, Part
from ...core.arrays import Bools, Floats, length, smoothstep
from ...core.rotations import from_columns, inverse, scale_angles, to_columns, to_vectors
from ...models.library.editing import gesture_bones

CLEAR_DIFFERENCE = np.radians(25)


def blend(body: Body, first: BodyMotion, second: BodyMotion, shares: Floats) -> BodyMotion:
    """Shares (F or 1, B or 1) of the second."""
    one, other = to_columns(first.rotations), to_columns(second.rotations)
    hips = first.hips + shares[:, :1] * (second.hips - first.hips)
    return body.forward_kinematics(from_columns(one + shares[..., None] * (other - one)), hips)


def swap_sides(body: Body, motion: BodyMotion) -> BodyMotion:
    """Its mirror image, on the same body. A limb without a twin keeps its bends."""
    twins, has_twin = np.arange(len(body)), np.zeros(len(body), bool)
    for chain in body.chains:
        if len(twin := body.bones_of(chain.part, -chain.side, chain.rank)) == len(chain.bones):
            twins[list(chain.bones)], has_twin[list(chain.bones)] = twin, True
    bends = _to_bends(body, motion.rotations)
    bends = np.where(has_twin[:, None, None], MIRROR[:, None] * bends[:, twins] * MIRROR, bends)
    return body.forward_kinematics(_from_bends(body, bends), motion.hips * MIRROR)


def average_rotations(rotations: Floats) -> Floats:
    """Over the first axis."""
    return from_columns(to_columns(rotations).mean(axis=0))


def measure_posture(body: Body, motion: BodyMotion) -> Floats:
    """(B, 3, 3): each bone's mean rotation against its parent."""
    return average_rotations(_to_bends(body, motion.rotations))


def compare_postures(body: Body, one: Floats, other: Floats) -> Floats:
    """(B,): from 0 where two postures have a bone's chain alike, to 1 where they clearly differ."""
    angles, shares = length(to_vectors(one @ inverse(other))), np.zeros(len(body))
    for chain in body.chains:
        shares[list(chain.bones)] = min(1, angles[list(chain.bones)].sum() / CLEAR_DIFFERENCE)
    return shares


def take_posture(body: Body, motion: BodyMotion, posture: Floats, shares: Floats | float) -> BodyMotion:
    """Shifts each bone's mean by its share of the way to that posture. Legs stay as they are, and what bears them."""
    is_free = _find_free_bones(body)
    turns = scale_angles(posture @ inverse(measure_posture(body, motion)), shares * is_free)
    rotations = _from_bends(body, turns @ _to_bends(body, motion.rotations))
    return body.forward_kinematics(np.where(is_free[:, None, None], rotations, motion.rotations), motion.hips)


def meet_poses(body: Body, motion: BodyMotion, first: BodyMotion, last: BodyMotion) -> BodyMotion:
    """From one pose to another. What its own ends differ from them is spread over all of it."""
    bends, shares = _to_bends(body, motion.rotations), smoothstep(np.linspace(0, 1, len(motion)))[:, None]
    early, late = (_to_bends(body, pose.rotations) @ inverse(bends[end]) for pose, end in ((first, 0), (last, -1)))
    turns = scale_angles(np.repeat(late @ inverse(early), len(motion), axis=0), shares) @ early
    hips = motion.hips + (1 - shares) * (first.hips - motion.hips[0]) + shares * (last.hips - motion.hips[-1])
    return body.forward_kinematics(_from_bends(body, turns @ bends), hips)


def find_arms(body: Body) -> Bools:
    """(B,)"""
    return gesture_bones(body, "arms")


def _find_free_bones(body: Body) -> Bools:
    """On more than two legs, the spine carries some of them."""
    held = {Part.LEG, Part.FOOT} | ({Part.HIPS, Part.SPINE} if len(body.legs) > 2 else set())
    is_free = np.isin(range(len(body)), [bone for each in body.chains if each.part not in held for bone in each.bones])
    for leg in body.legs:
        is_free[body.parents[leg.upper[0]]] &= len(body.legs) <= 2
    return is_free


def _to_bends(body: Body, rotations: Floats) -> Floats:
    bends = inverse(rotations[:, body.parents]) @ rotations
    bends[:, 0] = rotations[:, 0]
    return bends


def _from_bends(body: Body, bends: Floats) -> Floats:
    rotations = bends.copy()
    for bone in range(1, len(body)):
        rotations[:, bone] = rotations[:, body.parents[bone]] @ bends[:, bone]
    return rotations
