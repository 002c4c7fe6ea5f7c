"""Choosing where the network runs, and telling when a GPU has failed."""

import logging
import os

import torch

from ..core.errors import ModelError

log = logging.getLogger(__name__)

ON_THE_CPU = "The GPU ran out of memory, so the model now runs on the CPU, which is much slower."
GPU_ERROR_MARKS = ("CUDA", "CUBLAS", "cuDNN", "HIP", "MPS")


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is what RIGMATE_DEVICE names; without that CUDA, then MPS, then the CPU."""
    if name == "auto":
        name = os.environ.get("RIGMATE_DEVICE") or name
    counts = {
        # Without a driver that is new enough, a card is counted though it cannot be used.
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    if name == "auto":
        name = next(kind for kind, count in counts.items() if count)
        if name == "cpu" and torch.cuda.device_count():
            log.warning("The GPU cannot be used, so the model runs on the CPU. %s", explain_missing_gpu() or "")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ModelError(f"There is no device called {name!r}. Use auto, cpu, cuda or mps.") from None
    if (device.index or 0) >= counts.get(device.type, 0):
        raise ModelError(f"The device {name!r} is not available on this machine. Use auto or cpu.")
    return device


def explain_missing_gpu() -> str | None:
    """Why a PyTorch that was built for a GPU finds none."""
    if torch.backends.cuda.is_built():
        try:
            torch.cuda.init()
        except (RuntimeError, AssertionError) as error:
            return summarise_error(error)
    if torch.backends.mps.is_built() and not torch.backends.mps.is_available():
        return "This Mac offers PyTorch no Metal device."
    return None


def is_out_of_memory(error: RuntimeError) -> bool:
    """Apple's GPUs, and CUDA outside PyTorch's allocator, only say so in words."""
    return isinstance(error, torch.OutOfMemoryError) or any(
        words in str(error) for words in ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED")
    )


def explain_fallback(error: RuntimeError) -> str | None:
    """The warning for going on with the CPU. None if the error is not the GPU's, so that the CPU would not help."""
    if is_out_of_memory(error):
        return ON_THE_CPU
    if any(mark in str(error) for mark in GPU_ERROR_MARKS):
        return f"The GPU failed, so the model now runs on the CPU. {summarise_error(error)}"
    return None


def summarise_error(error: Exception) -> str:
    """PyTorch follows its first line with advice for programmers."""
    return (str(error).strip().partition("\n")[0] or type(error).__name__).rstrip(".") + "."


def prefers_bfloat16(device: torch.device) -> bool:
    """It is several times faster than float32 on hardware that has it, and far slower where it is emulated."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def choose_precision(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if prefers_bfloat16(device) else torch.float32
