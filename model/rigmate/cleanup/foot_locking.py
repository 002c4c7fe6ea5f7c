"""Keeps planted feet still and on the floor, for any number of legs.

The hips and each foot get a shift over time. All are solved together: planted feet must not move, and the legs should
change as little and as smoothly as they can. So what the feet slide in common ends up in the body's travel.
"""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from ..anatomy.body import Body, BodyMotion
from ..anatomy.leg_ik import measure_bends, measure_legs, place_ankles, sockets_of
from ..core.arrays import (
    HORIZONTAL,
    UP,
    Bools,
    Floats,
    accumulate_steps,
    cross,
    find_runs,
    find_short_gaps,
    length,
    smoothstep,
    unit,
)
from ..core.curve_correction import EXACT, fit_correction
from ..models.base import Sample
from .collider import Collider
from .contacts import SHORT_GAP_SECONDS, planted_frames, release_keyed_feet
from .smoothing import LeastSquaresCurves, envelope

FIRM = 300.0  # the weight of what must hold; keeping a leg as it was has weight 1
KEYED, ON_PATH = 10 * FIRM, 3.0  # the weights of a key, and of a waypoint
AT_ITS_HEIGHT = 10.0  # the weight of the hips' height between near keys
LEVEL_SECONDS, KEY_SECONDS = 0.5, 0.2  # for which a key's floor holds, and its leg is left as it is
LEG_SECONDS, SPIN_SECONDS, HEIGHT_SECONDS = 0.06, 0.12, 0.15  # over which a correction of each is spread
TRAVEL_SECONDS = 0.25  # any quicker, and a body lurches with each step
STEP_HEIGHT, STEPPING_SPEED = 0.04, 1.2  # a foot that moves this fast clears the floor by this much
FLIGHT_HEIGHTS = (STEPPING_SPEED, 2.5), (0.0, 0.08)  # likewise, by speed, while no foot is down
PEEL_SECONDS, LANDING_SPEED = 0.07, 1.2
LOADING_SECONDS, BORNE = 0.25, 0.5  # in which a foot takes the body's weight, and the share at which it must be down
KNEE, SWINGING_KNEE = 1.5, 0.2  # the weights of the bend of a folded knee that bears the body, and of a free one
NEARLY_STRAIGHT = 0.25  # the bend below which a knee's weight grows no more
UPRIGHT = 0.5  # the sine of the slope at which a leg's ankle half makes up for its shift by rising
STRAIGHTEST = 0.999  # of a leg's length; a knee that locks, pops
DEEPEST_DIP = 0.06  # of the hips, towards the one foot that bears them
SPARE_DIP = 0.015  # towards any other; more would turn a walk into a creep
ANIMALS_SPARE_DIP = 0.035  # on four legs or more, which are bent anyway, and of which some are always down
STANDING_SPEED = 0.3
FAR = 1e6  # frames


def plant_feet(collider: Collider, sample: Sample, planted: Bools) -> BodyMotion:
    """`planted` is (F - 1, legs)."""
    body, fps = collider.body, sample.fps
    is_keyed = sample.pose_mask[:, [*body.ankles, 0]] & sample.root_mask[:, None]
    planted = release_keyed_feet(collider, sample.motion, planted, is_keyed[:, :-1], fps)
    down, may_turn = planted_frames(planted), np.cumsum(sample.root_mask[::-1])[::-1][:-1] == 0
    motion = _remove_spin(body, sample.motion, planted, may_turn & (not sample.has_its_turn), fps)
    clearances = collider.clearances(motion)
    slides = _measure_planted_slides(collider, motion, clearances * down)
    shifts = np.zeros((len(motion), len(body.legs) + 1, 3))  # the last is the hips'
    shifts[..., [0, 2]] = _solve_horizontal_shifts(slides, planted, is_keyed, sample.root_mask, fps)
    bearing, key_fade = _measure_bearing(down, fps), _fade_near_keys(is_keyed, fps)
    spans = motion.tips[:, body.ankles] - sockets_of(body, motion)
    rises = _compute_rises(spans, shifts[:, :-1] - shifts[:, -1:])
    # The straighter a knee, the more it bends for each centimetre that the hips are too low.
    weights = np.maximum(KNEE * bearing / np.hypot(measure_bends(body, length(spans)), NEARLY_STRAIGHT), SWINGING_KNEE)
    shifts[..., [1]] = _solve_vertical_shifts(clearances, down, weights, rises, is_keyed, fps)
    lacks = np.maximum(rises - shifts[:, :-1, 1] + shifts[:, -1:, 1], 0)  # of a swinging foot, to keep its knee
    most = LANDING_SPEED * _measure_distances(down) / fps + 1e-9
    shifts[:, :-1, 1] += key_fade[:, :-1] * most * np.tanh(lacks / most)

    speeds = length(slides + np.diff(shifts[:, :-1, [0, 2]], axis=0)) * fps
    shifts[:, :-1, 1] += key_fade[:, :-1] * _compute_swing_lifts(clearances + shifts[:, :-1, 1], speeds, down, fps)
    ankles = motion.tips[:, body.ankles] + shifts[:, :-1]
    return reach_ankles(body, motion.translate(shifts[:, -1]), ankles, _find_bearers(down, bearing, fps), key_fade, fps)


def _measure_planted_slides(collider: Collider, motion: BodyMotion, drops: Floats) -> Floats:
    """(F - 1, legs, 2), once the feet have come down by `drops`. That decides which point a rolling foot stands on."""
    tips = motion.tips.copy()
    for leg, drop in zip(collider.body.legs, drops.T, strict=True):
        tips[:, leg.soles, 1] -= drop[:, None]
    return collider.slides(BodyMotion(motion.rotations, tips))[..., [0, 2]]


def _measure_bearing(down: Bools, fps: float) -> Floats:
    """(F, legs): from 0 in the air to 1 where a foot bears the body, which it does not as it lands or leaves."""
    bearing, loading = np.zeros(down.shape), LOADING_SECONDS * fps
    for leg, is_down in enumerate(down.T):
        for start, stop in find_runs(is_down):
            frames = np.arange(start, stop)
            since, until = frames - start + 1 if start else np.inf, stop - frames if stop < len(down) else np.inf
            depths = np.minimum(np.minimum(since, until), loading)
            is_whole = start and stop < len(down)  # then its middle bears the body, however brief it is
            bearing[start:stop, leg] = smoothstep(depths / (depths.max() if is_whole else loading))
    return bearing


def _find_bearers(down: Bools, bearing: Floats, fps: float) -> Bools:
    """(F, legs): what the hips come down to. A foot that is only landing or leaving would turn a walk into a creep."""
    is_walking = _measure_distances(~down.any(axis=1, keepdims=True)) > LOADING_SECONDS * fps
    return (bearing > BORNE) | (is_walking & (bearing == bearing.max(axis=1, keepdims=True)))


def _compute_rises(spans: Floats, shifts: Floats) -> Floats:
    """(F, legs): how far an ankle that is shifted over the floor must rise, to leave its knee as it was."""
    across = length((spans + shifts) * HORIZONTAL)
    drops = np.maximum(length(spans) ** 2 - across**2, (spans[..., 1] / 2) ** 2) ** 0.5
    return (-spans[..., 1] - drops) * _measure_upright(spans)


def _measure_upright(spans: Floats) -> Floats:
    return smoothstep(-unit(spans)[..., 1] / UPRIGHT - 0.5)


def _fade_near_keys(is_keyed: Bools, fps: float) -> Floats:
    """0 at a key, and 1 well away from any. Squared, since a straight knee bends as the root of its foot's lift."""
    return ease_from_marks(is_keyed, KEY_SECONDS * fps) ** 2


def ease_from_marks(marks: Bools, frames: float) -> Floats:
    """(F, N): 0 at a mark, and 1 so many frames from the nearest in its column."""
    return smoothstep(_measure_distances(marks) / frames)


def _measure_distances(marks: Bools) -> Floats:
    """(F, N): the frames to the nearest mark in each column."""
    return np.stack([distance_transform_edt(~each) if each.any() else np.full(len(each), FAR) for each in marks.T], 1)


def _remove_spin(body: Body, motion: BodyMotion, planted: Bools, may_turn: Bools, fps: float) -> BodyMotion:
    """A body that stands on two or more feet cannot turn without them; small errors of heading would add up."""
    weights, steps = planted[..., None], np.diff(motion.hips, axis=0)
    feet = motion.tips[:, body.ankles]
    spokes = feet[:-1] - (feet[:-1] * weights).sum(1, keepdims=True) / np.maximum(weights.sum(1, keepdims=True), 1)
    turning = (cross(spokes, np.diff(feet, axis=0))[..., 1] * planted).sum(axis=1)
    spins = turning / ((length(spokes) ** 2 * planted).sum(axis=1) + 0.002)
    spins = gaussian_filter1d(spins * (length(steps) * fps < STANDING_SPEED), SPIN_SECONDS * fps) * may_turn
    return body.veer(motion, -accumulate_steps(spins))


def _solve_horizontal_shifts(slides: Floats, planted: Bools, is_keyed: Bools, root_mask: Bools, fps: float) -> Floats:
    weights, hips = np.where(planted_frames(planted), 1, 0.5), planted.shape[1]
    curves = _start_leg_problem(weights, np.zeros((*weights.shape, 2)), is_keyed, fps)
    for leg in range(hips):
        curves.add_term({leg: 1}, 1, FIRM * planted[:, leg], -slides[:, leg])
    holds = ON_PATH * (root_mask | _is_between_near_keys(is_keyed, fps))
    holds[np.flatnonzero(root_mask)[[0, -1]] if root_mask.any() else 0] = FIRM
    curves.add_term({hips: 1}, 0, holds)
    curves.add_term({hips: 1}, 1, 0.5)
    curves.add_term({hips: 1}, 2, (TRAVEL_SECONDS * fps) ** 2)
    return curves.solve()


def _solve_vertical_shifts(
    clearances: Floats, down: Bools, weights: Floats, rises: Floats, is_keyed: Bools, fps: float
) -> Floats:
    """Each leg asks, with those `weights` (F, legs), for its ankle to rise by `rises` against the hips."""
    curves, hips = _start_leg_problem(weights, rises[..., None], is_keyed, fps), down.shape[1]
    for leg in range(hips):
        level = _find_levels(clearances[:, leg], is_keyed[:, leg] & down[:, leg], fps)
        curves.add_term({leg: 1}, 0, FIRM * down[:, leg], (level - clearances[:, leg])[:, None])
    curves.add_term({hips: 1}, 0, np.where(_is_between_near_keys(is_keyed, fps), AT_ITS_HEIGHT, 0.2))
    curves.add_term({hips: 1}, 1, HEIGHT_SECONDS * fps)
    curves.add_term({hips: 1}, 2, (HEIGHT_SECONDS * fps) ** 2)
    return curves.solve()


def _find_levels(clearances: Floats, is_keyed: Bools, fps: float) -> Floats:
    """(F,). A foot that was keyed a little above the floor, or in it, is planted there.

    Where keys in a row show it landing or leaving, only the lowest tells of the floor. Their slope would overshoot.
    """
    lowest = clearances.copy()
    for start, stop in find_runs(is_keyed):
        lowest[start:stop] = clearances[start:stop].min()
    levels = fit_correction(lowest, EXACT * is_keyed, fade=LEVEL_SECONDS * fps)
    return levels + fit_correction(clearances - lowest, EXACT * is_keyed, stiffness=0, fade=PEEL_SECONDS * fps)


def _is_between_near_keys(is_keyed: Bools, fps: float) -> Bools:
    """(F,). There the keys tell more of the body's way and height than its feet do."""
    is_between = np.zeros(len(is_keyed), bool)
    for start, stop in find_short_gaps(is_keyed[:, -1], SHORT_GAP_SECONDS * fps):
        is_between[start:stop] = True
    return is_between


def _compute_swing_lifts(clearances: Floats, speeds: Floats, down: Bools, fps: float) -> Floats:
    """A moving foot does not scrape the floor. In a walk it may peel off slowly; in a run it must be off at once."""
    speeds = np.pad(speeds, [(1, 1), (0, 0)], mode="edge")
    speeds, is_borne = np.maximum(speeds[1:], speeds[:-1]), down.any(axis=1, keepdims=True)
    wanted = STEP_HEIGHT * np.clip(speeds / STEPPING_SPEED, 0, 1)
    peeled = np.clip(1 - 2.2 * gaussian_filter1d(1.0 * down, PEEL_SECONDS * fps, axis=0), 0, 1)
    wanted = np.where(is_borne, wanted * peeled, np.maximum(wanted, np.interp(speeds, *FLIGHT_HEIGHTS)))
    return np.maximum(envelope(wanted - clearances, 0.07 * fps) * peeled, np.maximum(wanted - clearances, 0)) * ~down


def _start_leg_problem(weights: Floats, goals: Floats, is_keyed: Bools, fps: float) -> LeastSquaresCurves:
    """Each foot's shift, less that of the hips, is drawn to `goals` (F, legs, axes)."""
    frames, hips, axes = goals.shape
    curves = LeastSquaresCurves(hips + 1, frames, axes)
    for leg in range(hips):
        curves.add_term({leg: 1, hips: -1}, 0, weights[:, leg], goals[:, leg])
        curves.add_term({leg: 1, hips: -1}, 2, (LEG_SECONDS * fps) ** 2)
    for curve in np.flatnonzero(is_keyed.any(axis=0)):
        curves.add_term({curve: 1}, 0, KEYED * is_keyed[:, curve])
    return curves


def reach_ankles(
    body: Body, motion: BodyMotion, ankles: Floats, down: Bools, key_fade: Floats, fps: float
) -> BodyMotion:
    """A leg straightens ever more slowly towards its full length, and the hips come down for what it lacks."""
    full, made = measure_legs(body), length(motion.tips[:, body.ankles] - sockets_of(body, motion))
    easy = made - key_fade[:, :-1] * np.maximum(made - 0.997 * full, 0)
    room = np.maximum(STRAIGHTEST * full - easy, 0) + 1e-9

    def reach(motion: BodyMotion) -> tuple[Floats, Floats]:
        spans = ankles - sockets_of(body, motion)
        beyond = np.maximum(length(spans) - easy, 0)
        lack = beyond - room * np.tanh(beyond / room)
        drawn = -lack[..., None] * unit(spans)
        rises = _compute_rises(spans + drawn, -drawn)  # a foot that is too far lifts, where it would else slide
        return ankles + drawn + rises[..., None] * UP - drawn * HORIZONTAL * _measure_upright(spans)[..., None], lack

    lacks = 1.1 * reach(motion)[1]
    least, most = np.where(down, lacks, np.inf).min(axis=1), (lacks * down).max(axis=1)
    spare = ANIMALS_SPARE_DIP if len(body.legs) > 2 else SPARE_DIP
    dip = envelope(np.minimum(most, np.clip(least, spare, DEEPEST_DIP)), 0.25 * fps)
    motion = motion.translate(-dip[:, None] * key_fade[:, -1:] * UP)
    solved = place_ankles(body, motion, reach(motion)[0])
    sunk = ((ankles - solved.tips[:, body.ankles])[..., 1] * down).max(axis=1)
    if sunk.max() < SPARE_DIP:
        return solved
    motion = motion.translate(envelope(sunk, 0.15 * fps)[:, None] * key_fade[:, -1:] * UP)  # a leg folds only so far
    return place_ankles(body, motion, reach(motion)[0])
