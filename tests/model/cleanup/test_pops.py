import numpy as np
import pytest

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.cleanup.pops import smooth_pops
from rigmate.core.arrays import length
from rigmate.core.rotations import about_y, from_quaternions, inverse, to_vectors

FPS, FRAMES = 30, 21


@pytest.fixture
def eased(rigs):
    """The last bone's angles in degrees, before and after."""
    body = understand(rigs["person"]).body

    def run(degrees, keyed=()):
        rotations, posed = np.tile(np.eye(3), (FRAMES, len(body), 1, 1)), np.zeros((FRAMES, len(body)), bool)
        rotations[:, -1], posed[list(keyed)] = about_y(np.radians(degrees)), True
        turns = smooth_pops(body, body.forward_kinematics(rotations, np.zeros((FRAMES, 3))), posed, FPS).rotations[
            :, -1
        ]
        return np.degrees(np.unwrap(np.arctan2(turns[:, 0, 2], turns[:, 0, 0])))

    return run


@pytest.mark.parametrize("size", [60, 170])
def test_a_snap_is_spread_over_the_frames_beside_it(eased, size):
    angles = eased(size * (np.arange(FRAMES) > 10))
    assert np.abs(np.diff(angles, 2)).max() < 20
    np.testing.assert_allclose(angles[[0, 4, -4, -1]], [0, 0, size, size], atol=1e-6)


def test_quick_smooth_motion_is_left_as_it_is(eased):
    swing = 70 * np.sin(0.4 * np.arange(FRAMES))
    np.testing.assert_allclose(eased(swing), swing, atol=1e-6)


def test_a_snap_that_was_keyed_stays(eased):
    np.testing.assert_allclose(eased(90 * (np.arange(FRAMES) > 10), keyed=[10, 11])[10:12], [0, 90], atol=1e-6)


def sharpest(rotations):
    """In degrees a frame, each frame."""
    turns = to_vectors(rotations[1:] @ inverse(rotations[:-1]))
    return np.degrees(length(np.diff(turns, axis=0))).max()


@pytest.mark.parametrize("prompt", ["runs", "jumps", "attacks", "dies"])
def test_planting_feet_adds_no_pops(model, rigs, prompt):
    takes = [rigmate.generate(model, rigs["dog"], prompt, seconds=1.5, seed=seed) for seed in (0, 2)]
    assert max(sharpest(from_quaternions(take.motion.rotations)) for take in takes) < 27
