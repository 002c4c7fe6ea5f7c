"""The built-in model, or another that `rigmate train` made."""

from functools import partial

import numpy as np
import torch

from ..anatomy.body import Body
from ..core.arrays import Floats
from ..core.progress import Progress, silent
from ..network.packed import pack
from ..network.text import TextEncoder
from . import features
from .denoiser import Denoiser
from .draft import Draft
from .folder import ModelInfo
from .lexicon import Lexicon, Reading, without_direction, words_of
from .model import Model
from .sampling import KeyedSampler


class BuiltInModel(Model):
    def __init__(self, denoiser: Denoiser, info: ModelInfo, lexicon: Lexicon | None, device: torch.device) -> None:
        self.name, self.lexicon = info.name, lexicon
        self.denoiser = denoiser.to(device).eval().requires_grad_(False)
        if device.type == "cpu":
            pack(denoiser.tadit)
        super().__init__(partial(TextEncoder, info.text_encoder, device))

    @property
    def device(self) -> torch.device:
        return self.denoiser.device

    def read(self, prompt: str, body: Body, progress: Progress = silent) -> Reading:
        if not prompt.strip():
            return Reading(np.zeros(self.denoiser.tadit.config.text_size))
        with self._encoder_lock:
            embeddings = self.prepare(progress).embed([prompt, *(words_of(prompt) if self.lexicon else ())])
        code = self._code_of(embeddings[0])
        if self.lexicon is None:
            return Reading(code)
        if (bare := without_direction(prompt)) != prompt:
            embedding = torch.from_numpy(self.embedding_of(bare)).float()
            if self.lexicon.is_better_bare(code, bare_code := self._code_of(embedding)):
                embeddings[0], code = embedding, bare_code
        return self.lexicon.read(prompt, embeddings[0].numpy(), embeddings[1:].numpy(), code, body.plan)

    def embedding_of(self, prompt: str) -> Floats:
        with self._encoder_lock:
            return self.prepare().embed([prompt])[0].double().numpy()

    def sampler(self, body: Body, generator: torch.Generator) -> KeyedSampler:
        return KeyedSampler(self.denoiser, body, generator)

    def _code_of(self, embedding: torch.Tensor) -> Floats:
        return self.denoiser.text_adapter(embedding.to(self.device)).cpu().numpy()

    def _is_free(self, body: Body, draft: Draft) -> bool | None:
        freedom = draft.features[draft.made][:, features.freedom_bones(body), features.CONTACT]
        return bool(freedom.mean() > 0.5) if self.denoiser.is_residual and freedom.size else None
