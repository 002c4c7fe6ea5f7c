"""A network of UniMate's full size, with random weights, against the way that its authors run it."""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from rigmate.network import flow
from rigmate.network.config import TaditConfig
from rigmate.network.device import choose_device
from rigmate.network.graphs import Graphed
from rigmate.network.tadit import SkeletonContext, Tadit
from rigmate.network.tensors import mapped, moved, padded
from rigmate.network.topology import Topology

PARENTS = np.array([-1, 0, 1, 2, 3, 4, 3, 6, 7, 8, 3, 10, 11, 12, 0, 14, 15, 16, 0, 18, 19, 20])
FRAMES, SLOTS, STEPS, GUIDANCE = 60, 71, 50, 3.0


def random_network() -> Tadit:
    """No layer is left at zero, or most of the network would have no say in the output."""
    network = Tadit(TaditConfig()).requires_grad_(False)
    for matrix in network.parameters():
        if matrix.ndim == 2 and not matrix.any():
            matrix.normal_(std=matrix.shape[1] ** -0.5)
    return network


def reference_way(network: Tadit, tree: Topology, text: Tensor) -> flow.Velocity:
    """Padded, in two passes, in single precision, with nothing cached."""
    slots = moved(Topology.stacked([tree], SLOTS), text.device)

    def velocity(x: Tensor, t: float) -> Tensor:
        wide, times = padded(x, SLOTS, 2), x.new_full((1,), t)
        with_prompt, without = (network(wide, times, each, network.read_skeleton(slots)) for each in (text, 0 * text))
        return flow.guided(with_prompt, without, GUIDANCE)[:, :, : x.shape[2]]

    return velocity


def our_way(network: Tadit, tree: Topology, text: Tensor, precision: torch.dtype) -> flow.Velocity:
    """It converts the network to that precision."""
    exact = network.read_skeleton(moved(tree, text.device))
    context = replace(mapped(lambda tensor: tensor.to(precision), exact), angles=exact.angles)
    texts = torch.cat([text, 0 * text]).to(precision)
    network.to(precision)

    @Graphed
    def step(x: Tensor, t: Tensor, texts: Tensor, context: SkeletonContext) -> Tensor:
        both = network(x.to(precision).expand(2, -1, -1, -1), t, texts, context).float()
        return flow.guided(both[:1], both[1:], GUIDANCE)

    return lambda x, t: step(x, x.new_full((2,), t), texts, context)


def seconds_of(work: Callable[[], Tensor], repeats: int) -> float:
    """The median, after a first run to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work().cpu()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = choose_device(parser.parse_args().device)
    on_gpu = device.type == "cuda"
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), random_network().to(device)
    tree = Topology.of_tree(PARENTS, rng.normal(size=(len(PARENTS), 12)), rng.normal(size=(len(PARENTS), 768)), 8)
    text, noise = torch.randn(1, 768, device=device), torch.randn(1, FRAMES, len(PARENTS), 12, device=device)
    print(torch.cuda.get_device_name(device) if on_gpu else f"{device.type}, {torch.get_num_threads()} threads")

    reference = reference_way(network, tree, text)
    expected, slow = reference(noise, 0.5), seconds_of(lambda: reference(noise, 0.5), 3)
    print(f"the reference's way: {1000 * slow:.1f} ms a step")

    def measure(precision: torch.dtype) -> None:
        ours = our_way(network, tree, text, precision)
        error, fast = ours(noise, 0.5) - expected, seconds_of(lambda: ours(noise, 0.5), 5)
        print(f"{precision}: {1000 * fast:.1f} ms a step, {slow / fast:.1f} times faster")
        print(f"  error: worst {error.abs().max():.1e}, {error.norm() / expected.norm():.1e} of the output")
        if on_gpu:
            times = np.linspace(0, 1, STEPS + 1).tolist()
            print(f"  a clip of {STEPS} steps: {seconds_of(lambda: flow.sample(ours, noise, times), 3):.3f} s")

    measure(torch.float32)
    if on_gpu:
        measure(torch.bfloat16)


if __name__ == "__main__":
    main()
