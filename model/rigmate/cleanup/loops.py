"""Loops: their last frame is their first, a lap further on."""

from dataclasses import replace

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import HORIZONTAL, UP, Floats, Ints, accumulate_steps, length
from ..core.rotations import about_y, from_columns, rotate, to_columns, twist_about_y
from ..models.base import Sample
from ..models.sampling.loops import LEAST_TRAVEL, LEAST_TURN

MARGIN = 45  # frames on both sides, so that whatever smooths the loop sees across its seam
LEAST_VEER = np.radians(15)


def extend_loop(motion: BodyMotion, margin: int = MARGIN) -> BodyMotion:
    """With so many more frames before and after."""
    period, (turn, shift) = len(motion) - 1, _measure_lap(motion)
    numbers, frames = np.divmod(np.arange(-margin, period + margin + 1), period)
    origins = {0: np.zeros(3)}
    for lap in range(1, numbers.max() + 1):
        origins[lap] = rotate(about_y(turn), origins[lap - 1]) + shift
    for lap in range(-1, numbers.min() - 1, -1):
        origins[lap] = rotate(about_y(-turn), origins[lap + 1] - shift)
    return motion[frames].rotate(about_y(turn * numbers)).translate(np.array([origins[lap] for lap in numbers]))


def extend_sample(sample: Sample) -> Sample:
    period = len(sample.motion) - 1
    frames: Ints = np.arange(-MARGIN, period + MARGIN + 1) % period
    pose_mask, root_mask = sample.pose_mask[frames], sample.root_mask[frames]
    pose_mask[frames == 0] |= sample.pose_mask[-1]
    root_mask[frames == 0] |= sample.root_mask[-1]
    contacts = None if sample.contacts is None else sample.contacts[frames]
    is_aloft = None if sample.is_aloft is None else sample.is_aloft[frames]
    extended = replace(sample, motion=extend_loop(sample.motion), pose_mask=pose_mask, root_mask=root_mask)
    return replace(extended, contacts=contacts, is_aloft=is_aloft)


def close_seam(body: Body, motion: BodyMotion) -> BodyMotion:
    """Spreads what little the last pose differs from the first over the whole lap."""
    shares = np.linspace(0, 1, len(motion))
    misses = to_columns(about_y(_measure_lap(motion)[0]) @ motion.rotations[0]) - to_columns(motion.rotations[-1])
    rotations = from_columns(to_columns(motion.rotations) + shares[:, None, None] * misses)
    return body.forward_kinematics(rotations, motion.hips + shares[:, None] * (motion.hips[0] - motion.hips[-1]) * UP)


def align_start(motion: BodyMotion, like: BodyMotion) -> BodyMotion:
    """From where `like` starts, and facing as it does."""
    turn = _turn(motion.rotations[0, 0], like.rotations[0, 0])
    return motion.translate(-motion.hips[0] * HORIZONTAL).rotate(about_y(turn)).translate(like.hips[0] * HORIZONTAL)


def straighten(body: Body, motion: BodyMotion) -> BodyMotion:
    """A game repeats a lap many times, so a slight turn, veer or creep would add up."""
    turn, shares = _measure_lap(motion)[0], np.linspace(0, 1, len(motion))
    if abs(turn) > LEAST_TURN:
        return motion
    motion = body.veer(motion, -turn * shares)
    travel = (motion.hips[-1] - motion.hips[0]) * HORIZONTAL
    if length(travel) < LEAST_TRAVEL:
        return motion.translate(-shares[:, None] * travel)
    veer = (np.arctan2(travel[0], travel[2]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    return motion.rotate(about_y(-veer * (abs(veer) < LEAST_VEER)))


def make_loop_in_place(motion: BodyMotion) -> BodyMotion:
    """Takes a lap's travel and turn out at a steady rate, so that the last frame is the first."""
    turn, shares = _measure_lap(motion)[0], np.linspace(0, 1, len(motion))
    unturn, steps = about_y(-turn * shares), np.diff(motion.hips * HORIZONTAL, axis=0)
    steady = rotate(about_y(turn * shares[:-1]), rotate(unturn[:-1], steps).mean(axis=0))
    belt = accumulate_steps(steady + (steps - steady).mean(axis=0))
    start = motion.hips[0] * HORIZONTAL
    return motion.translate(-belt - start).rotate(unturn).translate(start)


def _turn(before: Floats, after: Floats) -> float:
    return float(np.angle(twist_about_y(after @ before.T)))


def _measure_lap(motion: BodyMotion) -> tuple[float, Floats]:
    """The turn about Y and the shift that take the first frame to the last."""
    turn = _turn(motion.rotations[0, 0], motion.rotations[-1, 0])
    return turn, (motion.hips[-1] - rotate(about_y(turn), motion.hips[0])) * HORIZONTAL
