import numpy as np
import pytest

from rigmate.examples.aims import Aims
from rigmate.models.language.reading import Reading
from rigmate.models.library.traits import Traits

OTHERS = {"sidestep": Traits("sidestep", travel="sideways"), "look": Traits("look", signal="head turned")}


@pytest.mark.parametrize(
    ("action", "reading", "aims"),
    [
        ("walk", Reading(), Aims()),
        ("walk", Reading(count=3, side=1, speed=2), Aims(speed=2)),
        ("walk", Reading(turn_side=-1), Aims(turn=-90)),
        ("walk", Reading(direction=45), Aims(direction=45)),
        ("turn", Reading(side=1), Aims(turn=90)),
        ("turn", Reading(direction=-90, turn=180), Aims(turn=-180)),
        ("turn", Reading(side=1, turn=180, count=2), Aims(turn=360)),
        ("turn", Reading(side=1, amount=-1), Aims(turn=45, amount=-1)),
        ("walk", Reading(turn_side=1, turn=360, count=2), Aims(turn=720)),
        ("walk", Reading(turn_side=1, count=3), Aims(turn=90)),
        ("sidestep", Reading(turn_side=-1), Aims(direction=-90)),
        ("look", Reading(direction=90), Aims(side=1)),
        ("wave", Reading(side=1, count=2, amount=-1), Aims(side=1, count=2, amount=-1)),
        ("wave", Reading(direction=0), Aims()),
        ("jump", Reading(direction=0), Aims(direction=0)),
    ],
)
def test_a_measure_goes_to_what_in_the_action_can_have_it(actions, action, reading, aims):
    assert Aims.of(reading, (actions | OTHERS)[action], np.random.default_rng(0)) == aims


def test_a_turn_without_a_side_goes_either_way(actions):
    assert {Aims.of(Reading(), actions["turn"], np.random.default_rng(seed)).turn for seed in range(9)} == {90, -90}


def test_a_gesture_leaves_the_travel_to_its_base(actions):
    reading = Reading(side=-1, count=2, direction=90, turn_side=1, speed=2)
    assert Aims.of(reading, actions["wave"], np.random.default_rng(0), is_gesture=True) == Aims(side=-1, count=2)
