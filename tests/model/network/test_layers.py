import numpy as np
import pytest
import torch

from rigmate.core.errors import ModelError
from rigmate.network import flow
from rigmate.network.device import choose_device
from rigmate.network.layers import RmsNorm
from rigmate.network.topology import Topology


def test_norm_and_its_gradients_equal_pytorchs():
    torch.manual_seed(0)
    ours, theirs = RmsNorm(8), torch.nn.RMSNorm(8, eps=1e-6)
    ours.weight = theirs.weight = torch.nn.Parameter(torch.randn(8))
    x, upstream = torch.randn(2, 3, 5, 8, requires_grad=True), torch.randn(2, 5, 3, 8)
    outputs = [norm(x.transpose(1, 2)) for norm in (ours, theirs)]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(output, [x, ours.weight], upstream) for output in outputs))


def test_repeated_eigenvalues_get_a_basis_that_rounding_cannot_turn(monkeypatch):
    def spectrum():
        star = np.array([-1, 0, 1, 0, 3, 0, 5, 0, 7])
        return Topology.of_tree(star, np.zeros((9, 1)), np.zeros((9, 1)), 8).spectrum.abs()

    exact, eigh = spectrum(), np.linalg.eigh
    noise = 1e-15 * np.random.default_rng(0).normal(size=(9, 9))
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: eigh(matrix + noise + noise.T))
    torch.testing.assert_close(spectrum(), exact, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("cuda", "mps", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")])
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, expected):
    monkeypatch.delenv("RIGMATE_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cuda))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device("auto").type == expected


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta"])
def test_an_unusable_device_is_named(name):
    with pytest.raises(ModelError, match=name):
        choose_device(name)


def test_few_steps_keep_the_spread_that_euler_loses():
    def towards_a_gaussian(x, t):
        return flow.velocity_towards(x * t / (t**2 + (1 - t) ** 2), x, t)

    times = [step / 8 for step in range(9)]
    plain, better = (each(towards_a_gaussian, torch.ones(1), times) for each in (flow.euler, flow.adams_bashforth))
    assert abs(better - 1) < 0.5 * abs(plain - 1)
