"""Smooth corrections over time."""

import numpy as np
import scipy.sparse as sparse
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.sparse.linalg import splu

from ..core.arrays import Floats


class LeastSquaresCurves:
    """Several curves over the same frames, found by least squares from terms on their values and differences."""

    def __init__(self, count: int, frames: int, axes: int) -> None:
        self._count, self._frames, self._axes = count, frames, axes
        self._rows: list[sparse.csr_array] = []
        self._goals: list[Floats] = []

    def add_term(self, mix: dict[int, float], order: int, weights: Floats | float, goals: Floats | float = 0.0) -> None:
        """Pulls the `order`th difference of a sum of curves, each times its share in `mix`, towards `goals`."""
        if order >= self._frames:
            return
        difference = sparse.eye_array(self._frames, format="csr")
        for _ in range(order):
            difference = difference[1:] - difference[:-1]
        weights = np.broadcast_to(weights, self._frames - order)[:, None]
        shares = np.array([[mix.get(curve, 0.0) for curve in range(self._count)]])
        self._rows.append(sparse.kron(difference.multiply(weights), shares, format="csr"))
        self._goals.append(np.broadcast_to(weights * goals, (len(weights), self._axes)))

    def solve(self) -> Floats:
        """(frames, curves, axes)"""
        rows = sparse.vstack(self._rows)
        solver = splu((rows.T @ rows).tocsc(), permc_spec="NATURAL")  # it is banded as it stands
        return solver.solve(rows.T @ np.concatenate(self._goals)).reshape(self._frames, self._count, self._axes)


def envelope(values: Floats, frames: float) -> Floats:
    """A smooth curve that covers the positive peaks of `values`, and dies away so many frames from them."""
    radius = max(1, round(frames / 2))
    widened = maximum_filter1d(np.maximum(values, 0), 2 * radius + 1, axis=0)
    return gaussian_filter1d(widened, radius / 2, axis=0, radius=radius)
