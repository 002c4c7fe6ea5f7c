"""From masked tokens to the features of one window."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from ...anatomy.body import Body
from ...anatomy.groups import NO_GROUP, Group, groups_of
from ...core.arrays import Bools, Floats
from ...core.progress import Progress, silent
from ...network.maskgit import ABSENT, GIVEN, SAMPLED_STAGES, Grid, Prediction, StageSchedule, unmask
from .. import features
from ..builtin.sampler import choose_targets
from ..builtin.targets import Targets
from ..sampling.buffer import FeatureBuffer
from ..sampling.conditioning import TextCondition
from ..sampling.windows import SamplerStart, WindowSizes
from .codec import decode_clip, describe_body
from .generator import FRAMES_PER_ROW, WINDOW_SIZES, PartGenerator, describe_build, join_prompt, list_columns, tokenise

SCHEDULES = (
    StageSchedule(rounds=12, temperature=0.8, guidance=2.0, disorder=4.0),
    StageSchedule(rounds=3, temperature=0.6, guidance=1.5, disorder=4.0),
    StageSchedule(rounds=2, temperature=0.5, guidance=1.0, disorder=4.0),
    StageSchedule(rounds=1, temperature=0.3, guidance=1.0, disorder=0.0),
)
SEAM_BLUR = 0.8  # frames; each row is decoded from tokens that were rounded apart from the next row's


@dataclass(frozen=True)
class TokenSampler:
    network: PartGenerator
    body: Body
    generator: torch.Generator
    window_sizes: WindowSizes = WINDOW_SIZES

    @torch.no_grad()
    def window(
        self, buffer: FeatureBuffer, condition: TextCondition, start: SamplerStart, progress: Progress = silent
    ) -> Floats:
        network, targets = self.network, choose_targets(self.body, buffer, condition, start.example)
        branches = [(condition.code, targets), (0 * condition.code, Targets())][: 1 + condition.code.any()]
        prompts = torch.stack([self._join(code, each.to_vector(len(buffer))) for code, each in branches])
        passes, most = itertools.count(), sum(each.rounds for each in SCHEDULES) + 1

        def predict(grid: Grid, stage: int, guidance: float) -> Prediction:
            progress("Generating", next(passes) / most)
            count = 1 if guidance == 1 else len(prompts)
            both = Grid(grid.values.repeat(count, 1, 1, 1), grid.depths.repeat(count, 1, 1))
            return network.maskgit(both, stage, prompts[:count], network.codes).guide(guidance)

        schedules = [replace(each, temperature=each.temperature * start.diversity) for each in SCHEDULES]
        tokens, flags = unmask(predict, self._start_grid(buffer, start), network.codes, schedules, self.generator)
        clip = gaussian_filter1d(decode_clip(network.codec, tokens[0], describe_body(self.body)), SEAM_BLUR, axis=0)
        clip[:, features.flight_flag_bones(self.body), features.CONTACT] = float(flags[0].sigmoid())
        return clip

    def _start_grid(self, buffer: FeatureBuffer, start: SamplerStart) -> Grid:
        """A token whose bones are keyed throughout its row is given. One with some keys keeps its first code."""
        is_present, rows = list_columns(self.body), len(buffer) // FRAMES_PER_ROW
        is_keyed = _find_keyed_columns(self.body, buffer).reshape(rows, FRAMES_PER_ROW, -1)
        depths = torch.from_numpy(np.where(is_keyed.all(axis=1), GIVEN, is_keyed.any(axis=1)))
        if len(waypoints := np.flatnonzero(buffer.root_mask) // FRAMES_PER_ROW):
            depths[waypoints[0] : waypoints[-1], -1].clamp_(min=1)
        known = buffer.keys().guide
        known[..., features.CONTACT][:, 1:] = (buffer.features[..., features.CONTACT] * buffer.pose_mask)[:, 1:]
        if start.source is not None and start.likeness:  # the liker a variation is to be, the more stages it keeps
            kept = start.likeness**2 * SAMPLED_STAGES + torch.rand(depths.shape, generator=self.generator)
            depths, known = depths.maximum(kept.long()), np.where(buffer.pose_mask[..., None], known, start.source)
        device, quantiser = self.network.codes.device, self.network.codec.quantiser
        depths = depths.masked_fill(~is_present, ABSENT)[None].to(device)
        tokens = tokenise(self.network.codec, known[None], self.body)
        terms = quantiser.terms_of(quantiser.indices_of(tokens, SAMPLED_STAGES))
        rounded = (terms * (torch.arange(SAMPLED_STAGES, device=device) < depths[..., None])[..., None]).sum(-2)
        return Grid(tokens.where(depths[..., None] >= GIVEN, rounded), depths)

    def _join(self, code: Floats, targets: Floats) -> Tensor:
        return join_prompt(code, targets, self._build).to(self.network.codes.device)

    @cached_property
    def _build(self) -> Floats:
        return describe_build(self.body)


def _find_keyed_columns(body: Body, buffer: FeatureBuffer) -> Bools:
    """(F, columns). Limbs that are in no group may be in any token, so all tokens wait for them."""
    groups = groups_of(body)
    parts = [buffer.pose_mask[:, np.isin(groups, (group, NO_GROUP))].all(axis=1) for group in Group]
    parts = [each & buffer.pose_mask.any(axis=1) for each in parts]
    return np.column_stack([*parts, buffer.root_mask])
