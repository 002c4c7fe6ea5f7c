"""Trains the networks that fill short gaps."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from ..core.errors import InputError
from ..core.progress import Progress, silent
from ..formats.disk import make_folder
from ..models.builtin import gaps
from ..models.builtin.gap_networks import FOR_ANY_BODY, FOR_PEOPLE
from ..network.tensors import to_device
from .data.body_groups import PEOPLE
from .data.corpus import Corpus
from .gap_dataset import GapBatch, Takes, TakesBySeed
from .loader import limit_threads
from .optim import apply_gradients, make_block_optimizers
from .schedule import Schedule
from .shards import ShardSource

MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 2e-3, 6e-4, 0.05
ROTATION_WEIGHT = 0.15


@dataclass(frozen=True)
class GapRecipe:
    bodies_per_step: int
    gaps_per_body: int
    kept_shards: int  # of about 2 MB each
    steps_per_shard: int
    workers: int


ON_A_CPU = {FOR_ANY_BODY: GapRecipe(6, 64, 600, 4, 0), FOR_PEOPLE: GapRecipe(40, 24, 1200, 6, 0)}
ON_A_GPU = GapRecipe(32, 192, 2500, 4, 3)


def train_gaps(
    corpus: Corpus,
    folder: Path,
    minutes: float,
    device: torch.device,
    progress: Progress = silent,
    for_people: bool = False,
) -> int:
    """From any weights in the folder. The rate falls to zero over the second half. Returns the steps in all."""
    design, source = FOR_PEOPLE if for_people else FOR_ANY_BODY, ShardSource(corpus.clips, corpus.actions)
    if for_people and PEOPLE not in source.body_groups:
        raise InputError("The corpus has no clips of people.")
    make_folder(folder)
    torch.manual_seed(0)
    network, step = design.read(folder) if (folder / design.file).exists() else (design.make(), 0)
    optimizers = make_block_optimizers(network.to(device), MUON_RATE, ADAM_RATE, WEIGHT_DECAY)
    takes = TakesBySeed(source.draw_people if for_people else source.draw)
    batches = draw_gap_batches(takes, ON_A_CPU[design] if device.type == "cpu" else ON_A_GPU, device, step)
    return Schedule(minutes).run(
        lambda rate_share: learn_from(next(batches), network, optimizers, rate_share),
        partial(design.write, folder, network),
        step,
        progress,
    )


def draw_gap_batches(source: TakesBySeed, recipe: GapRecipe, device: torch.device, seed: int) -> Iterator[GapBatch]:
    fresh = iter(
        DataLoader(source, None, sampler=count(seed), num_workers=recipe.workers, worker_init_fn=limit_threads)
    )
    kept, rng = deque[Takes](maxlen=recipe.kept_shards), np.random.default_rng(seed)
    for step in count():
        if not step % recipe.steps_per_shard or len(kept) < 4 * recipe.bodies_per_step:
            kept.append(to_device(next(fresh), device))
        drawn = [kept[number] for number in rng.integers(len(kept), size=recipe.bodies_per_step)]
        yield GapBatch.draw(drawn, recipe.gaps_per_body, rng)


def learn_from(
    batch: GapBatch, network: nn.Module, optimizers: list[torch.optim.Optimizer], rate_share: float
) -> float:
    losses = measure_gap_losses(network, batch)
    (losses / (losses.detach() + 0.15)).mean().backward()  # so that a cartoon's wild gaps do not drown the others
    apply_gradients(network, optimizers, rate_share)
    return losses.mean().item()


def measure_gap_losses(network: nn.Module, batch: GapBatch) -> Tensor:
    """(S,): the mean distance from the true poses, whose minimum is their median. Short gaps are scaled up."""
    errors = gaps.predict(network, batch.bodies, batch.gaps, batch.times) - batch.poses
    tips, *columns = (errors.unflatten(-1, (3, 3)).square().sum(-1) + 1e-6).sqrt().mean(1).unbind(-1)
    distances = (tips + ROTATION_WEIGHT * sum(columns)) / (batch.gaps.steps[:, None] / 30) ** 0.7
    is_bone = batch.bodies.slots.sum(-1) > 0
    return (distances.unflatten(0, (len(is_bone), -1)).mean(1) * is_bone).sum(1) / is_bone.sum(1)
