"""Batches of windows with some tokens hidden, and the loss of guessing them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ...anatomy.groups import Group
from ...core.arrays import Bools, Floats
from ...models.builtin.targets import Targets
from ...models.builtin.text_adapter import CODE_SIZE, combine_codes
from ...models.parts.generator import FRAMES_PER_ROW, PATH_COLUMN, PartGenerator, join_prompt
from ...network.device import prefers_bfloat16
from ...network.maskgit import ABSENT, GIVEN, SAMPLED_STAGES, Grid, scales_of
from ..data.body_groups import choose
from ..dataset import NO_PROMPT_CHANCE, TEXT_NOISE, drop_targets
from .windows import ARMS, LEGS, TokenWindow

KINDS = {"none": 0.6, "opening": 0.08, "gaps": 0.1, "parts": 0.16, "path": 0.06}
REDONE = {
    LEGS: 4,
    (*LEGS, *ARMS): 2,
    (*LEGS, Group.HIPS, PATH_COLUMN): 1,
    ARMS: 1,
    (Group.LEFT_FORE,): 0.5,
    (Group.RIGHT_FORE,): 0.5,
    (Group.HEAD, Group.TAIL): 0.5,
    (Group.SPINE, Group.HEAD, *ARMS): 1,
}
KEYS_ALONE_CHANCE = 0.4
LOUDEST_NOISE = 0.12  # added before rounding, since the tokens that sampling chooses are not the nearest either
REMAINDER_WEIGHT, FLAG_WEIGHT = 4.0, 0.2


@dataclass(frozen=True)
class TokenBatch:
    tokens: Tensor  # (N, rows, columns, size)
    is_present: Tensor  # (N, 1, columns)
    is_given: Tensor  # (N, rows, columns)
    prompts: Tensor
    is_free: Tensor

    @classmethod
    def of(cls, windows: list[TokenWindow], codes: Mapping[str, Floats], rng: Generator) -> "TokenBatch":
        """`codes` has those of each action's wordings."""
        given, prompts = zip(*(_draw_conditions(window, codes, rng) for window in windows), strict=True)
        return cls(
            torch.stack([each.tokens for each in windows]).float(),
            torch.stack([each.is_present for each in windows])[:, None],
            torch.from_numpy(np.stack(given)),
            torch.stack(prompts),
            torch.tensor([float(each.is_free) for each in windows]),
        )


def measure_loss(network: PartGenerator, batch: TokenBatch, stage: int) -> Tensor:
    """The stages before this one are known, and so is this one for some of the tokens."""
    grid, wanted = _hide(network, batch, stage)
    device = batch.tokens.device
    with torch.autocast(device.type, torch.bfloat16, prefers_bfloat16(device)):
        guess = network.maskgit(grid, stage, batch.prompts, network.codes)
    remainders = (batch.tokens - grid.values) / scales_of(grid, network.codes)
    errors = F.smooth_l1_loss(guess.remainders, remainders, reduction="none", beta=0.5).mean(-1)
    loss = REMAINDER_WEIGHT * _average(errors, grid.depths < GIVEN)
    loss += FLAG_WEIGHT * F.binary_cross_entropy_with_logits(guess.flags, batch.is_free)
    if guess.logits is None:
        return loss
    is_open = grid.depths == stage
    return loss + F.cross_entropy(guess.logits[is_open], wanted[is_open], reduction="sum") / is_open.sum().clamp(min=1)


def _hide(network: PartGenerator, batch: TokenBatch, stage: int) -> tuple[Grid, Tensor]:
    """And each token's right code for that stage."""
    quantiser, tokens = network.codec.quantiser, batch.tokens
    draw = torch.rand(2, len(tokens), 1, 1, device=tokens.device)
    noisy = tokens + LOUDEST_NOISE * draw[0, ..., None] * torch.randn_like(tokens)
    terms = quantiser.terms_of(quantiser.indices_of(noisy, stage + 1))
    before = terms[..., :stage, :].sum(-2)
    is_chosen = (torch.rand_like(tokens[..., 0]) > torch.cos(torch.pi / 2 * draw[1])) & (stage < SAMPLED_STAGES)
    values = (before + terms[..., stage, :] * is_chosen[..., None]).where(~batch.is_given[..., None], tokens)
    depths = (stage + is_chosen).masked_fill(batch.is_given, GIVEN).masked_fill(~batch.is_present, ABSENT)
    return Grid(values * batch.is_present[..., None], depths), quantiser.find_nearest(tokens - before, stage)


def _average(errors: Tensor, mask: Tensor) -> Tensor:
    return (errors * mask).sum() / mask.sum().clamp(min=1)


def _draw_conditions(window: TokenWindow, codes: Mapping[str, Floats], rng: Generator) -> tuple[Bools, Tensor]:
    kind = "none" if window.is_foreign.any() else choose(list(KINDS), list(KINDS.values()), rng)
    is_given = window.is_foreign.numpy() | _draw_given(kind, len(window.tokens), rng)
    code, targets = np.zeros(CODE_SIZE), Targets()
    if rng.random() > (KEYS_ALONE_CHANCE if kind in ("gaps", "parts") else NO_PROMPT_CHANCE):
        targets = drop_targets(window.targets, rng)
        if window.actions:
            code = combine_codes([codes[name][rng.integers(len(codes[name]))] for name in window.actions])
            code = code + TEXT_NOISE * rng.normal(size=CODE_SIZE)
    return is_given, join_prompt(code, targets.to_vector(FRAMES_PER_ROW * len(is_given)), window.build)


def _draw_given(kind: str, rows: int, rng: Generator) -> Bools:
    is_given = np.zeros((rows, PATH_COLUMN + 1), bool)
    if kind == "parts":
        is_given[:] = np.isin(np.arange(PATH_COLUMN + 1), choose(list(REDONE), list(REDONE.values()), rng), invert=True)
    elif kind == "path":
        is_given[:, PATH_COLUMN] = True
    elif kind == "gaps":
        start = rng.integers(1, rows // 2)
        is_given[:start] = is_given[rng.integers(start + 2, rows) :] = True
    if kind == "opening" or (kind in ("parts", "path") and rng.random() < 0.3):
        is_given[: rng.choice([1, 2, 3, 3, 3])] = True
    return is_given
