"""Runs a TADiT that predicts velocities, with classifier-free guidance, as fast as its device allows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor

from . import flow
from .cpu_inference import Precision, pack_for_cpu, pad_mlps, to_bfloat16
from .cuda_graphs import CudaGraphed
from .device import ON_THE_CPU, explain_fallback, is_out_of_memory, prefers_bfloat16
from .dynamic_batching import run_shared_pass
from .tadit import SkeletonContext, Tadit
from .tensors import map_tensors, repeat_each, to_device
from .topology import Topology

T = TypeVar("T")

ONE_AT_A_TIME = "The GPU ran out of memory, so the model now makes one pass at a time, which is slower."


class GuidedNetwork:
    """It takes the network over. When a device's memory runs out it falls back, for good, and says so in `warnings`."""

    def __init__(self, network: Tadit, device: torch.device, precision: Precision = Precision.AUTO) -> None:
        self.network, self.device = network.eval().requires_grad_(False), device
        self.warnings: list[str] = []
        self._is_batched = True
        self._is_halved = device.type == "cuda" and precision == Precision.AUTO and prefers_bfloat16(device)
        self._step = CudaGraphed(self._guided)
        pad_mlps(network)
        if self._is_halved:
            to_bfloat16(network)
        try:
            network.to(device)
        except RuntimeError as error:
            if not (warning := explain_fallback(error)):
                raise
            self._move_to_the_cpu(warning)
        if device.type == "cpu":
            pack_for_cpu(network, precision)

    @torch.no_grad()
    def velocity(self, topology: Topology, texts: Tensor, guidance: float, times: Sequence[float]) -> flow.Velocity:
        """For one take of each of the `texts`, which are zeros for no prompt. All else is derived now, for `times`."""
        branches = torch.stack([texts, 0 * texts], 1).flatten(0, 1) if texts.any() else texts
        skeleton = self.network.encode_skeleton(to_device(topology, self.device))

        @torch.no_grad()
        def modulations(times: Sequence[float]) -> list[list[Tensor]]:
            t = torch.tensor(times, device=self.device).repeat_interleave(len(branches))
            text, summary = branches.to(self.device).repeat(len(times), 1), skeleton.summary.to(self.device)
            layers = (each.split(len(branches)) for each in self.network.modulations(t, text, summary))
            return list(map(list, zip(*layers, strict=True)))

        known = dict(zip(times, modulations(times), strict=True)) if times else {}
        weights = torch.full((len(texts), 1, 1, 1), guidance, device=self.device)
        return lambda x, t: run_shared_pass(self._pass, x, known.get(t) or modulations([t])[0], skeleton, weights)

    def run_within_memory(self, work: Callable[[], T]) -> T:
        """Does work that uses `device`, falling back and starting it again until it fits."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if not self._is_batched and self.device.type == "cpu":
                    raise MemoryError from None
            self._step = CudaGraphed(self._guided)  # the recordings hold memory
            if self._is_batched:
                self._is_batched = False
                self.warnings.append(ONE_AT_A_TIME)
            else:
                self._move_to_the_cpu(ON_THE_CPU)

    @torch.no_grad()
    def _pass(self, x: Tensor, modulations: list[Tensor], skeleton: SkeletonContext, guidance: Tensor) -> Tensor:
        inputs = x, modulations, skeleton, guidance
        return self.run_within_memory(lambda: self._step(*to_device(inputs, self.device)).to(x.device))

    def _guided(self, x: Tensor, modulations: list[Tensor], skeleton: SkeletonContext, guidance: Tensor) -> Tensor:
        """The modulations are those of each take's branches, take by take."""
        count = len(modulations[0])
        with torch.autocast("cuda", torch.bfloat16, enabled=self._is_halved):
            tokens = repeat_each(self.network.embed(x, skeleton.for_batch(len(x))), count)
            whole = tokens, modulations, skeleton.for_batch(count)
            passes = (
                [whole] if self._is_batched else [map_tensors(partial(_take_row, row), whole) for row in range(count)]
            )
            output = torch.cat([self.network.transform(*each) for each in passes]).float().unflatten(0, (len(x), -1))
        return flow.apply_guidance(output[:, 0], output[:, -1], guidance)

    def _move_to_the_cpu(self, warning: str) -> None:
        self.device, self._is_halved = torch.device("cpu"), False
        pack_for_cpu(self.network.to(self.device).float())
        self.warnings[:] = [warning]


def _take_row(row: int, batch: Tensor) -> Tensor:
    return batch if len(batch) == 1 else batch[row : row + 1]
