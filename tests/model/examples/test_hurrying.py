import numpy as np
import pytest

from rigmate.examples.hurrying import FASTEST_TEMPO, hurry


def count_aloft(clip):
    return (clip[:, 0, 1] > 0.5).sum()


def test_a_pause_in_the_middle_gives_way_before_the_jumps_do(actor):
    jumps = np.concatenate([actor.jump(rest=2), actor.idle(90)[[0] * 90], actor.jump(rest=2)])
    hurried = hurry(jumps, actor.body, len(jumps) // 2)
    assert count_aloft(hurried) >= count_aloft(jumps) / FASTEST_TEMPO - 2


@pytest.mark.parametrize("frames", [2, 3, 10, 40, 60, 64])
def test_a_hurried_event_has_the_frames_asked_for(actor, frames):
    assert len(hurry(actor.jump(2, rest=6), actor.body, frames)) == frames
