"""Folders that version 0.1.0 (commit 3137cdc) wrote, and in clips.npz what that version made with them.

trained  a network of width 8, after 40 steps on the nodding BVH of the training tests
learned  six steps on a walk by the built-in model. It changes that version's built-in weights
parts    a part-token autoencoder of width 16, as it was initialised
unimate  a converted model of width 8, with random weights and made-up statistics
"""

from pathlib import Path

import numpy as np
import pytest
import torch

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.models.features import CHANNELS
from rigmate.models.part_codec import read_codec, transfer_by_tokens
from rigmate.network.topology import Topology

FOLDERS = Path(__file__).with_name("release_0_1_0")


@pytest.fixture(scope="module")
def clips():
    with np.load(FOLDERS / "clips.npz") as arrays:
        return dict(arrays)


@pytest.mark.parametrize(("name", "prompt"), [("trained", "nods"), ("learned", "gloops")])
def test_a_model_gives_the_clip_that_the_release_gave(model, rigs, clips, monkeypatch, name, prompt):
    monkeypatch.setattr("rigmate.models.builtin.model.load_encoder", lambda *_: model.prepare())
    opened = rigmate.load_model(FOLDERS / name, "cpu")
    assert opened.name == name and opened.lexicon is not None and not opened.warnings
    take = rigmate.generate(opened, rigs["person"], prompt, seconds=0.5, seed=1)
    np.testing.assert_allclose(take.motion.positions, clips[name], atol=1e-4)


def test_part_weights_give_the_clip_that_the_release_gave(rigs, clips):
    person, dog = (understand(rigs[name]).body for name in ("person", "dog"))
    features = np.sin(np.arange(8 * len(person) * CHANNELS)).reshape(8, len(person), CHANNELS)
    made = transfer_by_tokens(read_codec(FOLDERS / "parts")[0], features, person, dog)
    np.testing.assert_allclose(made, clips["parts"], atol=1e-4)


def test_a_converted_unimate_model_gives_the_sample_that_the_release_gave(clips):
    opened = rigmate.load_model(FOLDERS / "unimate", "cpu")
    assert opened.checkpoint.joints == 28 and (opened.checkpoint.statistics["mixamo"].spreads == 0.5).all()
    tree = Topology.of_tree(np.arange(3) - 1, np.eye(3, 12), np.eye(3, 768), 8)
    noise = torch.arange(4 * 3 * 12.0).sin().view(1, 4, 3, 12)
    sample = opened.solver.solve(tree, torch.ones(1, 768), noise, noise, torch.zeros_like(noise, dtype=torch.bool))
    np.testing.assert_allclose(sample, clips["unimate"], atol=1e-4)
