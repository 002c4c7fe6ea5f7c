"""Which PyTorch suits this machine."""

import os
import platform
from dataclasses import dataclass

from ..errors import SetupError
from .nvidia import Card, find_card

REQUIREMENT_VARIABLE = "RIGMATE_TORCH"
INDEX_VARIABLE = "RIGMATE_TORCH_INDEX"
OFFICIAL_INDEX = "https://download.pytorch.org/whl"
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
class Machine:
    system: str
    processor: str
    card: Card | None
    kernel: str = ""

    @classmethod
    def detect(cls) -> "Machine":
        return cls(platform.system(), platform.machine(), find_card(), platform.release())

    @property
    def unsupported_kind(self) -> str | None:
        if self.system != "Darwin":
            return None if (self.system, "cpu") in MEGABYTES else self.system
        if self.processor != "arm64":
            return "Intel Macs"
        return "macOS before 14" if int(self.kernel.partition(".")[0]) < MACOS_14_KERNEL else None

    def explain_unused_card(self, torch: str) -> str | None:
        """`torch` is a version or a requirement."""
        if self.card is None or not torch.endswith("+cpu"):
            return None
        return f"This PyTorch is for the processor alone. {self.card.advice}"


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
