import numpy as np
import pytest

from rigmate.examples.beat import Cue, find_beat


@pytest.mark.parametrize(("frames", "first", "last"), [(31, 1.0, 1.0), (76, 0.5, 0.5), (240, 0.8, 1.5)])
def test_the_beat_is_found_in_one_cycle_and_follows_a_change_of_cadence(frames, first, last):
    cycles = np.cumsum(np.linspace(first, last, frames)) / 30
    swing = 0.3 * np.sin(2 * np.pi * cycles + 1) + np.random.default_rng(0).normal(0, 0.03, frames)
    assert np.ptp(find_beat([Cue(swing, 0.05, 1)], None) - cycles) < 0.12


def test_the_hips_bob_twice_in_a_cycle():
    beat = find_beat([Cue(0.02 * np.sin(4 * np.pi * np.arange(91) / 30), 0.003, 1, is_height=True)], 1.3)
    assert beat[-1] - beat[0] == pytest.approx(3, abs=0.1)


def test_noise_has_no_beat():
    assert find_beat([Cue(np.random.default_rng(0).normal(0, 0.2, 90), 0.05, 1)], 1.3) is None
