"""Makes a take's speed, direction and turn exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion, Part
from ..anatomy.leg_ik import place_ankles
from ..cleanup import loops
from ..cleanup.collider import Collider
from ..cleanup.contacts import WALKING_SPEED
from ..cleanup.foot_scraping import lift_scraping_feet
from ..core.arrays import HORIZONTAL, Bools, Floats, accumulate_steps, length, smoothstep
from ..core.rotations import about_y, inverse, rotate, twist_about_y
from ..models.features import heading_of
from .footsteps import bridge_stances, find_stances, measure_stepping, move_body

STRIDE_SCALES = 0.3, 1.35  # beyond these, and the angles below, legs would no longer look as they were made
LONGEST_LEAP = 1.7  # in place of the second, in a run, which gains much of it in the air
WIDEST_VEER, WIDEST_TURN = np.radians(35), np.radians(70)
STRIDE_SECONDS, EASE_SECONDS = 1.1, 0.3
GROUNDED = 0.9  # of the frames; a gait that has a foot down in fewer is a run
UNDER_WAY = 0.25  # hip heights a second
WIDEST_SWAY = np.radians(15)


@dataclass(frozen=True)
class Stretch:
    """What frames `start` to `stop` must measure. None leaves a measure open."""

    start: int
    stop: int
    speed: float | None = None  # hip heights a second
    direction: float | None = None  # degrees
    turn: float | None = None  # degrees
    pivots: bool = False  # the middle of the feet ends where it began


def steer(
    collider: Collider, motion: BodyMotion, stretches: Sequence[Stretch], fps: float, *, loop: bool, is_placed: bool
) -> BodyMotion:
    """Later stretches overrule earlier ones. Unless it `is_placed`, the take also starts out facing straight ahead."""
    body, count = collider.body, len(motion)
    whole, lap = (loops.extend_loop(motion), slice(loops.MARGIN, -loops.MARGIN)) if loop else (motion, slice(None))
    walks = _find_walking(motion, stretches, fps)
    whole = bridge_stances(collider, whole, np.pad(walks, lap.start or 0, mode="wrap"), fps)
    motion = whole[lap]
    down, twist = find_stances(collider, whole, fps), heading_of(whole.rotations[:, 0], blur=0)
    twist -= 2 * np.pi * np.round(twist[lap][0] / (2 * np.pi))
    whole_facing = _remove_sway(whole, twist, fps)
    facing = whole_facing[lap]
    steps = rotate(about_y(-facing[:-1]), np.diff(motion.hips * HORIZONTAL, axis=0))
    stepping, rates = measure_stepping(body, whole, down, fps)[lap][: count - 1], np.zeros(count - 1)
    for each in stretches:
        own = slice(each.start, min(each.stop, count - 1))
        if not len(steps[own]):
            continue
        steps[own] = _fit_steps(steps[own], each, fps)
        if each.turn is not None:
            lack = np.radians(each.turn) - (np.diff(facing) + rates)[own].sum()
            rates[own] += np.clip(lack, -WIDEST_TURN, WIDEST_TURN) * stepping[own] / stepping[own].sum()

    start = 0.0 if is_placed else -float(facing[0])
    if not is_placed and all(each.turn == 0 for each in stretches):
        start = -float((facing + accumulate_steps(rates)).mean())
    frames = np.arange(len(whole) - 1) - (lap.start or 0)
    turns = accumulate_steps(rates[frames % (count - 1)])
    turns += start - turns[lap][0]
    hips = accumulate_steps(rotate(about_y((whole_facing + turns)[:-1]), steps[frames % (count - 1)]))
    for each in (each for each in stretches if each.pivots and not loop and each.start < count - 1):
        hips -= _measure_wander(body, hips, whole_facing + turns, stepping, each)
    shifts = hips - hips[lap][0] - (whole.hips - motion.hips[0]) * HORIZONTAL
    moved = move_body(body, whole, down, shifts, turns, fps)
    moved = (lift_scraping_feet(collider, moved, fps) if _is_a_run(moved, down, fps) else moved)[lap]
    if loop:
        return loops.close_seam(body, moved)
    ends = np.array([not is_placed, any(each.turn is not None for each in stretches)], float)
    return _square_hips(body, moved, (twist - whole_facing)[[0, -1]] * ends, ends, fps)


def _measure_wander(body: Body, hips: Floats, headings: Floats, stepping: Floats, pivot: Stretch) -> Floats:
    """(F, 3): how far the middle of the feet gets in a pivot, shared out over its steps."""
    ends = [pivot.start, min(pivot.stop, len(hips) - 1)]
    middles = hips[ends] + rotate(about_y(headings[ends]), (body.tips[body.ankles].mean(axis=0) - body.tips[0]))
    shares = accumulate_steps(stepping * np.isin(np.arange(len(stepping)), range(*ends)))
    return shares[:, None] / shares[-1] * (middles[1] - middles[0])


def _find_walking(motion: BodyMotion, stretches: Sequence[Stretch], fps: float) -> Bools:
    """(F,): the frames of those stretches that are too slow for a flight between steps."""
    speeds = length(np.diff(motion.hips * HORIZONTAL, axis=0)) * fps
    walks, runs = np.zeros((2, len(motion)), bool)
    for each in (each for each in stretches if each.start < min(each.stop, len(speeds))):
        own = slice(each.start, each.stop)
        (walks if (each.speed or speeds[own].mean()) < WALKING_SPEED else runs)[own] = True
    return walks & ~runs


def _is_a_run(motion: BodyMotion, down: Bools, fps: float) -> bool:
    """Its flights may be so brief that a foot is down in every frame."""
    speed = length(np.diff(motion.hips * HORIZONTAL, axis=0)).mean() * fps
    return bool(down.any() and (down.any(axis=1).mean() < GROUNDED or speed > WALKING_SPEED))


def _remove_sway(motion: BodyMotion, twist: Floats, fps: float) -> Floats:
    """(F,): the way that the body faces. While it is under way, its hips swing about that with each step."""
    window = min(round(STRIDE_SECONDS * fps) | 1, (len(twist) - 1) | 1)
    if window < 3:
        return twist
    # A line is fitted around each frame. SciPy's Savitzky-Golay filter does the same, but takes long to import.
    frames, times = np.arange(len(twist)), np.arange(window) - window // 2
    middles = frames.clip(window // 2, len(twist) - 1 - window // 2)
    windows = sliding_window_view(np.column_stack([twist, motion.hips * HORIZONTAL]), window, axis=0)
    means, rates = (each[middles - window // 2] for each in (windows.mean(axis=2), windows @ times / (times @ times)))
    sway = np.clip(twist - means[:, 0] - rates[:, 0] * (frames - middles), -WIDEST_SWAY, WIDEST_SWAY)
    return twist - sway * smoothstep(length(rates[:, 1:]) * fps / UNDER_WAY - 1.0)


def _fit_steps(steps: Floats, stretch: Stretch, fps: float) -> Floats:
    """Scales and turns the travel in steps (F, 3), but not the sway about it."""
    own = steps[:, 2] + 1j * steps[:, 0]
    if abs(mean := own.mean()) * fps < 0.02:
        return steps
    longest = LONGEST_LEAP if abs(mean) * fps > WALKING_SPEED else STRIDE_SCALES[1]
    scale = 1.0 if stretch.speed is None else np.clip(stretch.speed / fps / abs(mean), STRIDE_SCALES[0], longest)
    veer = 0.0 if stretch.direction is None else np.angle(np.exp(1j * np.radians(stretch.direction)) / mean)
    pace = np.abs(gaussian_filter1d(own, EASE_SECONDS * fps))
    own = own + mean * (scale * np.exp(1j * np.clip(veer, -WIDEST_VEER, WIDEST_VEER)) - 1) * pace / pace.mean()
    return np.stack([own.imag, 0 * own.real, own.real], axis=1)


def _square_hips(body: Body, motion: BodyMotion, sway: Floats, ends: Floats, fps: float) -> BodyMotion:
    """Takes that sway out of the hips at the first and last frames, so that those alone show the turn."""
    since = np.arange(float(len(motion))) / (EASE_SECONDS * fps)
    eases = np.column_stack([smoothstep(1.0 - since), smoothstep(1.0 - since[::-1])])
    rotations = motion.rotations.copy()
    rotations[:, 0] = about_y(-eases @ sway) @ rotations[:, 0]
    if tail := list(body.bones_of(Part.TAIL)):  # an animal's root bone is often the first of its tail
        swings = np.angle(twist_about_y(rotations[[0, -1], tail[0]] @ inverse(rotations[[0, -1], 0]))) * ends
        rotations[:, tail] = about_y(-eases @ swings)[:, None] @ rotations[:, tail]
    return place_ankles(body, body.forward_kinematics(rotations, motion.hips), motion.tips[:, body.ankles])
