"""Takes the travel out of a clip."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import BodyMotion
from ..core.arrays import HORIZONTAL

SWAY_SECONDS = 0.3  # quicker movement of the hips is the gait's own sway, and stays


def on_the_spot(motion: BodyMotion, fps: float) -> BodyMotion:
    """As on a treadmill: the clip ends where it began."""
    margin = round(4 * SWAY_SECONDS * fps) + 1
    continued = np.pad(motion.hips * HORIZONTAL, [(margin, margin), (0, 0)], mode="reflect", reflect_type="odd")
    return motion.moved(-gaussian_filter1d(continued, SWAY_SECONDS * fps, axis=0)[margin:-margin])
