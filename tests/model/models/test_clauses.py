"""Cutting a step into clauses, and a phrase down to its short forms. No network has a part in these."""

import pytest

from rigmate.models.language.clauses import MAX_CLAUSES, split_clauses
from rigmate.models.language.short_forms import list_short_forms
from rigmate.models.library.agreement import measure_agreement
from rigmate.models.library.traits import Traits


def split(text):
    return split_clauses(text, {"walk", "jump", "idle", "weight on one leg"}.__contains__)


def test_a_list_is_cut_before_each_verb():
    assert split("the thief runs in, ducks, and he salutes") == ["the thief runs in", "ducks", "he salutes"]
    assert split("walk, jump and idle") == ["walk", "jump", "idle"]


@pytest.mark.parametrize(
    "text",
    ["jumps up and down", "walks, carrying a box", "runs at 1.5 m/s", "idle, weight on one leg", "cats and", ",", ""],
)
def test_what_goes_on_with_a_clause_stays_in_it(text):
    assert split(text) == [text]


def test_the_number_of_clauses_is_limited():
    assert len(split("jumps, " * 100)) == MAX_CLAUSES


@pytest.mark.parametrize(
    ("phrase", "shorts"),
    [
        ("the old dog barks at a cart", ["barks", "barks at a cart"]),
        ("sits down on a log", ["sits down"]),
        ("shakes her head", ["shakes the head"]),
        ("walks on the hands", []),
        ("runs", []),
        ("", []),
    ],
)
def test_a_short_form_lacks_the_subject_and_the_scenery_but_not_the_body(phrase, shorts):
    assert list_short_forms(phrase) == shorts


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [("turns its head", [-1, 0, 0]), ("lifts both arms", [0, 0, -1]), ("turns with a jug on her head", [0, 0, 0])],
)
def test_an_action_must_move_the_part_that_is_named(phrase, expected):
    actions = Traits("turn"), Traits("look", bones="head"), Traits("raise", bones="arms", signal="one hand overhead")
    assert measure_agreement(phrase, actions).tolist() == expected
