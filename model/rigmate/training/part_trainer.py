"""Trains the part-token autoencoder. It is small, and one core is all that it uses."""

import json
import time
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ..anatomy.body import Body
from ..anatomy.groups import Group, groups_of
from ..core.progress import Progress, silent
from ..models import features
from ..models.builtin.activations import bone_likeness
from ..models.builtin.checkpoint import CONFIG
from ..models.features import CHANNELS, CONTACT, PATH, POSITION
from ..models.part_codec import USUAL, WINDOW, build_of, read_codec, write_codec
from ..network.part_vqvae import Build, PartAutoencoder
from ..retargeting.direct import retarget
from ..retargeting.matching import Matching
from .augment.skeleton import reshaped
from .data.body_groups import choose, shares_of, sort_into_kinds
from .data.corpus import Corpus
from .data.windows import cut_window
from .optim import muons_for

CLIPS_PER_BATCH, WINDOWS_PER_CLIP = 4, 2
RESHAPE_CHANCE = 0.6
OTHER_BODY_CHANCE = 0.35
LABEL_DROPOUT = 0.08
FURTHEST = 12.0


@dataclass(frozen=True)
class Side:
    body: Body
    build: Build
    windows: Tensor  # (N, F, B, channels)

    @classmethod
    def of(cls, body: Body, windows: list[np.ndarray], rng: Generator) -> "Side":
        """Some bones lose their labels, so that the network also learns to tell a bone by its place."""
        build, kept = build_of(body), torch.tensor(rng.random((len(body), 1)) > LABEL_DROPOUT)
        build = replace(build, tree=replace(build.tree, labels=build.tree.labels * kept))
        frames = torch.tensor(np.concatenate(windows), dtype=torch.float32).clamp(-FURTHEST, FURTHEST)
        return cls(body, build, frames.unflatten(0, (-1, WINDOW)))

    @property
    def groups(self) -> Tensor:
        return torch.from_numpy(groups_of(self.body)).long()


class PartExamples:
    """No clip exists on two builds of body, so across builds the answer to learn is that of direct transfer."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, kinds = corpus, sort_into_kinds(corpus.clips, corpus.actions)
        self._kinds, self._shares = list(kinds.values()), (np.array(shares_of(kinds)) ** 0.8).tolist()

    def draw(self, rng: Generator) -> tuple[Side, Side]:
        kind, windows = choose(self._kinds, self._shares, rng), list[np.ndarray]()
        source = _varied(kind.draw_body(rng), rng)
        while len(windows) < CLIPS_PER_BATCH:
            clips = kind.by_action[choose(list(kind.by_action), kind.action_weights, rng)]
            clip = clips[rng.integers(len(clips))]
            window = cut_window(clip, self._corpus.actions[clip.action], WINDOWS_PER_CLIP * WINDOW, True, rng)
            body = clip.body
            if rng.random() < 0.5:
                window, body = features.mirrored(window), body.mirrored()
            windows.append(window if body is source else retarget(window, body, source))
        given = Side.of(source, windows, rng)
        if rng.random() > OTHER_BODY_CHANCE:
            return given, given
        target = _varied(choose(self._kinds, self._shares, rng).draw_body(rng), rng)
        matching = Matching.by_anatomy(source, target).completed(lambda: bone_likeness(source, target))
        return given, Side.of(target, [retarget(each, source, target, matching) for each in windows], rng)


def _varied(body: Body, rng: Generator) -> Body:
    return reshaped(body, rng) if rng.random() < RESHAPE_CHANCE else body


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
    network, done = read_codec(folder) if is_resumed else (PartAutoencoder(replace(USUAL, parts=parts)), 0)
    write_codec(folder, network.train(), done)
    matrices = [each for name, each in network.named_parameters() if _is_for_muon(name, each)]
    others = [each for name, each in network.named_parameters() if not _is_for_muon(name, each)]
    optimizers = [*muons_for(matrices, RATE, 0.02), torch.optim.AdamW(others, RATE, (0.9, 0.98), fused=True)]
    examples, kept, saved = PartExamples(corpus), deque[tuple[Side, Side]](maxlen=KEPT_BATCHES), time.monotonic()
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


def _loss(network: PartAutoencoder, given: Side, wanted: Side, attention_weight: float, rounding: float) -> Tensor:
    tokens, attention = network.encode(given.windows, given.build)
    rounded = network.rounded(tokens)
    made = network.decode(tokens + rounding * (rounded - tokens).detach(), wanted.build)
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
