"""Prompts with several clauses or with scenery, on the built-in model."""

import pytest

import rigmate
from rigmate.anatomy.understand import understand


@pytest.fixture(scope="module")
def read(model, rigs):
    return lambda prompt, rig="person": model.encode_prompt(prompt, understand(rigs[rig]).body)


def names_in(condition):
    return [match.action.name for match in condition.request.matches]


def test_every_action_of_a_list_is_made_in_its_order(model, rigs):
    take = rigmate.generate(model, rigs["person"], "walks in, bows, claps and sits down", seconds=8, seed=0)
    made, asked = [each.partition(":")[0] for each in take.examples], ["walk", "bow", "clap", "sit down"]
    assert [name for name in dict.fromkeys(made) if name in asked] == asked


def test_each_clause_has_its_own_side_and_count(read):
    punch, kick = read("punches twice with the left hand and kicks with the right leg").request.parts
    assert (punch.reading.side, punch.reading.count, kick.reading.side, kick.reading.count) == (1, 2, -1, None)


def test_a_pace_is_for_its_own_clause(read):
    condition = read("bows slowly, jumps and kicks")
    assert condition.tempo == 1 and [part.tempo < 1 for part in condition.request.parts] == [True, False, False]


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("walks and waves", ["walk", "wave"]),
        ("runs and turns left", ["run and turn"]),
        ("breathing idle, weight on one leg", ["idle"]),
    ],
)
def test_two_clauses_may_be_one_action(read, prompt, names):
    condition = read(prompt)
    assert names_in(condition) == names and len(condition.request.actions) == 1


def test_an_unknown_clause_is_left_out_and_named(model, rigs):
    take = rigmate.generate(model, rigs["person"], "jumps and files a tax return", seconds=2, seed=0)
    (warning,) = take.warnings
    assert "'files a tax return'" in warning and "leaves it out" in warning and "knows: " in warning
    assert take.examples[0].startswith("jump")


@pytest.mark.parametrize(("prompt", "words"), [("jumps 40 times", "not 40 times"), ("jumps 900 times", "out of range")])
def test_a_count_that_cannot_be_made_gets_a_warning(model, rigs, prompt, words):
    assert words in " ".join(rigmate.generate(model, rigs["person"], prompt, seconds=2, seed=0).warnings)


@pytest.mark.parametrize(
    ("rig", "prompt", "name"),
    [
        ("person", "the baker nods to a customer in the queue", "nod"),
        ("person", "stands up from the floor", "get up"),
        ("person", "staggers back from a punch", "get hit"),
        ("dog", "turns its head left and right", "look around"),
    ],
)
def test_the_action_is_found_among_other_words(read, rig, prompt, name):
    condition = read(prompt, rig)
    assert names_in(condition) == [name] and condition.is_known
