"""What goes on beside a clause's action, and an action's keywords. No network has a part in these."""

import pytest

from rigmate.models.language.side_phrases import Grip, split_limb, split_participles, split_prop
from rigmate.models.library.keywords import KeywordIndex, list_keywords


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("runs with a big rifle in both hands", ("runs", "with a big rifle in both hands", Grip.GUN)),
        ("walks, holding a sword and shield, slowly", ("walks, slowly", "holding a sword and shield", Grip.ONE_HAND)),
        ("walks off with it", ("walks off", "with it", Grip.LOAD)),
        ("walks with a limp", None),
        ("walks with its head low", None),
    ],
)
def test_a_prop_is_taken_out_of_its_clause(text, found):
    assert split_prop(text) == found


@pytest.mark.parametrize(
    "parts", [["backs away", "growling"], ["keeps walking"], ["rests after running"], ["picks something up"], [""]]
)
def test_only_a_second_verb_is_split_off(parts):
    assert split_participles(" ".join(parts)) == parts


def test_a_held_limb_is_split_off():
    assert split_limb("walks with its head low") == ("walks", "its head low")
    assert split_limb("waves with both hands") is None


@pytest.mark.parametrize(
    ("phrase", "counts"),
    [("swings her heavy sword", [2, 0]), ("does a wave", [0, 1]), ("salutes the wave of troops", [0, 0]), ("", [0, 0])],
)
def test_keywords_count_only_with_the_verb(phrase, counts):
    keywords = [list_keywords(["swing a sword", "slash"]), list_keywords(["wave", "wave at someone"])]
    assert KeywordIndex(keywords).count(phrase).tolist() == counts
