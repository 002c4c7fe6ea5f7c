"""Trains the labeller, on a GPU or a CPU."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from ...core.errors import ModelError
from ...network.device import choose_device
from ..optim import make_muons
from .checkpoint import History, load_or_start, save_checkpoint
from .labelled import Dice, LabelledRig
from .losses import LOSSES, Losses
from .network import Labeller
from .pool import Pool
from .supply import Supply

MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 3e-3, 3e-3, 0.04
WARM_UP_STEPS, DECAY_SHARE = 100, 0.7
LEAST_REUSE = 1.5  # the workers rest when they get ahead of that, as they do of a CPU
REPORT_SECONDS, SAVE_SECONDS = 20, 60


@dataclass(frozen=True)
class Settings:
    """
    minutes  by the clock
    workers  processes that draw samples
    members  networks that start from different weights, and learn from the same batches
    reuse    how often a sample is learned from, at most on average. The device rests when it gets ahead of that.
    rate     a share of the usual learning rates
    """

    minutes: float = 15
    device: str = "auto"
    workers: int = 3
    members: int = 2
    batch: int = 192
    reuse: float = 8
    pool_gigabytes: float = 2
    rate: float = 1
    seed: int = 0


class Optimiser:
    """Muon for each member's large matrices, and AdamW for the rest."""

    def __init__(self, network: Labeller) -> None:
        self._all = list(network.parameters())
        self._stacks = [each for each in self._all if min(each.shape[1:]) > 32]
        self._matrices = [matrix for stack in self._stacks for matrix in stack.detach()]
        others = [each for each in self._all if min(each.shape[1:]) <= 32]
        adam = torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.98), weight_decay=0)
        self._optimisers = [*make_muons(self._matrices, MUON_RATE, WEIGHT_DECAY), adam]

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._all)
        for parameter, gradient in zip(self._all, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(self._all, 1.0)
        by_member = (each for stack in self._stacks if stack.grad is not None for each in stack.grad)
        for matrix, gradient in zip(self._matrices, by_member, strict=True):
            matrix.grad = gradient
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * optimiser.defaults["lr"]
            optimiser.step()


def train_labeller(
    corpus: Sequence[Sequence[LabelledRig]], path: Path, settings: Settings, report: Callable[[str], object]
) -> None:
    """Goes on from any weights at `path`, with samples that they have not seen."""
    began, device = time.monotonic(), choose_device(settings.device)
    torch.manual_seed(settings.seed)
    network, before = load_or_start(path, settings.members)
    seed = f"{settings.seed} {before.steps}"
    with closing(Supply(corpus, settings.workers, seed)) as supply:
        measure = Losses(network).to(device)
        optimiser, pool = Optimiser(network), Pool(settings.pool_gigabytes, settings.batch, device, Dice(seed))
        report(f"Training {network.members} members on {device}, from step {before.steps}.")
        now, reported, saved, losses = History(), History(), 0, torch.zeros(len(LOSSES), device=device)
        left = 1.0
        while left > 0:
            if now.learned >= min(LEAST_REUSE, settings.reuse) * pool.added:
                for delivery in supply.collect(must_wait=now.learned >= settings.reuse * pool.added):
                    pool.add(delivery)
            loss = measure(batch := pool.draw())
            share = min((now.steps + 1) / WARM_UP_STEPS, left / DECAY_SHARE, 1)
            optimiser.step(loss.sum() / settings.batch, settings.rate * share)
            losses += loss.detach()

            spent = time.monotonic() - began
            now = History(now.steps + 1, pool.added, now.learned + len(batch.kinds), int(spent))
            left = 1 - spent / 60 / settings.minutes
            if now.seconds >= reported.seconds + REPORT_SECONDS or left <= 0:
                if not losses.isfinite().all():
                    raise ModelError("Training has diverged. Go on from the saved weights at a lower rate.")
                report(_describe(now, now - reported, losses.tolist()))
                reported, losses = now, torch.zeros_like(losses)
                if now.seconds >= saved + SAVE_SECONDS or left <= 0:
                    save_checkpoint(path, network, before + now)
                    saved = now.seconds


def _describe(now: History, lately: History, losses: list[float]) -> str:
    seconds = max(lately.seconds, 1)
    means = ", ".join(f"{name} {loss / lately.learned:.4f}" for name, loss in zip(LOSSES, losses, strict=True))
    speeds = f"{lately.drawn / seconds:.0f} samples drawn and {lately.learned / seconds:.0f} learned a second"
    return f"{now.seconds} s, step {now.steps}, {speeds}: {means}"
