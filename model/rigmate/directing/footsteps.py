"""Moves a body over the floor after its feet were planted, and keeps them planted."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion
from ..cleanup.collider import Collider
from ..cleanup.contacts import HANDOVER_SECONDS, LOW, planted_frames
from ..cleanup.foot_locking import plant_feet, reach_ankles
from ..core.arrays import HORIZONTAL, Bools, Floats, accumulate_steps, find_runs, find_short_gaps, length
from ..core.rotations import about_y, rotate
from ..models.base import Sample

TOUCHING, STILL = 0.03, 0.3  # hip heights, and hip heights a second
SHUFFLE = 0.12  # hip heights
LONGEST_SWING = 1.0  # seconds


def find_stances(collider: Collider, motion: BodyMotion, fps: float) -> Bools:
    """(F, legs): where the feet of a cleaned motion stand on the floor."""
    if not collider.body.legs:
        return np.zeros((len(motion), 0), bool)
    return planted_frames(_find_planted_steps(collider, motion, fps))


def join_stances(body: Body, motion: BodyMotion, down: Bools) -> Bools:
    """A foot that only shuffles between two stances stays down. It has no time to get to another stair."""
    down = down.copy()
    for own, ankle in zip(down.T, motion.tips[:, body.ankles].swapaxes(0, 1), strict=True):
        for start, stop in find_short_gaps(own, np.inf):
            own[start:stop] = length(ankle[start : stop + 1] - ankle[start - 1]).max() < SHUFFLE
    return down


def bridge_stances(collider: Collider, motion: BodyMotion, walks: Bools, fps: float) -> BodyMotion:
    """Where a body `walks` (F,), but glides from one stance to the next, its slowest foot is planted."""
    if not collider.body.legs:
        return motion
    planted, clearances = _find_planted_steps(collider, motion, fps), collider.clearances(motion)
    is_low = np.maximum(clearances[1:], clearances[:-1]) < LOW
    slides = np.where(is_low, length(collider.slides(motion) * HORIZONTAL), np.inf)
    may_stand, bridged = is_low.any(axis=1) & walks[:-1], planted.copy()
    for start, stop in find_short_gaps(planted.any(axis=1), HANDOVER_SECONDS * fps):
        if may_stand[start:stop].all():
            bridged[range(start, stop), slides[start:stop].argmin(axis=1)] = True
    if (bridged == planted).all():
        return motion
    bridged[1:-1] |= bridged[:-2] & bridged[2:]  # no foot lifts for one frame
    pose_mask = np.tile(~walks[:, None], len(collider.body))
    return plant_feet(collider, Sample(motion, fps, pose_mask, ~walks, has_its_turn=True), bridged)


def measure_stepping(body: Body, motion: BodyMotion, down: Bools, fps: float) -> Floats:
    """(F - 1,): how much the feet step from each frame to the next. Only then can a body shift unseen."""
    if not body.legs:
        return np.ones(len(motion) - 1)
    steps = length(np.diff(motion.tips[:, body.ankles], axis=0) * HORIZONTAL) * ~(down[1:] & down[:-1])
    return gaussian_filter1d(steps.mean(axis=1), 0.2 * fps, mode="nearest") + 1e-5


def measure_progress(ankle: Floats) -> Floats:
    """(F,) from 0 to 1: how much of its way over the floor a swinging foot has gone."""
    gone = accumulate_steps(length(np.diff(ankle, axis=0) * HORIZONTAL) + 1e-6)
    return gone / gone[-1]


def move_body(body: Body, motion: BodyMotion, down: Bools, shifts: Floats, turns: Floats, fps: float) -> BodyMotion:
    """Shifts the hips by (F, 3), and turns the body about them by (F,). A foot takes its share as it swings."""
    moved = motion.translate(-motion.hips).rotate(about_y(turns)).translate(motion.hips + shifts)
    if not down.any():
        return moved
    frames, rotations, ankles = np.arange(len(motion)), moved.rotations.copy(), motion.tips[:, body.ankles].copy()
    curves = np.column_stack([motion.hips, shifts, turns]).T
    for number, leg in enumerate(body.legs):
        times = _hold_in_stance(ankles[:, number], down[:, number], fps)
        pivot, shift, turn = np.split(np.column_stack([np.interp(times, frames, each) for each in curves]), [3, 6], 1)
        ankles[:, number] = pivot + shift + rotate(about_y(turn[:, 0]), ankles[:, number] - pivot)
        rotations[:, leg.foot] = about_y(turn) @ motion.rotations[:, leg.foot]
    fade = np.ones((len(motion), len(body.legs) + 1))
    return reach_ankles(body, body.forward_kinematics(rotations, moved.hips), ankles, down, fade, fps)


def _find_planted_steps(collider: Collider, motion: BodyMotion, fps: float) -> Bools:
    """(F - 1, legs)"""
    is_low = collider.clearances(motion) < TOUCHING
    return is_low[1:] & is_low[:-1] & (length(collider.slides(motion) * HORIZONTAL) * fps < STILL)


def _hold_in_stance(ankle: Floats, down: Bools, fps: float) -> Floats:
    """(F,): the frame whose shift the foot has. In a stance it is the middle one, or the clip's first."""
    frames = np.arange(len(down), dtype=float)
    times = frames.copy()
    for start, stop in find_runs(down):
        times[start:stop] = (start + stop - 1) / 2 if start or stop < LONGEST_SWING * fps else 0
    for start, stop in find_runs(~down):
        span = slice(max(start - 1, 0), min(stop + 1, len(down)))
        first, last = times[span][[0, -1]]
        if len(ankle[span]) <= LONGEST_SWING * fps + 2:
            times[span] = first + measure_progress(ankle[span]) * (last - first)
        else:  # it goes along with the body
            times[span] = np.linspace(first, last, len(ankle[span]))
    return times
