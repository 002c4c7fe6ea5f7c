import numpy as np
import pytest

from rigmate.anatomy.body import Part
from rigmate.models.builtin.slots import SLOTS, assign_slots
from rigmate.training.augment.skeleton import reshape_body


@pytest.mark.parametrize("name", ["person", "dog", "beetle", "eel", "lamp"])
def test_every_bone_has_one_whole_share_and_chains_share_no_slot(bodies, name):
    for body in (bodies[name], *(reshape_body(bodies[name], np.random.default_rng(seed)) for seed in range(3))):
        shares = assign_slots(body)
        assert shares.shape == (len(body), SLOTS) and shares.min() >= 0
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        assert np.sum([shares[list(chain.bones)].any(axis=0) for chain in body.chains], axis=0).max() == 1


def test_like_bones_of_unlike_bodies_have_one_slot(bodies):
    def slots(body, side):
        return assign_slots(body)[list(body.bones_of(Part.LEG, side))].argmax(axis=1)[[0, -1]].tolist()

    person, dog = bodies["person"], bodies["dog"]
    assert slots(person, 1) == slots(dog, 1) == slots(dog.mirror(), 1) != slots(dog, -1)
