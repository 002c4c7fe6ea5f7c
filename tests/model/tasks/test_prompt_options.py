import numpy as np
import pytest

import rigmate


@pytest.mark.parametrize(
    ("prompt", "options"),
    [
        ("walk cycle", {"loop": True}),
        ("Walk_Fwd_InPlace", {"in_place": True}),
        ("sneaks on the spot, looping", {"loop": True, "in_place": True}),
    ],
)
def test_a_prompts_words_set_the_options(model, rigs, prompt, options):
    worded, chosen = (rigmate.generate(model, rigs["person"], prompt, seed=0, **each) for each in ({}, options))
    assert np.array_equal(worded.motion.positions, chosen.motion.positions)
    assert worded.loop == ("loop" in options)


def test_a_turn_in_place_keeps_its_turn(model, rigs):
    take = rigmate.generate(model, rigs["person"], "turns left in place", seed=0)
    assert np.degrees(take.path.headings[-1]) == pytest.approx(90, abs=5)


@pytest.mark.parametrize("prompt", ["walks forward and freezes in place", "runs forward and jumps in place"])
def test_a_gait_travels_though_what_follows_it_is_in_place(model, rigs, prompt):
    assert rigmate.generate(model, rigs["person"], prompt, seconds=4, seed=0).path.positions[-1, 2] > 1


def test_a_sets_style_sets_no_option(model, rigs):
    made = rigmate.locomotion_set(model, rigs["person"], "sad, in place", seed=0)
    assert made["Walk Forward"].path.positions[-1, 2] > 0.3


def test_a_path_or_keys_overrule_the_words(model, rigs, walk):
    path = rigmate.Path(np.array([[0.0, 0, 0], [0, 0, 2]]))
    followed = rigmate.generate(model, rigs["person"], "walk cycle in place", seed=0, path=path)
    assert followed.path.positions[-1, 2] == pytest.approx(2, abs=0.1)
    keys = [rigmate.Key(frame, walk.rotations[frame], walk.positions[frame]) for frame in (0, 75)]
    assert not rigmate.generate(model, rigs["person"], "walk cycle", seed=0, keys=keys).loop


def test_a_clip_that_is_too_short_to_loop_is_still_made(model, rigs):
    assert not rigmate.generate(model, rigs["person"], "walk cycle", seconds=0.04, seed=0).loop
