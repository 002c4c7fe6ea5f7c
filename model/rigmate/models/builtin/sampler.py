"""From noise to the features of one window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import HORIZONTAL, Bools, Floats, find_short_gaps
from ...core.progress import Progress, silent
from ...network import flow
from ...network.dynamic_batching import run_shared_pass
from ...network.tensors import to_device
from .. import features
from ..library.tracks import Tracks
from ..sampling.buffer import FeatureBuffer
from ..sampling.conditioning import Example, TextCondition
from ..sampling.windows import SamplerStart, WindowSizes
from . import gaps, spline
from .denoiser import MAX_ROWS, MIN_ROWS, BodyContext, Conditions, Denoiser
from .gap_networks import load_gap_networks
from .targets import Targets

STEPS, STEPS_WITH_EXAMPLE = 8, 5
GUIDANCE = 1.5  # without an example; more exaggerates speed, bounce and posture
WINDOW_SIZES = WindowSizes(
    MIN_ROWS * spline.FRAMES_PER_TOKEN, MAX_ROWS * spline.FRAMES_PER_TOKEN, spline.FRAMES_PER_TOKEN
)
KEY_MARGIN, CONTEXT_MARGIN = 10, 5  # frames without an example beside an animator's keys, and beside earlier windows
LOOSENESS_OF_VARIATIONS = ((0.0, 1.0), (0.9, 0.12))  # by likeness


@dataclass(frozen=True)
class KeyedSampler:
    denoiser: Denoiser
    body: Body
    generator: torch.Generator
    window_sizes: WindowSizes = WINDOW_SIZES
    encode_body: Callable[[Denoiser, Body], BodyContext] = Denoiser.encode_body

    def window(
        self, buffer: FeatureBuffer, condition: TextCondition, start: SamplerStart, progress: Progress = silent
    ) -> Floats:
        """Short gaps without an example go to the network that is made for them, and TADiT does the rest."""
        example = self._example_for(buffer, start)
        is_short = _find_short_gaps(buffer, example)
        if not is_short.any():
            return self._sample(buffer, condition, example, start, progress)
        filled = self._fill_short_gaps(buffer, is_short)
        if not filled.pose_mask[: start.kept].all():
            return self._sample(filled, condition, example, start, progress)
        if not start.diversity:
            return filled.features
        drawn = self._sample(buffer, condition, None, replace(start, diversity=1.0), progress)
        return filled.features + start.diversity * (drawn - filled.features)

    @torch.no_grad()
    def _sample(
        self,
        buffer: FeatureBuffer,
        condition: TextCondition,
        example: Example | None,
        start: SamplerStart,
        progress: Progress,
    ) -> Floats:
        device = self.denoiser.device
        keys, targets = buffer.keys(example), choose_targets(self.body, buffer, condition, start.example)
        is_guided = condition.code.any() and not keys.guided[:, 0].any()
        branches = [(keys, condition.code, targets), (keys, 0 * condition.code, Targets())][: 1 + is_guided]
        given = to_device(Conditions.of(*zip(*branches, strict=True)), device)
        noise = torch.randn(given.guide[:1].shape, generator=self.generator).to(device)
        steps = STEPS_WITH_EXAMPLE if keys.guided.mean() > 0.5 else STEPS
        times = list_times(steps)

        def estimate(x: Tensor, t: float) -> Tensor:
            progress("Generating", times.index(t) / steps)
            inputs = x.repeat(len(branches), 1, 1, 1), x.new_full((len(branches),), t)
            clean = run_shared_pass(self.denoiser, *inputs, self._context, given)
            return flow.apply_guidance(clean[:1], clean[-1:], self._guidance)

        # Without noise, the network gives the likeliest way between keys.
        diversity = 1.0 if keys.guided.any() else start.diversity
        take = estimate(0 * noise, 0.0) if diversity < 1 else 0 * noise
        if diversity:
            drawn = flow.adams_bashforth(lambda x, t: flow.velocity_towards(estimate(x, t), x, t), noise, times)
            take = torch.lerp(take, drawn, diversity)
        return keys.features_of(spline.to_frames(take)[0].cpu().double().numpy())

    def _fill_short_gaps(self, buffer: FeatureBuffer, is_short: Bools) -> FeatureBuffer:
        is_keyed = buffer.pose_mask.all(axis=1) & buffer.root_mask
        motion = gaps.fill_gaps(load_gap_networks(self.body), self.body, buffer.motion(self.body), is_keyed)
        is_known = is_keyed | is_short
        ground = np.where(is_short[:, None], motion.hips * HORIZONTAL, buffer.ground)
        filled = replace(
            buffer, ground=ground, heading=buffer.interpolate_path().heading, root_mask=buffer.root_mask | is_short
        )
        # Beside a frame that is not known, no foot would seem to be planted. So the nearest known one stands in.
        nearest = np.interp(np.arange(len(buffer)), np.flatnonzero(is_known), np.flatnonzero(is_known)).astype(int)
        encoded = features.encode(self.body, motion[nearest], filled.interpolate_path())
        is_aloft = not encoded[is_known][:, self.body.soles, features.CONTACT].any()
        encoded[:, features.flight_flag_bones(self.body), features.CONTACT] = is_aloft
        is_kept = ~is_known[:, None, None] & buffer.pose_mask[..., None]
        return replace(
            filled, features=np.where(is_kept, buffer.features, encoded), pose_mask=buffer.pose_mask | is_short[:, None]
        )

    def _example_for(self, buffer: FeatureBuffer, start: SamplerStart) -> Example | None:
        example = start.example
        if start.source is not None and start.likeness:
            looseness = float(np.interp(start.likeness, *LOOSENESS_OF_VARIATIONS))
            example = Example(start.source, np.ones_like(buffer.pose_mask), looseness)
        if example is None or not example.looseness:
            return None
        is_context = buffer.sampled[:, None]
        return example.away_from(buffer.pose_mask & ~is_context, KEY_MARGIN).away_from(is_context, CONTEXT_MARGIN)

    @cached_property
    def _guidance(self) -> Tensor:
        return guidance_weights(self.body, GUIDANCE, self.denoiser.device)

    @cached_property
    def _context(self) -> BodyContext:
        return self.encode_body(self.denoiser, self.body)


def choose_targets(body: Body, buffer: FeatureBuffer, condition: TextCondition, example: Example | None) -> Targets:
    """The example was made to fit the request, so its measures are those that are wanted. Keys say the rest."""
    if example is None or example.mask[:, 0].mean() < 0.6:
        return Targets(side=condition.side)
    targets = replace(Targets.of(Tracks(body, example.features)), side=condition.side)
    if buffer.root_mask[len(buffer) // 2 :].any():
        targets = replace(targets, velocity=None, turn=None)
    is_first_keyed, is_last_keyed = buffer.pose_mask[[0, -1], 0]
    return replace(targets, start=None if is_first_keyed else targets.start, end=None if is_last_keyed else targets.end)


def list_times(steps: int) -> list[float]:
    """The first, noisiest steps decide most of a motion. So those are the shortest, as in training."""
    return (np.linspace(0, 1, steps + 1) ** 2).tolist()


def guidance_weights(body: Body, guidance: float, device: torch.device) -> Tensor:
    """For a row of tokens. None on the rate of turning: it adds up, and a corner would become a pirouette."""
    weights = torch.full((len(body), features.CHANNELS), guidance, device=device)
    weights[0, features.PATH[-1]] = 1
    return weights.repeat(1, spline.POINTS_PER_TOKEN)


def _find_short_gaps(buffer: FeatureBuffer, example: Example | None) -> Bools:
    """(F,): the frames between near, whole poses that have their places, where nothing else is given."""
    is_given = buffer.pose_mask.any(axis=1) | buffer.root_mask | (example is not None and example.mask.any(axis=1))
    is_short = np.zeros_like(is_given)
    for start, stop in find_short_gaps(buffer.pose_mask.all(axis=1) & buffer.root_mask, gaps.LONGEST_GAP):
        is_short[start:stop] = not is_given[start:stop].any()
    return is_short
