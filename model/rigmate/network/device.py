"""Choosing where the network runs."""

import torch

from ..core.errors import ModelError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA, then MPS, then the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        name = next(kind for kind, count in counts.items() if count)
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ModelError(f"There is no device called {name!r}. Use auto, cpu, cuda or mps.") from None
    if (device.index or 0) >= counts.get(device.type, 0):
        raise ModelError(f"The device {name!r} is not available on this machine. Use auto or cpu.")
    return device


def prefers_bfloat16(device: torch.device) -> bool:
    """A CPU multiplies it several times faster than float32 if it has the instructions, and far slower if not."""
    return device.type == "cuda" or (device.type == "cpu" and torch.cpu._is_avx512_bf16_supported())
