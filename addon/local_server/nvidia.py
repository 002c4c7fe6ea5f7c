"""Finds this computer's NVIDIA card, and which CUDA it can run."""

import ctypes
import subprocess
import sys
from dataclasses import dataclass

ASK_SECONDS = 10
LIBRARY = "nvml.dll" if sys.platform == "win32" else "libnvidia-ml.so.1"
CUDA_13_DRIVER = 580


@dataclass(frozen=True)
class Card:
    driver: int
    capability: float

    @property
    def variant(self) -> str:
        """CUDA 13 dropped the cards before Turing, and CUDA 12.6 does not know Blackwell."""
        if self.driver >= CUDA_13_DRIVER and self.capability >= 7.5:
            return "cu130"
        return "cu126" if self.driver >= 528 and 5 <= self.capability < 10 else "cpu"

    @property
    def advice(self) -> str:
        """For when the PyTorch that is installed, or about to be, cannot use it."""
        if self.variant != "cpu":
            return "To use your NVIDIA card, press Remove, then Set Up."
        if self.capability < 5:
            return "Your NVIDIA card is too old for any other."
        return (
            f"To use your NVIDIA card, update its driver from {self.driver} to {CUDA_13_DRIVER} or later "
            "before Set Up. If that has run, press Remove first."
        )


def find_card() -> Card | None:
    return _ask_program() or _ask_library()


def _ask_program() -> Card | None:
    try:
        answer = subprocess.check_output(
            ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=ASK_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        driver, capability = answer.splitlines()[0].split(b",")
        return Card(int(driver.split(b".")[0]), float(capability))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None


def _ask_library() -> Card | None:
    """A sandbox such as Flatpak's may have the driver's libraries without its programs. 0 means success."""
    driver, device, major, minor = ctypes.create_string_buffer(80), ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    try:
        nvml = ctypes.CDLL(LIBRARY)
        if nvml.nvmlInit_v2():
            return None
        has_failed = (
            nvml.nvmlSystemGetDriverVersion(driver, len(driver))
            or nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
            or nvml.nvmlDeviceGetCudaComputeCapability(device, ctypes.byref(major), ctypes.byref(minor))
        )
        nvml.nvmlShutdown()
        return None if has_failed else Card(int(driver.value.split(b".")[0]), float(f"{major.value}.{minor.value}"))
    except (OSError, AttributeError, ValueError):
        return None
