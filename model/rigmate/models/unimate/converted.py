"""A released model as Rigmate keeps it: unimate.json and weights.safetensors."""

import json
from dataclasses import asdict
from pathlib import Path

from ...core.errors import FileError
from ...formats.disk import as_file_error, write_atomically
from ...network.config import TaditConfig
from ..store import INDEX
from ..tensor_file import DamagedFileError, read_tensors, write_tensors
from .checkpoint import (
    CHECKPOINTS,
    CONFIG,
    STATISTICS,
    Checkpoint,
    build_network,
    is_released_layout,
    parse_statistics,
    read_checkpoint,
)

FORMAT_VERSION = 1
WEIGHTS = "weights.safetensors"


def has_either_layout(folder: Path) -> bool:
    return (folder / INDEX).exists() or is_released_layout(folder)


def read_either_layout(folder: Path) -> Checkpoint:
    if not has_either_layout(folder):
        raise FileError(f"{folder} is not a UniMate model: a folder with {CONFIG}, {STATISTICS} and {CHECKPOINTS}/.")
    return read_converted(folder) if (folder / INDEX).exists() else read_checkpoint(folder)


def write_converted(folder: Path, checkpoint: Checkpoint) -> None:
    index = {
        "format_version": FORMAT_VERSION,
        "network": asdict(checkpoint.network.config),
        "joints": checkpoint.joints,
        "guidance": checkpoint.guidance,
        "statistics": {name: [s.means.tolist(), s.spreads.tolist()] for name, s in checkpoint.statistics.items()},
    }
    write_tensors(folder / WEIGHTS, checkpoint.network.state_dict())
    write_atomically(folder / INDEX, json.dumps(index).encode())


def read_converted(folder: Path) -> Checkpoint:
    with as_file_error(folder / INDEX):
        index = json.loads((folder / INDEX).read_bytes())
        if index["format_version"] != FORMAT_VERSION:
            raise FileError(f"it has format version {index['format_version']}. Update Rigmate to use it")
        sizes, statistics = TaditConfig(**index["network"]), parse_statistics(index["statistics"])
        joints, guidance = int(index["joints"]), float(index["guidance"])
    with as_file_error(folder / WEIGHTS):
        try:
            weights = read_tensors(folder / WEIGHTS)
            weights.check_zero_runs(zero_initialised=weights.tensors)  # any layer of theirs may be unused
        except DamagedFileError as error:
            raise FileError("it is damaged. Remove the model, and install it again") from error
        return Checkpoint(build_network(sizes, weights.tensors), joints, guidance, statistics)
