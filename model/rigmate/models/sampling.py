"""From noise to features, a window at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..anatomy.body import Body
from ..core.arrays import Floats
from ..core.progress import Progress, silent
from ..network import flow
from . import features, spline
from .denoiser import MAX_ROWS, MIN_ROWS, TOKEN_SIZE, Denoiser, KeyTokens
from .keys import Keys

STEPS = 12
GUIDANCE = 1.5  # more exaggerates speed, bounce and posture
CONTEXT = 12  # frames that a window takes over from the one before it
TIMES = (np.linspace(0, 1, STEPS + 1) ** 2).tolist()  # dense near the noise, as in training


@dataclass(frozen=True)
class Sampler:
    """For one body and one prompt."""

    denoiser: Denoiser
    body: Body
    code: Tensor  # of the prompt, from the text adapter; zeros for none
    generator: torch.Generator  # on the CPU, so that every device starts from the same noise

    def clip(self, frames: int, progress: Progress = silent) -> Floats:
        """At least so many frames."""
        windows = _window_rows(frames)
        clip = np.zeros((0, len(self.body), features.CHANNELS))
        for number, rows in enumerate(windows):
            overlap = clip[-CONTEXT:]
            keys = Keys.opening(overlap, rows * spline.FRAMES_PER_TOKEN)
            (window,) = self.windows([keys], _part_of(progress, number, len(windows)))
            clip = np.concatenate([clip[: len(clip) - len(overlap)], _faded_in(overlap, window)])
        return clip

    @torch.no_grad()
    def windows(self, keys: Sequence[Keys], progress: Progress = silent, temperature: float = 1.0) -> list[Floats]:
        """One for each set of keys, all equally long. A temperature below 1 gives likelier and tamer motion."""
        denoiser, count = self.denoiser, len(keys)
        branches = [self.code, torch.zeros_like(self.code)] if self.code.any() else [self.code]
        texts = torch.stack(branches).to(denoiser.device).repeat_interleave(count, dim=0)
        context, key_tokens = denoiser.read_body(self.body), KeyTokens.of([*keys] * len(branches), denoiser.device)

        def velocity(x: Tensor, t: float) -> Tensor:
            progress("Generating", TIMES.index(t) / STEPS)
            clean = denoiser(x.repeat(len(branches), 1, 1, 1), x.new_full((len(texts),), t), texts, context, key_tokens)
            return flow.velocity_towards(flow.guided(clean[:count], clean[-count:], GUIDANCE), x, t)

        noise = torch.randn(count, key_tokens.guide.shape[1], len(self.body), TOKEN_SIZE, generator=self.generator)
        tokens = flow.sample(velocity, temperature * noise.to(denoiser.device), TIMES)
        outputs = spline.to_frames(tokens).cpu().double().numpy()
        return list(map(Keys.features_of, keys, outputs)) if denoiser.is_residual else list(outputs)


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
