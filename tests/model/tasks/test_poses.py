"""Poses that were found among other captures, and the hand that acts. Measured on the rig's own joints."""

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.models import features
from rigmate.models.library.tracks import Tracks


@pytest.fixture(scope="module")
def make(model, rigs):
    binding = understand(rigs["person"])

    def tracks(prompt, seed=0, seconds=3):
        take = rigmate.generate(model, rigs["person"], prompt, seconds=seconds, seed=seed)
        assert not take.warnings
        return Tracks(binding.body, features.encode(binding.body, binding.to_body(take.motion)))

    return tracks


@pytest.mark.parametrize("seed", range(3))
def test_folded_arms_cross_and_stay_crossed(make, seed):
    left, right = make("crosses her arms", seed).wrists[45:].swapaxes(0, 1)
    assert (left[:, 0] < right[:, 0]).all()


@pytest.mark.parametrize("prompt", ["walks with his arms folded", "strolls, arms crossed"])
def test_a_pose_is_held_during_a_walk_that_goes_forward(make, prompt):
    tracks = make(prompt)
    assert tracks.rates[:, 1].mean() > 0.5
    assert (tracks.wrists[30:, 0, 0] < tracks.wrists[30:, 1, 0]).all()


def test_a_salute_goes_up_to_the_head_and_down_again(make):
    rises = make("salutes").reaches[:, 1, 1]
    assert rises[45] > 0.15
    assert max(rises[0], rises[-1]) < -0.7


@pytest.mark.parametrize(("way", "sign"), [("up", 1), ("down", -1)])
def test_the_head_looks_up_and_down(make, way, sign):
    assert sign * make(f"looks {way}").gaze[60:, 1].mean() > 20


def test_what_is_picked_up_is_still_held_at_the_end(make):
    assert (make("picks up a box", seconds=6).reaches[-1, :, 2] > 0.3).all()


def test_stairs_are_walked_down(make):
    levels = make("walks down the stairs").levels
    assert levels[0] - levels[-1] > 0.2


@pytest.mark.parametrize("prompt", ["hammers a nail", "throws a ball"])
def test_a_prop_is_in_the_right_hand_on_every_seed(make, prompt):
    for seed in range(5):
        left, right = np.linalg.norm(np.diff(make(prompt, seed).reaches, axis=0), axis=-1).max(axis=0)
        assert right > left
