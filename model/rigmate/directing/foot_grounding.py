"""Sets down the feet that hover over uneven ground, and lifts those that are in it."""

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..anatomy.leg_ik import place_ankles, sockets_of
from ..cleanup.collider import Collider
from ..cleanup.contacts import measure_speeds, planted_frames
from ..cleanup.foot_locking import ease_from_marks
from ..cleanup.smoothing import envelope
from ..core.arrays import UP, Bools, Floats, find_runs, length
from ..core.curve_correction import EXACT, fit_correction
from .bending import measure_overreach
from .foot_ways import LIFT_SECONDS
from .footholds import outline_foot
from .footsteps import STILL
from .ground import DIP_SECONDS, KEY_SECONDS, measure_foot_depths
from .terrain import Surface

RESTING, HIGHEST, DEEPEST_DIP = 0.01, 0.2, 0.08  # hip heights; a foot that is higher is held up on purpose
PAUSE_SECONDS, FADE_SECONDS, TRAVEL_SECONDS = 0.09, 0.07, 0.3
CREEPING = 0.15  # hip heights a second
CLEARING_ROUNDS, GRAZING = 3, 0.004
LYING = 0.5  # of a socket's height in the neutral stance


def find_lying_legs(body: Body, level: BodyMotion) -> Bools:
    """(F, legs), on a level floor. To move such a foot would swing its knee or elbow into the ground."""
    return sockets_of(body, level)[..., 1] < LYING * body.heads[[leg.upper[0] for leg in body.legs], 1]


def settle_feet(
    collider: Collider, motion: BodyMotion, down: Bools, is_held: Bools, surface: Surface, fps: float
) -> BodyMotion:
    """Those that were `down` (F, legs) on a level floor, or pause in a step. Held ones stay, and what two keys hold."""
    body, gaps = collider.body, _measure_gaps(collider, motion, surface)
    may_stand = down | (measure_speeds(motion, fps, TRAVEL_SECONDS) > CREEPING)[:, None]  # else it may hold a foot up
    is_still = planted_frames(length(collider.slides(motion)) * fps < STILL) & may_stand & (gaps < HIGHEST)
    drops = np.column_stack([_find_drops(*each, fps) for each in zip(gaps.T, is_still.T, is_held.T, strict=True)])
    if drops.max() < RESTING / 2:
        return motion
    ankles = motion.tips[:, body.ankles] - drops[..., None] * UP
    lacks = np.minimum(measure_overreach(body, motion, ankles), drops).max(axis=1).clip(max=DEEPEST_DIP)
    dips = envelope(lacks, DIP_SECONDS * fps) * ease_from_marks(is_held, KEY_SECONDS * fps).min(axis=1)
    return place_ankles(body, motion.translate(-dips[:, None] * UP), ankles)


def clear_feet(
    collider: Collider, motion: BodyMotion, down: Bools, is_held: Bools, surface: Surface, fps: float
) -> BodyMotion:
    """A leg may not fold far enough to take its foot where it should go. The foot then rises, and the body too."""
    body, freedom = collider.body, ease_from_marks(is_held, KEY_SECONDS * fps).min(axis=1)
    for _ in range(CLEARING_ROUNDS):
        depths = measure_foot_depths(collider, motion, surface).clip(0) * ~is_held
        if depths.max() < GRAZING:
            break
        lifts = np.maximum(envelope(depths, LIFT_SECONDS * fps) * ~(down | is_held), depths)
        ankles = motion.tips[:, body.ankles] + lifts[..., None] * UP
        lacks = (ankles - place_ankles(body, motion, ankles).tips[:, body.ankles])[..., 1].max(axis=1)
        rises = envelope(lacks, DIP_SECONDS * fps) * freedom
        motion = place_ankles(body, motion.translate(rises[:, None] * UP), ankles)
    return motion


def _measure_gaps(collider: Collider, motion: BodyMotion, surface: Surface) -> Floats:
    """(F, legs): how far each foot can come down."""
    gaps = []
    for leg, sole in enumerate(collider.soles):
        outline = outline_foot(collider, motion, leg)
        heights = outline[..., 1] - surface.under(outline)[0]
        gaps.append((heights - np.pad(collider.heights[sole], (0, 2), mode="minimum")).min(axis=1))
    return np.column_stack(gaps).clip(0)


def _find_drops(gaps: Floats, is_still: Bools, is_held: Bools, fps: float) -> Floats:
    """(F,), for one foot."""
    drops, is_fixed = np.zeros(len(gaps)), is_held.copy()
    for start, stop in find_runs(is_still):
        if stop - start > PAUSE_SECONDS * fps:
            frames, keys = np.arange(start, stop), start + np.flatnonzero(is_held[start:stop])
            held = np.interp(frames, keys, gaps[keys], left=0, right=0) if len(keys) else 0
            drops[frames], is_fixed[frames] = np.maximum(gaps[frames] - held - RESTING, 0), True
    drops *= ease_from_marks(is_held[:, None], KEY_SECONDS * fps)[:, 0]
    return fit_correction(drops, EXACT * is_fixed, fade=FADE_SECONDS * fps).clip(0, gaps) * ~is_held
