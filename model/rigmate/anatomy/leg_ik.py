"""Inverse kinematics for any number of legs, of any number of bones."""

import numpy as np

from ..core.arrays import HORIZONTAL, UP, Floats, cross, length, project_off, unit
from ..core.rotations import from_vectors, inverse, rotate, rotation_between
from .body import Body, BodyMotion, Plan

HABIT_SHARE = 0.3  # radians of the leg's habitual bend that are mixed in, so that a straight leg knows how to fold
WRONG_WAY = 0.25  # a bend against that habit is a slip up to here, and meant beyond twice this
TRUST, TRUST_IN_PEOPLE = 0.08, 10.0  # in the bend that a leg was built with, against the one that the clip shows
TRUST_IN_ARMS, FLIPPED = 0.5, np.array([1, 1, -1])
DEEPEST_FOLD = np.radians(95)  # of a bone against the line from hip to ankle
CLEAR_BEND = np.sin(np.radians(20))
TIGHTEST_LIFT = 0.5  # of a leg's length
BISECTIONS = 9


def place_ankles(body: Body, motion: BodyMotion, targets: Floats) -> BodyMotion:
    """Brings the ankles to `targets` (F, legs, 3), or as near as they reach. Feet keep their rotation.

    All of a leg's bends open or close together, so it keeps its shape.
    """
    rotations, sockets = motion.rotations.copy(), sockets_of(body, motion)
    trust = TRUST_IN_PEOPLE if body.plan == Plan.HUMANOID else TRUST
    for count in {len(leg.upper) for leg in body.legs}:
        legs = [number for number, leg in enumerate(body.legs) if len(leg.upper) == count]
        bones = np.array([body.legs[number].upper for number in legs])
        vectors, spans = rotate(rotations[:, bones], body.vectors[bones]), (targets - sockets)[:, legs]
        built, thighs = body.vectors[bones], rotations[:, bones[:, :1]]
        hinged = _limit_hinges(vectors, rotations[:, bones], built)
        folded = _fold(hinged, thighs, built, length(spans), trust * usual_bends(built)) if count > 1 else vectors
        turns = rotation_between(folded.sum(axis=2), spans)[:, :, None] @ rotation_between(vectors, folded)
        is_there = length(vectors.sum(axis=2) - spans).max(axis=0) < 1e-9  # a leg that is on target stays untouched
        rotations[:, bones] = np.where(is_there[..., None, None, None], np.eye(3), turns) @ rotations[:, bones]
    return body.forward_kinematics(rotations, motion.hips)


def shift_ankles(body: Body, motion: BodyMotion, shifts: Floats) -> BodyMotion:
    """By (F, legs, 3), as far as `limit_folding` allows."""
    return place_ankles(body, motion, limit_folding(body, motion, motion.tips[:, body.ankles] + shifts))


def limit_folding(body: Body, motion: BodyMotion, targets: Floats) -> Floats:
    """Lowers the ankles' `targets` that would fold a leg tighter than it is, and by over half.

    A short leg with a large foot would else be lifted up to its socket, where its knee spins round.
    """
    sockets = sockets_of(body, motion)
    least = np.minimum(length(motion.tips[:, body.ankles] - sockets), TIGHTEST_LIFT * measure_legs(body))
    drops = np.sqrt(np.maximum(least**2 - length((targets - sockets) * HORIZONTAL) ** 2, 0))
    highest = np.maximum(sockets[..., 1] - drops, motion.tips[:, body.ankles, 1])
    return targets - (np.maximum(targets[..., 1] - highest, 0) * (drops > 0))[..., None] * UP


def sockets_of(body: Body, motion: BodyMotion) -> Floats:
    """(F, legs, 3)"""
    return body.locate_heads(motion, [leg.upper[0] for leg in body.legs])


def measure_legs(body: Body) -> Floats:
    """(legs,): from the socket to the ankle, when straight."""
    return np.array([length(body.vectors[list(leg.upper)]).sum() for leg in body.legs])


def measure_bends(body: Body, reach: Floats) -> Floats:
    """Of legs that reach so far (F, legs): 0 if straight, and 1 if folded. For two bones, the sine of half the bend."""
    return np.maximum(1 - (reach / np.maximum(measure_legs(body), 1e-9)) ** 2, 0) ** 0.5


def socket_heights(body: Body, motion: BodyMotion) -> Floats:
    """(F, pairs of legs), from the rear: as shares of their heights in the neutral stance."""
    built = np.maximum(body.heads[[leg.upper[0] for leg in body.legs], 1], 0.1)
    return (sockets_of(body, motion)[..., 1] / built).reshape(len(motion), -1, 2).mean(axis=2)


def _limit_hinges(vectors: Floats, rotations: Floats, built: Floats) -> Floats:
    """A joint that was built with a clear bend, as an elbow or a hock is, does not bend the other way."""
    vectors = vectors.copy()
    hinges = cross(unit(built[:, :-1]), unit(built[:, 1:]))
    for joint in 1 + np.flatnonzero((length(hinges) > CLEAR_BEND).any(axis=0)):
        hinge = hinges[:, joint - 1]
        axes = rotate(rotations[:, :, joint - 1], unit(hinge))
        above, below = vectors[:, :, joint - 1], vectors[:, :, joint]
        bends = np.arctan2((cross(above, below) * axes).sum(-1), (above * below).sum(-1))
        # Far past straight it is no slip, but a leg that is folded right over.
        lacks = np.interp(bends, np.radians([-150, -60, 6]), np.radians([0, 66, 0])) * (length(hinge) > CLEAR_BEND)
        turn = from_vectors(axes * lacks[..., None] / 2)
        vectors[:, :, joint - 1], vectors[:, :, joint] = rotate(inverse(turn), above), rotate(turn, below)
    return vectors


def usual_bends(vectors: Floats) -> Floats:
    """(legs, bones, 3): where each bone leans from the leg's line, as built. A straight leg bends at a forward knee."""
    line = unit(vectors.sum(axis=1, keepdims=True))
    leans = project_off(unit(vectors), line)
    leans[:, :, 2] += 0.02 * np.linspace(1, -1, vectors.shape[1])
    return leans / (length(leans).max(axis=1)[:, None, None] + 1e-12)


def fold_arms(vectors: Floats, upper_arms: Floats, built: Floats, reach: Floats) -> Floats:
    """As `_fold`. A straight arm bends at a backward elbow."""
    return _fold(vectors, upper_arms, built, reach, TRUST_IN_ARMS * usual_bends(built * FLIPPED) * FLIPPED)


def _fold(vectors: Floats, thighs: Floats, built: Floats, reach: Floats, usual: Floats) -> Floats:
    """The bones (F, legs, bones, 3), with their angles to the leg's line changed until they span `reach`."""
    lengths, line = length(vectors)[..., None], unit(vectors.sum(axis=2, keepdims=True))
    directions = unit(vectors)
    leans = project_off(directions, line)
    angles = unit(leans) * np.arctan2(length(leans), (directions * line).sum(-1))[..., None]

    # A leg folds one way all through a clip. Going by each frame alone, a nearly straight one would flip to and fro.
    carried = rotation_between(rotate(thighs, built.sum(axis=1, keepdims=True)), line) @ thighs
    habit = rotate(inverse(carried), angles).mean(axis=0) + usual
    habit = rotate(carried, habit / (length(habit).max(axis=1)[:, None, None] + 1e-12))
    along = (angles * habit).sum((2, 3), keepdims=True) / ((habit**2).sum((2, 3), keepdims=True) + 1e-12)
    angles = angles - np.interp(along, [-2 * WRONG_WAY, -WRONG_WAY, 0], [0, -WRONG_WAY, 0]) * habit
    closing = angles + HABIT_SHARE * habit

    def at(scale: Floats) -> Floats:
        share = scale[..., None, None]
        scaled = np.minimum(share, 1) * angles + np.maximum(share - 1, 0) * closing
        sizes = np.maximum(length(scaled), 1e-30)[..., None]
        return lengths * np.cos(sizes) * line + lengths * np.sin(sizes) / sizes * scaled

    room = np.maximum(DEEPEST_FOLD - length(angles).max(axis=2), 0)
    low, high = np.zeros_like(reach), 1 + room / np.maximum(length(closing).max(axis=2), HABIT_SHARE)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        is_long = length(at(middle).sum(axis=2)) > reach
        low, high = np.where(is_long, middle, low), np.where(is_long, high, middle)
    # The last step is by proportion, which leaves no staircase from frame to frame.
    longer, shorter = (length(at(scale).sum(axis=2)) for scale in (low, high))
    return at(low + (high - low) * np.clip((longer - reach) / (longer - shorter + 1e-15), 0, 1))
