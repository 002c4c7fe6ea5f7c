import numpy as np
import pytest

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import unit


@pytest.fixture(scope="module")
def read(model, rigs):
    return lambda prompt, rig="person": model.encode_prompt(prompt, understand(rigs[rig]).body)


@pytest.mark.parametrize(
    ("prompt", "action"),
    [("The Ranger CROUCHED", "crouch"), ("they will applaud", "clap"), ("an ogre was sneaking past", "sneak")],
)
def test_subject_case_and_tense_do_not_matter(read, prompt, action):
    condition = read(prompt)
    assert (condition.nearest[0], condition.is_known) == (action, True)


@pytest.mark.parametrize("rig", ["person", "dog"])
@pytest.mark.parametrize("verb", ["walks", "walking", "runs", "jumps", "attacks", "crawls", "idles"])
def test_a_bare_verb_means_what_this_body_does(model, rigs, read, rig, verb):
    action = (unit(model.lexicon.codes) @ read(verb, rig).code).argmax()
    assert model.lexicon.plans[action, understand(rigs[rig]).body.plan], model.lexicon.names[action]
    assert verb[:4] != "walk" or model.lexicon.names[action] == "walk"


@pytest.mark.parametrize("verb", ["waves", "dances", "sneaks", "punches"])
def test_any_action_can_be_slow_or_fast(read, verb):
    assert read(f"{verb} slowly").tempo < 0.85 < read(verb).tempo < 1.15 < read(f"{verb} quickly").tempo


@pytest.mark.parametrize("prompt", ["walks slowly", "walks forward fast", "walks carefully", "the monster attacks"])
def test_a_wording_between_two_actions_means_one_of_them(model, read, prompt):
    assert (unit(model.lexicon.codes) @ unit(read(prompt).code)).max() > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_a_slow_walk_goes_somewhere_and_a_fast_one_further(model, rigs, seed):
    takes = (
        rigmate.generate(model, rigs["person"], f"walks {how}", seconds=2, seed=seed) for how in ("slowly", "fast")
    )
    slow, fast = (take.path.positions[-1, 2] for take in takes)
    assert 0.6 < slow < fast


def test_a_fast_run_is_faster_than_a_run_and_a_fast_walk_is_not_hurried_twice(read):
    assert [read(prompt).tempo > 1.2 for prompt in ("runs", "runs fast", "walks fast")] == [False, True, False]


@pytest.mark.parametrize(
    ("rig", "verb"), [("person", "walks"), ("person", "sneaks"), ("person", "jumps"), ("dog", "trots"), ("dog", "runs")]
)
def test_whatever_travels_can_go_backward(model, rigs, rig, verb):
    assert rigmate.generate(model, rigs[rig], f"{verb} backward", seconds=2, seed=0).path.positions[-1, 2] < -0.4


@pytest.mark.slow
def test_a_long_backward_clip_keeps_going_without_a_jolt(model, rigs, jolt):
    take = rigmate.generate(model, rigs["dog"], "trots backward", seconds=5, seed=0)
    assert np.diff(take.path.positions[::30, 2]).max() < -0.3
    assert jolt(take.motion.positions, range(76, 86)) < 1.5


@pytest.mark.slow
@pytest.mark.parametrize(("side", "sign"), [("left", 1), ("right", -1)])
@pytest.mark.parametrize(
    ("rig", "verb"),
    [("dog", "runs"), ("dog", "trots"), ("person", "walks"), ("person", "runs"), ("person", "sidesteps")],
)
def test_a_gait_goes_to_the_side_that_was_named(model, rigs, rig, verb, side, sign):
    takes = [rigmate.generate(model, rigs[rig], f"{verb} to the {side}", seconds=2, seed=seed) for seed in (0, 1)]
    assert min(sign * take.path.positions[-1, 0] for take in takes) > 0.2


def test_a_direction_does_not_drown_the_verb_and_one_that_cannot_be_followed_is_doubted(read):
    assert read("looks to the right").nearest[0] == "look around"
    assert (read("swims left").is_known, read("limps on the left leg").is_known) == (False, True)


def test_a_slow_clip_is_as_long_as_any(model, rigs):
    slow, fast = (rigmate.generate(model, rigs["person"], f"dances {how}", seed=0).motion for how in ("slowly", "fast"))
    assert len(slow) == len(fast) == 76


@pytest.mark.parametrize(("side", "sign"), [("left", 1), ("right", -1)])
def test_a_turn_goes_to_the_side_that_was_named(model, rigs, side, sign):
    takes = [rigmate.generate(model, rigs["person"], f"he walked and turned to his {side}", seed=s) for s in (0, 1)]
    assert sign * np.mean([take.path.positions[-1, 0] for take in takes]) > 0.2
    assert 0.5 < sign * np.mean([take.path.headings[-1] for take in takes]) < np.pi


@pytest.mark.parametrize(("side", "sign"), [("left", 1), ("right", -1)])
@pytest.mark.parametrize(("prompt", "kind"), [("kicks with the {} leg", "leg"), ("waves the {} hand", "arm")])
def test_the_limb_that_was_named_is_raised(model, rigs, side, sign, prompt, kind):
    take = rigmate.generate(model, rigs["person"], prompt.format(side), seconds=2, seed=0)
    ends = {limb.side: limb.joints[-1] for limb in take.understanding.limbs if limb.kind == kind}
    left, right = (take.motion.positions[:, ends[each], 1].max() for each in ("left", "right"))
    assert sign * (left - right) > 0.1


@pytest.mark.parametrize(("rig", "prompt"), [("person", "files a tax return"), ("eel", "does jumping jacks")])
def test_what_was_not_learned_gets_a_warning_with_what_was(model, rigs, rig, prompt):
    (warning,) = rigmate.generate(model, rigs[rig], prompt, seconds=0.5).warnings
    assert set(warning.partition("knows: ")[2].rstrip(".").split(", ")) <= set(model.lexicon.names)


@pytest.mark.parametrize(("rig", "prompt"), [("dog", "attacks"), ("eel", "swims"), ("lamp", "nods"), ("dog", "")])
def test_what_was_learned_gets_none(read, rig, prompt):
    assert read(prompt, rig).is_known
