"""Trains the part-token autoencoder. It is small, and one core is all that it uses."""

import copy
import json
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...anatomy.groups import NO_GROUP, Group
from ...core.progress import Progress, silent
from ...models.builtin.checkpoint import CONFIG
from ...models.features import CHANNELS, CONTACT, PATH, POSITION
from ...models.parts.codec import DEFAULT_CONFIG, encode_path, find_present_parts, read_codec, write_codec
from ...network.device import prefers_bfloat16
from ...network.part_vqvae import PartAutoencoder
from ..data.corpus import Corpus
from ..optim import apply_gradients, make_muons
from .codec_examples import BodyWindows, PartExamples

RATE = 4e-3
WARM_UP_STEPS, DECAY_SHARE = 40, 0.5
REPEATS_PER_STEP, KEPT_BATCHES = 1, 2000
PASSES, FEW_PASSES, FEW_BATCHES = 8, 2, 100  # of k-means: at the end, and at each save before it
LOUDEST_NOISE, SHUFFLE_CHANCE = 0.3, 0.75
ATTENTION_WEIGHT, CHANGE_WEIGHT = 0.1, 2.0
POSITION_WEIGHT, CONTACT_WEIGHT, HIPS_WEIGHT = 2.0, 0.5, 3.0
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
    saved, losses = time.monotonic(), list[float]()
    are_groups = has_attention_loss and network.config.parts == len(Group)
    if not steps and not network.quantiser.codes[-1].any():  # there is no path to measure without its codes
        batches = [examples.draw(np.random.default_rng(seed))[0] for seed in range(FEW_BATCHES)]
        network.quantiser.codes[-1] = _fit_codes(copy.deepcopy(network), batches, FEW_PASSES)[-1]
    for step in range(steps):
        progress("Training", step / steps)
        rng = np.random.default_rng(done + step)
        kept.append(examples.draw(rng))
        for given, wanted in (kept[-1], *(kept[rng.integers(len(kept))] for _ in range(REPEATS_PER_STEP))):
            loss = _loss(network, given, wanted, are_groups)
            loss.backward()
            losses.append(loss.item())
        apply_gradients(network, optimizers, min(1.0, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / DECAY_SHARE))
        if (is_last := step == steps - 1) or time.monotonic() - saved > SAVE_SECONDS:
            batches = [given for given, _ in kept][0 if is_last else -FEW_BATCHES :]
            _fit_codes(network, batches, PASSES if is_last else FEW_PASSES)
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


@torch.no_grad()
def _fit_codes(network: PartAutoencoder, batches: list[BodyWindows], passes: int) -> Tensor:
    tokens = [
        torch.cat(
            [network.encode(each.windows, each.skeleton)[0], encode_path(each.windows, network.config)[:, :, None]], 2
        )
        for each in batches
    ]
    network.quantiser.fit(torch.cat(tokens).flatten(0, 1), passes)
    return network.quantiser.codes


def _loss(network: PartAutoencoder, given: BodyWindows, wanted: BodyWindows, are_groups: bool) -> Tensor:
    """Noise stands in for rounding, and for a generator's errors. The codes are fitted afterwards."""
    with torch.autocast("cpu", enabled=prefers_bfloat16(torch.device("cpu"))):
        (tokens, attention), goal = network.encode(given.windows, given.skeleton), wanted.windows
        if are_groups and wanted is given and NO_GROUP not in given.groups and torch.rand(()) < SHUFFLE_CHANCE:
            tokens, goal = _shuffle_parts(tokens, given)
        noise = LOUDEST_NOISE * torch.rand(len(tokens), 1, 1, 1) ** 2 * torch.randn_like(tokens)
        made = network.decode(tokens + noise * tokens.any(-1, keepdim=True), wanted.skeleton)
    weights = torch.ones(len(wanted.body), CHANNELS)
    weights[:, POSITION], weights[:, CONTACT] = POSITION_WEIGHT, CONTACT_WEIGHT
    weights[0] *= HIPS_WEIGHT
    weights[0, PATH] = 0  # it has a token of its own
    errors = made - goal
    values, changes = (
        (weights * F.smooth_l1_loss(each, torch.zeros_like(each), reduction="none", beta=0.1)).mean()
        for each in (errors, errors.diff(dim=1))
    )
    loss = values + CHANGE_WEIGHT * changes
    return loss + ATTENTION_WEIGHT * attention_loss(attention, given.groups) if are_groups else loss


def _shuffle_parts(tokens: Tensor, given: BodyWindows) -> tuple[Tensor, Tensor]:
    """Tokens and motion with each part from another window, so that a part is decoded from its own token alone."""
    orders = torch.rand(len(tokens), 1, len(Group), 1).argsort(0)
    is_present = torch.from_numpy(find_present_parts(given.body))[:, None]
    return tokens.take_along_dim(orders, 0) * is_present, given.windows.take_along_dim(orders[:, :, given.groups], 0)


def _is_for_muon(name: str, parameter: Tensor) -> bool:
    return parameter.ndim == 2 and name.endswith(".weight") and "graph_" not in name
