import numpy as np
import pytest

from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.cleanup.arms import limit_arm_roll
from rigmate.core.arrays import length, unit
from rigmate.core.rotations import from_vectors, to_vectors

DEGREES = np.arange(0, 361, 10)


@pytest.mark.parametrize("part", [Part.ARM, Part.HAND])
@pytest.mark.parametrize("is_keyed", [False, True])
def test_a_forearm_or_hand_rolls_only_so_far_unless_it_is_keyed(rigs, part, is_keyed):
    body = understand(rigs["person"]).body
    bone, turns = body.bones_of(part, 1)[-1], np.zeros((len(DEGREES), len(body), 3))
    turns[:, [bone, *body.bones_of(Part.HAND, 1)]] = np.radians(DEGREES)[:, None, None] * unit(body.vectors[bone])
    wrung, posed = (
        body.forward_kinematics(from_vectors(turns), np.zeros((len(DEGREES), 3))),
        np.zeros(turns.shape[:2], bool),
    )
    posed[0] = is_keyed
    eased = limit_arm_roll(body, wrung, posed)
    rolls = np.degrees(length(to_vectors(eased.rotations[:, bone])))
    assert rolls.max() == pytest.approx(180 if is_keyed else 100)
    assert np.abs(np.diff(rolls)).max() < 15
    np.testing.assert_allclose(eased.rotations[DEGREES <= 100], wrung.rotations[DEGREES <= 100], atol=1e-9)
    np.testing.assert_allclose(eased.tips[:, bone], wrung.tips[:, bone], atol=1e-9)
