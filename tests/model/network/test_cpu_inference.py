import numpy as np
import pytest
import torch

from rigmate.network import cpu_inference
from rigmate.network.config import TaditConfig
from rigmate.network.cpu_inference import OneDnnLinear
from rigmate.network.layers import attend_from_one, plain_attention
from rigmate.network.tadit import Tadit
from rigmate.network.topology import Topology


def randomised(module):
    torch.manual_seed(0)
    for each in module.requires_grad_(False).parameters():
        each.normal_(std=each.shape[-1] ** -0.5 if each.ndim > 1 else 0.5)
    return module


@pytest.mark.parametrize("has_onednn", [False, OneDnnLinear.is_available()])
@pytest.mark.parametrize("sizes", [[7], [7, 4]])
def test_packing_changes_no_output(sizes, has_onednn, monkeypatch):
    monkeypatch.setattr(cpu_inference, "VALUES_PER_CORE", 1500)
    monkeypatch.setattr(OneDnnLinear, "is_available", lambda: has_onednn)
    network = randomised(Tadit(TaditConfig(width=32, blocks=2, heads=2, ff_size=50)))
    trees = [Topology.of_tree(np.arange(size) - 1, np.eye(size, 12), np.eye(size, 768), 8) for size in sizes]
    bodies = Topology.stack(trees, 7) if len(trees) > 1 else trees[0]
    inputs = torch.randn(4, 10, 7, 12), torch.rand(4), torch.randn(4, 768)
    expected = network(*inputs, network.encode_skeleton(bodies))
    cpu_inference.pack_for_cpu(network)
    torch.testing.assert_close(network(*inputs, network.encode_skeleton(bodies)), expected, atol=1e-5, rtol=0)


def test_one_query_attends_as_in_pytorch():
    attention = randomised(plain_attention(16))
    query, (keys, values), padding = torch.randn(3, 1, 16), torch.randn(2, 3, 5, 16), torch.eye(3, 5).bool()
    expected = attention(query, keys, values, padding)[0]
    torch.testing.assert_close(attend_from_one(attention, query, keys, values, padding), expected)
