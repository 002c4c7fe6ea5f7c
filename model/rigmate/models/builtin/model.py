"""The built-in model, or another that `rigmate train` made."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from ...anatomy.body import Body
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...network.cpu_inference import pack_for_cpu
from ...network.device import explain_fallback
from .. import features
from ..base import Model
from ..sampling.buffer import FeatureBuffer
from ..sampling.conditioning import TextCondition
from ..text_encoder import load_encoder
from .checkpoint import ModelInfo
from .denoiser import Denoiser
from .lexicon import Lexicon, strip_direction, words_of
from .sampler import KeyedSampler

T = TypeVar("T")


class BuiltInModel(Model):
    """When a GPU runs out of memory or fails, it goes on with the CPU, for good, and says so in `warnings`."""

    def __init__(self, denoiser: Denoiser, info: ModelInfo, lexicon: Lexicon | None, device: torch.device) -> None:
        self.name, self.lexicon = info.name, lexicon
        # A copy stays here, since a GPU that has failed may not give the weights back.
        self.denoiser = self._cpu_denoiser = denoiser.eval().requires_grad_(False)
        self._fallback_warning: str | None = None
        if device.type == "cpu":
            pack_for_cpu(denoiser.tadit)
        else:
            try:
                self.denoiser = copy.deepcopy(denoiser).to(device)
            except RuntimeError as error:
                self._fall_back(error)
        super().__init__(partial(load_encoder, info.text_encoder))

    @property
    def device(self) -> torch.device:
        return self.denoiser.device

    @property
    def warnings(self) -> list[str]:
        return [self._fallback_warning] if self._fallback_warning else []

    def run_with_fallback(self, work: Callable[[], T]) -> T:
        if self.denoiser is not self._cpu_denoiser:
            try:
                return work()
            except RuntimeError as error:
                self._fall_back(error)
            with suppress(RuntimeError):  # a GPU that has failed refuses this too
                torch.cuda.empty_cache()
        return work()

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        if not prompt.strip():
            return TextCondition(np.zeros(self.denoiser.tadit.config.text_size))
        with self._encoder_lock:
            embeddings = self.prepare(progress).embed([prompt, *(words_of(prompt) if self.lexicon else ())])
        code = self._code_of(embeddings[0])
        if self.lexicon is None:
            return TextCondition(code)
        if (bare := strip_direction(prompt)) != prompt:
            embedding = torch.from_numpy(self.embedding_of(bare)).float()
            if self.lexicon.is_better_bare(code, bare_code := self._code_of(embedding)):
                embeddings[0], code = embedding, bare_code
        return self.lexicon.interpret(prompt, embeddings[0].numpy(), embeddings[1:].numpy(), code, body.plan)

    def embedding_of(self, prompt: str) -> Floats:
        with self._encoder_lock:
            return self.prepare().embed([prompt])[0].double().numpy()

    def sampler(self, body: Body, generator: torch.Generator) -> KeyedSampler:
        return KeyedSampler(self.denoiser, body, generator)

    def _code_of(self, embedding: torch.Tensor) -> Floats:
        return self._cpu_denoiser.text_adapter(embedding).numpy()

    def _fall_back(self, error: RuntimeError) -> None:
        """Each of the takes that are sampled together comes here."""
        if not (warning := explain_fallback(error)):
            raise error
        if self._fallback_warning is None:
            pack_for_cpu(self._cpu_denoiser.tadit)
            self.denoiser, self._fallback_warning = self._cpu_denoiser, warning

    def _is_free(self, body: Body, buffer: FeatureBuffer) -> bool | None:
        freedom = buffer.features[buffer.sampled][:, features.flight_flag_bones(body), features.CONTACT]
        return bool(freedom.mean() > 0.5) if freedom.size else None
