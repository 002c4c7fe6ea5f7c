"""Faults that the eye catches, in hip heights and seconds."""

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..cleanup.outline import Outline
from ..core.arrays import HORIZONTAL, length

TOUCHING = 0.02


def skating(body: Body, motion: BodyMotion, fps: float) -> float:
    """The mean speed of the feet that touch the floor. NaN if none does."""
    outline = Outline.of_body(body)
    clearances = outline.clearances(motion)
    touches = np.maximum(clearances[1:], clearances[:-1]) < TOUCHING
    return float(length(outline.slides(motion) * HORIZONTAL)[touches].mean() * fps) if touches.any() else np.nan


def penetration(motion: BodyMotion) -> float:
    """The greatest depth of any bone's tip under the floor."""
    return float(max(0.0, -motion.tips[..., 1].min()))


def jitter(motion: BodyMotion, fps: float) -> float:
    """The mean size of the tips' third derivative."""
    return float(length(np.diff(motion.tips, 3, axis=0)).mean() * fps**3)
