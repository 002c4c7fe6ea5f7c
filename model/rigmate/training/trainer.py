"""The training loop. A run lives in one folder, and can stop and go on at any step."""

import copy
import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from torch import Tensor, nn

from ..core.errors import InputError, ModelError
from ..core.progress import Progress, silent
from ..formats.disk import make_folder, write_atomically
from ..models.denoiser import Denoiser, network_config
from ..models.folder import LEXICON, ModelInfo, read_model, write_model
from .batches import Batch, BatchSource
from .corpus import Corpus
from .feed import feed
from .lexicon import fit_lexicon
from .loss import flow_loss
from .monitor import Monitor
from .muon import Muon
from .recipe import Recipe
from .texts import fit_adapter

FORMAT_VERSION = 3
CHECKPOINT, MODEL = "checkpoint.pt", "model"
WARM_UP_STEPS = 60
AVERAGE_DECAY = 0.997
SAVE_SECONDS = 120


class Trainer:
    """Goes on from what is in the run's folder; else starts from the model in `start`, or from nothing."""

    def __init__(self, corpus: Corpus, folder: Path, recipe: Recipe, device: torch.device, start: Path | None) -> None:
        self.folder, self.recipe = folder, recipe
        self.accelerator = Accelerator(
            cpu=device.type == "cpu", mixed_precision="bf16" if device.type == "cuda" else "no"
        )
        processes = self.accelerator.num_processes
        if recipe.batches_per_step % processes:
            raise InputError(
                f"A step's {recipe.batches_per_step} batches cannot be shared among {processes} processes."
            )
        make_folder(folder)
        # A model that is already in the run's folder is never thrown away, even without its checkpoint.
        origin = folder / MODEL if (folder / MODEL).exists() else start
        self.denoiser, self.info = read_model(origin) if origin else (_untrained(corpus, recipe), ModelInfo(""))
        self.denoiser.is_residual = True
        self.average = copy.deepcopy(self.denoiser.to(self.accelerator.device)).requires_grad_(False)
        self.optimizers = _optimizers(self.denoiser, recipe)
        self.run_steps = 0
        if origin == folder / MODEL and (folder / CHECKPOINT).exists():
            self._restore()
        self.info = replace(self.info, name=folder.resolve().name)
        self.monitor = Monitor(corpus, folder)
        self.accelerator.wait_for_everyone()  # before the first process writes what the others are reading

        numbers = range(self.accelerator.process_index, recipe.batches_per_step, processes)
        workers = 1 if device.type == "cpu" else max(1, (os.cpu_count() or 1) // processes - 1)
        source = BatchSource(corpus.clips, corpus)
        self.lexicon = fit_lexicon(self.average.text_adapter, corpus, source.kinds.values())
        self.feed = feed(source, recipe, self.info.trained_steps, numbers, workers)

    def train(self, minutes: float, decay_minutes: float, progress: Progress = silent, steps: float = np.inf) -> None:
        """The rate is constant but for the last `decay_minutes`. It stops early once the model has had `steps`."""
        losses: list[float] = []
        began = saved = time.monotonic()
        # Small matrices gain little from threads, so each core takes whole batches instead.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(threads if self.denoiser.device.type == "cpu" else 1) as pool:
                while (
                    spent := self._agreed((time.monotonic() - began) / 60)
                ) < minutes and self.info.trained_steps < steps:
                    rate_share = min(1.0, (minutes - spent) / decay_minutes) if decay_minutes else 1.0
                    losses.append(self.step(pool, rate_share))
                    progress("Training", max(spent / minutes, self.info.trained_steps / steps))
                    if time.monotonic() - saved > SAVE_SECONDS:
                        self.save(losses)
                        losses, saved = [], time.monotonic()
            self.save(losses, is_last=True)
        except KeyboardInterrupt:
            self.save(losses)
            raise
        finally:
            torch.set_num_threads(threads)

    def step(self, pool: ThreadPoolExecutor, rate_share: float = 1.0) -> float:
        began, batches = time.monotonic(), next(self.feed)
        losses, gradients = zip(*pool.map(self._gradient, batches), strict=True)
        gradient = self._combined(gradients)
        if gradient.sum().isfinite():
            parameters = list(self.denoiser.tadit.parameters())
            for parameter, part in zip(parameters, gradient.split([p.numel() for p in parameters]), strict=True):
                parameter.grad = part.view_as(parameter)
            for optimizer in self.optimizers:
                share = rate_share * min(1.0, (self.run_steps + 1) / WARM_UP_STEPS)
                optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * share
            list(pool.map(lambda optimizer: optimizer.step(), self.optimizers))
        decay = min(AVERAGE_DECAY, self.info.trained_steps / (self.info.trained_steps + 10))
        for averaged, parameter in zip(self.average.tadit.parameters(), self.denoiser.tadit.parameters(), strict=True):
            averaged.lerp_(parameter.detach(), 1 - decay)

        windows = gradient.new_tensor(sum(len(batch.windows) for batch in batches))
        self.run_steps += 1
        self.info = replace(
            self.info,
            trained_steps=self.info.trained_steps + 1,
            trained_windows=self.info.trained_windows + int(self.accelerator.reduce(windows, "sum")),
            trained_minutes=round(self.info.trained_minutes + (time.monotonic() - began) / 60, 5),
        )
        return float(np.mean(losses))

    def save(self, losses: list[float], is_last: bool = False) -> None:
        """The averaged weights as a model folder, the whole state as a checkpoint, and how the run is doing."""
        if not self.accelerator.is_main_process:
            return
        write_model(self.folder / MODEL, self.average, self.info)
        self.lexicon.write(self.folder / MODEL / LEXICON)
        state = {
            "format_version": FORMAT_VERSION,
            "info": vars(self.info),
            "run_steps": self.run_steps,
            "parts": [part.state_dict() for part in self._parts()],
        }
        torch.save(state, content := io.BytesIO())
        write_atomically(self.folder / CHECKPOINT, content.getvalue())
        if losses:
            self.monitor.record(self.average, self.info, float(np.mean(losses)), is_last)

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

    def _agreed(self, value: float) -> float:
        """The first process's value, so that all stop at the same step."""
        return float(broadcast(torch.tensor(value, device=self.accelerator.device)))

    def _gradient(self, batch: Batch) -> tuple[float, Tensor]:
        with self.accelerator.autocast():
            loss = flow_loss(self.denoiser, batch)
        parts = torch.autograd.grad(loss, list(self.denoiser.tadit.parameters()), materialize_grads=True)
        return loss.item(), torch.cat([part.flatten() for part in parts])

    def _combined(self, gradients: tuple[Tensor, ...]) -> Tensor:
        """Each batch pulls about as hard as the middle one: an odd body cannot steer, nor is a quiet one drowned."""
        norms = torch.stack([gradient.norm() for gradient in gradients])
        middle = self.accelerator.gather(norms).quantile(0.5)
        shares = (norms.clamp(0.7 * middle, 1.5 * middle) / norms).clamp(max=3) / self.recipe.batches_per_step
        total = torch.zeros_like(gradients[0])
        for share, gradient in zip(shares.tolist(), gradients, strict=True):
            total.add_(gradient, alpha=share)
        total = self.accelerator.reduce(total, "sum")
        return total.div_(total.norm().clamp(min=1))


def _untrained(corpus: Corpus, recipe: Recipe) -> Denoiser:
    torch.manual_seed(recipe.seed)
    config = network_config(recipe.width, recipe.blocks, recipe.heads, recipe.expansion)
    denoiser = Denoiser(replace(config, without=recipe.without))
    unseen = {clip.action for clip in corpus.held_out} - {clip.action for clip in corpus.clips}
    actions = [action for action in corpus.actions.values() if action.match or action.name not in unseen]
    wordings, weights = [corpus.wordings[action.name] for action in actions], [action.weight for action in actions]
    fit_adapter(denoiser.text_adapter, wordings, weights, config.text_size)
    return denoiser


def _optimizers(denoiser: Denoiser, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon for the matrices that the tokens and the prompt pass through, in parts for the cores; AdamW for the rest."""
    matrices: list[Tensor] = []
    rest: list[Tensor] = []
    for name, parameter in denoiser.tadit.named_parameters():
        on_main_path = any(
            layer in name for layer in ("qkv.", ".proj.", ".mlp.w", "_x_embedder.", "_out.0.", "adaLN", "cond_")
        )
        (matrices if on_main_path and parameter.ndim == 2 else rest).append(parameter)
    adam = torch.optim.AdamW(rest, recipe.adam_rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    return [*(Muon(matrices[part::4], recipe.muon_rate, weight_decay=0.03) for part in range(4)), adam]
