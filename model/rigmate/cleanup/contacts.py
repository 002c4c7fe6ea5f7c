"""Decides when each foot is planted."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter1d
from scipy.special import expit

from ..anatomy.body import BodyMotion
from ..anatomy.leg_ik import sockets_of
from ..core.arrays import HORIZONTAL, Bools, Floats, find_runs, find_short_gaps, length
from .collider import Collider

LOW, TOUCHING = 0.07, 0.02  # in hip heights
HIGHEST_PLANTED = 0.15  # a foot above this is in the air, whatever the model says
WALKING_SPEED = 2.0  # hip heights a second; slower than this, a body does not leave the ground between steps
TROTTING_SPEED = 2.8  # likewise, on four legs or more
HANDOVER_SECONDS, SHORT_GAP_SECONDS = 0.3, 1.5
STRIDING_SPEED, HIGHEST_STANCE = 0.4, 0.2
STANCE_SLIDE = 0.7  # of the body's speed
LANDING_SPEED, BRIEFEST_SWING = 0.5, 3  # the second in frames
KEYED_SLIDE, LONGEST_DRAG = 0.015, 0.08  # in one frame beside a key, and from key to key


def detect_planted_steps(
    collider: Collider, motion: BodyMotion, predicted: Floats | None, fps: float, is_keyed: Bools | None = None
) -> Bools:
    """(F - 1, legs): from each frame to the next. `predicted` (F, B) are the model's own contacts, if any."""
    clearances, speeds = collider.clearances(motion), length(np.diff(motion.hips * HORIZONTAL, axis=0)) * fps
    heights = (clearances[1:] + clearances[:-1]) / 2
    slowness = 1 - length(collider.slides(motion)) * fps / (0.5 + 0.55 * speeds[:, None])
    firmness = expit(5 * slowness) * expit((LOW - heights) / 0.02)
    if predicted is not None:
        said = np.stack([predicted[:, leg.soles].max(axis=1) for leg in collider.body.legs], axis=1)
        firmness = (firmness + (said[1:] + said[:-1]) / 2 * (heights < HIGHEST_PLANTED)) / 2
    is_on_its_side = np.abs(motion.rotations[1:, :1, 1, 0]) > 0.85
    in_stance = _detect_stance(collider, motion, fps) & (heights < HIGHEST_STANCE)
    for start, stop in () if is_keyed is None else find_short_gaps(is_keyed, SHORT_GAP_SECONDS * fps):
        in_stance[start - 1 : stop] = False  # between near keys, the model sets the feet's height well
    planted = ((firmness > 0.35) | in_stance) & ~is_on_its_side
    planted[1:-1] |= planted[:-2] & planted[2:]  # no foot lifts for one frame

    for start, stop in find_runs(~planted.any(axis=1)):
        is_brief = stop - start <= HANDOVER_SECONDS * fps and stop - start < len(planted)
        is_low = clearances[start : stop + 1].min(axis=1).max() < LOW
        if is_brief and is_low and speeds[start:stop].mean() < WALKING_SPEED:
            middle = len(planted) if stop == len(planted) else (start + stop) // 2 if start else 0
            # Feet that leave a frame apart leave together. To hold only the later would pull them apart.
            planted[max(start - 1, 0) : middle] |= planted[max(start - 2, 0) : start].any(axis=0)
            planted[middle:stop] |= planted[min(stop, len(planted) - 1)]
    return planted


def _detect_stance(collider: Collider, motion: BodyMotion, fps: float) -> Bools:
    """(F - 1, legs): a foot that a striding body passes over bears it, though it may have been made to hover.

    A model times the strides of a new body much better than it sets their height.
    """
    sockets = sockets_of(collider.body, motion)  # in a tight turn, the shoulders go another way than the hips
    travel = fps * gaussian_filter1d(np.diff(sockets * HORIZONTAL, axis=0), 0.25 * fps, axis=0)
    slides, speeds = fps * gaussian_filter1d(collider.slides(motion), 0.03 * fps, axis=0), length(travel)
    fastest = TROTTING_SPEED if len(collider.body.legs) > 2 else WALKING_SPEED
    is_walking = (speeds > STRIDING_SPEED) & (speeds < fastest)
    return is_walking & ((slides * travel).sum(axis=-1) < STANCE_SLIDE * speeds**2)


def release_keyed_feet(collider: Collider, motion: BodyMotion, planted: Bools, is_keyed: Bools, fps: float) -> Bools:
    """A foot is not planted where its keys (F, legs) say that it moves: it must not stop dead, or be dragged."""
    planted, slides = planted.copy(), collider.slides(motion) * HORIZONTAL
    gliding = KEYED_SLIDE + 0.5 * length(np.diff(motion.hips * HORIZONTAL, axis=0))
    for leg, keyed in enumerate(is_keyed.T):
        paces = length(slides[:, leg])
        is_moving, is_short = paces >= KEYED_SLIDE, keyed[1:] & keyed[:-1]
        is_sure = binary_dilation(is_moving & is_short, iterations=2)
        # In a long gap, there is time to make up for a foot that was held back. To let it go would only pop.
        for start, stop in find_short_gaps(keyed, SHORT_GAP_SECONDS * fps):
            is_short[start - 1 : stop] = is_sure[start - 1 : start + 1] = is_sure[stop - 2 : stop] = True
        for start, stop in find_runs(~planted[:, leg]):
            if stop - start <= BRIEFEST_SWING and keyed[start : stop + 1].sum() == 1 and not is_short[start:stop].any():
                planted[start:stop, leg] = True
        planted[:, leg] &= ~(is_short & (paces >= gliding) | is_sure & is_moving)
        for start, stop in pairwise(np.flatnonzero(keyed)):
            if planted[start:stop, leg].all() and length(slides[start:stop, leg].sum(axis=0)) > LONGEST_DRAG:
                planted[start:stop, leg] = paces[start:stop] < 0.5 * paces[start:stop].mean()
    return _release_raised_feet(collider.clearances(motion), planted, is_keyed, fps)


def _release_raised_feet(clearances: Floats, planted: Bools, is_keyed: Bools, fps: float) -> Bools:
    """A foot that one key has above the others is landing or leaving there. Only two keys can hold it in the air."""
    planted, rises = planted.copy(), clearances - clearances.min(axis=1, keepdims=True).clip(0)
    for leg, keyed in enumerate(is_keyed.T):
        for start, stop in find_runs(planted[:, leg]):
            keys = start + np.flatnonzero(keyed[start : stop + 1])
            if len(keys) == 1 and (rise := rises[keys[0], leg]) > TOUCHING:
                reach = int(np.ceil(fps * rise / LANDING_SPEED))
                planted[max(keys[0] - reach, 0) : keys[0] + reach, leg] = False
    return planted


def measure_skating(collider: Collider, motion: BodyMotion, fps: float) -> float:
    """The mean speed of the feet that touch the floor. NaN if none does."""
    if not collider.body.legs:
        return np.nan
    clearances = collider.clearances(motion)
    touches = np.maximum(clearances[1:], clearances[:-1]) < TOUCHING
    return float(length(collider.slides(motion) * HORIZONTAL)[touches].mean() * fps) if touches.any() else np.nan


def measure_speeds(motion: BodyMotion, fps: float, seconds: float) -> Floats:
    """(F,): of the hips over the floor, smoothed over so many seconds."""
    return fps * length(gaussian_filter1d(motion.hips * HORIZONTAL, seconds * fps, axis=0, order=1, mode="nearest"))


def planted_frames(steps: Bools) -> Bools:
    """(F, legs): both ends of every planted step."""
    return np.pad(steps, [(1, 0), (0, 0)]) | np.pad(steps, [(0, 1), (0, 0)])
