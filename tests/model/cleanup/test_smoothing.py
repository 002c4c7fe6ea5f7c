import numpy as np
import pytest

from rigmate.cleanup.smoothing import LeastSquaresCurves


@pytest.mark.parametrize("frames", [1, 2, 3, 20])
def test_the_curves_are_the_least_squares_solution(frames):
    random, curves, rows, goals = np.random.default_rng(0), LeastSquaresCurves(2, frames, 3), [], []
    for shares, order in [((1, 0), 0), ((1, -1), 0), ((0, 1), 1), ((2, -1), 2)]:
        differences = np.kron(np.diff(np.eye(frames), order, axis=0), shares)
        weights, goal = random.uniform(0.5, 30, len(differences)), random.normal(size=(len(differences), 3))
        curves.add_term(dict(enumerate(shares)), order, weights, goal)
        rows.append(weights[:, None] * differences)
        goals.append(weights[:, None] * goal)
    expected = np.linalg.lstsq(np.concatenate(rows), np.concatenate(goals), rcond=None)[0]
    np.testing.assert_allclose(curves.solve(), expected.reshape(frames, 2, 3), atol=1e-9)
