"""What a Set Up will do, known before it starts."""

from dataclasses import dataclass

from .torch_builds import TorchBuild

PACKAGE_MEGABYTES = 140
ENCODER_MEGABYTES = 440
UNKNOWN_TORCH_MEGABYTES = 190  # the smallest build's
UNPACKED = 4.5  # a wheel and its contents, as a multiple of the wheel
UNPACKED_CUDA = 3.0


@dataclass(frozen=True)
class Plan:
    torch: TorchBuild | None  # None keeps the installed one: this is an update
    is_online: bool
    use_gpu: bool
    gpu_advice: str | None  # why this PyTorch leaves a graphics card unused

    @property
    def torch_megabytes(self) -> int:
        return (self.torch.megabytes or UNKNOWN_TORCH_MEGABYTES) if self.torch else 0

    @property
    def package_megabytes(self) -> int:
        return PACKAGE_MEGABYTES + (self.torch.library_megabytes if self.torch else 0)

    @property
    def megabytes(self) -> int:
        return self.torch_megabytes + self.package_megabytes + ENCODER_MEGABYTES

    @property
    def disk_megabytes(self) -> int:
        """At the peak, and without the text encoder, which may go to another disk."""
        factor = UNPACKED_CUDA if self.torch and self.torch.uses_cuda else UNPACKED
        return round((self.torch_megabytes + self.package_megabytes) * factor)

    def describe(self) -> str:
        if self.torch is None:
            return "PyTorch stays as it is. Only what has changed or is missing is downloaded, which is often nothing."
        rest = f"other packages ({PACKAGE_MEGABYTES} MB) and a text encoder ({ENCODER_MEGABYTES} MB)"
        if not self.torch.megabytes:
            return f"This downloads {self.torch.title}, whose size is not known, {rest}."
        torch = f"{self.torch.title} ({_size(self.torch.megabytes + self.torch.library_megabytes)})"
        disk = _size(self.disk_megabytes + ENCODER_MEGABYTES)
        return f"This downloads about {_size(self.megabytes)}: {torch}, {rest}. It needs about {disk} of disk."


def _size(megabytes: int) -> str:
    return f"{megabytes} MB" if megabytes < 1000 else f"{megabytes / 1000:.1f} GB"
