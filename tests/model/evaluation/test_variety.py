import pytest

from rigmate.evaluation.variety import distance_between, distance_to_nearest
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.library.editing import retime


def test_a_copy_is_found_though_it_is_shifted_mirrored_or_faster(actor):
    body, wave = actor.body, actor.wave(1)
    clips = [Clip(body, PackedMotion.of(body, wave), "wave")]
    for copy in (wave[20:50], actor.wave(-1)[:30], retime(wave, 1.17)[:30]):
        assert distance_to_nearest(body, copy, clips) < 0.01
    assert distance_to_nearest(body, actor.walk(), clips) > 0.05


def test_distances_are_in_hip_heights(actor):
    jump = actor.jump()
    assert distance_between(actor.body, jump[:1], jump[21:22]) == pytest.approx(0.5, abs=0.01)
