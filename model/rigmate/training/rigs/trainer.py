"""Trains the labeller on one core."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn import functional

from ...anatomy.kinds import Kind
from ...anatomy.labeller.network import FORMAT_VERSION
from ...formats.disk import write_atomically
from ..optim import make_muons
from .labelled import Dice, LabelledRig
from .network import Labeller
from .samples import NO_LABEL, Sample, draw_samples

MUON_RATE, ADAM_RATE = 4e-3, 3e-3
GOING_ON = 0.2  # of those rates, for weights that are trained already
WARM_UP_STEPS, DECAY_SHARE = 30, 0.6
POOL, BATCH, BATCHES_IN_A_STEP = 256, 8, 3
# Making a sample costs as much as learning from it, so the hardest of each batch are used again.
HARDEST, REPLAYED_SHARE, REMEMBERED = 2, 0.4, 4000
SAVE_SECONDS = 60
LOSSES = "kinds", "holders", "up", "forward", "fixed", "unposed"
KIND_WEIGHTS = torch.tensor([{Kind.DETAIL: 0.5, Kind.ACCESSORY: 0.7, Kind.HEAD: 2}.get(kind, 1.0) for kind in Kind])


def train_labeller(
    corpus: Sequence[Sequence[LabelledRig]], path: Path, minutes: float, seed: int, report: Callable[[str], object]
) -> None:
    """For so many minutes of processor time, going on from any weights at `path`."""
    torch.manual_seed(seed)
    network = Labeller()
    if is_trained := path.exists():
        network.load_state_dict(load_file(path))
    matrices = [each for each in network.parameters() if each.ndim == 2 and min(each.shape) > 32]
    others = [each for each in network.parameters() if not any(each is matrix for matrix in matrices)]
    optimizers = [
        *make_muons(matrices, MUON_RATE, 0.02),
        torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.98), weight_decay=0),
    ]
    hard: deque[Sample] = deque(maxlen=REMEMBERED)
    batches, began, saved, step = _draw_batches(corpus, hard, Dice(seed)), time.process_time(), 0.0, 0
    losses = []
    while (spent := time.process_time() - began) < 60 * minutes:
        step += 1
        network.zero_grad()
        for _ in range(BATCHES_IN_A_STEP):
            loss = _measure_losses(network, batch := next(batches))
            loss.mean(0).sum().backward()
            losses.append(loss.detach().mean(0))
            hard += (batch[row] for row in loss.sum(1).topk(HARDEST).indices if batch[row] not in hard)
        torch.nn.utils.clip_grad_norm_(network.parameters(), BATCHES_IN_A_STEP)
        share = min(step / WARM_UP_STEPS, (1 - spent / 60 / minutes) / DECAY_SHARE, 1)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = share * (GOING_ON if is_trained else 1) * optimizer.defaults["lr"]
            optimizer.step()
        if spent > saved + SAVE_SECONDS:
            _save(network, path)
            means = zip(LOSSES, torch.stack(losses).mean(0), strict=True)
            report(f"{spent / 60:.0f} minutes, step {step}: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means))
            saved, losses = spent, []
    _save(network, path)


def _draw_batches(corpus: Sequence[Sequence[LabelledRig]], hard: deque[Sample], dice: Dice) -> Iterator[list[Sample]]:
    """Each of rigs that are about as large, so that little is padded."""
    while True:
        pool = dice.sample(hard, min(len(hard) // 4, int(REPLAYED_SHARE * POOL)))
        while len(pool) < POOL:
            pool += draw_samples(corpus, dice)
        pool = sorted(pool[:POOL], key=lambda sample: len(sample.kinds))
        batches = [pool[start : start + BATCH] for start in range(0, POOL, BATCH)]
        yield from dice.sample(batches, len(batches))


def _measure_losses(network: Labeller, batch: list[Sample]) -> Tensor:
    """(R, len(LOSSES))"""
    count = max(len(sample.kinds) for sample in batch)

    def stack(arrays: list[np.ndarray], axes: int, filler: int) -> Tensor:
        stacked = np.full((len(arrays), *[count] * axes, *arrays[0].shape[axes:]), filler, arrays[0].dtype)
        for row, array in zip(stacked, arrays, strict=True):
            row[(slice(len(array)),) * axes] = array
        return torch.from_numpy(stacked)

    kinds, holders = (stack([getattr(each, name) for each in batch], 1, NO_LABEL) for name in ("kinds", "holders"))
    by_joint = stack([each.features.by_joint for each in batch], 1, 0)
    kind_logits, holder_logits, whole = network(
        by_joint, stack([each.features.by_pair for each in batch], 2, 0), kinds != NO_LABEL
    )
    # Every rig counts alike, however many fingers it has.
    weights = KIND_WEIGHTS[kinds.clamp(min=0)] * (kinds != NO_LABEL)
    weights = weights / weights.sum(1, keepdim=True)
    up, forward, fixed = torch.tensor([(each.up, each.forward, each.is_fixed) for each in batch]).T
    cross_entropy = partial(functional.cross_entropy, reduction="none")
    binary = partial(functional.binary_cross_entropy_with_logits, reduction="none")
    losses = [
        (cross_entropy(kind_logits.mT, kinds) * weights).sum(1),
        (cross_entropy(holder_logits.mT, holders) * weights).sum(1),
        0.25 * cross_entropy(whole[:, :6], up),
        0.25 * cross_entropy(whole[:, 6:12], forward),
        0.25 * binary(whole[:, 12], fixed.float()),
        0.25 * binary(whole[:, 13], (up == NO_LABEL).float()),
    ]
    return torch.stack(losses, 1)


def _save(network: Labeller, path: Path) -> None:
    weights = {name: tensor.half() for name, tensor in network.state_dict().items()}
    write_atomically(path, save(weights, {"format_version": FORMAT_VERSION}), overwrite=True)
