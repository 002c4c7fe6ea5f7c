"""A loaded model: it samples motion of any length for a body."""

import math
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Floats
from ..core.progress import Progress, silent
from ..network.device import choose_device
from ..network.text import TextEncoder
from . import features
from .denoiser import Denoiser
from .folder import BUILT_IN, ModelInfo, find_model, read_lexicon, read_model
from .lexicon import Lexicon, Reading, words_of
from .sampling import Sampler


@dataclass(frozen=True)
class Sample:
    motion: BodyMotion
    fps: float
    # What the model itself says, if it can:
    contacts: Floats | None = None  # (F, B) from 0 to 1: how firmly each bone's tip is planted
    is_free: bool | None = None  # whether the body flies or swims
    warnings: tuple[str, ...] = ()


class Model:
    def __init__(self, denoiser: Denoiser, info: ModelInfo, lexicon: Lexicon | None, device: torch.device) -> None:
        self.name = info.name
        self.device = device
        self.denoiser = denoiser.to(device).eval().requires_grad_(False)
        self.lexicon = lexicon
        self._encoder_name = info.text_encoder
        self._encoder: TextEncoder | None = None
        self._encoder_lock = threading.RLock()

    def prepare(self, progress: Progress = silent) -> TextEncoder:
        """Loads the text encoder, downloading it on first use. Sampling does so itself when it has to."""
        with self._encoder_lock:
            if self._encoder is None:
                self._encoder = TextEncoder(self._encoder_name, self.device, progress)
            return self._encoder

    def read(self, prompt: str, body: Body, progress: Progress = silent) -> Reading:
        if not prompt.strip():
            return Reading(np.zeros(self.denoiser.tadit.config.text_size))
        with self._encoder_lock:
            encoder = self.prepare(progress)
            embedding, words = encoder.embed([prompt])[0], encoder.embed(words_of(prompt) or [prompt])
        code = self.denoiser.text_adapter(embedding.to(self.device)).cpu().numpy()
        if self.lexicon is None:
            return Reading(code)
        return self.lexicon.read(embedding.cpu().numpy(), words.cpu().numpy(), code, body.plan)

    def sample(self, body: Body, prompt: str, seconds: float, seed: int, progress: Progress = silent) -> Sample:
        """At least `seconds` of motion, from the origin, facing +Z."""
        return self.sample_as_read(body, self.read(prompt, body, progress), seconds, seed, progress)

    def sample_as_read(self, body: Body, reading: Reading, seconds: float, seed: int, progress: Progress) -> Sample:
        fps = features.FPS * reading.tempo  # the network keeps its own time; played faster, it is faster
        code, generator = torch.tensor(reading.code, dtype=torch.float32), torch.Generator().manual_seed(seed)
        clip = Sampler(self.denoiser, body, code, generator).clip(math.ceil(seconds * fps) + 1, progress)
        freedom = clip[:, features.freedom_bones(body), features.CONTACT]
        is_free = bool(freedom.mean() > 0.5) if self.denoiser.is_residual and freedom.size else None
        warnings = () if reading.is_known else (_unknown(reading.nearest),)
        return Sample(features.decode(body, clip), fps, features.contacts(body, clip), is_free, warnings)


def load_model(name_or_folder: str | Path | None = None, device: str = "auto") -> Model:
    """The built-in model, or one from a folder that `rigmate train` wrote."""
    folder = find_model(name_or_folder or BUILT_IN)
    return Model(*read_model(folder), read_lexicon(folder), choose_device(device))


def _unknown(nearest: tuple[str, ...]) -> str:
    advice = f" The nearest things that it knows: {', '.join(nearest)}." if nearest else ""
    return f"The model has not learned this prompt for this kind of body.{advice}"
