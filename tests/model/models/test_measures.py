"""Signals, postures and measures, and whether a clip shows an action."""

import numpy as np
import pytest

from rigmate.models import features
from rigmate.models.library.evidence import find_fault
from rigmate.models.library.measures import Measures
from rigmate.models.library.postures import Posture, find_postures
from rigmate.models.library.signals import SIGNALS, find_bouts
from rigmate.models.library.tracks import Tracks
from rigmate.models.library.traits import Traits

WALK, JUMP = Traits("walk", travel="forward"), Traits("jump", kind="event", stays=True, signal="airborne")
SIT_DOWN = Traits("sit down", kind="event", start="standing", end="seated")


@pytest.mark.parametrize("name", ["person", "dog", "beetle", "eel", "lamp"])
@pytest.mark.parametrize("frames", [2, 40])
def test_every_signal_can_be_sought_on_any_body(actors, name, frames):
    tracks = Tracks(actors[name].body, actors[name].sway(frames))
    for signal in SIGNALS:
        for bout in find_bouts(tracks, signal) or []:
            assert 0 <= bout.start <= bout.peak < bout.stop <= frames and 1 <= bout.strength < np.inf, signal


@pytest.mark.parametrize("name", ["person", "dog"])
def test_a_body_that_keeps_still_shows_no_signal(bodies, name):
    tracks = Tracks(bodies[name], np.zeros((40, len(bodies[name]), features.CHANNELS)))
    assert [signal for signal in SIGNALS if find_bouts(tracks, signal)] == []


def test_a_signal_that_a_body_cannot_show_is_not_missed(actors):
    eel = actors["eel"]
    assert find_bouts(Tracks(eel.body, eel.sway(30)), "airborne") is None
    assert find_fault(eel.body, eel.idle(), JUMP) is None and find_fault(eel.body, eel.idle(), SIT_DOWN) is None


@pytest.mark.parametrize("count", [1, 3])
def test_bouts_are_counted(actor, count):
    assert Measures.of(actor.body, actor.jump(count), "airborne").count == count
    assert Measures.of(actor.body, actor.nod(count), "nodding").count == count
    assert Measures.of(actor.body, actor.nod(count), "head shaking").count == 0


@pytest.mark.parametrize("side", [1, -1])
def test_left_is_positive_and_a_mirror_swaps_it(actor, side):
    wave, turn = Measures.of(actor.body, actor.wave(side), "waving"), Measures.of(actor.body, actor.turn(70 * side))
    assert wave.count and wave.side == Measures.of(actor.body, actor.wave(side)).side == side
    assert turn.turn == pytest.approx(70 * side)
    assert Measures.of(actor.body.mirror(), features.mirror(actor.wave(side)), "waving").side == wave.mirror().side


def test_postures_are_told_apart(actor):
    poses = actor.idle(2), actor.sit([0.8] * 2, shins=1.5), actor.sit([1] * 2), actor.sit([1] * 2, -1.5), actor.lie(2)
    assert [find_postures(Tracks(actor.body, each))[0] for each in poses] == list(Posture)


def test_a_fault_says_what_is_missing(actor):
    def fault(clip, action):
        return find_fault(actor.body, clip, action)

    running_jump = actor.jump()
    running_jump[:, 0, features.PATH[1]] = 1
    assert fault(actor.walk(), WALK) is fault(actor.jump(), JUMP) is fault(actor.sit_down(), SIT_DOWN) is None
    assert fault(actor.idle(), WALK) == "does not travel"
    assert fault(features.reverse(actor.walk()), WALK) == "does not go forward"
    assert fault(actor.idle(), JUMP) == "shows no sign of 'jump'"
    assert fault(running_jump, JUMP) == "does not stay in place"
    assert fault(actor.idle(), SIT_DOWN) == "does not end seated"
    assert fault(actor.sit_down()[::-1], SIT_DOWN) == "does not start standing"
