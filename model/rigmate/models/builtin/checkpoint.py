"""A model folder: config.json, weights.safetensors and library.safetensors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...core.errors import ModelError
from ...formats.disk import make_folder, write_atomically
from ..tensor_file import DamagedFileError, read_verified_tensors, write_tensors
from .denoiser import Denoiser, DenoiserConfig

FORMAT_VERSION = 5  # also fixes the features: see features.py, sampling/conditioning.py, slots.py and spline.py
OLDEST_FORMAT = 4
CONFIG, WEIGHTS, LIBRARY = "config.json", "weights.safetensors", "library.safetensors"
TEXT_ENCODER = "sentence-transformers/all-mpnet-base-v2"


@dataclass(frozen=True)
class ModelInfo:
    name: str
    text_encoder: str = TEXT_ENCODER
    trained_steps: int = 0
    trained_windows: int = 0
    trained_minutes: float = 0.0
    looseness: float = 0.3  # of examples; with 0 the network is given only their measures


def write_model(folder: Path, denoiser: Denoiser, info: ModelInfo) -> None:
    """Weights are stored in half precision."""
    make_folder(folder)
    config = {"format_version": FORMAT_VERSION, **asdict(info), "network": asdict(denoiser.config)}
    write_tensors(folder / WEIGHTS, {name: tensor.half() for name, tensor in denoiser.state_dict().items()})
    write_atomically(folder / CONFIG, (json.dumps(config, indent=2) + "\n").encode())


def read_model(folder: Path) -> tuple[Denoiser, ModelInfo]:
    version, config = read_config(folder)
    if version != FORMAT_VERSION:
        raise ModelError(f"The model in {folder} has an earlier network. It generates, but cannot be trained further.")
    with reading_model(folder):
        denoiser = Denoiser(DenoiserConfig(**config.pop("network")))
        denoiser.load_state_dict(read_verified_tensors(folder / WEIGHTS).tensors)
        return denoiser, ModelInfo(**config)


def read_config(folder: Path) -> tuple[int, dict[str, Any]]:
    """The format's version, and the rest."""
    if not (folder / CONFIG).is_file():
        raise ModelError(f"{folder} is not a model folder: it has no {CONFIG}.")
    with reading_model(folder):
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        if (version := config.pop("format_version")) not in range(OLDEST_FORMAT, FORMAT_VERSION + 1):
            cure = "It is too old: train it again" if version in range(OLDEST_FORMAT) else "Update Rigmate to use it"
            raise ModelError(f"The model in {folder} has format version {version}. {cure}.")
        return version, config


@contextmanager
def reading_model(folder: Path, file: str = WEIGHTS) -> Iterator[None]:
    try:
        yield
    except DamagedFileError as error:
        raise damage_error(folder / file) from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError, ArithmeticError, RuntimeError) as error:
        cause = f"{CONFIG} lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ModelError(f"The model in {folder} cannot be read: {cause}") from error


def damage_error(file: Path) -> ModelError:
    is_shipped = file.is_relative_to(Path(__file__).parents[1])
    cure = "Install Rigmate again" if is_shipped else "Restore the file from a copy, or make the model again"
    return ModelError(f"The weights in {file} are damaged. {cure}.")
