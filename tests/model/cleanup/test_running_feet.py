import numpy as np
import pytest

from rigmate.anatomy.leg_ik import limit_folding, measure_legs, place_ankles, sockets_of
from rigmate.cleanup.collider import Collider
from rigmate.cleanup.foot_scraping import lift_scraping_feet
from rigmate.core.arrays import UP, length
from rigmate.core.rotations import from_vectors


def test_a_foot_that_rolls_from_heel_to_toes_in_one_frame_slides_as_one_of_them_does(bodies):
    body = bodies["person"]
    collider, turns = Collider.of_body(body), np.tile(np.eye(3), (2, len(body), 1, 1))
    turns[:, body.legs[0].foot] = from_vectors(np.outer([-0.2, 0.2], [1, 0, 0]))[:, None]
    motion = body.forward_kinematics(turns, np.tile(body.tips[0], (2, 1)))
    motion = motion.translate(-collider.clearances(motion)[:, :1] * UP)
    steps = np.diff(collider.points(motion)[:, collider.soles[0]], axis=0)[0]
    assert length(steps - collider.slides(motion)[0, 0]).min() < 1e-6


def test_a_runner_whose_legs_can_fold_no_further_lifts_its_toes(bodies):
    body = bodies["person"]
    collider, turns = Collider.of_body(body), np.tile(np.eye(3), (9, len(body), 1, 1))
    turns[:, [bone for leg in body.legs for bone in leg.foot]] = from_vectors(np.array([0.7, 0, 0]))
    low = body.forward_kinematics(turns, np.outer(range(9), [0, 0, 0.1]))
    folded = place_ankles(body, low, sockets_of(body, low) - 0.01 * UP)
    scraping = folded.translate((0.01 - collider.clearances(folded)[:, :1]) * UP)
    assert collider.clearances(lift_scraping_feet(collider, scraping, 30)).min() > 0.035


def test_no_lift_takes_an_ankle_up_to_its_socket(bodies):
    body = bodies["person"]
    motion = body.forward_kinematics(np.tile(np.eye(3), (1, len(body), 1, 1)), body.tips[:1])
    sockets, ankles = sockets_of(body, motion), motion.tips[:, body.ankles]
    assert length(limit_folding(body, motion, sockets) - sockets)[0] == pytest.approx(measure_legs(body) / 2)
    assert limit_folding(body, motion, ankles + 0.1 * UP) == pytest.approx(ankles + 0.1 * UP)
