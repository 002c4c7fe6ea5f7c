"""The networks for short gaps, with random weights: what is tested here must hold for any."""

import numpy as np
import pytest
import torch

from rigmate.anatomy.body import BodyMotion
from rigmate.core.rotations import about_y
from rigmate.models import features
from rigmate.models.builtin.gap_networks import FOR_ANY_BODY, FOR_PEOPLE, load_gap_networks
from rigmate.models.builtin.gaps import LONGEST_GAP, fill_gaps

KEYS = np.isin(range(40), [0, 1, 2, 14, 16, 30, 31, 39])


@pytest.fixture(scope="module")
def networks():
    torch.manual_seed(0)
    networks = torch.nn.ModuleList(design.make() for design in (FOR_ANY_BODY, FOR_PEOPLE)).requires_grad_(False)
    for parameter in networks.parameters():
        parameter += 0.02 * torch.randn_like(parameter)
    return dict.fromkeys(networks, 0.5)


@pytest.fixture(scope="module", params=["person", "eel"])
def clip(request, actors):
    actor = actors[request.param]
    return actor.body, features.decode(actor.body, actor.sway(len(KEYS)))


def test_keys_are_untouched_and_nothing_else_is_looked_at(networks, clip):
    body, motion = clip
    filled = fill_gaps(networks, body, motion, KEYS)
    np.testing.assert_array_equal(filled.tips[KEYS], motion.tips[KEYS])
    np.testing.assert_array_equal(filled.rotations[KEYS], motion.rotations[KEYS])
    assert np.abs(filled.tips - motion.tips).max() > 0.01

    garbled = motion[np.where(KEYS, np.arange(len(KEYS)), 0)]
    np.testing.assert_array_equal(fill_gaps(networks, body, garbled, KEYS).tips, filled.tips)


def test_it_is_the_same_wherever_the_body_stands_and_faces(networks, clip):
    def move(motion: BodyMotion):
        return motion.rotate(about_y(2.9)).translate(np.array([5.0, 0, -7]))

    body, motion = clip
    there, moved = fill_gaps(networks, body, move(motion), KEYS), move(fill_gaps(networks, body, motion, KEYS))
    np.testing.assert_allclose(there.tips, moved.tips, atol=1e-3)
    np.testing.assert_allclose(there.rotations, moved.rotations, atol=1e-3)


@pytest.mark.parametrize("keys", [[], [3], [0, LONGEST_GAP + 2], range(50)])
def test_what_is_no_short_gap_is_left(networks, actor, keys):
    motion = features.decode(actor.body, actor.sway(50))
    np.testing.assert_array_equal(fill_gaps(networks, actor.body, motion, np.isin(range(50), keys)).tips, motion.tips)


@pytest.mark.parametrize(("name", "count"), [("person", 2), ("dog", 1), ("eel", 1)])
def test_only_a_person_is_given_to_the_network_for_people(actors, name, count):
    shares = load_gap_networks(actors[name].body).values()
    assert len(shares) == count and sum(shares) == pytest.approx(1)
