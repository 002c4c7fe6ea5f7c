"""Tells which frames show nothing new of the subject, and need not be segmented."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from .boxes import Pixels, box_about, crop, middle, size, unite
from .outlines import Outline

SIDE = 112  # pixels that are compared
NOISE_LEVELS = 14  # compression changes a repeated frame by less
REPEAT = 0.004  # of the subject's area has changed
FASTEST_PIXELS = 99.5  # percentile


class LastPicture:
    """The last frame that was segmented. Frames are compared with it, so that slow motion adds up."""

    def __init__(self, pixels: Pixels, outline: Outline) -> None:
        self._window, self._area = outline.window, outline.mask.mean()
        self._picture = crop(pixels, self._window, SIDE).astype(np.int16)

    def is_repeated(self, pixels: Pixels) -> bool:
        differences = np.abs(crop(pixels, self._window, SIDE) - self._picture).max(2)
        return bool((differences > NOISE_LEVELS).mean() < REPEAT * self._area)


def measure_step(before: Outline, after: Outline) -> float:
    """How far the outline's quickest part has moved, in the subject's longer sides."""
    both = unite(before.box, after.box)
    side = size(both).max()
    first, second = (each.draw(box_about(middle(both), side), SIDE, SIDE) for each in (before, after))
    distances = np.concatenate([distance_transform_edt(~first)[second], distance_transform_edt(~second)[first], [0]])
    return float(np.percentile(distances, FASTEST_PIXELS) / SIDE * side / size(after.box).max())
