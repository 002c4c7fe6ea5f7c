import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.directing.easing import Span, Track

FREE = np.zeros(100, bool)


def span(first, last, place):
    return Span(first, np.tile(np.array(place, float), (last - first + 1, 1)), 0.5)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 20), st.integers(30, 45), st.integers(0, 40))
def test_two_targets_hold_and_nothing_jumps_between_them(first, last, gap):
    track = Track.of([span(first, last, [1, 0, 0]), span(last + gap, 90, [0, 1, 0])], FREE, 30)
    pulled = track.weights[:, None] * track.points
    np.testing.assert_array_equal(pulled[first], [1, 0, 0])
    assert (pulled[last + gap : 91] == [0, 1, 0]).all()
    assert (pulled[last] == [1, 0, 0]).all() or gap < 15
    assert np.abs(np.diff(pulled, axis=0)).max() < 0.35


def test_an_ease_ends_before_a_key():
    track = Track.of([span(40, 50, [1, 0, 0])], np.arange(100) == 34, 30)
    assert not track.weights[:35].any() and track.weights[35:60].all()


def test_in_a_loop_an_ease_crosses_the_seam():
    track = Track.of([span(3, 20, [1, 0, 0])], FREE, 30, lap=np.array([0, 0, 2.0]))
    assert 0 < track.weights[0] == track.weights[-1] < 1
    np.testing.assert_allclose(track.points[-1] - track.points[0], [0, 0, 2])
