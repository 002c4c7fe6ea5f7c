"""Training examples as batches of tensors, drawn ahead by worker processes."""

import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import numpy as np
import torch
from numpy.random import Generator
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset

from ..core.arrays import Floats
from ..models.builtin.denoiser import MAX_ROWS, MIN_ROWS
from ..models.builtin.spline import FRAMES_PER_TOKEN
from ..network.tensors import map_tensors, tensors_in, to_device
from .batch import Batch
from .dataset import draw_windows
from .recipe import Recipe
from .shards import Shard, ShardSource

SHARD_SIZE, OPEN_SHARDS = 20, 6
KEPT_SHARE = 0.3  # of a GPU's memory, for batches that are shown again
MOST_SHOWINGS = 12  # of a batch, on average


def draw_batch(shards: Sequence[Shard], codes: Mapping[str, Floats], rows_in_all: int, rng: Generator) -> Batch:
    """Windows of one length, equally many for each shard. The shorter they are, the more, so batches cost alike."""
    shards, lengths = [_fill_shortest_window(shard) for shard in shards], np.arange(MIN_ROWS, MAX_ROWS + 1)
    for rows in (*rng.choice(lengths, 8, p=(1 / lengths) / (1 / lengths).sum()), MIN_ROWS):
        each = max(1, round(rows_in_all / rows / len(shards)))
        windows = [draw_windows(shard, codes, int(rows) * FRAMES_PER_TOKEN, each, rng) for shard in shards]
        if all(windows):
            break
    return Batch.of([(shard.body, own) for shard, own in zip(shards, windows, strict=True)])


def _fill_shortest_window(shard: Shard) -> Shard:
    """If every piece is too short for it, as in a tiny corpus, they hold their end poses."""
    if any(piece.fills(MIN_ROWS * FRAMES_PER_TOKEN) for piece in shard.pieces):
        return shard
    return replace(shard, pieces=[replace(piece, beyond_ends="hold") for piece in shard.pieces])


class _Steps(Dataset[list[Batch]]):
    """A batch depends only on its step and number and on the workers, so resuming or more processes change nothing.

    Each place in a step, and each worker, has its own stream of shards, and draws from the few that are open.
    """

    def __init__(
        self, source: ShardSource, codes: Mapping[str, Floats], recipe: Recipe, numbers: range, workers: int
    ) -> None:
        self.source, self.codes, self.recipe, self.numbers, self.workers = source, codes, recipe, numbers, workers
        self._shards: dict[tuple[int, ...], dict[int, Shard]] = {}

    def __getitem__(self, step: int) -> list[Batch]:
        batches, uses, (turn, worker) = [], self.recipe.shard_uses, divmod(step, self.workers)
        for number in self.numbers:
            rng = np.random.default_rng([self.recipe.seed, step, number])
            oldest = (turn + number * uses // self.recipe.batches_per_step) // uses
            streams = ((worker, number, place) for place in range(self.recipe.bodies_per_batch))
            shards = [self._shard(stream, oldest, oldest + int(rng.integers(OPEN_SHARDS))) for stream in streams]
            batches.append(draw_batch(shards, self.codes, self.recipe.rows_per_batch, rng))
        return batches

    def _shard(self, stream: tuple[int, ...], oldest: int, number: int) -> Shard:
        kept = self._shards[stream] = {at: each for at, each in self._shards.get(stream, {}).items() if at >= oldest}
        if number not in kept:
            kept[number] = self.source.draw(SHARD_SIZE, np.random.default_rng([self.recipe.seed, *stream, number]))
        return kept[number]


def load_batches(
    source: ShardSource, codes: Mapping[str, Floats], recipe: Recipe, first_step: int, numbers: range, workers: int
) -> Iterator[list[Batch]]:
    """For each step, the batches with those numbers."""
    steps = _Steps(source, codes, recipe, numbers, workers)
    return iter(DataLoader(steps, None, sampler=count(first_step), num_workers=workers, worker_init_fn=limit_threads))


def repeat_while_waiting(fresh: Iterator[list[Batch]], device: torch.device, memory: float) -> Iterator[list[Batch]]:
    """A GPU learns faster than batches are drawn. Rather than wait, it sees recent ones again, under new noise."""
    kept: deque[list[Batch]] = deque()
    used, spare_showings = 0, 0

    def fetch() -> list[Batch]:
        """Copying out of a worker's memory takes longer than a step, so it is done meanwhile."""
        return map_tensors(torch.Tensor.pin_memory, next(fresh)) if device.type == "cuda" else next(fresh)

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while True:
            if spare_showings and not coming.done():
                spare_showings -= 1
                yield random.choice(kept)
                continue
            kept.append(to_device(coming.result(), device))
            coming = pool.submit(fetch)
            used += _bytes_of(kept[-1])
            while used > KEPT_SHARE * memory and len(kept) > 1:
                used -= _bytes_of(kept.popleft())
            spare_showings += MOST_SHOWINGS - 1
            yield kept[-1]


def _bytes_of(batches: list[Batch]) -> int:
    return sum(tensor.nbytes for tensor in tensors_in(batches))


def limit_threads(worker: int) -> None:
    threadpool_limits(1)
