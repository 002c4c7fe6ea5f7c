"""Hands each process its batches. They are drawn ahead, by worker processes."""

import random
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset

from ..network.tensors import moved, tensors_in
from .batches import Batch
from .examples import ExampleSource
from .recipe import Recipe

KEPT_SHARE = 0.3  # of a GPU's memory, for batches that are shown again
MOST_SHOWINGS = 12  # of a batch, on average


class _Steps(Dataset[list[Batch]]):
    """Chance depends on the step and the batch's number alone, so neither resuming nor more processes change a run."""

    def __init__(self, source: ExampleSource, recipe: Recipe, numbers: range) -> None:
        self.source, self.recipe, self.numbers = source, recipe, numbers

    def __getitem__(self, step: int) -> list[Batch]:
        source, recipe, size = self.source, self.recipe, self.recipe.bodies_per_batch
        rng, *streams = np.random.default_rng([recipe.seed, step]).spawn(1 + recipe.batches_per_step)
        subjects = [source.subject(rng) for _ in range(recipe.batches_per_step * size)]
        if size > 1:
            subjects.sort(key=lambda subject: len(subject.body))  # so that little is padded
        return [
            Batch.of(source.draw(subjects[number * size :][:size], recipe.tokens_per_batch, streams[number]))
            for number in self.numbers
        ]


def feed(source: ExampleSource, recipe: Recipe, first_step: int, numbers: range, workers: int) -> Iterator[list[Batch]]:
    """For each step, the batches with those numbers."""
    steps = _Steps(source, recipe, numbers)
    return iter(DataLoader(steps, None, sampler=count(first_step), num_workers=workers, worker_init_fn=_on_one_core))


def with_repeats(fresh: Iterator[list[Batch]], device: torch.device, memory: float) -> Iterator[list[Batch]]:
    """A GPU learns faster than batches are drawn. Rather than wait, it sees recent ones again, under new noise."""
    kept: deque[list[Batch]] = deque()
    used, spare_showings = 0, 0
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, fresh)
        while True:
            if spare_showings and not coming.done():
                spare_showings -= 1
                yield random.choice(kept)
                continue
            kept.append(moved(coming.result(), device))
            coming = pool.submit(next, fresh)
            used += _bytes_of(kept[-1])
            while used > KEPT_SHARE * memory and len(kept) > 1:
                used -= _bytes_of(kept.popleft())
            spare_showings += MOST_SHOWINGS - 1
            yield kept[-1]


def _bytes_of(batches: list[Batch]) -> int:
    return sum(tensor.nbytes for tensor in tensors_in(batches))


def _on_one_core(worker: int) -> None:
    threadpool_limits(1)
