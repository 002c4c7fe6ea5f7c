import numpy as np
import pytest

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.cleanup.contacts import LOW
from rigmate.models.library.tracks import Tracks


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
def test_a_bare_verb_means_what_this_body_does(read, rig, verb):
    condition = read(verb, rig)
    assert condition.is_known
    assert condition.nearest[0][:3] == verb[:3]
    assert verb[:4] != "walk" or condition.nearest[0] == "walk"


@pytest.mark.parametrize("verb", ["waves", "dances", "sneaks", "punches"])
def test_any_action_can_be_slow_or_fast(read, verb):
    assert read(f"{verb} slowly").tempo < 0.85 < read(verb).tempo < 1.15 < read(f"{verb} quickly").tempo


@pytest.mark.parametrize("seed", range(4))
def test_a_slow_walk_goes_somewhere_and_a_fast_one_further(model, rigs, seed):
    takes = (
        rigmate.generate(model, rigs["person"], f"walks {how}", seconds=2, seed=seed) for how in ("slowly", "fast")
    )
    slow, fast = (take.path.positions[-1, 2] for take in takes)
    assert 0.6 < slow < fast


def test_a_fast_run_is_faster_than_a_run_and_a_fast_walk_is_not_hurried_twice(model, rigs, read):
    run, fast = (rigmate.generate(model, rigs["person"], how, seconds=2, seed=0) for how in ("runs", "runs fast"))
    assert fast.path.positions[-1, 2] > 1.15 * run.path.positions[-1, 2]
    assert read("walks fast").tempo == 1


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


def test_a_direction_does_not_drown_the_verb(read):
    assert [read(prompt).nearest[0] for prompt in ("looks to the right", "limps on the left leg")] == [
        "look aside",
        "limp",
    ]


def test_a_direction_brings_in_no_other_action(model, rigs):
    take = rigmate.generate(model, rigs["person"], "staggers back from a blow", seconds=2, seed=0)
    assert take.examples[0].startswith("get hit")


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
    assert set(warning.partition("knows: ")[2].rstrip(".").split(", ")) <= set(model.library.numbers)


@pytest.mark.parametrize(("rig", "prompt"), [("dog", "attacks"), ("eel", "swims"), ("lamp", "nods"), ("dog", "")])
def test_what_was_learned_gets_none(read, rig, prompt):
    assert read(prompt, rig).is_known


@pytest.mark.parametrize("degrees", [45, 90, 160])
def test_a_turn_on_the_spot_keeps_its_angle_through_clean_up(model, rigs, degrees):
    take = rigmate.generate(model, rigs["person"], f"turns right {degrees} degrees", seconds=3, seed=0)
    assert np.degrees(take.path.headings[-1]) == pytest.approx(-degrees, abs=10)


def test_a_fixed_rig_is_told_that_it_cannot_travel(model, rigs):
    assert "fixed to its base" in rigmate.generate(model, rigs["lamp"], "jumps", seconds=1, seed=0).warnings[0]


@pytest.mark.parametrize(("prompt", "action"), [("stands still", "idle"), ("walks", "walk")])
def test_an_empty_prompt_goes_on_as_the_clip_did_even_in_place(model, rigs, prompt, action):
    before = rigmate.generate(model, rigs["person"], prompt, seconds=1, seed=0, in_place=True).motion
    take = rigmate.extend(model, rigs["person"], before, seconds=2, seed=0, in_place=True)
    assert take.examples[0].startswith(f"{action}:")


def test_sitting_down_at_the_end_of_a_path_does_not_turn_the_body_round(model, rigs):
    path = rigmate.Path(np.array([[0, 1, 0], [0, 1, 5.0]]))
    take = rigmate.generate(model, rigs["person"], "runs, then sits down", seconds=4, seed=0, path=path)
    assert abs(take.path.headings[-1]) < 0.6


def test_actions_that_there_is_no_time_for_are_left_out_and_named(model, rigs):
    prompt = "jumps, sits down, stands up and bows"
    (warning,) = rigmate.generate(model, rigs["person"], prompt, seconds=1.5, seed=0).warnings
    assert "no time for" in warning and "bows" in warning and "jumps" not in warning
    enough = float(warning.split("about ")[1].split()[0])
    assert not rigmate.generate(model, rigs["person"], prompt, seconds=enough, seed=0).warnings


def test_one_action_in_far_too_little_time_is_called_hurried(model, rigs):
    take = rigmate.generate(model, rigs["person"], "lies down", seconds=0.5, seed=0)
    assert any("hurried" in warning for warning in take.warnings)


@pytest.mark.parametrize(
    ("prompt", "actions"),
    [
        ("kicked in the chest", ["get hit"]),
        ("is being shoved", ["get hit"]),
        ("stabbed in the back, falls forward", ["get hit", "die"]),
        ("he kicked at the door", ["kick"]),
        ("jumps and carries on running", ["jump", "run"]),
        ("strolls up to the counter and waves", ["walk", "wave"]),
        ("goes to the desk and sits down", ["walk", "sit down"]),
        ("walk to run transition", ["walk", "run"]),
        ("Idle_to_Run", ["idle", "run"]),
        ("run to crouch", ["run", "crouch"]),
        ("prone to stand", ["get up"]),
        ("walk with torch", ["walk", "hold"]),
        ("points to the door", ["point"]),
        ("Intro: walks in, waves and bows", ["walk", "wave", "bow"]),
        ("run up, jump, roll and keep running", ["run", "jump", "roll", "run"]),
    ],
)
def test_passives_destinations_and_titles_give_the_actions_that_are_meant(read, prompt, actions):
    condition = read(prompt)
    assert [each.action.name for each in condition.request.matches] == actions and condition.is_known


def test_a_long_phrase_about_a_limb_is_not_dropped_in_silence(read):
    assert read("walks with hands tucked into his pockets").request.warnings


@pytest.mark.parametrize(("loop", "first"), [(False, 40), (True, 0)])
def test_hands_that_are_up_stay_up_for_the_whole_walk(model, rigs, loop, first):
    person = rigs["person"]
    positions = rigmate.generate(model, person, "walks with arms up", seconds=4, seed=0, loop=loop).motion.positions
    left, right, head = (positions[first:, person.names.index(name), 1] for name in ("arm3.L", "arm3.R", "spine4"))
    assert (np.minimum(left, right) > head).all()


def test_a_kick_that_the_prompt_describes_is_shown_though_it_starts_low(model, rigs):
    plain, side = (rigmate.generate(model, rigs["person"], each, seed=3).examples[0] for each in ("kicks", "side kick"))
    assert "135_11, 1.2-3.0" in side and side != plain


@pytest.mark.parametrize("seed", range(3))
def test_a_body_that_lands_going_backward_does_not_run_off_forward(model, rigs, seed):
    hips = rigmate.generate(model, rigs["person"], "does a backflip", seconds=4, seed=seed).motion.positions[:, 0]
    assert np.linalg.norm(hips[-1] - hips[-20]) < 0.15


@pytest.mark.parametrize(("label", "rises"), [("crouch to stand", True), ("sit to walk", True), ("walk to sit", False)])
def test_a_change_of_state_starts_in_the_one_and_ends_in_the_other(model, rigs, label, rises):
    take = rigmate.generate(model, rigs["person"], label, seconds=4, seed=0)
    low, high = take.motion.positions[[0, -1] if rises else [-1, 0], 0, 1]
    assert low < 0.75 < 0.85 < high and not take.warnings


@pytest.mark.parametrize(
    ("prompt", "actions"),
    [
        ("Sprint_Fwd_Loop", ["sprint"]),
        ("Fall_Loop", ["fall through the air"]),
        ("kneel idle", ["kneel and work"]),
        ("relaxed idle", ["idle"]),
        ("Rifle_Walk_Fwd", ["walk", "aim"]),
        ("puts his hands on his hips", ["put the hands on the hips"]),
        ("takes a kick to the ribs", ["get hit"]),
        ("carries a box and walks forward", ["walk carrying"]),
        ("walks with his hands behind his back", ["walk"]),
        ("crouch to walk", ["crouch idle", "walk"]),
        ("sad idle", ["idle"]),
        ("takes a penalty kick", ["kick a ball"]),
        ("draws a bow, aims and fires", ["shoot a bow"]),
    ],
)
def test_names_and_turns_of_phrase_give_their_actions(read, prompt, actions):
    condition = read(prompt)
    assert ([match.action.name for match in condition.request.matches], condition.is_known) == (actions, True)


@pytest.mark.parametrize("prompt", ["limps", "limping along with its head low"])
def test_a_gait_that_the_body_lacks_gives_another_and_says_so(read, prompt):
    request = read(prompt, "dog").request
    assert request.actions[0].action.travel == "forward"
    assert "in its place" in request.warnings[0]


def test_gestures_that_are_listed_after_an_idle_go_on_together(read):
    request = read("idle, look around, tail wag", "dog").request
    assert [each.action.name for each in (*request.actions, *request.gestures)] == ["idle", "look around", "wag"]


def test_a_new_sentence_does_not_spoil_the_one_before(read):
    assert read("Eats calmly. A door slams, and it runs.", "dog").request.actions[0].action.name == "graze"
    assert read("Jumps. Twice.").request.reading.count == 2


def test_an_animal_that_gallops_to_a_halt_does_both(read):
    assert [each.action.name for each in read("gallops to a sudden halt", "dog").request.matches] == ["gallop", "idle"]


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_round_a_corner_goes_on_walking(model, rigs, seed):
    take = rigmate.generate(model, rigs["person"], "walks and turns left", seconds=6, seed=seed)
    assert np.linalg.norm(take.path.positions[-1] - take.path.positions[-31]) > 0.6
    assert all(name.startswith("walk") for name in take.examples)


def test_no_gallop_or_walk_of_an_animal_in_the_library_hovers(model):
    clips = (entry.clip for entry in model.library.entries if entry.clip.action in ("walk", "gallop"))
    lowest = [Tracks(clip.body, clip.features).clearances.min() for clip in clips if len(clip.body.legs) == 4]
    assert len(lowest) > 20 and max(lowest) < LOW  # or its feet would not count as planted
