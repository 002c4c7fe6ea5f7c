"""Inverse kinematics for any number of legs, of any number of bones."""

import numpy as np

from ..core.arrays import Floats, across, length, unit
from ..core.rotations import between, from_vectors, inverse, rotate
from .body import Body, BodyMotion, Plan

LEAST_BEND = 0.06  # radians of the leg's usual bend that are mixed in, so that a straight leg knows which way to fold
DEEPEST_FOLD = np.radians(95)  # of a bone against the line from hip to ankle
CLEAR_BEND = np.sin(np.radians(20))
HALVINGS = 9


def place_ankles(body: Body, motion: BodyMotion, targets: Floats) -> BodyMotion:
    """Brings the ankles to `targets` (F, legs, 3), or as near as they reach. Feet keep their rotation.

    All of a leg's bends open or close in proportion, so it keeps its shape and no joint can flip.
    """
    rotations, sockets = motion.rotations.copy(), sockets_of(body, motion)
    for count in {len(leg.upper) for leg in body.legs}:
        legs = [number for number, leg in enumerate(body.legs) if len(leg.upper) == count]
        bones = np.array([body.legs[number].upper for number in legs])
        vectors, spans = rotate(rotations[:, bones], body.vectors[bones]), (targets - sockets)[:, legs]
        usual = rotate(rotations[:, bones[:, :1]], _usual_bends(body.vectors[bones]))
        hinged = _hinged(vectors, rotations[:, bones], body.vectors[bones])
        folded = _folded(hinged, usual, length(spans), one_way=body.plan == Plan.HUMANOID) if count > 1 else vectors
        turns = between(folded.sum(axis=2), spans)[:, :, None] @ between(vectors, folded)
        is_there = length(vectors.sum(axis=2) - spans) < 1e-9  # such a pose is somebody's own, and stays
        rotations[:, bones] = np.where(is_there[..., None, None, None], np.eye(3), turns) @ rotations[:, bones]
    return body.posed(rotations, motion.hips)


def sockets_of(body: Body, motion: BodyMotion) -> Floats:
    """(F, legs, 3)"""
    thighs = [leg.upper[0] for leg in body.legs]
    return motion.tips[:, thighs] - rotate(motion.rotations[:, thighs], body.vectors[thighs])


def _hinged(vectors: Floats, rotations: Floats, built: Floats) -> Floats:
    """A joint that was built with a clear bend, as an elbow or a hock is, does not bend the other way."""
    vectors = vectors.copy()
    for joint in range(1, built.shape[1]):
        hinge = np.cross(unit(built[:, joint - 1]), unit(built[:, joint]))
        axes = rotate(rotations[:, :, joint - 1], unit(hinge))
        above, below = vectors[:, :, joint - 1], vectors[:, :, joint]
        bends = np.arctan2((np.cross(above, below) * axes).sum(-1), (above * below).sum(-1))
        # Far past straight it is no slip, but a leg that is folded right over.
        lacks = np.interp(bends, np.radians([-150, -60, 6]), np.radians([0, 66, 0])) * (length(hinge) > CLEAR_BEND)
        turn = from_vectors(axes * lacks[..., None] / 2)
        vectors[:, :, joint - 1], vectors[:, :, joint] = rotate(inverse(turn), above), rotate(turn, below)
    return vectors


def _usual_bends(vectors: Floats) -> Floats:
    """(legs, bones, 3): where each bone leans from the leg's line, as built. A straight leg bends at a forward knee."""
    line = unit(vectors.sum(axis=1, keepdims=True))
    leans = across(unit(vectors), line)
    leans[:, :, 2] += 0.02 * np.linspace(1, -1, vectors.shape[1])
    return leans / (length(leans).max(axis=1)[:, None, None] + 1e-12)


def _folded(vectors: Floats, usual: Floats, reach: Floats, one_way: bool) -> Floats:
    """The bones (F, legs, bones, 3), with their angles to the leg's line scaled until they span `reach`."""
    lengths, line = length(vectors)[..., None], unit(vectors.sum(axis=2, keepdims=True))
    leans, usual = across(unit(vectors), line), across(usual, line)
    if one_way:  # a person's knee that was made a little backwards
        slightly = np.clip(2 - length(leans) / 0.15, 0, 1)[..., None]
        leans -= slightly * np.minimum((leans * unit(usual)).sum(-1, keepdims=True), 0) * unit(usual)
    leans += np.maximum(LEAST_BEND - length(leans).max(axis=2), 0)[..., None, None] * usual
    angles = np.arctan2(length(leans), (unit(vectors) * line).sum(-1))[..., None]
    along, aside = lengths * line, lengths * unit(leans)

    def at(scale: Floats) -> Floats:
        scaled = scale[..., None, None] * angles
        return np.cos(scaled) * along + np.sin(scaled) * aside

    low, high = np.zeros_like(reach), np.maximum(1, DEEPEST_FOLD / (angles.max(axis=(2, 3)) + 1e-9))
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        is_long = length(at(middle).sum(axis=2)) > reach
        low, high = np.where(is_long, middle, low), np.where(is_long, high, middle)
    # The last step is by proportion, which leaves no staircase from frame to frame.
    longer, shorter = (length(at(scale).sum(axis=2)) for scale in (low, high))
    return at(low + (high - low) * np.clip((longer - reach) / (longer - shorter + 1e-15), 0, 1))
