"""Other postures and other amounts of swing. An animator's keys are seldom poses that the corpus has."""

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, Part
from ..core.arrays import Floats
from ..core.rotations import from_columns, from_vectors, to_columns
from ..models.features import CONTACT, decode_poses, encode_poses

SWING_SPREAD = 0.3  # as a logarithm
POSTURE_SPREAD = {Part.SPINE: 0.1, Part.NECK: 0.2, Part.HEAD: 0.2, Part.TAIL: 0.3, Part.ARM: 0.35, Part.HAND: 0.3}
LOW_HIPS = 0.5


def restyled(window: Floats, body: Body, rng: Generator) -> Floats:
    """The hips and the legs stay as they are, and so does all of a body that leans on the floor."""
    poses = decode_poses(body, window)
    legs = [0, *(bone for leg in body.legs for bone in (*leg.upper, *leg.foot))]
    carriers = {*body.parents[legs].tolist(), *legs}
    if body.legs and poses.hips[:, 1].min() < LOW_HIPS:
        return window
    local = poses.rotations[:, body.parents].swapaxes(-1, -2) @ poses.rotations
    swings, postures = np.ones((len(body), 1)), np.zeros((len(body), 3))
    swing_of = {part: np.exp(rng.normal(0, SWING_SPREAD)) for part in POSTURE_SPREAD}
    for chain in body.chains:
        if chain.part in POSTURE_SPREAD and carriers.isdisjoint(chain.bones):
            bones = list(chain.bones)
            swings[bones] = swing_of[chain.part]
            postures[bones] = rng.normal(0, POSTURE_SPREAD[chain.part] / len(bones) ** 0.5, (len(bones), 3))
    columns = to_columns(local)
    local = from_vectors(rng.random() * postures) @ from_columns(columns.mean(0) + swings * (columns - columns.mean(0)))

    rotations = poses.rotations.copy()
    for bone in range(1, len(body)):
        rotations[:, bone] = rotations[:, body.parents[bone]] @ local[:, bone]
    result = encode_poses(body, body.posed(rotations, poses.hips))
    result[:, legs], result[..., CONTACT] = window[:, legs], window[..., CONTACT]
    return result
