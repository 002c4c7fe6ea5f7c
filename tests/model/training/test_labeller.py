import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_file

import rigmate
from rigmate.anatomy.kinds import Kind
from rigmate.anatomy.labeller.network import WEIGHTS, load_weights, predict
from rigmate.training.rigs.corpus import load_families
from rigmate.training.rigs.labelled import Dice
from rigmate.training.rigs.network import Labeller
from rigmate.training.rigs.samples import draw_samples
from rigmate.training.rigs.trainer import train_labeller


@pytest.fixture(scope="module")
def samples():
    dice = Dice(1234)
    return [sample for _ in range(40) for sample in draw_samples([], dice)]


def accuracy(samples, weights):
    return np.mean([np.mean(predict(each.features, weights).kinds.argmax(axis=1) == each.kinds) for each in samples])


def test_numpy_and_torch_agree_whatever_the_padding(samples):
    network = Labeller()
    network.load_state_dict(load_file(WEIGHTS))
    for features in (sample.features for sample in samples[:5]):
        count = len(features.joints)
        by_joint = torch.from_numpy(np.pad(features.by_joint, [(0, 3), (0, 0)]))
        by_pair = torch.from_numpy(np.pad(features.by_pair, [(0, 3), (0, 3), (0, 0)]))
        with torch.no_grad():
            kinds, holders, whole = network(by_joint[None], by_pair[None], torch.arange(count + 3)[None] < count)
        own = predict(features)
        np.testing.assert_allclose(kinds[0, :count].softmax(-1), np.exp(own.kinds), atol=1e-3)
        np.testing.assert_allclose(holders[0, :count].softmax(-1)[:, :count], np.exp(own.holders), atol=1e-3)
        np.testing.assert_allclose(whole[0, :6].softmax(-1), np.exp(own.up), atol=1e-3)
        np.testing.assert_allclose(whole[0, 12:], [own.fixed, own.unposed], atol=1e-2)


def test_the_shipped_weights_label_new_made_up_rigs(samples):
    assert accuracy(samples, load_weights()) > 0.9


def test_training_goes_on_from_the_weights_at_its_path(samples, tmp_path):
    path = tmp_path / "weights.safetensors"
    path.write_bytes(WEIGHTS.read_bytes())
    train_labeller([], path, minutes=0.01, seed=0, report=print)
    assert path.read_bytes() != WEIGHTS.read_bytes()
    assert accuracy(samples, load_weights(path)) > 0.8


def test_weights_that_cannot_be_used_are_named(tmp_path):
    (tmp_path / "cut").write_bytes(WEIGHTS.read_bytes()[:5000])
    save_file(load_weights(), tmp_path / "newer", {"format_version": "2"})
    for name, cause in (("cut", "damaged"), ("absent", "missing"), ("newer", "another version")):
        with pytest.raises(rigmate.RigmateError, match=cause):
            load_weights(tmp_path / name)


def test_the_labels_fit_the_held_out_rigs(shared):
    families = load_families(shared / "corpus", held_out=True)
    assert [len(rig.limbs(Kind.LEG)) for name in ("khronos_fox", "q_spider") for rig in families[name]] == [4, 8]
