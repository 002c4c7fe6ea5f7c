import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.models.language.clip_names import asks_for_a_loop, asks_to_stay_in_place, drop_options, spell_out_name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Sprint_Fwd_Loop_02", "sprint forward"),
        ("ANIM_2H_Atk_A", "two-handed attack"),
        ("HitReactL_take3", "hit react left"),
        ("Walk_B", "walk b"),
        ("Jump_x3", "jump x 3"),
        ("Death_NoLoop", "death"),
        ("Turn_R_90", "turn right 90"),
        ("Jog_Bwd_RM", "jog backward"),
        ("Run_Fwd_IP", "run forward in place"),
        ("run w/ rifle", "run with rifle"),
        ("walk cycle, 24 frames, seamless", "walk"),
        ("idle (looping)", "idle"),
    ],
)
def test_a_clips_name_becomes_plain_words(name, words):
    assert drop_options(spell_out_name(name)) == words


@pytest.mark.parametrize(
    "text", ["A man waves.", "runs at 3 m/s", "I'll sit, and he'll stand", "flies in a loop", "cycles along", "loop"]
)
def test_other_text_stays_as_it_is(text):
    assert drop_options(spell_out_name(text)) == text


@pytest.mark.parametrize(
    ("prompt", "loops", "stays"),
    [
        ("walk cycle", True, False),
        ("Crouch_Walk_Loop_InPlace", True, True),
        ("dances, loopable", True, False),
        ("jogs on a loop, no root motion", True, True),
        ("jogs with root motion", False, False),
        ("a walk cycle", True, False),
        ("runs in a loop", False, False),
        ("runs in a wide loop", False, False),
        ("rides a motor cycle", False, False),
        ("Attack_NonLoop", False, False),
        ("death, non-looping", False, False),
        ("jump cycle, do not loop", False, False),
        ("looping around the tree", False, False),
        ("cycles to work", False, False),
        ("puts the cup in its place", False, False),
    ],
)
def test_options_are_found_in_a_prompt(prompt, loops, stays):
    assert (asks_for_a_loop(prompt), asks_to_stay_in_place(prompt)) == (loops, stays)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["loop", "_", " ", ",", "01", "A", "rm", "(", ")", "é", "w/", "Fwd"]), max_size=6))
def test_no_text_is_emptied(pieces):
    text = "".join(pieces)
    assert bool(drop_options(spell_out_name(text)).strip()) == bool(text.strip())
