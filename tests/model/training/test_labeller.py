import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

import rigmate
from rigmate.anatomy.kinds import Kind
from rigmate.anatomy.labeller.network import WEIGHTS, load_weights, predict, run_members
from rigmate.training.rigs.checkpoint import load_or_start
from rigmate.training.rigs.corpus import load_families
from rigmate.training.rigs.labelled import Dice
from rigmate.training.rigs.packing import PAIR_STEPS, Stack, pack
from rigmate.training.rigs.pool import Shelf
from rigmate.training.rigs.samples import NO_LABEL, draw_samples
from rigmate.training.rigs.trainer import Settings, train_labeller


@pytest.fixture(scope="module")
def samples():
    dice = Dice(1234)
    return [sample for _ in range(40) for sample in draw_samples([], dice)]


def accuracy(samples, weights):
    return np.mean([np.mean(predict(each.features, weights).kinds.argmax(axis=1) == each.kinds) for each in samples])


def test_numpy_and_torch_agree_whatever_the_padding(samples):
    network, _ = load_or_start(WEIGHTS, members=1)
    for features in (sample.features for sample in samples[:5]):
        count = len(features.joints)
        by_joint = torch.from_numpy(np.pad(features.by_joint, [(0, 3), (0, 0)]))
        by_pair = torch.from_numpy(np.pad(features.by_pair, [(0, 3), (0, 3), (0, 0)]))
        with torch.no_grad():
            kinds, holders, whole = network(by_joint[None], by_pair[None], torch.arange(count + 3)[None] < count)
        padded = kinds[:, 0, :count], holders[:, 0, :count, :count], whole[:, 0]
        for theirs, own in zip(padded, run_members(features, load_weights()), strict=True):
            np.testing.assert_allclose(theirs, own, atol=1e-2)


def test_packing_keeps_the_relations_and_the_labels(samples):
    for sample in samples[:10]:
        (stack,), count = pack([sample]).values(), len(sample.kinds)
        np.testing.assert_allclose(stack.by_pair[0, :count, :count] / PAIR_STEPS, sample.features.by_pair, atol=0.004)
        assert list(stack.kinds[0, :count]) == list(sample.kinds) and (stack.kinds[0, count:] == NO_LABEL).all()


def test_a_full_shelf_forgets_its_oldest_samples():
    def numbered(*numbers):
        return Stack(*[np.array(numbers)] * len(Stack._fields))

    shelf = Shelf(numbered(0), room=4, device=torch.device("cpu"))
    shelf.add(numbered(1, 2, 3))
    assert set(shelf.draw(200).kinds.tolist()) == {1, 2, 3}
    shelf.add(numbered(4, 5, 6))
    assert set(shelf.draw(200).kinds.tolist()) == {3, 4, 5, 6}


def test_the_shipped_weights_label_new_made_up_rigs(samples):
    assert accuracy(samples, load_weights()) > 0.9


def test_training_goes_on_from_the_weights_at_its_path(samples, tmp_path):
    path = tmp_path / "weights.safetensors"
    path.write_bytes(WEIGHTS.read_bytes())
    before = load_or_start(path, members=1)[1]
    train_labeller([], path, Settings(minutes=0.01, device="cpu", workers=1, batch=2, pool_gigabytes=0.05), print)
    assert load_or_start(path, members=1)[1].steps > before.steps
    assert path.read_bytes() != WEIGHTS.read_bytes()
    assert accuracy(samples, load_weights(path)) > 0.8


def test_weights_that_cannot_be_used_are_named(tmp_path):
    (tmp_path / "cut").write_bytes(WEIGHTS.read_bytes()[:5000])
    save_file(load_weights(), tmp_path / "newer", {"format_version": "99"})
    for name, cause in (("cut", "damaged"), ("absent", "missing"), ("newer", "another version")):
        with pytest.raises(rigmate.RigmateError, match=cause):
            load_weights(tmp_path / name)


def test_the_labels_fit_the_held_out_rigs(shared):
    families = load_families(shared / "corpus", held_out=True)
    assert [len(rig.limbs(Kind.LEG)) for name in ("khronos_fox", "q_spider") for rig in families[name]] == [4, 8]
