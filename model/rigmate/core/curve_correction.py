"""Corrects curves to pass through given values, as little and as smoothly as possible."""

import numpy as np
from scipy.linalg import solveh_banded

from .arrays import Bools, Floats

EXACT = 1e10  # the weight of a value that must be met
STIFFNESS = 3.5  # frames over which a corner is rounded, at 30 a second


def fit_correction(
    misses: Floats, weights: Floats, stiffness: float = STIFFNESS, fade: float = np.inf, kinks: Floats | float = 0.0
) -> Floats:
    """A spline under tension through `misses` (F, ...), at the frames that have weight.

    Between far frames it runs straight, and beyond the last it holds; or it dies away over `fade` frames.
    Added to a curve, it also takes out that curve's `kinks`, which are second differences.
    """
    count = len(misses)
    if not weights.any():
        return np.zeros(misses.shape)
    bands = np.zeros((3, count))
    bands[0] = weights + fade**-2.0
    for stencil in (np.array([-1.0, 1.0]), stiffness * np.array([1.0, -2.0, 1.0])):
        places = max(0, count - len(stencil) + 1)
        for row, column in zip(*np.tril_indices(len(stencil)), strict=True):
            bands[row - column, column : column + places] += stencil[row] * stencil[column]
    pulls = np.pad(np.broadcast_to(kinks, misses.shape).reshape(count, -1), [(1, 1), (0, 0)])
    goals = weights[:, None] * misses.reshape(count, -1) - stiffness**2 * np.diff(pulls, 2, axis=0)
    return solveh_banded(bands[:count], goals, lower=True).reshape(misses.shape)


def bend_through(values: Floats, goals: Floats, weights: Floats, fade: float = np.inf) -> Floats:
    """Meets the goals, and has no corner where it meets or leaves an exact one."""
    is_exact, kinks = weights >= EXACT, np.zeros(values.shape)
    edges = np.flatnonzero(is_exact[1:-1] & ~(is_exact[:-2] & is_exact[2:])) + 1
    if len(values) > 3:
        bends = np.pad(np.diff(values, 2, axis=0), [(1, 1), *[(0, 0)] * (values.ndim - 1)], mode="reflect")
        kinks[edges] = bends[edges] - (bends[edges - 1] + bends[edges + 1]) / 2
    return values + fit_correction(goals - values, weights, fade=fade, kinks=kinks)


def group_columns(flags: Bools) -> list[tuple[Bools, Bools]]:
    """For (F, N) flags: each pattern over the frames that is not empty, and which columns have it."""
    patterns = (np.frombuffer(each, bool) for each in dict.fromkeys(c.tobytes() for c in flags.T if c.any()))
    return [(pattern, (pattern == flags.T).all(axis=1)) for pattern in patterns]
