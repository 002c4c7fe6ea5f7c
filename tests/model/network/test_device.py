"""Choosing a device, and leaving one that fails. PyTorch's `meta` device stands in for a GPU."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import rigmate
from rigmate.core.errors import ModelError
from rigmate.models import store
from rigmate.models.builtin.denoiser import Denoiser
from rigmate.models.builtin.model import BuiltInModel
from rigmate.network.device import ON_THE_CPU, choose_device, prefers_bfloat16
from rigmate.network.dynamic_batching import run_together
from rigmate.network.topology import Topology
from rigmate_server import setup_check

NO_KERNEL = RuntimeError("CUDA error: no kernel image is available for execution on the device\nCompile with DSA")


@pytest.fixture
def old_driver(monkeypatch):
    def refuse():
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.delenv("RIGMATE_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", refuse)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)


@pytest.fixture
def on_failing_gpu(model, monkeypatch):
    """Makes the built-in model on a device where every pass raises an error."""
    monkeypatch.setattr("rigmate.models.builtin.fallback.load_encoder", lambda *_: model.prepare())

    def load(error):
        def fail(*_):
            raise error

        loaded = BuiltInModel.read(store.find_model(store.BUILT_IN), torch.device("meta"))
        loaded.denoiser.encode_body = lambda body: torch.zeros(1)
        loaded.denoiser.register_forward_pre_hook(fail)
        return loaded

    return load


def walk(model, rig, seed=0):
    return rigmate.generate(model, rig, "walks", seconds=1, seed=seed)


def test_a_card_that_is_counted_but_cannot_be_used_is_passed_over(old_driver, caplog):
    assert choose_device().type == "cpu"
    assert "driver on your system is too old" in caplog.text
    with pytest.raises(ModelError, match="not available"):
        choose_device("cuda")
    assert setup_check.try_gpu() == ("cpu", "The NVIDIA driver on your system is too old.")


def test_a_macs_gpu_is_taken_unless_it_is_turned_off(old_driver, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device().type == "mps"
    monkeypatch.setenv("RIGMATE_DEVICE", "cpu")
    assert (choose_device().type, choose_device("mps").type) == ("cpu", "mps")


@pytest.mark.parametrize(("generation", "is_preferred"), [(6, False), (7, False), (8, True)])
def test_bfloat16_is_not_taken_where_it_is_emulated(monkeypatch, generation, is_preferred):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(major=generation))
    monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda _: True)
    assert prefers_bfloat16(torch.device("cuda")) == is_preferred


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (torch.OutOfMemoryError(), ON_THE_CPU),
        (RuntimeError("MPS backend out of memory"), ON_THE_CPU),
        (NO_KERNEL, "no kernel image is available for execution on the device."),
    ],
)
def test_a_take_that_the_gpu_fails_is_made_on_the_cpu(on_failing_gpu, model, rigs, error, reason):
    take = walk(fallen := on_failing_gpu(error), rigs["person"])
    usual = walk(model, rigs["person"])
    np.testing.assert_array_equal(take.motion.positions, usual.motion.positions)
    assert fallen.device.type == "cpu"
    assert take.warnings[:-1] == usual.warnings and take.warnings[-1].endswith(reason)


def test_takes_that_are_sampled_together_all_fall_back(on_failing_gpu, model, rigs):
    failing = on_failing_gpu(torch.OutOfMemoryError())
    for seed, future in enumerate(run_together([partial(walk, failing, rigs["person"], seed) for seed in (0, 1)])):
        expected = walk(model, rigs["person"], seed).motion.positions
        np.testing.assert_allclose(future.result().motion.positions, expected, atol=1e-3)


def test_weights_that_do_not_fit_stay_on_the_cpu(on_failing_gpu, monkeypatch):
    def refuse(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Denoiser, "to", refuse)
    fallen = on_failing_gpu(None)
    assert (fallen.device.type, fallen.warnings) == ("cpu", [ON_THE_CPU])


def test_an_error_that_is_not_the_gpus_is_raised(on_failing_gpu, rigs):
    with pytest.raises(RuntimeError, match="shapes"):
        walk(failing := on_failing_gpu(RuntimeError("The shapes differ")), rigs["person"])
    assert (failing.device.type, failing.warnings) == ("meta", [])


@pytest.mark.parametrize(("error", "reason"), [(NO_KERNEL, "no kernel image"), (TypeError("No float64"), "No float64")])
def test_set_up_is_told_why_the_gpu_made_no_clip(on_failing_gpu, monkeypatch, error, reason):
    monkeypatch.setattr(setup_check, "choose_device", lambda: torch.device("meta"))
    monkeypatch.setattr(rigmate, "load_model", lambda: on_failing_gpu(error))
    device, fault = setup_check.try_gpu()
    assert device == "cpu" and reason in fault


def test_a_tree_of_32_bit_parents_is_read_like_any_other(model):
    """NumPy 1 makes those on Windows."""
    tadit = model.denoiser.tadit
    rest, labels = np.ones((3, tadit.config.rest_size)), np.ones((3, tadit.config.label_size))
    narrow, wide = (
        tadit.encode_skeleton(Topology.of_tree(np.array([-1, 0, 1], kind), rest, labels, tadit.config.eigenvectors))
        for kind in (np.int32, np.int64)
    )
    assert torch.equal(narrow.summary, wide.summary)
