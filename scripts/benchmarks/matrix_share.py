"""The built-in network's share of the CPU's matrix rate during requests, for `request_speed`."""

import time
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

import rigmate
from rigmate.models.builtin.denoiser import Denoiser

from .unimate_speed import matrix_rate


def attention_operations(query: torch.Size, key: torch.Size, value: torch.Size, *_: Any, **__: Any) -> int:
    """PyTorch's counter has no formula for the CPU's attention."""
    return 2 * query[:-1].numel() * key[-2] * (query[-1] + value[-1])


def report_matrix_share(skeleton: rigmate.Skeleton, takes: Sequence[tuple[str, int]], seconds: float) -> None:
    """The passes are timed within their requests, and run again to be counted, since counting slows them."""
    model, forward = rigmate.load_model(device="cpu"), Denoiser.forward
    passes, times = list[tuple[Any, ...]](), list[float]()

    def timed(*arguments: Any) -> Tensor:
        began = time.perf_counter()
        output = forward(*arguments)
        times.append(time.perf_counter() - began)
        passes.append(arguments)
        return output

    rigmate.generate(model, skeleton, "warms up", seconds=seconds, seed=0)
    with patch.object(Denoiser, "forward", timed):
        began = time.perf_counter()
        for prompt, seed in takes:
            rigmate.generate(model, skeleton, prompt, seconds=seconds, seed=seed)
        whole = time.perf_counter() - began
    formulas = {torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: attention_operations}
    with torch.no_grad(), FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        for arguments in passes:
            forward(*arguments)

    operations, rate = counter.get_total_flops(), matrix_rate(torch.device("cpu"), torch.float32)
    print(f"matrix rate: {rate / 1e9:.0f} GFLOP/s; threads: {torch.get_num_threads()}")
    print(
        f"network: {operations / len(takes) / 1e9:.2f} GFLOP in {len(passes) / len(takes):.1f} passes a request,",
        f"and {sum(times) / whole:.0%} of its time",
    )
    print(
        f"share of the matrix rate: {operations / sum(times) / rate:.0%} during the passes,",
        f"{operations / whole / rate:.0%} over the whole request",
    )
