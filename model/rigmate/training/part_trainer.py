"""Trains the part-token autoencoder. It is small, and one core is all that it uses."""

import json
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..anatomy.groups import Group
from ..core.progress import Progress, silent
from ..models.builtin.checkpoint import CONFIG
from ..models.features import CHANNELS, CONTACT, PATH, POSITION
from ..models.part_codec import DEFAULT_CONFIG, read_codec, write_codec
from ..network.part_vqvae import PartAutoencoder
from .data.corpus import Corpus
from .optim import make_muons
from .part_dataset import BodyWindows, PartExamples

RATE = 4e-3
WARM_UP_STEPS, DECAY_SHARE = 40, 0.5
REPEATS_PER_STEP, KEPT_BATCHES = 1, 1000  # drawing a batch costs more than learning from it
ROUNDING_STEPS = 300  # over which quantisation sets in: before that, the codes stand for nothing
ATTENTION_WEIGHT, COMMITMENT_WEIGHT, CHANGE_WEIGHT = 0.1, 0.02, 2.0
POSITION_WEIGHT, CONTACT_WEIGHT, HIPS_WEIGHT, PATH_WEIGHT = 2.0, 0.5, 3.0, 8.0
LOG, SAVE_SECONDS = "log.jsonl", 120


def train_codec(
    corpus: Corpus, folder: Path, steps: int, parts: int, has_attention_loss: bool, progress: Progress = silent
) -> PartAutoencoder:
    """So many more steps, from what is in the folder, if anything. Over the last half the rate falls to zero."""
    torch.manual_seed(0)
    is_resumed = (folder / CONFIG).exists()
    network, done = read_codec(folder) if is_resumed else (PartAutoencoder(replace(DEFAULT_CONFIG, parts=parts)), 0)
    write_codec(folder, network.train(), done)
    matrices = [each for name, each in network.named_parameters() if _is_for_muon(name, each)]
    others = [each for name, each in network.named_parameters() if not _is_for_muon(name, each)]
    optimizers = [*make_muons(matrices, RATE, 0.02), torch.optim.AdamW(others, RATE, (0.9, 0.98), fused=True)]
    examples = PartExamples(corpus)
    kept = deque[tuple[BodyWindows, BodyWindows]](maxlen=KEPT_BATCHES)
    saved = time.monotonic()
    attention_weight = ATTENTION_WEIGHT * (has_attention_loss and network.config.parts == len(Group))
    losses: list[float] = []
    for step in range(steps):
        progress("Training", step / steps)
        network.zero_grad()
        rng = np.random.default_rng(done + step)
        kept.append(examples.draw(rng))
        for given, wanted in (kept[-1], *(kept[rng.integers(len(kept))] for _ in range(REPEATS_PER_STEP))):
            loss = _loss(network, given, wanted, attention_weight, min(1.0, (done + step) / ROUNDING_STEPS))
            loss.backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer in optimizers:
            share = min(1.0, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / DECAY_SHARE)
            optimizer.param_groups[0]["lr"] = RATE * share
            optimizer.step()
        if time.monotonic() - saved > SAVE_SECONDS or step == steps - 1:
            write_codec(folder, network, done + step + 1)
            with (folder / LOG).open("a", encoding="utf-8") as log:
                print(json.dumps({"step": done + step + 1, "loss": np.mean(losses)}), file=log)
            saved, losses = time.monotonic(), []
    return network.eval()


def attention_loss(attention: Tensor, groups: Tensor) -> Tensor:
    """Each query is to look at its own group, and no other. It may look at a joint that is in none, or leave it."""
    is_own, is_labelled = groups == torch.arange(len(Group))[:, None], groups >= 0
    shares = (attention * is_own).sum(-1) / ((attention * is_labelled).sum(-1) + 1e-6)
    return -(shares[..., is_own.any(1)] + 1e-4).log().mean()


def _loss(
    network: PartAutoencoder, given: BodyWindows, wanted: BodyWindows, attention_weight: float, rounding: float
) -> Tensor:
    tokens, attention = network.encode(given.windows, given.skeleton)
    rounded = network.quantise(tokens)
    made = network.decode(tokens + rounding * (rounded - tokens).detach(), wanted.skeleton)
    weights = torch.ones(len(wanted.body), CHANNELS)
    weights[:, POSITION], weights[:, CONTACT] = POSITION_WEIGHT, CONTACT_WEIGHT
    weights[0] *= HIPS_WEIGHT
    weights[0, PATH] = PATH_WEIGHT  # its errors add up
    errors = made - wanted.windows
    values, changes = (
        (weights * F.smooth_l1_loss(each, torch.zeros_like(each), reduction="none", beta=0.1)).mean()
        for each in (errors, errors.diff(dim=1))
    )
    loss = values + CHANGE_WEIGHT * changes + rounding * COMMITMENT_WEIGHT * F.mse_loss(tokens, rounded)
    return loss + attention_weight * attention_loss(attention, given.groups) if attention_weight else loss


def _is_for_muon(name: str, parameter: Tensor) -> bool:
    return parameter.ndim == 2 and name.endswith(".weight") and "graph_" not in name
