"""Tells which frames show nothing new of the subject, and need not be segmented."""

import numpy as np

from .boxes import Pixels, crop
from .outlines import Outline

SIDE = 112  # pixels that are compared
NOISE_LEVELS = 14  # compression changes a repeated frame by less
# Shares of the subject's area that have changed.
REPEAT = 0.004
SLOW = 0.2


class LastPicture:
    """The last frame that was segmented. Frames are compared with it, so that slow motion adds up."""

    def __init__(self, pixels: Pixels, outline: Outline) -> None:
        self._window, self._area = outline.window, outline.mask.mean()
        self._picture = crop(pixels, self._window, SIDE).astype(np.int16)

    def measure_change(self, pixels: Pixels) -> float:
        differences = np.abs(crop(pixels, self._window, SIDE) - self._picture).max(2)
        return float((differences > NOISE_LEVELS).mean() / self._area)
