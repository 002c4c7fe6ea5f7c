"""The one file of a `parts` model: its transformer, its tokenizer and its text adapter, in half precision."""

import json
from dataclasses import asdict
from pathlib import Path

from ...core.errors import ModelError
from ...formats.disk import make_folder
from ...network.maskgit import MaskGitConfig
from ...network.part_vqvae import PartAutoencoder, PartsConfig
from ..builtin.checkpoint import reading_model
from ..tensor_file import read_verified_tensors, write_tensors
from .generator import PartGenerator

FORMAT_VERSION = 1
GENERATOR = "generator.safetensors"


def write_generator(folder: Path, network: PartGenerator, steps: int) -> None:
    make_folder(folder)
    notes = {
        "format_version": FORMAT_VERSION,
        "trained_steps": steps,
        "tokenizer": asdict(network.codec.config),
        "network": asdict(network.maskgit.config),
    }
    tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
    write_tensors(folder / GENERATOR, tensors, {name: json.dumps(value) for name, value in notes.items()})


def read_generator(folder: Path) -> tuple[PartGenerator, int]:
    """And the steps that it was trained for."""
    with reading_model(folder, GENERATOR):
        file = read_verified_tensors(folder / GENERATOR)
        notes = {name: json.loads(text) for name, text in file.metadata.items()}
        if (version := notes["format_version"]) != FORMAT_VERSION:
            raise ModelError(f"The model in {folder} has format version {version}. Update Rigmate to use it.")
        network = PartGenerator(PartAutoencoder(PartsConfig(**notes["tokenizer"])), MaskGitConfig(**notes["network"]))
        network.load_state_dict(file.tensors)
        return network, notes["trained_steps"]
