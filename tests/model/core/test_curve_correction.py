import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rigmate.core.curve_correction import EXACT, bend_through, fit_correction, group_columns


@given(st.lists(st.booleans(), min_size=1, max_size=80), st.integers(0, 99), st.sampled_from([2.0, np.inf]))
def test_any_pattern_of_goals_is_met(keyed, seed, fade):
    values, goals = np.random.default_rng(seed).normal(size=(2, len(keyed), 3))
    bent = bend_through(values, goals, EXACT * np.array(keyed), fade)
    np.testing.assert_allclose(bent[keyed], goals[keyed], atol=1e-6)
    assert np.abs(bent).max() < 30


def test_a_correction_holds_beyond_its_keys_or_dies_away():
    misses, weights = np.ones(100), EXACT * (np.arange(100) == 10)
    np.testing.assert_allclose(fit_correction(misses, weights), 1)
    assert abs(fit_correction(misses, weights, fade=5)[-1]) < 1e-3


def test_a_corner_at_a_key_is_rounded():
    peak = -np.abs(np.arange(41) - 20.0)
    bent = bend_through(peak, peak, EXACT * np.isin(np.arange(41), [0, 20, 40]))
    assert np.abs(np.diff(bent, 2)).max() < 0.2 * np.abs(np.diff(peak, 2)).max()


def test_a_run_of_keys_is_left_at_its_speed():
    frames = np.arange(40.0)
    speeds = np.diff(bend_through(0 * frames, frames, EXACT * (frames < 10)))
    assert 0.7 < speeds[9] < 1 and speeds[-1] < 0.01


def test_columns_are_grouped_by_their_pattern():
    flags = np.array([[1, 0, 1, 1], [0, 0, 0, 1]], bool)
    groups = [(pattern.tolist(), np.flatnonzero(columns).tolist()) for pattern, columns in group_columns(flags)]
    assert groups == [([True, False], [0, 2]), ([True, True], [3])]
