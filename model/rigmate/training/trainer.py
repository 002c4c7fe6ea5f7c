"""The training loop. A run lives in one folder, and can stop and go on at any step."""

import copy
import io
import os
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from torch import Tensor, nn

from ..core.errors import InputError, ModelError
from ..core.progress import Progress, silent
from ..formats.disk import make_folder, write_atomically
from ..models.builtin.checkpoint import LIBRARY, ModelInfo, read_model, write_model
from ..models.builtin.denoiser import Denoiser, DenoiserConfig
from ..models.builtin.text_adapter import CODE_SIZE
from ..network.cuda_graphs import CudaGraphed
from ..network.tensors import to_device
from .batch import Batch, Noise
from .data.corpus import Corpus
from .data.text_embeddings import encode_wordings, fit_adapter
from .library import build_library
from .loader import load_batches, repeat_while_waiting
from .loss import flow_loss
from .monitor import Monitor
from .optim import compute_gradient, make_optimizers, share_gradient
from .recipe import Recipe
from .shards import ShardSource

FORMAT_VERSION = 6
CHECKPOINT, MODEL = "checkpoint.pt", "model"
WARM_UP_STEPS = 60
COMPILING_STEPS = 3
AVERAGE_DECAY = 0.995
SAVE_SECONDS = 180


class Trainer:
    """Goes on from what is in the run's folder; else starts from the model in `start`, or from nothing."""

    def __init__(self, corpus: Corpus, folder: Path, recipe: Recipe, device: torch.device, start: Path | None) -> None:
        self.folder, self.recipe = folder, recipe
        self.accelerator = Accelerator(cpu=device.type == "cpu")
        processes = self.accelerator.num_processes
        if recipe.batches_per_step % processes:
            raise InputError(
                f"A step's {recipe.batches_per_step} batches cannot be shared among {processes} processes."
            )
        make_folder(folder)
        # A model that is already in the run's folder is never thrown away, even without its checkpoint.
        origin = folder / MODEL if (folder / MODEL).exists() else start
        self.denoiser, self.info = read_model(origin) if origin else (_make_untrained(corpus, recipe), ModelInfo(""))
        self.average = copy.deepcopy(self.denoiser.to(self.accelerator.device)).requires_grad_(False)
        self.denoiser.text_adapter.requires_grad_(False)
        self.optimizers = make_optimizers(self.denoiser, recipe)
        trained = [name for name, parameter in self.denoiser.named_parameters() if parameter.requires_grad]
        self.parameters: list[Tensor] = list(map(self.denoiser.get_parameter, trained))
        self.averaged_parameters: list[Tensor] = list(map(self.average.get_parameter, trained))
        self.gradient = self.parameters[0].new_zeros(sum(each.numel() for each in self.parameters))
        share_gradient(self.gradient, self.parameters)
        self._loss_and_gradient = CudaGraphed[Batch, Noise, tuple[Tensor, Tensor]](
            partial(_compute_gradient, self.denoiser, self.parameters)
        )
        self.run_steps = 0
        if origin == folder / MODEL and (folder / CHECKPOINT).exists():
            self._restore()
        self.info = replace(self.info, name=folder.resolve().name)
        codes = encode_wordings(self.average.text_adapter, corpus.wordings)
        self.library = build_library(corpus, codes) if self.accelerator.is_main_process else None
        self.monitor = Monitor(corpus, codes, folder)
        self.accelerator.wait_for_everyone()  # before the first process writes what the others are reading

        self.numbers = range(self.accelerator.process_index, recipe.batches_per_step, processes)
        # Kept, since fresh memory of this size costs a CPU a quarter of a step.
        self._batch_gradients = self.gradient.new_zeros(len(self.numbers), len(self.gradient))
        workers = 1 if device.type == "cpu" else max(1, (os.cpu_count() or 1) // processes - 1)
        source = ShardSource(corpus.clips, corpus.actions)
        self.feed = load_batches(source, codes, recipe, self.info.trained_steps, self.numbers, workers)
        if device.type == "cuda":
            torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a kernel for every shape
            device = self.denoiser.device
            self.feed = repeat_while_waiting(self.feed, device, torch.cuda.get_device_properties(device).total_memory)
        for block in (*self.denoiser.trunk.blocks, *self.denoiser.tadit.transformer_blocks) if recipe.compiled else ():
            block.compile(dynamic=True)
        self._steps_to_compile = COMPILING_STEPS * recipe.compiled

    def train(self, minutes: float, decay_minutes: float, progress: Progress = silent, steps: float = np.inf) -> None:
        """The rate is constant but for the last `decay_minutes`. It stops early once the model has had `steps`."""
        losses: list[float] = []
        began = saved = time.monotonic()
        # Small matrices gain little from threads, so each core takes whole batches instead.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(threads) as pool:
                while (
                    spent := self._broadcast((time.monotonic() - began) / 60)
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
        device, on_cpu = self.denoiser.device, self.denoiser.device.type == "cpu"
        each = pool.map if on_cpu and not self._steps_to_compile else map
        batches = to_device(batches, device)
        windows = torch.tensor(sum(map(len, batches)), device=device)
        seeds = np.random.SeedSequence([self.recipe.seed, self.info.trained_steps, 1])
        noises = map(Noise.like, batches, seeds.generate_state(self.recipe.batches_per_step)[self.numbers].tolist())
        losses = torch.stack(list(each(self._store_gradient, batches, noises, self._batch_gradients)))
        self.gradient.copy_(self._combine_gradients(self._batch_gradients))
        share = rate_share * min(1.0, (self.run_steps + 1) / WARM_UP_STEPS)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * share
        list(each(lambda optimizer: optimizer.step(), self.optimizers))
        decay = min(AVERAGE_DECAY, self.info.trained_steps / (self.info.trained_steps + 10))
        with torch.no_grad():
            torch._foreach_lerp_(self.averaged_parameters, self.parameters, 1 - decay)

        if self._steps_to_compile:
            self._steps_to_compile -= 1
            if on_cpu and not self._steps_to_compile:
                torch.compiler.set_stance("eager_on_recompile")  # no thread may compile while another runs
        self.run_steps += 1
        self.info = replace(
            self.info,
            trained_steps=self.info.trained_steps + 1,
            trained_windows=self.info.trained_windows + int(self.accelerator.reduce(windows, "sum")),
            trained_minutes=round(self.info.trained_minutes + (time.monotonic() - began) / 60, 5),
        )
        return float(losses.mean())

    def save(self, losses: list[float], is_last: bool = False) -> None:
        """The averaged weights as a model folder, the whole state as a checkpoint, and how the run is doing."""
        if self.library is None:  # in all processes but the first
            return
        write_model(self.folder / MODEL, self.average, self.info)
        self.library.write(self.folder / MODEL / LIBRARY)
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
            with zipfile.ZipFile(path) as archive:
                if archive.testzip():  # PyTorch does not look at the checksums
                    raise zipfile.BadZipFile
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

    def _broadcast(self, value: float) -> float:
        """The first process's value, so that all stop at the same step."""
        return float(broadcast(torch.tensor(value, device=self.accelerator.device)))

    def _store_gradient(self, batch: Batch, noise: Noise, place: Tensor) -> Tensor:
        """Returns the loss."""
        loss, gradient = self._loss_and_gradient(batch, noise)
        place.copy_(gradient)
        return loss

    def _combine_gradients(self, gradients: Tensor) -> Tensor:
        """Scales each batch's gradient to near the median norm, so that no body dominates the step or vanishes."""
        norms = gradients.norm(dim=1).clamp(min=1e-12)
        middle = self.accelerator.gather(norms).sort().values[(self.recipe.batches_per_step - 1) // 2]
        shares = (norms.clamp(0.7 * middle, 1.5 * middle) / norms).clamp(max=3) / self.recipe.batches_per_step
        total = self.accelerator.reduce(shares @ gradients, "sum")
        return total.div_(total.norm().clamp(min=1))


def _compute_gradient(
    denoiser: Denoiser, parameters: list[Tensor], batch: Batch, noise: Noise
) -> tuple[Tensor, Tensor]:
    """No method of the trainer, which would then refer to itself and outlive its use, with its workers."""
    return compute_gradient(flow_loss(denoiser, batch, noise), parameters)


def _make_untrained(corpus: Corpus, recipe: Recipe) -> Denoiser:
    torch.manual_seed(recipe.seed)
    denoiser = Denoiser(DenoiserConfig(**{field.name: getattr(recipe, field.name) for field in fields(DenoiserConfig)}))
    unseen = {clip.action for clip in corpus.held_out} - {clip.action for clip in corpus.clips}
    actions = [action for action in corpus.actions.values() if action.match or action.name not in unseen]
    wordings, weights = [corpus.wordings[action.name] for action in actions], [action.weight for action in actions]
    fit_adapter(denoiser.text_adapter, wordings, weights, CODE_SIZE)
    return denoiser
