"""A loaded model: it samples motion of any length for a body."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Bools, Floats
from ..core.progress import Progress, silent
from ..network.device import choose_device
from ..network.text import TextEncoder
from . import features
from .denoiser import Denoiser
from .draft import Draft
from .filling import Cue, fill
from .folder import BUILT_IN, ModelInfo, find_model, read_lexicon, read_model
from .lexicon import Lexicon, Reading, words_of
from .looping import fill_loop
from .sampling import Sampler
from .sketch import Sketch, held_to


@dataclass(frozen=True)
class Sample:
    motion: BodyMotion
    fps: float
    posed: Bools  # (F, B) and
    placed: Bools  # (F,) as in its sketch: what clean-up must leave alone
    # What the model itself says, if it can:
    contacts: Floats | None = None  # (F, B) from 0 to 1: how firmly each bone's tip is planted
    is_free: bool | None = None  # whether the body flies or swims


class Model:
    fps = features.FPS

    def __init__(self, denoiser: Denoiser, info: ModelInfo, lexicon: Lexicon | None, device: torch.device) -> None:
        self.name = info.name
        self.device = device
        self.denoiser = denoiser.to(device).eval().requires_grad_(False)
        self.lexicon = lexicon
        self._encoder_name = info.text_encoder
        self._encoder: TextEncoder | None = None
        self._encoder_lock = threading.RLock()

    def prepare(self, progress: Progress = silent) -> TextEncoder:
        """Loads the text encoder, downloading it on first use. Reading a prompt does so itself when it has to."""
        with self._encoder_lock:
            if self._encoder is None:
                self._encoder = TextEncoder(self._encoder_name, self.device, progress)
            return self._encoder

    def read(self, prompt: str, body: Body, progress: Progress = silent) -> Reading:
        if not prompt.strip():
            return Reading(np.zeros(self.denoiser.tadit.config.text_size))
        with self._encoder_lock:
            embeddings = self.prepare(progress).embed([prompt, *(words_of(prompt) if self.lexicon else ())])
        code = self.denoiser.text_adapter(embeddings[0].to(self.device)).cpu().numpy()
        if self.lexicon is None:
            return Reading(code)
        return self.lexicon.read(embeddings[0].numpy(), embeddings[1:].numpy(), code, body.plan)

    def sample(
        self,
        body: Body,
        cues: Sequence[Cue],
        sketch: Sketch,
        seed: int,
        loop: bool = False,
        progress: Progress = silent,
    ) -> Sample:
        """As long as the sketch. Where that gives no place, the body starts at the origin, facing +Z."""
        sampler = Sampler(self.denoiser, body, torch.Generator().manual_seed(seed))
        if loop:
            draft = fill_loop(sampler, sketch, cues, progress)
        else:
            fill(sampler, draft := Draft.of(body, sketch), cues, sketch.likeness, progress)
        freedom = draft.features[draft.made][:, features.freedom_bones(body), features.CONTACT]
        return Sample(
            motion=held_to(body, draft.motion(body), sketch.motion, sketch.posed, sketch.placed),
            fps=self.fps,
            posed=sketch.posed,
            placed=sketch.placed,
            contacts=features.contacts(body, draft.features),
            is_free=bool(freedom.mean() > 0.5) if self.denoiser.is_residual and freedom.size else None,
        )


def load_model(name_or_folder: str | Path | None = None, device: str = "auto") -> Model:
    """The built-in model, or one from a folder that `rigmate train` wrote."""
    folder = find_model(name_or_folder or BUILT_IN)
    return Model(*read_model(folder), read_lexicon(folder), choose_device(device))
