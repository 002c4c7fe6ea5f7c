"""Trains the `parts` model. It keeps the tokenizer and the text adapter that it starts with."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch

from ...core.progress import Progress, silent
from ...models.builtin.checkpoint import read_model
from ...models.parts import checkpoint
from ...models.parts.generator import CONFIG, PartGenerator
from ...models.store import BUILT_IN, find_model
from ...network.maskgit import MaskGitConfig
from ...network.part_vqvae import PartAutoencoder
from ...network.tensors import to_device
from ..data.body_groups import choose
from ..data.corpus import Corpus
from ..data.text_embeddings import encode_wordings
from ..optim import apply_gradients, make_block_optimizers
from ..schedule import Schedule
from ..shards import ShardSource
from .masking import TokenBatch, measure_loss
from .windows import TokenWindow, WindowPool, draw_windows

MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 3e-3, 2e-3, 0.05
ROWS_PER_BATCH, SHARD_SIZE, WINDOWS_PER_DRAW, DRAWS_PER_SHARD = 640, 24, 12, 2
STEPS_PER_SHARD, KEPT_WINDOWS = 4, 150_000  # of about 10 kB each
LATER_STAGES = {1: 0.35, 2: 0.25, 3: 0.15, 4: 0.25}  # a step has two batches of the first stage, and one of these


def make_generator(codec: PartAutoencoder, config: MaskGitConfig = CONFIG) -> PartGenerator:
    torch.manual_seed(0)
    network = PartGenerator(codec, config)
    network.text_adapter.load_state_dict(read_model(find_model(BUILT_IN))[0].text_adapter.state_dict())
    return network


def supply_windows(corpus: Corpus, codec: PartAutoencoder, seed: int) -> Iterator[list[TokenWindow]]:
    """A shard's at a time."""
    source = ShardSource(corpus.clips, corpus.actions)
    for number in count():
        rng = np.random.default_rng([seed, number])
        shard = source.draw(SHARD_SIZE, rng)
        yield [each for _ in range(DRAWS_PER_SHARD) for each in draw_windows(shard, codec, WINDOWS_PER_DRAW, rng)]


def fill_pool(fresh: Iterator[list[TokenWindow]], size: int, progress: Progress = silent) -> WindowPool:
    pool = WindowPool(KEPT_WINDOWS)
    while len(pool) < min(max(size, 1), KEPT_WINDOWS):
        progress("Encoding windows", len(pool) / max(size, 1))
        pool.add(next(fresh))
    return pool


def train_generator(
    network: PartGenerator,
    first: int,
    corpus: Corpus,
    pool: WindowPool,
    fresh: Iterator[list[TokenWindow]],
    folder: Path,
    schedule: Schedule,
    progress: Progress = silent,
) -> int:
    """On the network's device, from step `first` on. Returns the steps in all."""
    codes, rng = encode_wordings(network.text_adapter, corpus.wordings), np.random.default_rng(first)
    optimizers, steps = make_block_optimizers(network.maskgit, MUON_RATE, ADAM_RATE, WEIGHT_DECAY), count()

    def learn(rate_share: float) -> float:
        if not next(steps) % STEPS_PER_SHARD:
            pool.add(next(fresh))
        total = 0.0
        for stage in (0, 0, choose(list(LATER_STAGES), list(LATER_STAGES.values()), rng)):
            batch = to_device(TokenBatch.of(pool.draw(ROWS_PER_BATCH, rng), codes, rng), network.codes.device)
            (loss := measure_loss(network, batch, stage)).backward()
            total += loss.item() / 2 * (not stage)
        apply_gradients(network.maskgit, optimizers, rate_share)
        return total

    return schedule.run(learn, lambda step: checkpoint.write_generator(folder, network, step), first, progress)
