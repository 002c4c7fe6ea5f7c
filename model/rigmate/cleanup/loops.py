"""Loops: their last frame is their first, a lap further on."""

from dataclasses import replace

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import HORIZONTAL, UP, Floats, Ints, length, walked
from ..core.rotations import about_y, from_columns, rotate, to_columns, twist_about_y
from ..models.base import Sample
from ..models.sampling.loops import LEAST_TRAVEL, LEAST_TURN

MARGIN = 45  # frames on both sides, so that whatever smooths the loop sees across its seam
LEAST_VEER = np.radians(15)


def laps(motion: BodyMotion, margin: int = MARGIN) -> BodyMotion:
    """With so many more frames before and after."""
    period, (turn, shift) = len(motion) - 1, _lap(motion)
    numbers, frames = np.divmod(np.arange(-margin, period + margin + 1), period)
    origins = {0: np.zeros(3)}
    for lap in range(1, numbers.max() + 1):
        origins[lap] = rotate(about_y(turn), origins[lap - 1]) + shift
    for lap in range(-1, numbers.min() - 1, -1):
        origins[lap] = rotate(about_y(-turn), origins[lap + 1] - shift)
    return motion[frames].turned(about_y(turn * numbers)).moved(np.array([origins[lap] for lap in numbers]))


def repeated(sample: Sample) -> Sample:
    period = len(sample.motion) - 1
    frames: Ints = np.arange(-MARGIN, period + MARGIN + 1) % period
    posed, placed = sample.posed[frames], sample.placed[frames]
    posed[frames == 0] |= sample.posed[-1]
    placed[frames == 0] |= sample.placed[-1]
    contacts = None if sample.contacts is None else sample.contacts[frames]
    return replace(sample, motion=laps(sample.motion), contacts=contacts, posed=posed, placed=placed)


def closed(body: Body, motion: BodyMotion) -> BodyMotion:
    """Spreads what little the last pose differs from the first over the whole lap."""
    shares = np.linspace(0, 1, len(motion))
    misses = to_columns(about_y(_lap(motion)[0]) @ motion.rotations[0]) - to_columns(motion.rotations[-1])
    rotations = from_columns(to_columns(motion.rotations) + shares[:, None, None] * misses)
    return body.posed(rotations, motion.hips + shares[:, None] * (motion.hips[0] - motion.hips[-1]) * UP)


def restarted(motion: BodyMotion, like: BodyMotion) -> BodyMotion:
    """From where `like` starts, and facing as it does."""
    turn = _turn(motion.rotations[0, 0], like.rotations[0, 0])
    return motion.moved(-motion.hips[0] * HORIZONTAL).turned(about_y(turn)).moved(like.hips[0] * HORIZONTAL)


def straightened(body: Body, motion: BodyMotion) -> BodyMotion:
    """A game repeats a lap many times, so a slight turn, veer or creep would add up."""
    turn, shares = _lap(motion)[0], np.linspace(0, 1, len(motion))
    if abs(turn) > LEAST_TURN:
        return motion
    motion = body.veered(motion, -turn * shares)
    travel = (motion.hips[-1] - motion.hips[0]) * HORIZONTAL
    if length(travel) < LEAST_TRAVEL:
        return motion.moved(-shares[:, None] * travel)
    veer = (np.arctan2(travel[0], travel[2]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    return motion.turned(about_y(-veer * (abs(veer) < LEAST_VEER)))


def on_a_treadmill(motion: BodyMotion) -> BodyMotion:
    """Takes a lap's travel and turn out at a steady rate, so that the last frame is the first."""
    turn, shares = _lap(motion)[0], np.linspace(0, 1, len(motion))
    unturn, steps = about_y(-turn * shares), np.diff(motion.hips * HORIZONTAL, axis=0)
    steady = rotate(about_y(turn * shares[:-1]), rotate(unturn[:-1], steps).mean(axis=0))
    belt = walked(steady + (steps - steady).mean(axis=0))
    start = motion.hips[0] * HORIZONTAL
    return motion.moved(-belt - start).turned(unturn).moved(start)


def _turn(before: Floats, after: Floats) -> float:
    return float(np.angle(twist_about_y(after @ before.T)))


def _lap(motion: BodyMotion) -> tuple[float, Floats]:
    """The turn about Y and the shift that take the first frame to the last."""
    turn = _turn(motion.rotations[0, 0], motion.rotations[-1, 0])
    return turn, (motion.hips[-1] - rotate(about_y(turn), motion.hips[0])) * HORIZONTAL
