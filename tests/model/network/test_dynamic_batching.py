import threading
from functools import partial

import numpy as np
import pytest
import torch

from rigmate.network import dynamic_batching, flow
from rigmate.network.cfg import GuidedNetwork
from rigmate.network.config import TaditConfig
from rigmate.network.dynamic_batching import run_shared_pass, run_together
from rigmate.network.tadit import Tadit
from rigmate.network.topology import Topology

TIMES = [0.0, 0.5, 1.0]


class Doubler:
    def __init__(self, room=1000):
        self.room, self.batches = room, []

    def __call__(self, x):
        if len(x) > self.room:
            raise MemoryError
        if x.isnan().any():
            raise ValueError("not a number")
        self.batches.append(len(x))
        return 2 * x

    def task(self, value, passes=1, tokens=1):
        x = torch.full((1, tokens, 1), float(value))
        for _ in range(passes):
            x = run_shared_pass(self, x)
        return x.mean().item()

    def run(self, *tasks):
        return run_together([partial(self.task, *task) for task in tasks])


def test_passes_of_one_shape_are_made_as_one():
    network = Doubler()
    assert [each.result() for each in network.run((1, 3), (3, 1), (5, 2), (7, 1, 9))] == [8, 6, 20, 14]
    assert network.batches == [3, 1, 2, 1]


def test_a_pass_does_not_outgrow_the_cache():
    network = Doubler()
    network.run(*[(1, 1, dynamic_batching.MOST_TOKENS["cpu"] // 2)] * 5)
    assert network.batches == [2, 2, 1]


def test_a_fault_stays_with_its_task():
    good, in_the_network, in_the_task = Doubler().run((1, 2), ("nan", 2), ("one", 2))
    assert good.result() == 4
    assert "not a number" in str(in_the_network.exception())
    assert "one" in str(in_the_task.exception())


def test_without_room_each_goes_alone():
    assert [each.result() for each in Doubler(room=1).run((1,), (2,))] == [2, 4]


@pytest.mark.parametrize("is_batched", [True, False])
def test_guided_takes_on_different_rigs_are_what_they_are_alone(is_batched):
    torch.manual_seed(0)
    network = Tadit(TaditConfig(width=32, blocks=1, heads=2, ff_size=48)).requires_grad_(False)
    for matrix in (each for each in network.parameters() if each.ndim == 2):
        matrix.normal_(std=matrix.shape[1] ** -0.5)
    runner = GuidedNetwork(network, torch.device("cpu"))
    runner._is_batched = is_batched

    def take(branching):
        generator = torch.Generator().manual_seed(branching)
        tree = Topology.of_tree((np.arange(7) - 1) // branching, np.eye(7, 12) * branching, np.eye(7, 768), 8)
        velocity = runner.velocity(tree, torch.randn(1, 768, generator=generator), branching + 1.0, TIMES)
        return flow.euler(velocity, torch.randn(1, 5, 7, 12, generator=generator), TIMES)

    for branching, found in enumerate(run_together([partial(take, each) for each in (1, 2, 3)]), 1):
        torch.testing.assert_close(found.result(), take(branching), atol=1e-4, rtol=1e-4)


def test_an_interruption_leaves_no_thread_behind():
    def interrupted(x):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        run_together([partial(run_shared_pass, interrupted, torch.zeros(1, 1))] * 2)
    assert threading.active_count() <= before
