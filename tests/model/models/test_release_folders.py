"""Folders that version 0.1.0 (commit 3137cdc) wrote, and in clips.npz what that version made with them.

trained  a network of width 8, after 40 steps on the nodding BVH of the training tests
learned  six steps on a walk by the built-in model. It changes that version's built-in weights
parts    a part-token autoencoder of width 16, as it was initialised
unimate  a converted model of width 8, with random weights and made-up statistics
"""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.core.errors import ModelError
from rigmate.models.builtin.checkpoint import WEIGHTS
from rigmate.models.features import CHANNELS, decode
from rigmate.models.format4.adapter import BASE, BASE_HASH
from rigmate.models.parts.codec import read_codec, transfer_by_tokens
from rigmate.models.store import ADAPTER
from rigmate.network.topology import Topology

FOLDERS = Path(__file__).with_name("release_0_1_0")


@pytest.fixture(scope="module")
def clips():
    with np.load(FOLDERS / "clips.npz") as arrays:
        return dict(arrays)


@pytest.mark.parametrize(("name", "prompt"), [("trained", "nods"), ("learned", "gloops")])
def test_a_model_gives_the_clip_that_the_release_gave(model, rigs, clips, monkeypatch, tmp_path, name, prompt):
    """On a computer that has nothing else of that release: the adapter's base comes with Rigmate."""
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path))
    monkeypatch.setattr("rigmate.models.builtin.fallback.load_encoder", lambda *_: model.prepare())
    opened = rigmate.load_model(FOLDERS / name, "cpu")
    assert opened.name == name and opened.lexicon is not None and not opened.warnings
    made = []  # the network's features, since the clean-up has changed
    monkeypatch.setattr("rigmate.models.features.decode", lambda *given: made.append(given[1]) or decode(*given))
    rigmate.generate(opened, rigs["person"], prompt, seconds=0.5, seed=1)
    np.testing.assert_allclose(made[-1], clips[name], atol=1e-4)
    assert not any(tmp_path.iterdir())


def test_the_releases_weights_are_kept_as_they_were():
    named = json.loads((FOLDERS / "learned" / ADAPTER).read_text())["base"]
    assert hashlib.sha256((BASE / WEIGHTS).read_bytes()).hexdigest() == BASE_HASH == named


def change_adapter(folder, change):
    index = shutil.copytree(FOLDERS / "learned", folder / "copy") / ADAPTER
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    return index.parent


@pytest.mark.parametrize("change", [{"cues": []}, {"base": ".."}])
def test_a_faulty_adapter_is_refused(tmp_path, change):
    with pytest.raises(ModelError, match="damaged"):
        rigmate.load_model(change_adapter(tmp_path, change), "cpu")


def test_a_hasty_adapter_of_other_weights_says_so(tmp_path):
    hasty, other = rigmate.load_model(change_adapter(tmp_path, {"finished": 0.2, "base": "00"}), "cpu").warnings
    assert "only 20%" in hasty and "other built-in weights" in other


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
