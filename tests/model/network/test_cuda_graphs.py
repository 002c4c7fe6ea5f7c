import pytest
import torch

from rigmate.network.cuda_graphs import CudaGraphed


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_replays_follow_their_inputs_and_the_weights():
    layer, shapes = torch.nn.Linear(8, 3).cuda().requires_grad_(False), []

    def function(x):
        shapes.append(len(x))
        return layer(x)

    graphed, pairs = CudaGraphed(function), []
    for count in (2, 5, 2, 5, 2):
        x = torch.randn(count, 8, device="cuda")
        layer.weight.add_(0.1)
        pairs.append((graphed(x), layer(x)))
    torch.testing.assert_close(*zip(*pairs, strict=True))
    assert shapes == [2, 2, 5, 5]
