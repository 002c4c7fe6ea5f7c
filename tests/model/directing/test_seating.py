import numpy as np

import rigmate
from rigmate.anatomy.leg_ik import place_ankles
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import UP, smoothstep
from rigmate.directing.seating import Sitting, find_sitting, settle_on_seat

FRAMES = 40
SHARES = smoothstep(np.linspace(-0.3, 1.8, FRAMES))


def squat(body, depth):
    turns = np.tile(np.eye(3), (FRAMES, len(body), 1, 1))
    lowered = body.forward_kinematics(turns, body.tips[0] - depth * SHARES[:, None] * UP)
    return place_ankles(body, lowered, np.tile(body.tips[body.ankles], (FRAMES, 1, 1)))


def test_a_squat_counts_as_sitting_only_if_the_prompt_meant_that(bodies):
    motion = squat(bodies["person"], 0.2)
    motion = motion[np.r_[[16] * 15, :FRAMES]]  # after a slighter dip
    assert find_sitting(bodies["person"], motion, 30, is_meant=False) is None
    assert find_sitting(bodies["person"], motion, 30, is_meant=True).depths[[0, -1]].tolist() == [0, 1]


def test_legs_of_one_bone_stick_out_from_a_low_seat(rigs):
    person = rigs["person"]
    kept = [joint for joint, name in enumerate(person.names) if not name.startswith(("leg1", "leg2", "leg3"))]
    parents = [kept.index(parent) if parent >= 0 else -1 for parent in person.parents[kept]]
    names = [person.names[joint] for joint in kept]
    tips = person.tips[kept] * [[1, not name.startswith("leg"), 1] for name in names]
    body = understand(rigmate.Skeleton(names, parents, person.positions[kept], tips)).body
    seated = settle_on_seat(body, squat(body, 0), Sitting(SHARES, FRAMES - 1), 0.4 * UP, None)
    assert seated.tips[:, body.ankles, 1].min() > -0.01 and seated.tips[-1, body.ankles, 2].min() > 0.7
