import numpy as np
import pytest

from rigmate.anatomy.leg_ik import place_ankles
from rigmate.cleanup.collider import Collider
from rigmate.directing.footsteps import bridge_stances, find_stances


@pytest.mark.parametrize(("height", "walks", "stands"), [(0.04, True, True), (0.04, False, False), (0.2, True, False)])
def test_a_walker_that_glides_gets_a_foot_down_but_a_runner_or_a_hopper_does_not(bodies, height, walks, stands):
    body, frames = bodies["person"], np.arange(30)
    collider, glide = Collider.of_body(body), np.outer(np.clip(frames - 12, 0, 5), [0, 0, 0.02])
    glide[13:17, 1] = height
    bent = body.forward_kinematics(np.tile(np.eye(3), (30, len(body), 1, 1)), body.tips[0] - [0, 0.08, 0] + glide)
    motion = place_ankles(body, bent, body.tips[body.ankles] + glide[:, None])
    assert not find_stances(collider, motion, 30)[13:17].any()
    bridged = bridge_stances(collider, motion, np.full(30, walks), 30)
    assert find_stances(collider, bridged, 30).any(axis=1).all() == stands
