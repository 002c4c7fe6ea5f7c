"""Prompts with several clauses or with scenery, on the built-in model."""

import numpy as np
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
        ("person", "raising both hands", "raise both arms"),
        ("person", "staggers back from a punch", "get hit"),
        ("dog", "turns its head left and right", "look around"),
    ],
)
def test_the_action_is_found_among_other_words(read, rig, prompt, name):
    condition = read(prompt, rig)
    assert names_in(condition) == [name] and condition.is_known


def made_in(take):
    return list(dict.fromkeys(each.partition(":")[0] for each in take.examples))


@pytest.mark.parametrize(
    ("rig", "prompt", "actions", "gestures"),
    [
        ("person", "turns around and backs away", ["turn", "walk backward"], []),
        ("person", "walks to the shelf and presses a button", ["walk", "interact"], []),
        ("person", "opens a door and walks through", ["interact", "walk"], []),
        ("person", "stops to look behind her", ["walk and stop", "look aside"], []),
        ("person", "a cartwheel followed by a kick", ["cartwheel", "kick"], []),
        ("person", "jab, hook, uppercut", ["punch"] * 3, []),
        ("person", "a boxer throws a jab and a cross", ["punch"] * 2, []),
        ("person", "turns around and runs back", ["turn", "run"], []),
        ("person", "takes a bow after dancing", ["dance", "bow"], []),
        ("person", "reloads while crouching", ["crouch idle"], ["reload"]),
        ("dog", "idle, looking around and wagging its tail", ["idle"], ["look around", "wag"]),
        ("dog", "backs away growling", ["walk backward"], ["roar"]),
        ("dog", "runs and skids to a halt", ["run", "idle"], []),
    ],
)
def test_no_part_is_dropped_or_moved(read, rig, prompt, actions, gestures):
    request = read(prompt, rig).request
    assert [match.action.name for match in request.actions] == actions
    assert [match.action.name for part in request.parts for match in part.gestures] == gestures


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("stands with his hands in his pockets", "'his hands in his pockets'"),
        ("walks with his hands behind his back", "'his hands behind his back'"),
        ("kneels down to tie a shoelace", "'tie a shoelace'"),
        ("does pull-ups", "'push-ups' in its place"),
    ],
)
def test_what_is_not_performed_is_named(read, prompt, words):
    assert words in " ".join(read(prompt).request.warnings)


@pytest.mark.parametrize("prompt", ["jumps and lands softly", "trips and falls backward", "nocks an arrow"])
def test_one_action_in_many_words_is_made_once(read, prompt):
    request = read(prompt).request
    assert len(request.matches) == 1 and not request.warnings and not request.excluded


@pytest.mark.parametrize("seed", range(3))
def test_a_gesture_brings_no_posture_of_its_own(model, rigs, seed):
    take = rigmate.generate(model, rigs["person"], "raises both arms, yawns and shrugs", seconds=4, seed=seed)
    assert not {"sit down", "lie down", "get up", "stand up", "crouch"} & set(made_in(take))


@pytest.mark.parametrize(("rig", "prompt"), [("dog", "lies down and rests"), ("person", "sits down, then waits")])
def test_nobody_gets_up_to_rest(model, rigs, rig, prompt):
    assert not {"get up", "stand up"} & set(made_in(rigmate.generate(model, rigs[rig], prompt, seconds=4, seed=0)))


@pytest.mark.parametrize("prompt", ["sneaks with a rifle", "jogs carrying a heavy crate"])
def test_both_hands_stay_on_a_prop(model, rigs, prompt):
    take = rigmate.generate(model, rigs["person"], prompt, seconds=2, seed=0)
    left, right = (take.motion.positions[:, limb.joints[-1]] for limb in take.understanding.limbs if limb.kind == "arm")
    assert np.linalg.norm(left - right, axis=1).std() < 0.04 and take.path.positions[-1, 2] > 0.4


def test_a_word_chooses_the_clip_that_is_noted_for_it(model, rigs):
    assert "Jump_Chop" in rigmate.generate(model, rigs["person"], "a leaping sword slash", seed=0).examples[0]
