"""The hand network's file, and the way from its chances to eased shapes."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.errors import ModelError
from rigmate.models.hands.decoding import choose_shapes, ease_changes
from rigmate.models.hands.network import WEIGHTS, HandNetwork
from rigmate.models.tensor_file import write_tensors


def sure_of(path):
    return np.eye(3)[np.array(path)][None]


@pytest.mark.parametrize("loop", [False, True])
def test_a_moment_of_another_shape_is_passed_over_and_a_longer_one_is_not(loop):
    brief, held = [0] * 10 + [1] * 3 + [0] * 10, [0] * 10 + [1] * 8 + [0] * 10
    assert not choose_shapes(sure_of(brief), loop).any()
    assert choose_shapes(sure_of(held), loop)[0].tolist() == held


def test_a_shape_is_held_across_a_loops_seam():
    path = [1] * 3 + [0] * 10 + [1] * 4
    assert choose_shapes(sure_of(path), loop=True)[0].tolist() == path


def test_an_unsure_network_still_gives_one_shape():
    chances = 0.5 + np.random.default_rng(0).uniform(-0.1, 0.1, (1, 60, 1)) * [1, -1]
    assert len(np.unique(choose_shapes(chances, loop=False))) == 1


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 60), st.sampled_from([1, 24, 30, 240]), st.booleans())
def test_weights_are_a_blend_that_never_jumps(seed, samples, fps, loop):
    chances = np.random.default_rng(seed).dirichlet([0.1] * 3, (1, samples)).repeat(4, axis=1)[:, :samples]
    frames = max(2, round((samples - 1) / 15 * fps) + 1)
    weights = ease_changes(choose_shapes(chances, loop)[0], 3, frames, fps, loop)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert weights.min() > -1e-9
    assert np.abs(np.diff(weights, axis=0)).max() * fps < 6.5
    if loop:
        np.testing.assert_allclose(weights[0], weights[-1], atol=1e-9)


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    (damaged := tmp_path / "damaged").write_bytes(WEIGHTS.read_bytes()[:-100] + bytes(100))
    with pytest.raises(ModelError, match="cannot be read"):
        HandNetwork.load(damaged)
    write_tensors(newer := tmp_path / "newer", {"weight": torch.ones(1)}, {"format": "2"})
    with pytest.raises(ModelError, match="has format 2"):
        HandNetwork.load(newer)
