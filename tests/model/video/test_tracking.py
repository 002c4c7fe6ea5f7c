"""From detections to sightings, with a camera whose detections are exact."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.video import Cutouts
from rigmate.models import features
from rigmate.models.video.detections import Detections
from rigmate.models.video.limb_pairs import find_pairs, find_twins
from rigmate.models.video.sides import choose_signs, settle_sides
from rigmate.models.video.sightings import UNSEEN
from rigmate.models.video.skin import Camera
from rigmate.models.video.tracking import track_body

FRAMES = 60
TIMES = np.arange(FRAMES) / 30


def film(poses, yaw, pitch=0.1):
    axes, (count, bones) = Camera.orbit(np.zeros(3), 1, yaw, pitch).axes, poses.tips.shape[:2]
    seen, flat = (poses.tips - poses.hips[:, None]) @ axes.T, np.ones((count, bones))
    up, ahead = np.tile(axes[:, 1], (count, 1)), np.tile(axes[:, 2], (count, 1))
    rotations, sure = np.stack([axes @ poses.rotations] * 2, axis=2), np.full((count, 2), 0.05)
    return Detections(seen[..., :2], seen[..., [2, 2]], -flat, 0.02 * flat, flat, rotations, up, ahead, sure)


def cutouts_of(is_shown, is_cut):
    masks, squares = is_shown[:, None, None], np.tile([0.5, 0.5, 0.6], (FRAMES, 1))
    return Cutouts(TIMES[-1], TIMES, np.arange(FRAMES) + 1, masks, masks, squares, np.zeros((FRAMES, 2)), is_cut)


@pytest.fixture(scope="module")
def stride(actor):
    return features.decode_poses(actor.body, actor.walk(FRAMES))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.floats(-np.pi, np.pi), st.floats(-0.3, 1.5))
def test_the_pose_comes_back_from_any_side_and_not_in_a_mirror(actor, stride, yaw, pitch):
    shown = np.ones(FRAMES, bool)
    seen = track_body(actor.body, cutouts_of(shown, ~shown), film(stride, yaw, pitch), TIMES)
    assert np.abs(seen.tips[0].numpy() - (stride.tips - stride.hips[:, None])).mean() < 0.01
    assert seen.turns.abs().max() < 1e-4


def test_legs_that_seem_to_bounce_off_each_other_pass_each_other(actor, stride):
    """From the side, the network may call whichever leg is in front the left one."""
    body, true = actor.body, film(stride, np.pi / 2, 0)
    (legs,) = (pair for pair in find_pairs(body) if pair[body.ankles[0]])
    is_wrong = (np.diff(true.places[:, body.ankles, 0]) > 0) & legs
    bones = np.where(is_wrong, find_twins(body), np.arange(len(body)))
    found = replace(true, places=np.take_along_axis(true.places, bones[..., None], 1))
    gaps, true_gaps = (np.diff(each[:, body.ankles, 0]) for each in (settle_sides(body, found, TIMES)[0], true.places))
    assert min(np.abs(gaps - sign * true_gaps).mean() for sign in (1, -1)) < 0.01


def test_a_few_frames_that_seem_to_face_away_are_turned_back(actor, stride):
    true, away = film(stride, 0.3, 0), film(stride, np.pi - 0.3, 0)
    found = Detections(
        *(
            np.concatenate([a[:20], b[20:24], a[24:]])
            for a, b in zip(vars(true).values(), vars(away).values(), strict=True)
        )
    )
    assert (settle_sides(actor.body, found, TIMES)[2].heading[:, 2] < 0).all()


def test_a_cut_is_no_turn_and_hidden_frames_are_unseen(actor, stride):
    one, other = film(stride, 0), film(stride, 1.5)
    found = Detections(
        *(np.concatenate([a[:30], b[30:]]) for a, b in zip(vars(one).values(), vars(other).values(), strict=True))
    )
    frames = np.arange(FRAMES)
    is_shown = (frames < 10) | (frames > 14) & (frames < 50)
    seen = track_body(actor.body, cutouts_of(is_shown, np.isin(frames, (30, 50))), found, TIMES)
    assert seen.turns.abs().max() < 1e-4 and seen.tips.isfinite().all()
    assert ((seen.errors[0] >= UNSEEN).all(-1).numpy() == ~is_shown).all()


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**31), st.integers(1, 6))
def test_viterbi_finds_the_cheapest_signs(seed, count):
    costs = np.random.default_rng(seed).random((count, 2, 2))
    costs[0] = costs[0, 0]  # nothing comes before the first

    def total(signs):
        numbers = (np.array(signs) < 0).astype(int)
        return costs[np.arange(count), np.roll(numbers, 1), numbers].sum()

    chosen = choose_signs(count, 2, lambda frame, signs: costs[frame][tuple((signs < 0).astype(int).T)])
    assert total(chosen) == pytest.approx(min(map(total, product((1, -1), repeat=count))))
