"""Smooth corrections over time."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..core.arrays import Floats

DIFFERENCES = ((1,), (-1, 1), (1, -2, 1))  # by their order


class LeastSquaresCurves:
    """Several curves over the same frames, found by least squares from terms on their values and differences."""

    def __init__(self, count: int, frames: int, axes: int) -> None:
        self._count, self._frames = count, frames
        # The normal equations, whose matrix is banded if the unknowns go frame by frame. These are its lower bands.
        self._bands = np.zeros((len(DIFFERENCES) * count, frames * count))
        self._pulls = np.zeros((frames * count, axes))

    def add_term(self, mix: dict[int, float], order: int, weights: Floats | float, goals: Floats | float = 0.0) -> None:
        """Pulls the `order`th difference of a sum of curves, each times its share in `mix`, towards `goals`."""
        if order >= self._frames:
            return
        squares = np.broadcast_to(np.square(weights, dtype=float), self._frames - order)
        pulls = squares[:, None] * goals
        # The unknowns of the term's first row, and their factors. Each further row is one frame on.
        factors = {
            frame * self._count + curve: step * share
            for frame, step in enumerate(DIFFERENCES[order])
            for curve, share in mix.items()
        }
        for first, factor in factors.items():
            unknowns = slice(first, first + len(squares) * self._count, self._count)
            self._pulls[unknowns] += factor * pulls
            for other, other_factor in factors.items():
                if other >= first:
                    self._bands[other - first, unknowns] += factor * other_factor * squares

    def solve(self) -> Floats:
        """(frames, curves, axes)"""
        solution = solveh_banded(self._bands[: len(self._pulls)], self._pulls, lower=True, check_finite=False)
        return solution.reshape(self._frames, self._count, -1)


def envelope(values: Floats, frames: float) -> Floats:
    """A smooth curve that covers the positive peaks of `values`, and dies away so many frames from them."""
    radius = max(1, round(frames / 2))
    widened = maximum_filter1d(np.maximum(values, 0), 2 * radius + 1, axis=0)
    return gaussian_filter1d(widened, radius / 2, axis=0, radius=radius)
