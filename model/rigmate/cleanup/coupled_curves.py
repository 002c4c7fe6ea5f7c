"""Least squares for curves that are tied to each other on every frame, and should be small and smooth."""

import numpy as np
from scipy.linalg import solveh_banded

from ..core.arrays import Floats
from .smoothing import DIFFERENCES


class CoupledCurves:
    """N curves. `costs` weigh their values, and their first and second differences. A loop joins its ends."""

    def __init__(self, frames: int, count: int, costs: tuple[float, ...], loop: bool) -> None:
        # Taken from both ends by turns, a loop's frames lie near their neighbours, and the matrix stays banded.
        each = np.arange(frames)
        self._places = np.minimum(2 * each, 2 * (frames - each) - 1) if loop else each
        in_time = np.zeros((5 if loop else 3, frames))
        for order, (steps, weight) in enumerate(zip(DIFFERENCES, costs, strict=True)):
            places = self._places[(each[: None if loop else max(frames - order, 0), None] + range(order + 1)) % frames]
            rows, columns = np.broadcast_arrays(places[:, :, None], places[:, None, :])
            terms, is_lower = np.broadcast_to(weight**2 * np.outer(steps, steps), rows.shape), rows >= columns
            np.add.at(in_time, ((rows - columns)[is_lower], columns[is_lower]), terms[is_lower])
        self._bands = np.zeros(((len(in_time) - 1) * count + 1, frames, count))
        self._bands[::count] = in_time[..., None]
        self._lower, self._order = np.tril_indices(count), np.argsort(self._places)

    def solve(self, squares: Floats, pulls: Floats) -> Floats:
        """(F, N) from each frame's normal equations, (F, N, N) and (F, N)."""
        bands, (rows, columns) = self._bands.copy(), self._lower
        bands[rows - columns, :, columns] += squares[self._order][:, rows, columns].T
        flat = bands.reshape(len(bands), -1)[: pulls.size]
        solution = solveh_banded(flat, pulls[self._order].ravel(), lower=True, check_finite=False)
        return solution.reshape(pulls.shape)[self._places]
