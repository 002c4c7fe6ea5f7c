import copy

import numpy as np
import pytest
import torch

from rigmate.network import cfg, flow
from rigmate.network.config import TaditConfig
from rigmate.network.tadit import Tadit
from rigmate.network.topology import Topology

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
TIMES = [0.0, 0.25, 0.5, 1.0]


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = Tadit(TaditConfig(width=64, blocks=2, heads=2, ff_size=100)).requires_grad_(False)
    for matrix in (each for each in network.parameters() if each.ndim == 2):
        matrix.normal_(std=matrix.shape[1] ** -0.5)
    return network


def take_of(runner):
    torch.manual_seed(1)
    tree = Topology.of_tree(np.arange(9) // 2 - (np.arange(9) == 0), np.eye(9, 12), np.eye(9, 768), 8)
    return flow.euler(runner.velocity(tree, torch.randn(1, 768), 3.0, TIMES), torch.randn(1, 20, 9, 12), TIMES)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("auto", 2e-2)])
def test_cuda_makes_what_the_cpu_makes(network, precision, tolerance):
    expected = take_of(cfg.GuidedNetwork(copy.deepcopy(network), torch.device("cpu")))
    found = take_of(cfg.GuidedNetwork(network, torch.device("cuda"), precision))
    assert (found - expected).norm() < tolerance * expected.norm()


def test_a_gpu_without_room_hands_over_to_the_cpu(network):
    def refuse(_, inputs):
        if inputs[0].is_cuda:
            raise torch.OutOfMemoryError

    expected = take_of(cfg.GuidedNetwork(copy.deepcopy(network), torch.device("cpu")))
    network.final_layer.register_forward_pre_hook(refuse)
    runner = cfg.GuidedNetwork(network, torch.device("cuda"))
    assert (take_of(runner) - expected).norm() < 2e-2 * expected.norm()
    assert (runner.device.type, runner.warnings) == ("cpu", [cfg.ON_THE_CPU])
