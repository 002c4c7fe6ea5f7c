"""Trains the two video networks in one folder. Each goes on from the weights that it finds there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from ...core.progress import Progress, silent
from ...formats.disk import make_folder
from ...models.builtin.checkpoint import read_model
from ...models.store import BUILT_IN, find_model
from ...models.video import checkpoint
from ...models.video.patches import load_image_encoder
from ...models.video.pose_inputs import CONFIG
from ...network.cuda_graphs import CudaGraphed
from ...network.pose_network import PoseNetwork
from ..data.corpus import Corpus
from ..data.text_embeddings import encode_wordings
from ..loader import limit_threads
from ..optim import apply_gradients, compute_gradient, make_block_optimizers, make_optimizers, share_gradient
from ..recipe import Recipe
from ..schedule import Schedule
from ..shards import ShardSource
from .figures import Subject
from .lifting import LiftingBatches, measure_lifting_loss
from .pose_batches import ON_A_CPU, ON_A_GPU, PoseBatch, draw_pose_batches
from .pose_loss import measure_pose_loss
from .scenes import SceneSource

POSE_RATES, POSE_WEIGHT_DECAY = (2e-3, 8e-4), 0.05  # Muon's and Adam's
STRENGTHS = (-0.5, 15.5)  # of the changes to the encoder: drawn evenly, and then limited to 0 and 1
EASING_STEPS = 200  # a new network's first gradients would only spoil the encoder
LIFTING_BATCHES = 3
LIFTING_ON_A_CPU, LIFTING_ON_A_GPU = (360, 0), (900, 8)  # a batch's rows, and the processes that draw batches
LIFTING_RECIPE = Recipe(muon_rate=2e-3, adam_rate=1e-3)


def train_pose_network(
    corpus: Corpus,
    subjects: Sequence[Subject],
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
    torch.manual_seed(steps)
    recipe, encoder = ON_A_CPU if device.type == "cpu" else ON_A_GPU, load_image_encoder(device, progress)
    source, rng = SceneSource(corpus, subjects, recipe.new_scenes), np.random.default_rng(steps)
    make_folder(folder)
    checkpoint.write_bodies(folder, source.find_typical_bodies())
    optimizers = make_block_optimizers(network.to(device), *POSE_RATES, POSE_WEIGHT_DECAY)
    batches, numbers = draw_pose_batches(source, recipe, device, steps), count(steps)
    parameters: list[Tensor] = list(network.parameters())
    torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a kernel for every shape

    def measure_loss(batch: PoseBatch, strength: Tensor) -> Tensor:
        pictures = batch.patches.encode(encoder, encoder.merge(network.encoder_changes(strength)))
        return measure_pose_loss(network, pictures, batch.labels)

    find_gradients = CudaGraphed[PoseBatch, Tensor, tuple[Tensor, Tensor]](
        lambda batch, strength: compute_gradient(measure_loss(batch, strength), parameters)
    )

    def learn(rate_share: float) -> float:
        # Now and then the encoder is changed less, so that its features stay near those that it has for photographs.
        strength = min(float(np.clip(rng.uniform(*STRENGTHS), 0, 1)), next(numbers) / EASING_STEPS)
        loss, gradient = find_gradients(next(batches), torch.full((), strength, device=device))
        share_gradient(gradient, parameters)
        apply_gradients(network, optimizers, rate_share)
        return loss.item()

    return schedule.run(learn, partial(checkpoint.write_network, folder / checkpoint.POSE, network), steps, progress)


def train_lifter(
    corpus: Corpus, folder: Path, schedule: Schedule, device: torch.device, progress: Progress = silent
) -> int:
    """It starts from the built-in model. Returns the steps in all."""
    is_begun = (folder / checkpoint.LIFTER).exists()
    denoiser, steps = checkpoint.read_lifter(folder) if is_begun else (read_model(find_model(BUILT_IN))[0], 0)
    torch.manual_seed(steps)
    codes = encode_wordings(denoiser.to(device).text_adapter.requires_grad_(False), corpus.wordings)
    rows, workers = LIFTING_ON_A_CPU if device.type == "cpu" else LIFTING_ON_A_GPU
    source = LiftingBatches(ShardSource(corpus.clips, corpus.actions), codes, rows, steps)
    batches = iter(DataLoader(source, None, num_workers=workers, worker_init_fn=limit_threads))
    torch.backends.cuda.enable_cudnn_sdp(False)
    optimizers = make_optimizers(denoiser, LIFTING_RECIPE)

    def learn(rate_share: float) -> float:
        total = 0.0
        for batch in islice(batches, LIFTING_BATCHES):
            (loss := measure_lifting_loss(denoiser, batch) / LIFTING_BATCHES).backward()
            total += loss.item()
        apply_gradients(denoiser, optimizers, rate_share)
        return total

    make_folder(folder)
    return schedule.run(learn, partial(checkpoint.write_network, folder / checkpoint.LIFTER, denoiser), steps, progress)
