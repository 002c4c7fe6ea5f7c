"""A model that Rigmate 0.1 trained."""

import numpy as np
import torch

from ...anatomy.body import Body
from ...core.progress import Progress, silent
from ...network.cpu_inference import pack_for_cpu
from ..builtin.checkpoint import ModelInfo
from ..builtin.fallback import FallbackModel
from ..sampling.conditioning import TextCondition
from .denoiser import Denoiser
from .lexicon import Lexicon, words_of
from .sampler import KeyedSampler


class Format4Model(FallbackModel[Denoiser]):
    def __init__(self, denoiser: Denoiser, info: ModelInfo, lexicon: Lexicon | None, device: torch.device) -> None:
        self.lexicon = lexicon
        super().__init__(denoiser, info, device)
        pack_for_cpu(self._cpu_denoiser.tadit)

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        if not prompt.strip():
            return TextCondition(np.zeros(self.denoiser.tadit.config.text_size))
        with self._encoder_lock:
            embeddings = self.prepare(progress).embed([prompt, *(words_of(prompt) if self.lexicon else ())])
        code = self._cpu_denoiser.text_adapter(embeddings[0]).numpy()
        if self.lexicon is None:
            return TextCondition(code)
        return self.lexicon.interpret(embeddings[0].numpy(), embeddings[1:].numpy(), code, body.plan)

    def sampler(self, body: Body, generator: torch.Generator) -> KeyedSampler:
        return KeyedSampler(self.denoiser, body, generator)
