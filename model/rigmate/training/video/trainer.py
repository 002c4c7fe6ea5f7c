"""Trains the two video networks in one folder. Each goes on from the weights that it finds there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...core.progress import Progress, silent
from ...formats.disk import make_folder
from ...models.builtin.checkpoint import read_model
from ...models.builtin.denoiser import Denoiser
from ...models.store import BUILT_IN, find_model
from ...models.video import checkpoint
from ...models.video.pose_inputs import CONFIG
from ...network.pose_network import PoseNetwork
from ..data.corpus import Corpus
from ..data.text_embeddings import encode_wordings
from ..optim import apply_gradients, make_block_optimizers, make_optimizers
from ..recipe import Recipe
from ..schedule import Schedule
from ..shards import ShardSource
from .lifting import draw_lifting_batches, measure_lifting_loss
from .pose_batches import PoseBatches
from .pose_loss import measure_pose_loss

POSE_BATCHES, POSE_BATCH_SIZE, LIFTING_BATCHES = 3, 24, 3
POSE_RATES, POSE_WEIGHT_DECAY = (3e-3, 2e-3), 0.05  # Muon's and Adam's
LIFTING_RECIPE = Recipe(muon_rate=2e-3, adam_rate=1e-3)


def train_pose_network(
    batches: PoseBatches,
    folder: Path,
    schedule: Schedule,
    device: torch.device,
    without: str | None = None,
    progress: Progress = silent,
) -> int:
    """Returns the steps in all."""
    torch.manual_seed(0)
    is_begun = (folder / checkpoint.POSE).exists()
    network, steps = (
        checkpoint.read_pose_network(folder) if is_begun else (PoseNetwork(replace(CONFIG, without=without)), 0)
    )
    optimizers = make_block_optimizers(network.to(device), *POSE_RATES, POSE_WEIGHT_DECAY)
    rng = np.random.default_rng(steps)

    def draw_loss() -> Tensor:
        return measure_pose_loss(network, batches.draw(POSE_BATCH_SIZE, rng, device))

    return _Run(network, folder / checkpoint.POSE, optimizers, draw_loss, POSE_BATCHES).train(steps, schedule, progress)


def train_lifter(
    corpus: Corpus, folder: Path, schedule: Schedule, device: torch.device, progress: Progress = silent
) -> int:
    """It starts from the built-in model. Returns the steps in all."""
    is_begun = (folder / checkpoint.LIFTER).exists()
    denoiser, steps = checkpoint.read_lifter(folder) if is_begun else (read_model(find_model(BUILT_IN))[0], 0)
    torch.manual_seed(steps)
    codes = encode_wordings(denoiser.to(device).text_adapter.requires_grad_(False), corpus.wordings)
    batches = draw_lifting_batches(ShardSource(corpus.clips, corpus.actions), codes, steps)

    def draw_loss() -> Tensor:
        return measure_lifting_loss(denoiser, next(batches))

    run = _Run(
        denoiser, folder / checkpoint.LIFTER, make_optimizers(denoiser, LIFTING_RECIPE), draw_loss, LIFTING_BATCHES
    )
    return run.train(steps, schedule, progress)


@dataclass(frozen=True)
class _Run:
    network: PoseNetwork | Denoiser
    path: Path
    optimizers: list[torch.optim.Optimizer]
    draw_loss: Callable[[], Tensor]
    batches_per_step: int

    def train(self, first: int, schedule: Schedule, progress: Progress) -> int:
        make_folder(self.path.parent)
        return schedule.run(self._step, partial(checkpoint.write_network, self.path, self.network), first, progress)

    def _step(self, rate_share: float) -> float:
        total = 0.0
        for _ in range(self.batches_per_step):
            (loss := self.draw_loss() / self.batches_per_step).backward()
            total += loss.item()
        apply_gradients(self.network, self.optimizers, rate_share)
        return total
