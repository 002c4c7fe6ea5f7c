"""From noise to one window of motion, by replacement sampling."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body, BodyMotion
from ...core.arrays import Bools, Floats
from ...core.progress import Progress, silent
from ...network import flow
from ...network.cfg import GuidedNetwork
from ...network.tensors import moved
from ...network.topology import Topology
from .. import features as common
from ..sampling.buffer import FeatureBuffer
from ..sampling.windows import Span, Start
from . import features
from .figure import Figure

STEPS = 50


@dataclass(frozen=True)
class Solver:
    network: GuidedNetwork
    guidance: float
    steps: int | None = STEPS  # Euler's; or as many of Dormand and Prince's as it takes

    def solve(
        self,
        topology: Topology,
        text: Tensor,
        noise: Tensor,
        known: Tensor,
        is_known: Tensor,
        start: float = 0.0,
        progress: Progress = silent,
    ) -> Tensor:
        """The takes (N, F, J, 12) for the texts (N, size). From a `start` above 0, they are variations of `known`."""
        times = np.linspace(start, 1, self.steps + 1).tolist() if self.steps else []

        def solved(noise: Tensor, known: Tensor, is_known: Tensor) -> Tensor:
            free = self.network.velocity(topology, text, self.guidance, times)

            def reporting(x: Tensor, t: float) -> Tensor:
                progress("Generating", (t - start) / (1 - start))
                return free(x, t)

            velocity, x = flow.with_known(reporting, known, is_known, noise), torch.lerp(noise, known, start)
            return (flow.sample(velocity, x, times) if times else flow.sample_adaptively(velocity, x, start)).cpu()

        return self.network.within_memory(lambda: solved(*moved((noise, known, is_known), self.network.device)))


@dataclass(frozen=True, eq=False)
class ReleasedSampler:
    solver: Solver
    figure: Figure
    statistics: features.Statistics
    topology: Topology
    generator: torch.Generator

    @property
    def body(self) -> Body:
        return self.figure.body

    @property
    def span(self) -> Span:
        frames = self.solver.network.network.config.max_rows
        return Span(frames, frames, frames)

    def window(self, draft: FeatureBuffer, code: Floats, start: Start, progress: Progress = silent) -> Floats:
        is_known = self._known_entries(draft)
        known = self._encoded(common.decode(self.body, draft.features, draft.likely_path()))
        if start.source is not None and start.time:
            known = np.where(is_known, known, self._encoded(common.decode(self.body, start.source)))
        noise = torch.randn((1, *known.shape), generator=self.generator)
        text, given = noise.new_tensor(code[None]), noise.new_tensor(known[None])
        take = self.solver.solve(self.topology, text, noise, given, torch.from_numpy(is_known), start.time, progress)
        made = features.decode(self.figure.tree, self.statistics.restored(take[0].double().numpy()))
        return common.encode(self.body, self.figure.to_body(*made))

    def _encoded(self, motion: BodyMotion) -> Floats:
        """The last frame's step is the one before it."""
        encoded = features.encode(self.figure.tree, *self.figure.to_tree(motion[np.append(range(len(motion)), -1)]))
        encoded[-1, :, features.STEP] = encoded[-2, :, features.STEP]
        return self.statistics.normalised(encoded)

    def _known_entries(self, draft: FeatureBuffer) -> Bools:
        parents, turned = self.figure.tree.parents, draft.posed[:, self.figure.bones]
        held = turned.copy()  # by every bone from the root to it
        for joint, parent in enumerate(parents[1:], 1):
            held[:, joint] = held[:, parent] & turned[:, parent]
        fixed = held & draft.placed[:, None]
        known = np.zeros((*turned.shape, features.CHANNELS), bool)
        known[..., features.POSITION], known[..., features.ROTATION] = held[..., None], turned[:, parents, None]
        known[:, 0, features.ROTATION] = draft.placed[:, None]
        known[:-1, :, features.STEP] = (fixed[:-1] & fixed[1:])[..., None]
        # The root's place is the sum of its steps. Left free between two places, the legs would not go the distance.
        if draft.placed.any():
            known[slice(*np.flatnonzero(draft.placed)[[0, -1]]), 0, features.STEP] |= [True, False, True]
        return known
