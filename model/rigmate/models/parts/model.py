"""The `parts` model. It reads prompts and plans takes as the built-in model does, but is given no example's motion."""

from pathlib import Path

import torch

from ...anatomy.body import Body
from ..builtin.checkpoint import ModelInfo
from ..builtin.model import LibraryModel, read_library
from ..store import BUILT_IN, find_model
from .checkpoint import read_generator
from .generator import PartGenerator
from .sampler import TokenSampler


class PartsModel(LibraryModel[PartGenerator]):
    @classmethod
    def read(cls, name: str, folder: Path, device: torch.device) -> "PartsModel":
        network, steps = read_generator(folder)
        info = ModelInfo(name, trained_steps=steps, looseness=0)
        return cls(network, network.text_adapter, info, read_library(find_model(BUILT_IN)), device)

    def sampler(self, body: Body, generator: torch.Generator) -> TokenSampler:
        return TokenSampler(self.denoiser, body, generator)
