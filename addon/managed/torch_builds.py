"""Which PyTorch suits this machine."""

import os
import platform
import subprocess
from dataclasses import dataclass

from ..errors import SetupError

REQUIREMENT_VARIABLE = "RIGMATE_TORCH"
INDEX_VARIABLE = "RIGMATE_TORCH_INDEX"
OFFICIAL_INDEX = "https://download.pytorch.org/whl"
ASK_SECONDS = 10
MACOS_14_KERNEL = 23

# Rounded estimates of the download: PyTorch itself, and the CUDA libraries that are separate packages on Linux.
MEGABYTES = {
    ("Linux", "cpu"): (190, 0),
    ("Linux", "cu126"): (850, 3000),
    ("Linux", "cu130"): (550, 2200),
    ("Windows", "cpu"): (130, 0),
    ("Windows", "cu126"): (2600, 0),
    ("Windows", "cu130"): (1900, 0),
    ("Darwin", "cpu"): (110, 0),
}


@dataclass(frozen=True)
class Card:
    """An NVIDIA graphics card."""

    driver: int
    capability: float

    @property
    def variant(self) -> str:
        """CUDA 13 dropped the cards before Turing, and CUDA 12.6 does not know Blackwell."""
        if self.driver >= 580 and self.capability >= 7.5:
            return "cu130"
        return "cu126" if self.driver >= 528 and 5 <= self.capability < 10 else "cpu"


@dataclass(frozen=True)
class Machine:
    system: str
    processor: str
    card: Card | None
    kernel: str = ""

    @classmethod
    def detect(cls) -> "Machine":
        return cls(platform.system(), platform.machine(), _first_card(), platform.release())

    @property
    def unsupported_kind(self) -> str | None:
        if self.system != "Darwin":
            return None if (self.system, "cpu") in MEGABYTES else self.system
        if self.processor != "arm64":
            return "Intel Macs"
        return "macOS before 14" if int(self.kernel.partition(".")[0]) < MACOS_14_KERNEL else None


@dataclass(frozen=True)
class TorchBuild:
    title: str
    requirement: str
    index: str | None  # None leaves it to pip's configuration
    megabytes: int = 0  # 0 where it is not known
    library_megabytes: int = 0
    uses_cuda: bool = False


def choose_build(version: str, machine: Machine, use_gpu: bool) -> TorchBuild:
    requirement, index = os.environ.get(REQUIREMENT_VARIABLE), os.environ.get(INDEX_VARIABLE)
    if requirement or index:
        return TorchBuild("PyTorch as your environment variables choose it", requirement or f"torch=={version}", index)
    if kind := machine.unsupported_kind:
        raise SetupError(f"PyTorch is not made for {kind}. Give another machine's server in Rigmate's preferences.")
    if machine.system == "Darwin":
        return TorchBuild("PyTorch for Apple silicon", f"torch=={version}", None, *MEGABYTES["Darwin", "cpu"])
    variant = machine.card.variant if use_gpu and machine.card else "cpu"
    return TorchBuild(
        "PyTorch for the processor" if variant == "cpu" else "PyTorch for your NVIDIA card",
        f"torch=={version}+{variant}",
        f"{OFFICIAL_INDEX}/{variant}",
        *MEGABYTES[machine.system, variant],
        uses_cuda=variant != "cpu",
    )


def _first_card() -> Card | None:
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
