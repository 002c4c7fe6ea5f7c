"""A model folder: config.json, weights.safetensors and, if it has one, lexicon.safetensors."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ...core.errors import ModelError
from ...formats.disk import make_folder, write_atomically
from ...network.config import TaditConfig
from ..tensor_file import SETTLING_STEPS, DamagedFileError, find_zero_tensors, read_tensors, write_tensors
from .denoiser import Denoiser
from .lexicon import Lexicon

FORMAT_VERSION = 4  # also fixes the features: see features.py, sampling/conditioning.py and spline.py
CONFIG, WEIGHTS, LEXICON = "config.json", "weights.safetensors", "lexicon.safetensors"
CHECKSUMS = "checksums"  # in the config, by file name, for files that have none in them
TEXT_ENCODER = "sentence-transformers/all-mpnet-base-v2"


@dataclass(frozen=True)
class ModelInfo:
    name: str
    text_encoder: str = TEXT_ENCODER
    trained_steps: int = 0
    trained_windows: int = 0
    trained_minutes: float = 0.0


def write_model(folder: Path, denoiser: Denoiser, info: ModelInfo) -> None:
    """Weights are stored in half precision."""
    make_folder(folder)
    config = {"format_version": FORMAT_VERSION, **asdict(info), "network": asdict(denoiser.tadit.config)}
    write_tensors(folder / WEIGHTS, {name: tensor.half() for name, tensor in denoiser.state_dict().items()})
    write_atomically(folder / CONFIG, (json.dumps(config, indent=2) + "\n").encode())


def read_model(folder: Path) -> tuple[Denoiser, ModelInfo]:
    if not (folder / CONFIG).is_file():
        raise ModelError(f"{folder} is not a model folder: it has no {CONFIG}.")
    try:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        if (version := config.pop("format_version")) != FORMAT_VERSION:
            cure = "It is too old: train it again" if version in range(FORMAT_VERSION) else "Update Rigmate to use it"
            raise ModelError(f"The model in {folder} has format version {version}. {cure}.")
        denoiser = Denoiser(TaditConfig(**config.pop("network")))
        checksum, info = config.pop(CHECKSUMS, {}).get(WEIGHTS), ModelInfo(**config)
        weights = read_tensors(folder / WEIGHTS, checksum)
        weights.check_zero_runs(find_zero_tensors(denoiser), info.trained_steps >= SETTLING_STEPS)
        denoiser.load_state_dict(weights.tensors)
        return denoiser, info
    except DamagedFileError as error:
        raise damage_error(folder / WEIGHTS) from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        cause = f"{CONFIG} lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ModelError(f"The model in {folder} cannot be read: {cause}") from error


def read_lexicon(folder: Path) -> Lexicon | None:
    if not (folder / LEXICON).exists():
        return None
    try:
        checksums = json.loads((folder / CONFIG).read_text(encoding="utf-8")).get(CHECKSUMS, {})
        return Lexicon.from_file(folder / LEXICON, checksums.get(LEXICON))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damage_error(folder / LEXICON) from error


def damage_error(file: Path) -> ModelError:
    is_shipped = file.is_relative_to(Path(__file__).parents[1])
    cure = "Install Rigmate again" if is_shipped else "Restore the file from a copy, or make the model again"
    return ModelError(f"The weights in {file} are damaged. {cure}.")
