"""Decides when each foot is planted."""

import numpy as np
from scipy.special import expit

from ..anatomy.body import BodyMotion
from ..core.arrays import HORIZONTAL, Bools, Floats, length, stretches
from .outline import Outline

LOW = 0.07  # in hip heights
HIGHEST_PLANTED = 0.15  # a foot above this is in the air, whatever the model says
WALKING_SPEED = 2.0  # hip heights a second; slower than this, a body does not leave the ground between steps
HANDOVER_SECONDS = 0.3


def planted_steps(outline: Outline, motion: BodyMotion, opinion: Floats | None, fps: float) -> Bools:
    """(F - 1, legs): from each frame to the next. `opinion` (F, B) is the model's own, if it has one."""
    clearances, speeds = outline.clearances(motion), length(np.diff(motion.hips * HORIZONTAL, axis=0)) * fps
    heights = (clearances[1:] + clearances[:-1]) / 2
    slowness = 1 - length(outline.slides(motion)) * fps / (0.5 + 0.55 * speeds[:, None])
    firmness = expit(5 * slowness) * expit((LOW - heights) / 0.02)
    if opinion is not None:
        said = np.stack([opinion[:, leg.soles].max(axis=1) for leg in outline.body.legs], axis=1)
        firmness = (firmness + (said[1:] + said[:-1]) / 2 * (heights < HIGHEST_PLANTED)) / 2
    is_on_its_side = np.abs(motion.rotations[1:, :1, 1, 0]) > 0.85
    planted = (firmness > 0.35) & ~is_on_its_side
    planted[1:-1] |= planted[:-2] & planted[2:]  # no foot lifts for one frame

    for start, stop in stretches(~planted.any(axis=1)):
        is_brief = stop - start <= HANDOVER_SECONDS * fps and stop - start < len(planted)
        is_low = clearances[start : stop + 1].min(axis=1).max() < LOW
        if is_brief and is_low and speeds[start:stop].mean() < WALKING_SPEED:
            middle = len(planted) if stop == len(planted) else (start + stop) // 2 if start else 0
            planted[start:middle] |= planted[start - 1]
            planted[middle:stop] |= planted[min(stop, len(planted) - 1)]
    return planted


def planted_frames(steps: Bools) -> Bools:
    """(F, legs): both ends of every planted step."""
    return np.pad(steps, [(1, 0), (0, 0)]) | np.pad(steps, [(0, 1), (0, 0)])
