"""Keeps the latest samples on the training device, since learning from one costs a GPU far less than drawing it."""

import numpy as np
import torch
from torch import Tensor

from .labelled import Dice
from .packing import SIZES, Stack

USUAL_SIZE = 64  # a batch of larger rigs has fewer, so that it takes no more memory


class Shelf:
    """The samples of one size. The newest take the places of the oldest."""

    def __init__(self, like: Stack[np.ndarray], room: int, device: torch.device) -> None:
        self.arrays = [
            torch.empty((room, *each.shape[1:]), dtype=torch.from_numpy(each).dtype, device=device) for each in like
        ]
        self.room, self.added = room, 0

    def add(self, stack: Stack[np.ndarray]) -> None:
        count = min(len(stack.kinds), self.room)
        places = torch.arange(self.added, self.added + count, device=self.arrays[0].device) % self.room
        for kept, new in zip(self.arrays, stack, strict=True):
            kept[places] = torch.from_numpy(new[:count]).to(kept.device, non_blocking=True)
        self.added += count

    def draw(self, count: int) -> Stack[Tensor]:
        places = torch.randint(min(self.added, self.room), (count,), device=self.arrays[0].device)
        return Stack(*(each.index_select(0, places) for each in self.arrays))


class Pool:
    def __init__(self, gigabytes: float, batch: int, device: torch.device, dice: Dice) -> None:
        self._shelf_bytes, self._batch, self._device, self._dice = gigabytes * 1e9 / len(SIZES), batch, device, dice
        self._shelves: dict[int, Shelf] = {}

    @property
    def added(self) -> int:
        return sum(shelf.added for shelf in self._shelves.values())

    def add(self, delivery: dict[int, Stack[np.ndarray]]) -> None:
        for size, stack in delivery.items():
            if size not in self._shelves:
                room = int(self._shelf_bytes / sum(each[0].nbytes for each in stack))
                self._shelves[size] = Shelf(stack, max(room, 1), self._device)
            self._shelves[size].add(stack)

    def draw(self) -> Stack[Tensor]:
        """A batch of one size. In the long run, each sample is drawn as often as any other."""
        counts = {size: max(1, int(self._batch * min(1, USUAL_SIZE / size) ** 2)) for size in self._shelves}
        (size,) = self._dice.choices(list(counts), [self._shelves[size].added / counts[size] for size in counts])
        return self._shelves[size].draw(counts[size])
