"""Hands each process its batches. They are drawn ahead, by worker processes."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from torch.utils.data import DataLoader, Dataset

from .batches import Batch, BatchSource
from .recipe import Recipe


class _Batches(Dataset[Batch]):
    """Chance depends on the step and the batch's number alone, so neither resuming nor more processes change a run."""

    def __init__(self, source: BatchSource, recipe: Recipe) -> None:
        self.source, self.recipe = source, recipe

    def __getitem__(self, index: tuple[int, int]) -> Batch:
        return self.source.draw(self.recipe.tokens_per_batch, np.random.default_rng([self.recipe.seed, *index]))


def feed(source: BatchSource, recipe: Recipe, first_step: int, numbers: range, workers: int) -> Iterator[list[Batch]]:
    """For each step, the batches with those numbers."""
    steps = ([(step, number) for number in numbers] for step in count(first_step))
    return iter(DataLoader(_Batches(source, recipe), batch_sampler=steps, num_workers=workers, collate_fn=list))
