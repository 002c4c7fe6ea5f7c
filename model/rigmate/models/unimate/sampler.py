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
from ...network.tensors import to_device
from ...network.topology import Topology
from .. import features as common
from ..sampling.buffer import FeatureBuffer
from ..sampling.conditioning import TextCondition
from ..sampling.windows import SamplerStart, WindowSizes
from . import features
from .body_mapping import BodyMapping

STEPS = 50


@dataclass(frozen=True)
class Solver:
    network: GuidedNetwork
    guidance: float
    steps: int | None = STEPS  # of Euler's method; None for the adaptive dopri5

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

        def integrate(noise: Tensor, known: Tensor, is_known: Tensor) -> Tensor:
            free = self.network.velocity(topology, text, self.guidance, times)

            def velocity_with_progress(x: Tensor, t: float) -> Tensor:
                progress("Generating", (t - start) / (1 - start))
                return free(x, t)

            velocity = flow.replace_known(velocity_with_progress, known, is_known, noise)
            x = torch.lerp(noise, known, start)
            return (flow.euler(velocity, x, times) if times else flow.dopri5(velocity, x, start)).cpu()

        return self.network.run_within_memory(
            lambda: integrate(*to_device((noise, known, is_known), self.network.device))
        )


@dataclass(frozen=True, eq=False)
class UniMateSampler:
    solver: Solver
    mapping: BodyMapping
    statistics: features.Statistics
    topology: Topology
    generator: torch.Generator

    @property
    def body(self) -> Body:
        return self.mapping.body

    @property
    def window_sizes(self) -> WindowSizes:
        frames = self.solver.network.network.config.max_rows
        return WindowSizes(frames, frames, frames)

    def window(
        self, buffer: FeatureBuffer, condition: TextCondition, start: SamplerStart, progress: Progress = silent
    ) -> Floats:
        is_known = self._known_entries(buffer)
        known = self._encode(common.decode(self.body, buffer.features, buffer.interpolate_path()))
        if start.source is not None and start.time:
            known = np.where(is_known, known, self._encode(common.decode(self.body, start.source)))
        noise = torch.randn((1, *known.shape), generator=self.generator)
        text, given = noise.new_tensor(condition.code[None]), noise.new_tensor(known[None])
        take = self.solver.solve(self.topology, text, noise, given, torch.from_numpy(is_known), start.time, progress)
        made = features.decode(self.mapping.tree, self.statistics.denormalise(take[0].double().numpy()))
        return common.encode(self.body, self.mapping.to_body(*made))

    def _encode(self, motion: BodyMotion) -> Floats:
        """The last frame's step is the one before it."""
        encoded = features.encode(self.mapping.tree, *self.mapping.to_tree(motion[np.append(range(len(motion)), -1)]))
        encoded[-1, :, features.STEP] = encoded[-2, :, features.STEP]
        return self.statistics.normalise(encoded)

    def _known_entries(self, buffer: FeatureBuffer) -> Bools:
        parents, turned = self.mapping.tree.parents, buffer.pose_mask[:, self.mapping.bones]
        is_chain_known = turned.copy()  # by every bone from the root to it
        for joint, parent in enumerate(parents[1:], 1):
            is_chain_known[:, joint] = is_chain_known[:, parent] & turned[:, parent]
        fixed = is_chain_known & buffer.root_mask[:, None]
        known = np.zeros((*turned.shape, features.CHANNELS), bool)
        known[..., features.POSITION] = is_chain_known[..., None]
        known[..., features.ROTATION] = turned[:, parents, None]
        known[:, 0, features.ROTATION] = buffer.root_mask[:, None]
        known[:-1, :, features.STEP] = (fixed[:-1] & fixed[1:])[..., None]
        # The root's place is the sum of its steps. Left free between two places, the legs would not go the distance.
        if buffer.root_mask.any():
            known[slice(*np.flatnonzero(buffer.root_mask)[[0, -1]]), 0, features.STEP] |= [True, False, True]
        return known
