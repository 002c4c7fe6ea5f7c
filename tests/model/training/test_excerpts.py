"""Cutting the stretches that show an action out of a captured take."""

import numpy as np
import pytest

from rigmate.models import features
from rigmate.models.library.tracks import Tracks
from rigmate.models.library.traits import Traits
from rigmate.training.data.clips import cut_excerpts
from rigmate.training.data.excerpts import LONGEST_CYCLE, find_excerpts

WALK, JUMP = Traits("walk", travel="forward"), Traits("jump", kind="event", signal="airborne")
SIT_DOWN, ATTACK = Traits("sit down", kind="event", start="standing", end="seated"), Traits("attack", kind="event")


def spans(actor, action, *parts):
    return find_excerpts(Tracks(actor.body, np.concatenate(parts)), action)


def test_a_gait_is_cut_from_the_waiting_and_from_its_way_back(actor):
    [(start, stop)] = spans(actor, WALK, actor.idle(), actor.walk(90), actor.idle(), features.reverse(actor.walk(90)))
    assert abs(start - 60) < 6 and abs(stop - 150) < 6


def test_a_long_gait_is_split_evenly(actor):
    assert spans(actor, WALK, actor.walk(LONGEST_CYCLE + 30)) == [(0, 150), (150, 300)]


def test_events_are_cut_out_alone_and_together(actor):
    take = np.concatenate([actor.idle(), actor.jump(2, rest=25), actor.idle()])
    found = cut_excerpts(actor.body, take, JUMP)
    assert [[start < peak < start + len(clip) for peak in (95, 165)] for start, clip, _ in found] == [
        [True, False],
        [False, True],
        [True, True],
    ]
    assert found[0][0] > 45 and {ends for *_, ends in found} == {"hold"}


def test_a_transition_is_found_only_in_its_own_direction(actor):
    parts = actor.idle(), actor.sit_down(), actor.sit([1] * 60), actor.sit_down()[::-1], actor.idle()
    [(start, stop)] = spans(actor, SIT_DOWN, *parts)
    assert 40 < start < 68 and 92 < stop < 120


def test_an_event_without_a_signal_is_where_the_body_is_lively(actor):
    [(start, stop)] = spans(actor, ATTACK, actor.idle(), actor.wave(), actor.idle())
    assert 50 < start < 68 and 122 < stop < 140


@pytest.mark.parametrize("action", [WALK, JUMP, SIT_DOWN, ATTACK])
@pytest.mark.parametrize("frames", [2, 60])
def test_a_still_take_shows_nothing(actor, action, frames):
    assert spans(actor, action, np.zeros((frames, len(actor.body), features.CHANNELS))) == []
