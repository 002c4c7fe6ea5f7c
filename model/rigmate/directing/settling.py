"""Sets down the still feet that hover over uneven ground, after keys have moved the body or a paw has paused."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import BodyMotion
from ..anatomy.leg_ik import place_ankles
from ..cleanup.collider import Collider
from ..cleanup.contacts import planted_frames
from ..cleanup.foot_locking import ease_from_marks
from ..cleanup.smoothing import envelope
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, find_runs, length
from ..core.curve_correction import EXACT, fit_correction
from .bending import measure_overreach
from .footholds import outline_foot
from .footsteps import STILL
from .ground import DIP_SECONDS, KEY_SECONDS
from .terrain import Surface

RESTING, HIGHEST, DEEPEST_DIP = 0.01, 0.2, 0.08  # hip heights; a foot that is higher is held up on purpose
PAUSE_SECONDS, FADE_SECONDS, TRAVEL_SECONDS = 0.09, 0.07, 0.3
UNDER_WAY = 0.15  # hip heights a second


def settle_feet(
    collider: Collider, motion: BodyMotion, down: Bools, is_keyed: Bools, surface: Surface, fps: float
) -> BodyMotion:
    """Those that were `down` (F, legs) on a level floor, or pause in a step. Keys stay, and what two of them hold."""
    body, gaps = collider.body, _measure_gaps(collider, motion, surface)
    travel = gaussian_filter1d(motion.hips * HORIZONTAL, TRAVEL_SECONDS * fps, axis=0, order=1, mode="nearest")
    may_stand = down | (length(travel) * fps > UNDER_WAY)[:, None]  # a body that stays may hold a foot up, or lie
    is_still = planted_frames(length(collider.slides(motion)) * fps < STILL) & may_stand & (gaps < HIGHEST)
    drops = np.column_stack([_find_drops(*each, fps) for each in zip(gaps.T, is_still.T, is_keyed.T, strict=True)])
    if drops.max() < RESTING / 2:
        return motion
    ankles = motion.tips[:, body.ankles] - drops[..., None] * UP
    lacks = np.minimum(measure_overreach(body, motion, ankles), drops).max(axis=1).clip(max=DEEPEST_DIP)
    dips = envelope(lacks, DIP_SECONDS * fps) * ease_from_marks(is_keyed, KEY_SECONDS * fps).min(axis=1)
    return place_ankles(body, motion.translate(-dips[:, None] * UP), ankles)


def _measure_gaps(collider: Collider, motion: BodyMotion, surface: Surface) -> Floats:
    """(F, legs): how far each foot can come down."""
    gaps = []
    for leg, sole in enumerate(collider.soles):
        outline = outline_foot(collider, motion, leg)
        heights = outline[..., 1] - surface.under(outline)[0]
        gaps.append((heights - np.pad(collider.heights[sole], (0, 2), mode="minimum")).min(axis=1))
    return np.column_stack(gaps).clip(0)


def _find_drops(gaps: Floats, is_still: Bools, is_keyed: Bools, fps: float) -> Floats:
    """(F,), for one foot."""
    drops, is_fixed = np.zeros(len(gaps)), is_keyed.copy()
    for start, stop in find_runs(is_still):
        if stop - start > PAUSE_SECONDS * fps:
            frames, keys = np.arange(start, stop), start + np.flatnonzero(is_keyed[start:stop])
            held = np.interp(frames, keys, gaps[keys], left=0, right=0) if len(keys) else 0
            drops[frames], is_fixed[frames] = np.maximum(gaps[frames] - held - RESTING, 0), True
    drops *= ease_from_marks(is_keyed[:, None], KEY_SECONDS * fps)[:, 0]
    return fit_correction(drops, EXACT * is_fixed, fade=FADE_SECONDS * fps).clip(0, gaps) * ~is_keyed
