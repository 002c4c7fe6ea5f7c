"""Visible artifacts, in hip heights and seconds."""

import numpy as np

from ..anatomy.body import BodyMotion
from ..core.arrays import length


def penetration(motion: BodyMotion) -> float:
    """The greatest depth of any bone's tip under the floor."""
    return float(max(0.0, -motion.tips[..., 1].min()))


def jitter(motion: BodyMotion, fps: float) -> float:
    """The mean size of the tips' third derivative."""
    return float(length(np.diff(motion.tips, 3, axis=0)).mean() * fps**3)
