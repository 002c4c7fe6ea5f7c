"""A network of UniMate's full size, with random weights, against the way that its authors run it."""

import argparse
import copy
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from rigmate.network import flow
from rigmate.network.cfg import GuidedNetwork
from rigmate.network.config import TaditConfig
from rigmate.network.cpu_inference import OneDnnLinear, Precision
from rigmate.network.device import choose_device
from rigmate.network.tadit import Tadit
from rigmate.network.tensors import pad_to, to_device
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
    slots = to_device(Topology.stack([tree], SLOTS), text.device)

    def velocity(x: Tensor, t: float) -> Tensor:
        wide, times = pad_to(x, SLOTS, 2), x.new_full((1,), t)
        with_prompt, without = (network(wide, times, each, network.encode_skeleton(slots)) for each in (text, 0 * text))
        return flow.apply_guidance(with_prompt, without, GUIDANCE)[:, :, : x.shape[2]]

    return velocity


def operations(config: TaditConfig) -> float:
    """Of one guided step: in the blocks' matrices, and in their attention."""
    rows, joints, width = FRAMES + 1, len(PARENTS), config.width
    per_token = 8 * width**2 + 3 * width * (2 * config.ff_size // 3) + 2 * width * (rows + joints)
    return 2 * per_token * config.blocks * 2 * rows * joints


def seconds_of(work: Callable[[], Tensor], repeats: int) -> float:
    """The least, after a first run to warm up: other work on the machine only ever adds time."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work().cpu()
        times.append(time.perf_counter() - began)
    return min(times[1:])


def matrix_rate(device: torch.device, precision: torch.dtype) -> float:
    """Operations a second in one large product, by the quickest library that PyTorch has for it."""
    size = 8192 if device.type == "cuda" else 2048
    plain = torch.nn.Linear(size, size, device=device, dtype=precision).requires_grad_(False)
    has_onednn = device.type == "cpu" and OneDnnLinear.is_available()
    layers = [plain, OneDnnLinear(plain.weight, plain.bias)] if has_onednn else [plain]

    def first_row(layer: torch.nn.Module) -> Tensor:
        return layer(plain.weight)[0]

    return 2 * size**3 / min(seconds_of(partial(first_row, layer), 9) for layer in layers)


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

    times = np.linspace(0, 1, STEPS + 1).tolist()

    def measure(name: str, guided: GuidedNetwork, precision: torch.dtype) -> None:
        ours = guided.velocity(tree, text, GUIDANCE, times)
        fast, rate = seconds_of(lambda: ours(noise, 0.5), 9), matrix_rate(device, precision)
        error, share = ours(noise, 0.5) - expected, operations(network.config) / fast / rate
        print(f"{name}: {1000 * fast:.1f} ms a step, {slow / fast:.1f} times faster; {share:.0%} of the matrix rate")
        print(f"  error: worst {error.abs().max():.1e}, {error.norm() / expected.norm():.1e} of the output")
        if on_gpu:
            clip = seconds_of(lambda: flow.euler(guided.velocity(tree, text, GUIDANCE, times), noise, times), 3)
            print(f"  a clip of {STEPS} steps: {clip:.3f} s")

    measure("float32", GuidedNetwork(copy.deepcopy(network), device, Precision.FLOAT32), torch.float32)
    if on_gpu:
        measure("bfloat16", GuidedNetwork(network, device), torch.bfloat16)
    elif device.type == "cpu":
        measure("int8", GuidedNetwork(network, device, Precision.INT8), torch.float32)


if __name__ == "__main__":
    main()
