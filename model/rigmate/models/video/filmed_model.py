"""The motion that was read from a video, behind a model's interface, so that keys, loops and clean-up apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from ...anatomy.body import Body, BodyMotion
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...core.rotations import about_y
from .. import features
from ..base import Model, Sample
from ..library.editing import resample
from ..sampling.buffer import FeatureBuffer
from ..sampling.conditioning import Example, TextCondition
from ..sampling.known_motion import KnownMotion
from ..sampling.windows import PromptSegment, SamplerStart, WindowSizes
from ..store import BUILT_IN

ANY_SIZE = WindowSizes(2, 10**6, 1)


class FilmedModel(Model):
    """`clip` is the motion's features, on the body that will be asked for."""

    def __init__(self, model: Model, clip: Floats, warnings: Sequence[str]) -> None:
        super().__init__(model.prepare)
        self.name, self._model, self._clip, self._warnings = BUILT_IN, model, clip, warnings

    @property
    def device(self) -> torch.device:
        return self._model.device

    @property
    def warnings(self) -> list[str]:
        return [*self._warnings, *self._model.warnings]

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        """The prompt has had its say already. The code is not zero, since the motion is never left open."""
        return TextCondition(np.ones(1))

    def sampler(self, body: Body, generator: torch.Generator) -> "_ClipSampler":
        return _ClipSampler(body)

    def sample(
        self, body: Body, segments: Sequence[PromptSegment], known: KnownMotion, seed: int, progress: Progress = silent
    ) -> Sample:
        times = np.linspace(0, len(self._clip) - 1 if known.loop else len(known) - 1, len(known))
        example = Example(resample(self._clip, times).astype(float), np.ones_like(known.pose_mask), 0.0)
        is_lap = known.loop and not known.pose_mask.any()  # it was chosen to close, so clean-up can do the rest
        sample = super().sample(
            body, segments, replace(known, example=example, loop=known.loop and not is_lap), seed, progress
        )
        if is_lap:  # it may begin with the hips swung to one side
            sample = replace(sample, motion=sample.motion.rotate(about_y(-_find_mean_heading(sample.motion))))
        return replace(sample, has_its_turn=True)

    def _is_free(self, body: Body, buffer: FeatureBuffer) -> bool | None:
        return bool(self._clip[:, features.flight_flag_bones(body), features.CONTACT].mean() > 0.5)


def _find_mean_heading(lap: BodyMotion) -> float:
    """Without any turn that the whole lap makes."""
    headings = features.heading_of(lap.rotations[:, 0], blur=0)
    return float(headings.mean() - (headings[-1] - headings[0]) / 2)


@dataclass(frozen=True)
class _ClipSampler:
    """What it gives is then bent to pass through the keys, as any sampler's is."""

    body: Body
    window_sizes: WindowSizes = ANY_SIZE

    def window(
        self, buffer: FeatureBuffer, condition: TextCondition, start: SamplerStart, progress: Progress
    ) -> Floats:
        assert start.example
        return start.example.features
