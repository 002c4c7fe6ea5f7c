"""A model folder of format 4: config.json, weights.safetensors and, if it has one, lexicon.safetensors."""

from pathlib import Path

from ...network.config import TaditConfig
from ..builtin.checkpoint import WEIGHTS, ModelInfo, damage_error, read_config, reading_model
from ..tensor_file import CHECKSUMS, SETTLING_STEPS, find_zero_tensors, read_tensors
from .denoiser import Denoiser
from .lexicon import Lexicon

FORMAT_VERSION = 4
LEXICON = "lexicon.safetensors"


def read_model(folder: Path) -> tuple[Denoiser, ModelInfo, Lexicon | None]:
    config = read_config(folder)[1]
    with reading_model(folder):
        denoiser, checksums = Denoiser(TaditConfig(**config.pop("network"))), config.pop(CHECKSUMS, {})
        info, weights = ModelInfo(**config), read_tensors(folder / WEIGHTS, checksums.get(WEIGHTS))
        weights.check_zero_runs(find_zero_tensors(denoiser), info.trained_steps >= SETTLING_STEPS)
        denoiser.load_state_dict(weights.tensors)
    try:
        lexicon = Lexicon.from_file(folder / LEXICON, checksums.get(LEXICON)) if (folder / LEXICON).exists() else None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damage_error(folder / LEXICON) from error
    return denoiser, info, lexicon
