"""Cuts, the background's shift, and what moves against it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.footage.background import find_moving, measure_shift
from rigmate.footage.boxes import bound, crop
from rigmate.footage.shots import AHEAD, split_shots
from rigmate.formats.video import Frame


def as_frames(pictures):
    return (Frame(index / 30, index + 1, picture) for index, picture in enumerate(pictures))


@settings(max_examples=15, deadline=None)
@given(st.floats(-30, 30), st.floats(-20, 20))
def test_the_backgrounds_shift_is_measured_past_a_subject_that_the_camera_follows(scenery, x, y):
    before, after, subject = scenery(0), scenery(0, x, y), np.zeros((180, 320), bool)
    subject[30:150, 100:220] = True
    before[subject] = after[subject] = scenery(1)[subject]
    assert measure_shift(before, after, subject) == pytest.approx([x, y], abs=0.15)


def test_a_plain_or_another_background_has_no_shift(scenery):
    plain = np.full((180, 320, 3), 255, np.uint8)
    assert not measure_shift(plain, plain).any()
    assert not measure_shift(scenery(0), scenery(1)).any()


def test_what_moves_is_found_where_it_is_now_though_the_camera_pans(scenery):
    pictures = [scenery(0, 3 * index) for index in range(11)]
    for index, picture in enumerate(pictures):
        picture[45:90, 160 - 14 * index : 192 - 14 * index] = 0
    assert bound(find_moving(pictures[0], pictures[1:])) == pytest.approx([0.5, 0.25, 0.6, 0.5], abs=0.01)


def test_a_cut_is_told_from_a_pan_a_flicker_and_a_flash(scenery):
    pictures = [scenery(index // 12, 9 * index) for index in range(20)]
    pictures[3] = pictures[3] - 40
    pictures[7] = np.full_like(pictures[7], 255)
    shown = list(split_shots(as_frames(pictures)))
    assert [each.frame.number for each in shown if each.is_cut] == [13]
    assert [len(each.ahead) for each in shown] == [*range(11, -1, -1), *range(7, -1, -1)]


def test_only_a_few_frames_are_read_ahead(scenery):
    frames = as_frames([scenery(0)] * 100)
    next(split_shots(frames))
    assert next(frames).number == AHEAD + 2


def test_a_crop_is_grey_beyond_the_frame():
    picture = crop(np.zeros((40, 40, 3), np.uint8), np.array([-20.0, 0, 20, 40]), 40)
    assert (picture[:, :20] == 128).all()
    assert not picture[:, 20:].any()
