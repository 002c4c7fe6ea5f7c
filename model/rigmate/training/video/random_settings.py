"""Random settings for each picture of a batch, drawn on the device that renders it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor


@dataclass(frozen=True)
class Dice:
    """Each draw is (count, *shape), or has a row for each pixel if their pictures are given."""

    count: int
    device: torch.device
    pictures: Tensor | None = None

    def for_pixels(self, pictures: Tensor) -> "Dice":
        return replace(self, pictures=pictures)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.spread(torch.empty(self.count, *shape, device=self.device).uniform_(low, high))

    def normal(self, mean: float, deviation: float, *shape: int) -> Tensor:
        return self.spread(torch.empty(self.count, *shape, device=self.device).normal_(mean, deviation))

    def chance(self, share: float, *shape: int) -> Tensor:
        return self.spread(torch.rand(self.count, *shape, device=self.device) < share)

    def choice(self, options: Sequence[float] | Sequence[Sequence[float]]) -> Tensor:
        """To favour an option, list it twice."""
        return self.spread(torch.tensor(options).to(self.device, non_blocking=True)[self.index(len(options))])

    def index(self, size: int) -> Tensor:
        """(count,) in any case."""
        return torch.randint(size, (self.count,), device=self.device)

    def spread(self, values: Tensor) -> Tensor:
        return values if self.pictures is None else values[self.pictures]
