"""The built-in model, or another that `rigmate train` made."""

from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch

from ...anatomy.body import Body
from ...core.progress import Progress, silent
from ..language.reader import Reader
from ..library.library import Library
from ..sampling.conditioning import TextCondition
from .checkpoint import LIBRARY, ModelInfo, read_model, reading_model
from .denoiser import Denoiser
from .fallback import FallbackModel, Network
from .interpreter import Interpreter, Taught
from .sampler import KeyedSampler
from .text_adapter import CODE_SIZE, TextAdapter

RECENT_BODIES = 4


class LibraryModel(FallbackModel[Network]):
    """It reads a prompt as actions of its library."""

    library: Library

    def __init__(
        self, network: Network, adapter: TextAdapter, info: ModelInfo, library: Library, device: torch.device
    ) -> None:
        self._adapter = adapter
        self.library, self.looseness, self.taught = library, info.looseness, tuple[Taught, ...]()
        super().__init__(network, info, device)

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        if not prompt.strip():
            return TextCondition(np.zeros(CODE_SIZE))
        with self._encoder_lock:
            return self.interpreter(progress).interpret(prompt, body)

    def interpreter(self, progress: Progress = silent) -> Interpreter:
        return Interpreter(self.library, self._adapter, self._reader, self.prepare(progress), self.taught)

    @cached_property
    def _reader(self) -> Reader:
        return Reader.load()


class BuiltInModel(LibraryModel[Denoiser]):
    def __init__(self, denoiser: Denoiser, info: ModelInfo, library: Library, device: torch.device) -> None:
        self._encode_body = lru_cache(RECENT_BODIES)(Denoiser.encode_body)  # an animator makes many takes of one rig
        super().__init__(denoiser, denoiser.text_adapter, info, library, device)

    @classmethod
    def read(cls, folder: Path, device: torch.device) -> "BuiltInModel":
        return cls(*read_model(folder), read_library(folder), device)

    def sampler(self, body: Body, generator: torch.Generator) -> KeyedSampler:
        return KeyedSampler(self.denoiser, body, generator, encode_body=self._encode_body)


def read_library(folder: Path) -> Library:
    with reading_model(folder, LIBRARY):
        return Library.read(folder / LIBRARY)
