"""Teaches the built-in model a few clips, in an adapter."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..anatomy.body import Body
from ..core.arrays import Floats, unit
from ..core.errors import InputError, ModelError
from ..core.limits import LEARNING_MINUTES, MAX_LEARNING_MINUTES
from ..core.progress import Progress, silent
from ..formats.disk import make_folder
from ..models import features, store
from ..models.builtin.adapter import SAME_ACTION, Adapter, LearnedPrompt, keep_base
from ..models.builtin.checkpoint import read_lexicon, read_model
from ..models.builtin.denoiser import CODE_SIZE, EMBEDDING_SIZE, MAX_ROWS, MIN_ROWS, Denoiser
from ..models.builtin.model import BuiltInModel
from ..models.builtin.spline import FRAMES_PER_TOKEN
from ..models.sampling.conditioning import KeyCondition
from ..models.sampling.known_motion import KnownMotion
from ..models.sampling.windows import PromptSegment, fill_clip
from ..network.device import choose_device, explain_fallback
from ..network.lora import add_factors
from ..network.tensors import to_device
from .augment.key_masks import draw_key_masks
from .data.clips import LONGEST_WINDOW
from .data.windows import cut_window, cut_window_at, fits
from .dataset import Examples
from .finetune_data import Lesson, PreparedLesson, prepare_lessons
from .loader import Batch, Noise
from .loss import TEXT_NOISE, flow_loss

RANK, RATE = 8, 5e-3
STEPS, WARM_UP_STEPS, BATCHES_PER_STEP, TOKENS = 600, 10, 2, 700
TOO_FEW = 0.1  # of the steps
OWN_CODE = 0.7  # the size of what sets a lesson's code apart from the built-in model's for the same words
REHEARSALS, REHEARSAL_CHANCE = 16, 0.3
REHEARSAL_TIME_SHARE = 0.05  # of the time, for making those
NO_PROMPT_CHANCE, KEYS_CHANCE = 0.15, 0.3
VIGOUR_SPREAD = 0.06  # without some variety to learn, every seed would give the same take


@dataclass(frozen=True)
class Taught:
    folder: Path
    prompts: tuple[str, ...]
    warnings: tuple[str, ...]


def finetune(
    lessons: Sequence[Lesson],
    name_or_folder: str | Path,
    *,
    minutes: float = LEARNING_MINUTES,
    steps: int = STEPS,
    device: str = "auto",
    progress: Progress = silent,
) -> Taught:
    """Installs the adapter under a name, or writes it to a new folder. `minutes` cuts it short on a slow machine."""
    deadline, chosen = time.monotonic() + 60 * minutes, choose_device(device)
    if not 0 < minutes <= MAX_LEARNING_MINUTES:
        raise InputError(f"The minutes must be more than 0 and at most {MAX_LEARNING_MINUTES:g}, not {minutes:g}.")
    if steps < 1:
        raise InputError(f"There must be at least one step, not {steps}.")
    _check_destination(name_or_folder)
    ready, warnings = prepare_lessons(lessons)
    base = store.find_model(store.BUILT_IN)
    digest, model = keep_base(base), BuiltInModel(*read_model(base), read_lexicon(base), chosen)
    learned_prompts = _encode_prompts(model, ready, progress)
    training_set = _TrainingSet(
        ready,
        [learned_prompts[each.prompt].code for each in ready],
        _sample_rehearsals(model, ready, learned_prompts, progress),
    )
    chosen, warnings = model.device, warnings + model.warnings
    del model  # its text encoder is large

    def train_on(device: torch.device) -> tuple[dict[str, Tensor], int]:
        denoiser = read_model(base)[0].requires_grad_(False)
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            factors = add_factors(denoiser.tadit, RANK)
        return factors, _train(denoiser.to(device), list(factors.values()), training_set, steps, deadline, progress)

    try:
        factors, taken = train_on(chosen)
    except RuntimeError as error:
        if chosen.type == "cpu" or not (warning := explain_fallback(error)):
            raise
        warnings.append(warning)
        factors, taken = train_on(torch.device("cpu"))
    if taken < TOO_FEW * steps:
        raise ModelError(f"In {minutes:g} minutes there was time for only {taken} of {steps} steps. Give it longer.")
    adapter = Adapter(
        digest, list(learned_prompts.values()), {name: each.cpu() for name, each in factors.items()}, taken / steps
    )
    warnings += adapter.warnings
    if isinstance(name_or_folder, Path):
        adapter.write(name_or_folder)
        return Taught(name_or_folder, tuple(learned_prompts), tuple(warnings))
    with store.installing(name_or_folder) as temporary:
        adapter.write(temporary)
    return Taught(store.find_model(name_or_folder), tuple(learned_prompts), tuple(warnings))


def _check_destination(name_or_folder: str | Path) -> None:
    if not isinstance(name_or_folder, Path):
        return store.check_new_name(name_or_folder)
    make_folder(name_or_folder)
    if any(name_or_folder.iterdir()):
        raise InputError(f"{name_or_folder} is not empty. Choose a new folder for the adapter.")


def _encode_prompts(model: BuiltInModel, ready: list[PreparedLesson], progress: Progress) -> dict[str, LearnedPrompt]:
    rng, learned_prompts = np.random.default_rng(0), {}
    for prompt, body in {each.prompt: each.clip.body for each in ready}.items():
        usual = model.encode_prompt(prompt, body, progress)
        code = usual.code + OWN_CODE * rng.normal(size=CODE_SIZE)
        arrays = model.embedding_of(prompt), usual.code, unit(code) * CODE_SIZE**0.5
        learned_prompts[prompt] = LearnedPrompt(
            prompt, usual.is_known, usual.is_mirrored, usual.tempo, *arrays, usual.is_reversed
        )
    return learned_prompts


def _sample_rehearsals(
    model: BuiltInModel, ready: list[PreparedLesson], learned_prompts: dict[str, LearnedPrompt], progress: Progress
) -> list[tuple[Floats, Floats]]:
    """The model's own takes of its commonest other actions, with their codes. Training on them stops forgetting."""
    body, lexicon, found = ready[0].clip.body, model.lexicon, []
    if lexicon is None:
        return []
    is_taught = (
        unit(lexicon.codes) @ unit(np.stack([learned.usual_code for learned in learned_prompts.values()])).T
    ).max(1) > SAME_ACTION
    weights = lexicon.weights * (lexicon.plans[:, body.plan] & ~is_taught & (lexicon.sides <= 0))
    for number, action in enumerate(action for action in np.argsort(-weights)[:REHEARSALS] if weights[action]):
        progress("Learning", REHEARSAL_TIME_SHARE * number / REHEARSALS)
        code = unit(lexicon.codes[action]) * CODE_SIZE**0.5
        found.append((model.run_with_fallback(partial(_sample_window, model, body, code, number)), code))
    return found


def _sample_window(model: BuiltInModel, body: Body, code: Floats, seed: int) -> Floats:
    sampler = model.sampler(body, torch.Generator().manual_seed(seed))
    return fill_clip(sampler, KnownMotion.blank(body, LONGEST_WINDOW), [PromptSegment(0, code)]).features


@dataclass(frozen=True)
class _TrainingSet:
    lessons: list[PreparedLesson]
    codes: list[Floats]
    rehearsals: list[tuple[Floats, Floats]]  # on the first lesson's body

    def batch(self, rng: Generator) -> Batch:
        leader = self.lessons[rng.integers(len(self.lessons))].clip
        lengths = [rows * FRAMES_PER_TOKEN for rows in range(MIN_ROWS, MAX_ROWS + 1)]
        body, frames = leader.body, int(rng.choice([each for each in lengths if fits(leader, each)]))
        count = max(2, round(TOKENS / (len(body) * (frames / FRAMES_PER_TOKEN + 1))))
        windows, codes = zip(*(self._draw_window(body, frames, rng) for _ in range(count)), strict=True)
        keys = [KeyCondition.from_features(window, *_draw_masks(body, frames, rng)) for window in windows]
        batch = Batch.of([Examples(body, np.stack(windows), keys, np.zeros((count, EMBEDDING_SIZE)), [0] * count)])
        blurred = np.stack(codes) + TEXT_NOISE * rng.normal(size=(count, CODE_SIZE))
        # Without a text, what is added to its code is the whole code.
        return replace(batch, sides=torch.tensor(blurred * (rng.random((count, 1)) > NO_PROMPT_CHANCE)).float())

    def _draw_window(self, body: Body, frames: int, rng: Generator) -> tuple[Floats, Floats]:
        if self.rehearsals and body is self.lessons[0].clip.body and rng.random() < REHEARSAL_CHANCE:
            take, code = self.rehearsals[rng.integers(len(self.rehearsals))]
            return take[:frames], code
        number = rng.choice(
            [n for n, each in enumerate(self.lessons) if each.clip.body is body and fits(each.clip, frames)]
        )
        clip, action = self.lessons[number].clip, self.lessons[number].action
        if clip.beyond_ends == "loop":  # at very near the animator's own tempo
            window = cut_window_at(clip, rng.uniform(0, len(clip.features)), frames, rng)
        elif len(clip.features) <= LONGEST_WINDOW:
            window = cut_window_at(clip, -rng.uniform(0, 3), frames, rng)
        else:
            window = cut_window(clip, action, frames, False, rng)
        poses = window[:, 1:, : features.CONTACT]
        poses += rng.normal(0, VIGOUR_SPREAD) * (poses - poses.mean(axis=0))
        window[:, features.flight_flag_bones(body), features.CONTACT] = clip.is_free
        return window, self.codes[number]


def _draw_masks(body: Body, frames: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    poses, path = draw_key_masks(body, frames, rng)
    is_keyed = rng.random() < KEYS_CHANCE
    return poses & is_keyed, path & is_keyed


def _train(
    denoiser: Denoiser,
    factors: list[Tensor],
    training_set: _TrainingSet,
    steps: int,
    deadline: float,
    progress: Progress,
) -> int:
    """Returns the number of steps that there was time for. Either way, the rate has fallen to zero by the end."""

    def gradients_for(seed: int) -> tuple[Tensor, ...]:
        batch = to_device(training_set.batch(np.random.default_rng(seed)), denoiser.device)
        return torch.autograd.grad(flow_loss(denoiser, batch, Noise.like(batch, seed)), factors)

    optimizer = torch.optim.Adam(factors, RATE, (0.9, 0.98))
    began, threads, step = time.monotonic(), torch.get_num_threads(), 0
    torch.set_num_threads(max(1, threads // BATCHES_PER_STEP))
    try:
        with ThreadPoolExecutor(min(threads, BATCHES_PER_STEP)) as pool:
            # Two threads on one of Apple's GPUs abort the process, and on any GPU they gain nothing.
            for_each = pool.map if denoiser.device.type == "cpu" else map
            while (share := max(step / steps, (time.monotonic() - began) / max(deadline - began, 1e-9))) < 1:
                progress("Learning", REHEARSAL_TIME_SHARE + (1 - REHEARSAL_TIME_SHARE) * share)
                found = for_each(gradients_for, range(step * BATCHES_PER_STEP, (step + 1) * BATCHES_PER_STEP))
                for factor, gradients in zip(factors, zip(*found, strict=True), strict=True):
                    factor.grad = torch.stack(gradients).mean(0).nan_to_num(0, 0, 0)
                torch.nn.utils.clip_grad_norm_(factors, 1.0)
                optimizer.param_groups[0]["lr"] = RATE * min(1.0, (step + 1) / WARM_UP_STEPS, 2 * (1 - share))
                optimizer.step()
                step += 1
    finally:
        torch.set_num_threads(threads)
    return step
