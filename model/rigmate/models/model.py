"""A loaded model: it samples motion of any length for a body."""

import math
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Floats
from ..core.progress import Progress, silent
from ..network import flow
from ..network.device import choose_device
from ..network.tadit import SkeletonContext
from ..network.text import TextEncoder
from . import features, spline
from .denoiser import EMBEDDING_SIZE, MAX_ROWS, MIN_ROWS, TOKEN_SIZE, Denoiser, KeyTokens
from .folder import BUILT_IN, ModelInfo, find_model, read_model
from .keys import Keys

STEPS = 12
GUIDANCE = 1.5  # more exaggerates speed, bounce and posture
CONTEXT = 12  # frames that a window takes over from the one before it
TIMES = (np.linspace(0, 1, STEPS + 1) ** 2).tolist()  # dense near the noise, as in training


@dataclass(frozen=True)
class Sample:
    motion: BodyMotion
    contacts: Floats  # (F, B) from 0 to 1: how firmly each bone's tip is planted
    fps: float


class Model:
    def __init__(self, denoiser: Denoiser, info: ModelInfo, device: torch.device) -> None:
        self.name = info.name
        self.device = device
        self._encoder_name = info.text_encoder
        self._denoiser = denoiser.to(device).eval().requires_grad_(False)
        self._encoder: TextEncoder | None = None
        self._encoder_lock = threading.RLock()

    def prepare(self, progress: Progress = silent) -> TextEncoder:
        """Loads the text encoder, downloading it on first use. Sampling does so itself when it has to."""
        with self._encoder_lock:
            if self._encoder is None:
                self._encoder = TextEncoder(self._encoder_name, self.device, progress)
            return self._encoder

    def sample(self, body: Body, prompt: str, seconds: float, seed: int, progress: Progress = silent) -> Sample:
        """At least `seconds` of motion, from the origin, facing +Z."""
        texts = self._read_prompt(prompt, progress)
        context = self._denoiser.read_body(body)
        generator = torch.Generator().manual_seed(seed)  # on the CPU, so that every device starts from one noise
        windows = _window_rows(math.ceil(seconds * features.FPS) + 1)
        clip = np.zeros((0, len(body), features.CHANNELS))
        for number, rows in enumerate(windows):
            overlap = clip[-CONTEXT:]
            keys = Keys.opening(overlap, rows * spline.FRAMES_PER_TOKEN)
            noise = torch.randn(1, rows, len(body), TOKEN_SIZE, generator=generator)
            window = self._denoise(noise, texts, context, keys, _part_of(progress, number, len(windows)))
            clip = np.concatenate([clip[: len(clip) - len(overlap)], _faded_in(overlap, window)])
        return Sample(features.decode(body, clip), features.contacts(body, clip), features.FPS)

    def _read_prompt(self, prompt: str, progress: Progress) -> Tensor:
        """The conditions of the two guidance branches."""
        embeddings = torch.zeros(2, EMBEDDING_SIZE)
        if prompt.strip():
            with self._encoder_lock:
                embeddings[0] = self.prepare(progress).embed([prompt])[0]
        return self._denoiser.text_adapter(embeddings.to(self.device))

    def _denoise(self, noise: Tensor, texts: Tensor, body: SkeletonContext, keys: Keys, progress: Progress) -> Floats:
        key_tokens = KeyTokens.of([keys, keys], self.device)

        def velocity(x: Tensor, t: float) -> Tensor:
            progress("Generating", TIMES.index(t) / STEPS)
            both = self._denoiser(x.expand(2, -1, -1, -1), x.new_full((2,), t), texts, body, key_tokens)
            return flow.velocity_towards(flow.guided(both[:1], both[1:], GUIDANCE), x, t)

        return spline.to_frames(flow.sample(velocity, noise.to(self.device), TIMES))[0].cpu().double().numpy()


def load_model(name_or_folder: str | Path | None = None, device: str = "auto") -> Model:
    """The built-in model, or one from a folder that `rigmate train` wrote."""
    return Model(*read_model(find_model(name_or_folder or BUILT_IN)), choose_device(device))


def _window_rows(frames: int) -> list[int]:
    """The fewest equal windows that cover the frames, each overlapping the one before."""
    count = max(1, math.ceil((frames - CONTEXT) / (MAX_ROWS * spline.FRAMES_PER_TOKEN - CONTEXT)))
    rows = math.ceil((CONTEXT + (frames - CONTEXT) / count) / spline.FRAMES_PER_TOKEN)
    return [max(rows, MIN_ROWS)] * count


def _faded_in(overlap: Floats, window: Floats) -> Floats:
    share = np.sin(np.linspace(0, np.pi / 2, len(overlap)))[:, None, None] ** 2
    return np.concatenate([overlap + share * (window[: len(overlap)] - overlap), window[len(overlap) :]])


def _part_of(progress: Progress, number: int, count: int) -> Progress:
    return lambda stage, share: progress(stage, (number + share) / count)
