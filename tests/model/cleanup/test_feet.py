import numpy as np
import pytest

from rigmate.anatomy.body import BodyMotion
from rigmate.anatomy.legs import place_ankles
from rigmate.anatomy.understand import understand
from rigmate.cleanup.feet import plant_feet
from rigmate.cleanup.travel import on_the_spot

FPS, FRAMES = 30, 45


@pytest.fixture(params=["person", "dog", "beetle"])
def body(request, rigs):
    return understand(rigs[request.param]).body


def gliding(body, height):
    """The neutral stance, sliding forwards at a constant height."""
    path = body.tips[0] + [0, height, 0] + np.linspace(0, 0.5, FRAMES)[:, None] * [0, 0, 1]
    return body.posed(np.tile(np.eye(3), (FRAMES, len(body), 1, 1)), path)


def all_planted(body):
    return np.tile(np.isin(np.arange(len(body)), body.soles), (FRAMES, 1)).astype(float)


@pytest.mark.parametrize("height", [-0.06, 0.06])
def test_planted_feet_stand_still_on_the_floor(body, height):
    soles = plant_feet(body, gliding(body, height), all_planted(body), FPS).tips[:, body.soles]
    assert np.ptp(soles, axis=0).max() < 0.01
    np.testing.assert_allclose(soles[0, :, 1], body.tips[body.soles, 1], atol=0.015)


def test_a_body_in_the_air_is_left_alone(body):
    motion = gliding(body, 0.5)
    np.testing.assert_allclose(plant_feet(body, motion, all_planted(body), FPS).tips, motion.tips, atol=1e-9)


def test_on_the_spot_drops_the_travel_and_keeps_the_sway():
    time = np.arange(91) / FPS
    hips = np.stack([0.05 * np.sin(2 * np.pi * time), 1 + 0 * time, 1.4 * time], axis=1)
    kept = on_the_spot(BodyMotion(np.tile(np.eye(3), (91, 1, 1, 1)), hips[:, None]), FPS).hips
    np.testing.assert_allclose(kept, hips * [1, 1, 0], atol=0.01)


def test_a_straight_leg_shortens_with_its_knee_forwards(rigs):
    body = understand(rigs["person"]).body
    standing, ankles = gliding(body, 0), [leg.upper[-1] for leg in body.legs]
    targets = standing.tips[:, ankles] + np.linspace(0, 0.2, FRAMES)[:, None, None] * [0, 1, 0]
    bent = place_ankles(body, standing, targets)
    np.testing.assert_allclose(bent.tips[:, ankles], targets, atol=0.01)
    knee = (bent.tips - standing.tips)[:, body.legs[0].upper[0], 2]
    assert np.diff(knee).min() > 0
    assert np.diff(knee).max() < 0.04
