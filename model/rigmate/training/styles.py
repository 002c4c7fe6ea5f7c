"""Changes to what a window's upper body does. The hips and the legs, and whatever carries them, stay as they are."""

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, Part
from ..core.arrays import Bools, Floats
from ..core.rotations import from_columns, from_vectors, inverse, to_columns
from ..models.features import CONTACT, decode_poses, encode_poses

SWING_SPREAD = 0.3  # as a logarithm
POSTURE_SPREAD = {Part.SPINE: 0.1, Part.NECK: 0.2, Part.HEAD: 0.2, Part.TAIL: 0.3, Part.ARM: 0.35, Part.HAND: 0.3}
LOW_HIPS = 0.5  # below this, the upper body may be leaning on the floor


def restyled(window: Floats, body: Body, rng: Generator) -> Floats:
    """With other postures and other amounts of swing. An animator's keys are seldom poses that the corpus has."""
    if not _is_up(window, body):
        return window
    swings, postures = np.ones((len(body), 1)), np.zeros((len(body), 3))
    swing_of = {part: np.exp(rng.normal(0, SWING_SPREAD)) for part in POSTURE_SPREAD}
    for chain in (chain for chain in body.chains if chain.part in POSTURE_SPREAD):
        bones = list(chain.bones)
        swings[bones] = swing_of[chain.part]
        postures[bones] = rng.normal(0, POSTURE_SPREAD[chain.part] / len(bones) ** 0.5, (len(bones), 3))
    columns = to_columns(_bends(window, body))
    swung = from_columns(columns.mean(axis=0) + swings * (columns - columns.mean(axis=0)))
    return _with_bends(window, body, from_vectors(rng.random() * postures) @ swung)


def grafted(window: Floats, other: Floats, kept: Bools, body: Body) -> Floats:
    """The kept bones do as in `other`: an edit gives some bones a new action, and leaves the rest at the old one."""
    if len(set(kept[_is_bearing(body)])) > 1 or not (_is_up(window, body) and _is_up(other, body)):
        return window
    bends = np.where(kept[:, None, None], _bends(other, body), _bends(window, body))
    return _with_bends(other if kept[0] else window, body, bends)


def _is_up(window: Floats, body: Body) -> bool:
    return not body.legs or bool(decode_poses(body, window).hips[:, 1].min() > LOW_HIPS)


def _is_bearing(body: Body) -> Bools:
    bearing = np.isin(range(len(body)), [0, *(bone for leg in body.legs for bone in (*leg.upper, *leg.foot))])
    for bone in range(len(body) - 1, 0, -1):
        bearing[body.parents[bone]] |= bearing[bone]
    return bearing


def _bends(window: Floats, body: Body) -> Floats:
    """Each bone's rotation against its parent's."""
    rotations = decode_poses(body, window).rotations
    return inverse(rotations[:, body.parents]) @ rotations


def _with_bends(window: Floats, body: Body, bends: Floats) -> Floats:
    poses, bearing = decode_poses(body, window), _is_bearing(body)
    rotations = poses.rotations.copy()
    for bone in np.flatnonzero(~bearing):
        rotations[:, bone] = rotations[:, body.parents[bone]] @ bends[:, bone]
    result = encode_poses(body, body.posed(rotations, poses.hips))
    result[:, bearing], result[..., CONTACT] = window[:, bearing], window[..., CONTACT]
    return result
