"""The training loop. A run lives in one folder, and can stop and go on at any step."""

import copy
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..core.errors import ModelError
from ..core.progress import Progress, silent
from ..formats.disk import make_folder, write_atomically
from ..models.denoiser import Denoiser, network_config
from ..models.folder import ModelInfo, read_model, write_model
from .batches import BatchSource
from .corpus import Corpus
from .loss import flow_loss
from .muon import Muon
from .texts import fit_adapter

FORMAT_VERSION = 1
CHECKPOINT, MODEL, LOG = "checkpoint.pt", "model", "log.jsonl"
MUON_RATE, ADAM_RATE = 3e-3, 1.5e-3
WARM_UP_STEPS = 60
AVERAGE_DECAY = 0.995
SAVE_SECONDS = 120


@dataclass(frozen=True)
class Recipe:
    """The sizes matter only to a run that starts from nothing."""

    width: int = 128
    blocks: int = 5
    heads: int = 4
    batches_per_step: int = 4  # each has one body
    tokens_per_batch: int = 1200
    seed: int = 0


class Trainer:
    """Goes on from what is in the run's folder; else starts from the model in `start`, or from nothing."""

    def __init__(self, corpus: Corpus, folder: Path, recipe: Recipe, device: torch.device, start: Path | None) -> None:
        self.folder, self.recipe = folder, recipe
        self.batches = BatchSource(corpus)
        make_folder(folder)
        # A model that is already in the run's folder is never thrown away, even without its checkpoint.
        origin = folder / MODEL if (folder / MODEL).exists() else start
        self.denoiser, self.info = read_model(origin) if origin else (_untrained(corpus, recipe), ModelInfo(""))
        self.average = copy.deepcopy(self.denoiser.to(device)).requires_grad_(False)
        self.optimizers = _optimizers(self.denoiser)
        self.run_steps = 0
        if origin == folder / MODEL and (folder / CHECKPOINT).exists():
            self._restore()
        self.info = replace(self.info, name=folder.resolve().name)

    def train(self, minutes: float, decay_minutes: float, progress: Progress = silent) -> None:
        """The rate is constant but for the last `decay_minutes`."""
        losses: list[float] = []
        began = saved = time.monotonic()
        # Small matrices gain little from threads, so each core takes whole batches instead.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(threads if self.denoiser.device.type == "cpu" else 1) as pool:
                while (spent := (time.monotonic() - began) / 60) < minutes:
                    losses.append(
                        self.step(pool, min(1.0, (minutes - spent) / decay_minutes) if decay_minutes else 1.0)
                    )
                    progress("Training", spent / minutes)
                    if time.monotonic() - saved > SAVE_SECONDS:
                        self.save(losses)
                        losses, saved = [], time.monotonic()
        finally:
            torch.set_num_threads(threads)
            self.save(losses)

    def step(self, pool: ThreadPoolExecutor, rate_share: float = 1.0) -> float:
        began = time.monotonic()
        losses, counts, gradients = zip(*pool.map(self._gradients, range(self.recipe.batches_per_step)), strict=True)
        # One odd body must not steer the whole step, so no batch counts for much more than the middle one.
        norms = torch.stack([nn.utils.get_total_norm(gradient) for gradient in gradients])
        shares = (1.5 * norms.quantile(0.5) / norms).clamp(max=1) / len(norms)
        for parameter, parts in zip(self.denoiser.tadit.parameters(), zip(*gradients, strict=True), strict=True):
            parameter.grad = torch.tensordot(shares, torch.stack(parts), dims=1)
        if nn.utils.clip_grad_norm_(self.denoiser.tadit.parameters(), 1.0).isfinite():
            for optimizer in self.optimizers:
                share = rate_share * min(1.0, (self.run_steps + 1) / WARM_UP_STEPS)
                optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * share
                optimizer.step()
        decay = min(AVERAGE_DECAY, self.info.trained_steps / (self.info.trained_steps + 10))
        for averaged, parameter in zip(self.average.tadit.parameters(), self.denoiser.tadit.parameters(), strict=True):
            averaged.lerp_(parameter.detach(), 1 - decay)
        self.run_steps += 1
        self.info = replace(
            self.info,
            trained_steps=self.info.trained_steps + 1,
            trained_windows=self.info.trained_windows + sum(counts),
            trained_minutes=round(self.info.trained_minutes + (time.monotonic() - began) / 60, 5),
        )
        return float(np.mean(losses))

    def save(self, losses: list[float]) -> None:
        """The averaged weights as a model folder, the whole state as a checkpoint, and a line of the log."""
        write_model(self.folder / MODEL, self.average, self.info)
        state = {
            "format_version": FORMAT_VERSION,
            "info": vars(self.info),
            "run_steps": self.run_steps,
            "parts": [part.state_dict() for part in self._parts()],
        }
        torch.save(state, content := io.BytesIO())
        write_atomically(self.folder / CHECKPOINT, content.getvalue())
        if losses:
            line = {"step": self.info.trained_steps, "minutes": self.info.trained_minutes, "loss": np.mean(losses)}
            with (self.folder / LOG).open("a", encoding="utf-8") as log:
                print(json.dumps(line), file=log)

    def _restore(self) -> None:
        path = self.folder / CHECKPOINT
        advice = "Delete it, and the run goes on from its averaged weights."
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:
            raise ModelError(f"The checkpoint {path} is damaged. {advice}") from error
        if state.get("format_version") != FORMAT_VERSION:
            raise ModelError(f"The checkpoint {path} is from another version of Rigmate. {advice}")
        self.info, self.run_steps = ModelInfo(**state["info"]), state["run_steps"]
        for part, part_state in zip(self._parts(), state["parts"], strict=True):
            part.load_state_dict(part_state)

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.denoiser, self.average, *self.optimizers]

    def _gradients(self, number: int) -> tuple[float, int, tuple[Tensor, ...]]:
        """Chance depends on the step alone, so a resumed run sees the batches that an unbroken one would."""
        rng = np.random.default_rng([self.recipe.seed, self.info.trained_steps, number])
        batch = self.batches.draw(self.recipe.tokens_per_batch, rng)
        loss = flow_loss(self.denoiser, batch, torch.Generator().manual_seed(int(rng.integers(2**62))))
        return loss.item(), len(batch.windows), torch.autograd.grad(loss, list(self.denoiser.tadit.parameters()))


def _untrained(corpus: Corpus, recipe: Recipe) -> Denoiser:
    torch.manual_seed(recipe.seed)
    config = network_config(recipe.width, recipe.blocks, recipe.heads)
    denoiser = Denoiser(config)
    weights = [corpus.actions[name].weight for name in corpus.wordings]
    fit_adapter(denoiser.text_adapter, list(corpus.wordings.values()), weights, config.text_size)
    return denoiser


def _optimizers(denoiser: Denoiser) -> list[torch.optim.Optimizer]:
    """Muon for the matrices that the tokens and the prompt pass through, AdamW for the rest."""
    matrices: list[Tensor] = []
    rest: list[Tensor] = []
    for name, parameter in denoiser.tadit.named_parameters():
        on_main_path = any(
            layer in name for layer in ("qkv.", ".proj.", ".mlp.w", "_x_embedder.", "_out.0.", "adaLN", "cond_")
        )
        (matrices if on_main_path and parameter.ndim == 2 else rest).append(parameter)
    return [Muon(matrices, MUON_RATE), torch.optim.AdamW(rest, ADAM_RATE, (0.9, 0.98), weight_decay=0.01, fused=True)]
