"""Edits of a clip's features."""

import numpy as np
import pytest

from rigmate.core.arrays import length
from rigmate.models.features import CONTACT, PATH, PATH_UNITS, Trajectory, decode_tips
from rigmate.models.library.editing import bends_of, find_loop, gesture_bones, graft, join, retime, settle, steer


def largest_step(clip):
    return np.abs(np.diff(clip[..., :CONTACT], axis=0)).max()


@pytest.mark.parametrize("tempo", [0.5, 1.5])
def test_a_retimed_clip_goes_as_far(actor, tempo):
    retimed = retime(actor.walk(), tempo, loops=True)
    assert len(retimed) == 30 / tempo and retimed[:, 0, PATH[1]].sum() == pytest.approx(30)


def test_a_join_spreads_the_jump_and_leaves_the_far_ends(actor):
    first, second = actor.idle(30), actor.sit([1] * 30)
    joined = join(first, second, 8)
    np.testing.assert_array_equal(joined[:22], first[:22])
    np.testing.assert_array_equal(joined[38:], second[8:])
    np.testing.assert_array_equal(joined[:, 1:, CONTACT], np.concatenate([first, second])[:, 1:, CONTACT])
    assert largest_step(joined) < 0.12 * largest_step(np.concatenate([first, second]))


@pytest.mark.parametrize("frames", [(1, 1), (2, 30), (30, 2)])
def test_parts_that_are_shorter_than_the_blend_still_meet(frames):
    joined = join(np.zeros((frames[0], 3, 10)), np.ones((frames[1], 3, 10)), 8)
    assert len(joined) == sum(frames) and joined[frames[0] - 1, 1, 0] == pytest.approx(joined[frames[0], 1, 0])


def test_a_settled_event_holds_its_ends_and_breathes_if_it_is_given_an_idle(actor):
    event = actor.sit_down()
    event[:, 0, PATH] = 0.5
    held, alive = (settle(event, idle, 5, 90) for idle in (None, actor.idle()))
    for each in (held, alive):
        np.testing.assert_allclose(each[5:45], event, atol=1e-5)
        assert not each[:5, 0, PATH].any() and not each[45:, 0, PATH].any()
    assert largest_step(held[45:]) == 0 < largest_step(alive[44:, 1:]) < 0.05


def test_a_loop_is_a_whole_lap(actor):
    loop, mismatch = find_loop(actor.walk(80), 16, 50)
    assert len(loop) == 30 and mismatch < 1e-6
    assert find_loop(actor.walk(17), 16, 50) is None


def test_a_loop_that_does_not_close_is_made_to_and_says_so(actor):
    clip = actor.sit(np.linspace(0, 1, 40))
    loop, mismatch = find_loop(clip, 20, 30)
    assert mismatch > 0.5 and largest_step(np.concatenate([loop, loop])) < largest_step(clip)


def test_a_grafted_arm_bends_as_in_the_gesture_and_rides_on_the_base(actor):
    body, base, wave = actor.body, actor.sway(70), actor.wave(1)
    arm = gesture_bones(body, "arms", 1)
    both = graft(base, wave, body, arm[None])
    np.testing.assert_array_equal(both[:, ~arm], base[:, ~arm])
    np.testing.assert_allclose(bends_of(both, body)[:, arm], bends_of(wave, body)[:, arm], atol=1e-6)
    assert arm.sum() == gesture_bones(body, "arms").sum() / 2


def test_a_gesture_of_a_part_that_the_body_lacks_changes_nothing(actors):
    eel = actors["eel"]
    np.testing.assert_array_equal(
        graft(eel.sway(2), eel.sway(2, 1), eel.body, gesture_bones(eel.body, "arms")[None]), eel.sway(2)
    )


@pytest.mark.parametrize("curvature", [0, 0.5, -0.5])
def test_a_steered_walk_follows_its_circle_with_its_feet_on_the_floor(actor, curvature):
    walk = actor.walk()
    steered = steer(walk, actor.body, np.full(30, curvature))
    assert Trajectory.of(steered).heading[-1] == pytest.approx(curvature * 29 * PATH_UNITS[1])
    tips, straight = (decode_tips(actor.body, each) for each in (steered, walk))
    np.testing.assert_allclose(tips[..., 1], straight[..., 1], atol=1e-9)
    assert length(tips - straight).max() <= 0.3 * abs(curvature) + 1e-9
