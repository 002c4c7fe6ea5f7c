"""Fits a run to its blend with the walk.

A run's foot leaves long before a walk's, and their blend would drag it until then. So the run's swing is bent a little,
to keep the blend's foot still for as long as that is low, and then clear of the floor. Lifting it at once would also
do, but makes the run's foot snap up.
"""

from dataclasses import replace

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.leg_ik import shift_ankles
from ...cleanup import loops
from ...cleanup.collider import Collider
from ...cleanup.smoothing import LeastSquaresCurves
from ...core.arrays import HORIZONTAL, UP, Bools, Floats, length
from .blends import CLEARANCE, blend_on_rig, find_free_feet
from .planting import FIRM, Footwork, drop_shins
from .transitions import Draft

LOW, DEEPEST = 0.03, 0.04  # hip heights above and in the floor, of a foot that is down in the blend
LONGEST_HOLD, LARGEST_SHIFT = 0.35, 0.45  # hip heights that the run's foot is moved: to hold it, and in all
FURTHEST_IN = 0.2  # of the way to the other foot, which it would else hit in a strafe
HOLD_SECONDS, LIFT_WEIGHT, STIFF_SECONDS, CENTRING = 0.1, 2.0, 1 / 30, 0.2
ROUNDS = 3


def fit_run_to_walk(binding: Binding, collider: Collider, run: Draft, walk: Draft) -> Draft:
    """The two go the same way, and land together."""
    body, feet, footwork, motion = collider.body, drop_shins(collider), run.footwork, run.motion
    times = np.linspace(0, len(walk.motion) - 1, len(motion))
    walking = loops.extend_loop(walk.motion, 4).at(4 + times)
    may_stand = walk.footwork.planted[((times[1:] + times[:-1]) / 2).astype(int)]
    stands = _prolong_stances(feet, blend_on_rig(binding, walking, motion), footwork, may_stand)
    holds = HOLD_SECONDS * footwork.fps * (stands.planted & ~footwork.planted)
    wanted = np.where(stands.in_flight & ~stands.down, CLEARANCE, -DEEPEST)
    ankles, is_free = motion.tips[:, body.ankles], find_free_feet(feet, footwork)
    is_lifted = np.zeros(is_free.shape, bool)
    for _ in range(ROUNDS):
        mixed, shifts = blend_on_rig(binding, walking, motion), motion.tips[:, body.ankles] - ankles
        lacks = wanted - feet.clearances(mixed)
        is_lifted |= lacks > 0
        # The blend gets half of what the run's foot is moved by.
        steps, rises = np.diff(shifts, axis=0) - 2 * feet.slides(mixed), shifts[:-1, :, 1:2] + 2 * lacks[:-1, :, None]
        shifts = _fit_swings(is_free, 1, holds, steps, footwork.fps) * HORIZONTAL
        shifts += _fit_swings(is_free, 0, LIFT_WEIGHT * is_lifted[:-1], rises, footwork.fps).clip(0) * UP
        shifts *= (LARGEST_SHIFT / np.maximum(length(shifts).max(axis=0), LARGEST_SHIFT))[:, None]
        motion = shift_ankles(body, run.motion, shifts)
    return replace(run, motion=motion)


def _prolong_stances(feet: Collider, mixed: BodyMotion, footwork: Footwork, may_stand: Bools) -> Footwork:
    """While a foot stays low in the blend, and has not slid too far to be held."""
    clearances, slides = feet.clearances(mixed), feet.slides(mixed) * HORIZONTAL
    may_stand = may_stand & (np.minimum(clearances[1:], clearances[:-1]) < LOW)
    planted, slid, sides = footwork.planted, np.zeros(slides.shape), feet.body.tips[feet.body.ankles, 0]
    for _ in range(len(planted)):
        slid = (np.roll(slid, 1, axis=0) + slides) * ~footwork.planted[..., None]
        is_near = (2 * length(slid) < LONGEST_HOLD) & (slid[..., 0] * sides < FURTHEST_IN * sides**2)
        planted = planted | np.roll(planted, 1, axis=0) & may_stand & is_near
    return replace(footwork, planted=planted)


def _fit_swings(is_free: Bools, order: int, weights: Floats, goals: Floats, fps: float) -> Floats:
    """Smooth shifts (F, legs, axes) of a cycle's free feet, whose values or steps are near `goals` (F - 1, ...)."""
    count, legs, axes = goals.shape
    frames = np.arange(3 * count + 1) % count  # the middle one of three laps sees across the seam
    curves, rows = LeastSquaresCurves(legs, len(frames), axes), frames[: len(frames) - order]
    for leg in range(legs):
        curves.add_term({leg: 1}, 0, np.where(is_free[frames, leg], CENTRING, FIRM))
        curves.add_term({leg: 1}, 2, (STIFF_SECONDS * fps) ** 2)
        curves.add_term({leg: 1}, order, weights[rows, leg], goals[rows, leg])
    return curves.solve()[count + frames[: count + 1]] * is_free[..., None]
