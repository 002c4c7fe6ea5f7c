"""From noise to the features of one window, by a network that takes keys as an input."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...network import flow
from ...network.dynamic_batching import run_shared_pass
from ...network.tadit import SkeletonContext
from .. import features
from ..builtin import spline
from ..builtin.sampler import guidance_weights
from ..sampling.buffer import FeatureBuffer
from ..sampling.conditioning import KeyCondition, TextCondition
from ..sampling.windows import SamplerStart, WindowSizes
from .denoiser import MAX_ROWS, Denoiser, KeyTokens

STEPS, MIN_ROWS = 8, 6
GUIDANCE = 1.5  # more exaggerates speed, bounce and posture
WINDOW_SIZES = WindowSizes(
    MIN_ROWS * spline.FRAMES_PER_TOKEN, MAX_ROWS * spline.FRAMES_PER_TOKEN, spline.FRAMES_PER_TOKEN
)


@dataclass(frozen=True)
class KeyedSampler:
    denoiser: Denoiser
    body: Body
    generator: torch.Generator
    window_sizes: WindowSizes = WINDOW_SIZES

    def window(
        self, buffer: FeatureBuffer, condition: TextCondition, start: SamplerStart, progress: Progress = silent
    ) -> Floats:
        keys, code = buffer.keys(), condition.code
        if not condition.is_mirrored:
            return self._sample(keys, code, start, progress)
        keys = replace(keys, guide=features.mirror(keys.guide))
        start = replace(start, source=None if start.source is None else features.mirror(start.source))
        return features.mirror(self._mirrored._sample(keys, code, start, progress))

    @torch.no_grad()
    def _sample(self, keys: KeyCondition, code: Floats, start: SamplerStart, progress: Progress) -> Floats:
        denoiser, device = self.denoiser, self.denoiser.device
        texts = torch.tensor(np.stack([code, 0 * code] if code.any() else [code]), dtype=torch.float32, device=device)
        key_tokens = KeyTokens.of([keys] * len(texts), device)
        x = torch.randn(key_tokens.guide[:1].shape, generator=self.generator).to(device)
        # The first, noisiest steps decide most of a motion. So those are the shortest, as in training.
        times = (np.linspace(start.time**0.5, 1, STEPS + 1) ** 2).tolist()
        if start.source is not None and start.likeness:
            source = keys.residual_of(start.source)
            x = flow.add_noise(spline.to_tokens(x.new_tensor(source[None])), x, x.new_tensor(times[:1]))

        estimates = []

        def velocity(x: Tensor, t: float) -> Tensor:
            progress("Generating", times.index(t) / STEPS)
            branches = x.repeat(len(texts), 1, 1, 1), x.new_full((len(texts),), t), texts
            clean = run_shared_pass(denoiser, *branches, self._skeleton, key_tokens)
            estimates.append(flow.apply_guidance(clean[:1], clean[-1:], self._guidance))
            return flow.velocity_towards(estimates[-1], x, t)

        # Weaker noise would not do: the network reads it as a sign of quiet motion.
        take = flow.adams_bashforth(velocity, x, times if start.diversity else [times[0], times[-1]])
        output = spline.to_frames(torch.lerp(estimates[0], take, start.diversity))[0].cpu().double().numpy()
        return keys.features_of(output)

    @cached_property
    def _mirrored(self) -> "KeyedSampler":
        return replace(self, body=self.body.mirror())

    @cached_property
    def _guidance(self) -> Tensor:
        return guidance_weights(self.body, GUIDANCE, self.denoiser.device)

    @cached_property
    def _skeleton(self) -> SkeletonContext:
        return self.denoiser.encode_body(self.body)
