import numpy as np
import pytest

from rigmate.examples.fitting import fit_count, fit_cycle, fit_length, fit_size, fit_turn
from rigmate.examples.gaits import fit_gait
from rigmate.models.features import CONTACT, PATH, Trajectory
from rigmate.models.library.editing import settle
from rigmate.models.library.measures import Measures
from rigmate.models.library.tracks import Tracks


@pytest.mark.parametrize("given", [1, 3])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_bouts_are_dropped_or_repeated(actor, actions, given, count):
    for clip, action in ((actor.jump(given), actions["jump"]), (actor.nod(given), actions["nod"])):
        fitted = fit_count(clip, actor.body, action, count)
        assert Measures.of(actor.body, fitted, action.signal).count == count


@pytest.mark.parametrize("start", range(0, 40, 3))
def test_a_loop_is_counted_wherever_its_seam_cuts_a_bout(actor, actions, start):
    loop = np.roll(actor.nod(2)[12:-12], start, axis=0)
    fitted = fit_count(loop, actor.body, actions["nod"], 3, loops=True)
    assert Measures.of(actor.body, settle(fitted, None, 15, len(fitted) + 30), "nodding").count == 3


@pytest.mark.parametrize("degrees", [30, 200, -90])
def test_a_turn_is_made_as_large_as_asked(actor, degrees):
    pivot, bend = (fit_turn(clip, actor.body, degrees) for clip in (actor.turn(), actor.walk(60)))
    for fitted in (pivot, bend):
        assert np.degrees(Trajectory.of(fitted).heading[-1]) == pytest.approx(degrees)
    assert not Trajectory.of(pivot).ground.any() and Trajectory.of(bend).ground[-1, 0] * degrees > 0


def test_a_twitch_is_enlarged_and_a_bold_event_is_not(actor):
    twitch, bold = actor.nod(), actor.wave()
    assert Tracks(actor.body, fit_size(twitch, actor.body)).excursion > 1.4 * Tracks(actor.body, twitch).excursion
    assert fit_size(bold, actor.body) is bold


@pytest.mark.parametrize("speed", [0.5, 1.3, 3.0])
def test_a_gait_changes_both_its_stride_and_its_cadence(actor, speed):
    fitted = fit_gait(actor.walk(), actor.body, speed)
    assert Measures.of(actor.body, fitted).speed == pytest.approx(speed, rel=0.05)
    if speed != 1.3:
        assert (len(fitted) < 30) == (fitted[:, 0, PATH[1]].sum() > 30) == (speed > 1.3)


def test_a_cycle_goes_on_in_step(actor):
    walk = actor.walk(60)
    np.testing.assert_allclose(
        fit_cycle(walk[:30], 40, walk[8:11], 0.7)[..., :CONTACT], walk[11:51, :, :CONTACT], atol=1e-5
    )


def test_whole_laps_end_as_they_start(actor):
    laps = fit_cycle(actor.walk(), 70, None, 0.3, whole_laps=True)
    np.testing.assert_allclose(laps[-1], laps[0], atol=1e-4)


def test_an_event_loses_its_waiting_before_it_is_hurried(actor, actions):
    def frames_aloft(clip):
        return (clip[:, 0, 1] > 0.5).sum()

    jump = actor.jump(rest=60)
    fitted = fit_length(jump, actor.body, actions["jump"], 50)
    assert len(fitted) == 50 and frames_aloft(fitted) >= 0.7 * frames_aloft(jump)
    assert len(fit_length(jump, actor.body, actions["jump"], 2)) == 2
