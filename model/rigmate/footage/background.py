"""How the background shifts between two small frames, and what moves against it."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from ..core.arrays import Bools, Floats
from .boxes import Pixels

SUBJECT_MARGIN = 9  # pixels
LEAST_PEAK = 7.0  # standard deviations; a plain background has no such peak
DETAIL = 7  # pixels
GRAIN_LEVELS = 2.0
LEAST_CONTRAST = 0.04
FINE_STEPS = np.linspace(-1, 1, 41)
MOVING_LEVELS = 14.0


def measure_shift(before: Pixels, after: Pixels, ignored: Bools | None = None) -> Floats:
    """In pixels, rightwards and downwards, by phase correlation. Zero if the two have no background in common."""
    height, width = before.shape[:2]
    weights = np.sqrt(np.outer(np.hanning(height), np.hanning(width)))
    if ignored is not None:
        weights *= 1 - ndimage.uniform_filter(ndimage.maximum_filter(ignored, 2 * SUBJECT_MARGIN) * 1.0, SUBJECT_MARGIN)
    details = [_find_detail(picture) * weights for picture in (before, after)]
    if min(detail.std() for detail in details) < LEAST_CONTRAST:
        return np.zeros(2)
    spectrum = fft.fft2(details[1]) * fft.fft2(details[0]).conj()
    spectrum /= np.abs(spectrum) + np.abs(spectrum).mean()  # so that frequencies with only noise count for little
    match = fft.ifft2(spectrum).real
    if match.max() <= LEAST_PEAK * match.std():
        return np.zeros(2)
    row, column = np.unravel_index(match.argmax(), match.shape)
    rows = (row + height // 2) % height - height // 2 + FINE_STEPS
    columns = (column + width // 2) % width - width // 2 + FINE_STEPS
    down, across = (np.exp(2j * np.pi * np.outer(at, fft.fftfreq(n))) for at, n in ((rows, height), (columns, width)))
    fine = (down @ spectrum @ across.T).real
    row, column = np.unravel_index(fine.argmax(), fine.shape)
    return np.array([columns[column], rows[row]])


def _find_detail(picture: Pixels) -> Floats:
    """Of even contrast, so that the largest part of the picture decides, not the sharpest."""
    grey = picture.mean(2)
    detail = grey - ndimage.uniform_filter(grey, DETAIL)
    return detail / (ndimage.uniform_filter(np.abs(detail), DETAIL) + GRAIN_LEVELS)


def overlay(before: Pixels, after: Pixels, shift: Floats) -> tuple[Floats, Floats, tuple[slice, slice]]:
    """The part that both show, in each, and where it is in `before`."""
    (height, width), (x, y) = before.shape[:2], shift.round().astype(int)
    here = slice(max(-y, 0), height - max(y, 0)), slice(max(-x, 0), width - max(x, 0))
    there = slice(max(y, 0), height - max(-y, 0)), slice(max(x, 0), width - max(-x, 0))
    return before[here].astype(float), after[there].astype(float), here


def find_moving(now: Pixels, ahead: Sequence[Pixels]) -> Bools:
    """The pixels that differ in most of some later frames: where something is now, rather than where it goes."""
    later = [ahead[index] for index in sorted({len(ahead) * step // 5 for step in range(1, 5)}) if ahead]
    votes = np.zeros(now.shape[:2])
    for picture in later:
        first, second, here = overlay(now, picture, measure_shift(now, picture))
        second += np.median(first - second, (0, 1))  # flicker
        # An edge that is off by a pixel is no motion.
        darkest, lightest = ndimage.minimum_filter(second, (3, 3, 1)), ndimage.maximum_filter(second, (3, 3, 1))
        votes[here] += np.maximum(darkest - first, first - lightest).max(2) > MOVING_LEVELS
    return votes > len(later) / 2
