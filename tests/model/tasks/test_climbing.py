"""Stairs and ladders, on the built-in model."""

import numpy as np
import pytest

import rigmate


def rise_of(take):
    """Of the lowest joint, in hip heights."""
    first, last = take.motion.positions[[0, -1], :, 1].min(axis=1)
    return (last - first) / take.understanding.scale


@pytest.mark.parametrize("seconds", [3, 7])
@pytest.mark.parametrize("prompt", ["climbs the stairs", "climbs a ladder", "steps up onto a ledge"])
def test_a_climber_gains_height_and_stays_there(model, rigs, prompt, seconds):
    take = rigmate.generate(model, rigs["person"], prompt, seconds=seconds, seed=0)
    assert rise_of(take) > 0.1 and not take.warnings


def test_an_action_after_a_climb_is_on_the_floor_and_says_so(model, rigs):
    take = rigmate.generate(model, rigs["person"], "climbs the stairs, then runs", seconds=6, seed=0)
    assert any("above the floor" in warning for warning in take.warnings)


@pytest.mark.parametrize("prompt", ["climbs the stairs", "climbs a ladder"])
def test_a_looped_climb_keeps_its_height_and_lifts_its_feet(model, rigs, prompt):
    take = rigmate.generate(model, rigs["person"], prompt, seconds=2, seed=0, loop=True, in_place=True)
    heights = take.motion.positions[..., 1] / take.understanding.scale
    ankles = [rigs["person"].names.index(name) for name in ("leg2.L", "leg2.R")]
    assert np.abs(np.diff(heights[:, 0])).max() < 0.04 and np.ptp(heights[:, ankles], axis=0).min() > 0.15
    assert not take.warnings
