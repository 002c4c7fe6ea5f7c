"""Runs a TADiT that predicts velocities, with classifier-free guidance, as fast as its device allows."""

from collections.abc import Sequence

import torch
from torch import Tensor

from . import flow
from .graphs import Graphed
from .precision import Precision, align, to_bfloat16, to_int8
from .tadit import SkeletonContext, Tadit
from .tensors import moved
from .topology import Topology

ONE_AT_A_TIME = "The GPU ran out of memory, so the model now makes one pass at a time, which is slower."
ON_THE_CPU = "The GPU ran out of memory, so the model now runs on the CPU, which is much slower."


class GuidedNetwork:
    """It takes the network over. When a device's memory runs out it falls back, for good, and says so in `warnings`."""

    def __init__(self, network: Tadit, device: torch.device, precision: Precision = Precision.AUTO) -> None:
        self.network, self.device = network.eval().requires_grad_(False), device
        self.warnings: list[str] = []
        self._is_batched = True
        self._is_halved = device.type == "cuda" and precision == Precision.AUTO and torch.cuda.is_bf16_supported(False)
        self._step = Graphed(self._guided)
        align(network)
        if self._is_halved:
            to_bfloat16(network)
        elif precision == Precision.INT8:
            to_int8(network)
        try:
            network.to(device)
        except torch.OutOfMemoryError:
            self._move_to_the_cpu()

    @torch.no_grad()
    def velocity(self, topology: Topology, texts: Tensor, guidance: float, times: Sequence[float]) -> flow.Velocity:
        """For one take of each of the `texts`, which are zeros for no prompt. All else is derived now, for `times`."""
        branches = torch.cat([texts, 0 * texts]) if texts.any() else texts
        skeleton = self.network.read_skeleton(moved(topology, self.device))

        @torch.no_grad()
        def modulations(times: Sequence[float]) -> list[list[Tensor]]:
            t = torch.tensor(times, device=self.device).repeat_interleave(len(branches))
            text, summary = branches.to(self.device).repeat(len(times), 1), skeleton.summary.to(self.device)
            layers = (each.split(len(branches)) for each in self.network.modulations(t, text, summary))
            return list(map(list, zip(*layers, strict=True)))

        known = dict(zip(times, modulations(times), strict=True)) if times else {}
        return lambda x, t: self._tried(x, known.get(t) or modulations([t])[0], skeleton, x.new_full((), guidance))

    @torch.no_grad()
    def _tried(self, x: Tensor, modulations: list[Tensor], skeleton: SkeletonContext, guidance: Tensor) -> Tensor:
        while True:
            try:
                return self._step(*moved((x, modulations, skeleton, guidance), self.device)).to(x.device)
            except torch.OutOfMemoryError:
                if not self._is_batched and self.device.type == "cpu":
                    raise MemoryError from None
            self._step = Graphed(self._guided)  # the recordings hold memory
            if self._is_batched:
                self._is_batched = False
                self.warnings.append(ONE_AT_A_TIME)
            else:
                self._move_to_the_cpu()

    def _guided(self, x: Tensor, modulations: list[Tensor], skeleton: SkeletonContext, guidance: Tensor) -> Tensor:
        count = len(modulations[0])
        with torch.autocast("cuda", torch.bfloat16, enabled=self._is_halved):
            tokens = self.network.embed(x, skeleton).repeat(count // len(x), 1, 1, 1)
            size = count if self._is_batched else 1
            passes = zip(*(tensor.split(size) for tensor in (tokens, *modulations)), strict=True)
            output = torch.cat([self.network.transform(first, rest, skeleton) for first, *rest in passes]).float()
        return flow.guided(output[: len(x)], output[-len(x) :], guidance)

    def _move_to_the_cpu(self) -> None:
        self.device, self._is_halved = torch.device("cpu"), False
        self.network.to(self.device).float()
        self.warnings[:] = [ON_THE_CPU]
