"""Safetensors files with a checksum. The format has none of its own, so damaged weights would load without a word."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from ..formats.disk import write_atomically

CHECKSUM = "crc32"  # in the file's own metadata, so that no interrupted save can part the two
CHECKSUMS = "checksums"  # in a config, by file name, for files that have none in them
ZERO_BLOCK = 1024  # values; training leaves no run of zeros as long
SETTLING_STEPS = 100  # by then, training has reached every row of a layer that started at zero


class DamagedFileError(ValueError):
    """The file is not as it was written."""


@dataclass(frozen=True)
class TensorFile:
    tensors: dict[str, Tensor]
    metadata: dict[str, str]
    is_verified: bool  # by a checksum

    def check_zero_runs(self, zero_initialised: Collection[str] = (), is_settled: bool = True) -> None:
        """For a file without a checksum: a failed disk or download leaves zeros where weights were.

        A layer that starts at zero may still be all zeros; or partly so, unless its training `is_settled`.
        """
        for name, tensor in () if self.is_verified else self.tensors.items():
            if not tensor.is_floating_point() or tensor.numel() < ZERO_BLOCK:
                continue
            blocks = tensor.flatten()[: tensor.numel() // ZERO_BLOCK * ZERO_BLOCK].view(-1, ZERO_BLOCK)
            is_used = blocks.view(torch.uint8).numpy().any(axis=1)
            if not is_used.all() and (name not in zero_initialised or (is_settled and is_used.any())):
                raise DamagedFileError(f"{name} has a long run of zeros")


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: Mapping[str, str] | None = None) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(
        path, safetensors.torch.save(plain, {**(metadata or {}), CHECKSUM: compute_checksum(plain, metadata or {})})
    )


def read_tensors(path: Path, checksum: str | None = None) -> TensorFile:
    """`checksum` is for a file that has none in it, as those that ship with Rigmate."""
    path.open("rb").close()  # a missing or forbidden file is not a damaged one
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = dict(file.metadata() or {})
            # Copies, since Windows would neither replace nor remove a file that is still mapped.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 - it is no dict
    except safetensors.SafetensorError as error:
        raise DamagedFileError(str(error)) from error
    expected = metadata.pop(CHECKSUM, checksum)
    if expected is not None and expected != compute_checksum(tensors, metadata):
        raise DamagedFileError("its checksum does not match")
    if not all(map(_is_finite, tensors.values())):
        raise DamagedFileError("some of its values are not finite")
    return TensorFile(tensors, metadata, expected is not None)


def read_verified_tensors(path: Path) -> TensorFile:
    """Of a format that always has a checksum."""
    if not (file := read_tensors(path)).is_verified:
        raise DamagedFileError("it has lost its checksum")
    return file


def compute_checksum(tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> str:
    """The CRC-32 of the metadata's keys and values, then of the tensors' names and bytes, each in order of name."""
    value = zlib.crc32("".join(key + text for key, text in sorted(metadata.items())).encode())
    for name in sorted(tensors):
        value = zlib.crc32(name.encode(), value)
        value = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, value)
    return f"{value:08x}"


def find_zero_tensors(network: torch.nn.Module) -> set[str]:
    """Of a network that has just been made, these are the layers that start at zero."""
    return {name for name, tensor in network.state_dict().items() if not tensor.numpy().any()}


def _is_finite(tensor: Tensor) -> bool:
    """A sum is much quicker than a test of each value."""
    return not tensor.is_floating_point() or bool(tensor.sum(dtype=torch.float32).isfinite())
