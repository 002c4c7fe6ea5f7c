"""MaskGIT over a grid of residual tokens (batch, rows, columns): the network, and the loop that unmasks them.

A token's depth is the number of its stages that are known, and its value is the sum of their codes. Depth 0 is masked.
One network serves every stage. It gives the chances of a token's next code, and all that its value still lacks.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import mlp, zero_init
from .trunk import Trunk, TrunkConfig

SAMPLED_STAGES = 4  # the later ones are too fine to choose a motion, and are estimated at once
GIVEN, ABSENT = SAMPLED_STAGES + 1, SAMPLED_STAGES + 2  # depths: of a token that is known whole; of a part that is not
DEPTHS = ABSENT + 1


@dataclass(frozen=True)
class MaskGitConfig:
    columns: int
    token_size: int
    codes: int
    prompt_size: int  # of all that a whole window is conditioned on
    max_rows: int
    width: int = 256
    blocks: int = 4
    heads: int = 4
    column_width: int = 96
    condition_size: int = 128

    @property
    def input_size(self) -> int:
        return 3 * self.token_size + DEPTHS + 1

    @property
    def trunk(self) -> TrunkConfig:
        return TrunkConfig(
            width=self.width,
            blocks=self.blocks,
            heads=self.heads,
            hidden_size=2 * self.width,
            condition_size=self.condition_size,
            slots=self.columns,
            input_size=self.input_size,
            output_size=self.column_width,
            rest_size=1,
            row_size=self.columns,
            max_rows=self.max_rows,
        )


@dataclass(frozen=True)
class Grid:
    values: Tensor  # (N, rows, columns, size)
    depths: Tensor  # (N, rows, columns)

    def deepen(self, chosen: Tensor, codes: Tensor) -> "Grid":
        return Grid(self.values + codes * chosen[..., None], self.depths + chosen)


@dataclass(frozen=True)
class Prediction:
    remainders: Tensor  # (N, rows, columns, size), in units of `scales_of` the grid
    logits: Tensor | None  # (N, rows, columns, codes) of the stage that was asked for
    flags: Tensor  # (N,) the logit of something that is true of a whole window

    def guide(self, weight: float) -> "Prediction":
        """Classifier-free guidance: the first window's, with its logits moved away from the last's."""
        logits = None if self.logits is None else self.logits[-1:].lerp(self.logits[:1], weight)
        return Prediction(self.remainders[:1], logits, self.flags[:1])


class MaskGit(nn.Module):
    """A row's tokens enter the trunk as one, which costs a ninth of attending over the whole grid."""

    def __init__(self, config: MaskGitConfig) -> None:
        super().__init__()
        self.config, columns, width = config, config.columns, config.column_width
        self.condition = mlp(config.prompt_size + SAMPLED_STAGES + 1, 3 * config.condition_size, config.condition_size)
        self.trunk = Trunk(config.trunk)
        nn.init.normal_(self.trunk.slots_out, std=0.5 * config.width**-0.5)
        self.skip = nn.Parameter(torch.randn(columns, config.input_size, width) / config.input_size**0.5)
        self.head = nn.Parameter(torch.zeros(columns, 2 * width, 3 * config.token_size))
        self.first_codes = nn.Parameter(torch.zeros(columns, width, config.codes))
        self.priors = nn.Parameter(torch.zeros(SAMPLED_STAGES, columns, 1, config.codes))
        self.flag = zero_init(nn.Linear(width, 1))

    def forward(self, grid: Grid, stage: int, prompts: Tensor, codes: Tensor) -> Prediction:
        """`codes` (columns, stages, codes, size) are the quantiser's. Only sampled stages have logits."""
        inputs, columns = _describe_tokens(grid), torch.eye(self.config.columns, device=codes.device)[None]
        stages = F.one_hot(grid.depths.new_full((len(prompts),), stage), SAMPLED_STAGES + 1)
        condition = self.condition(torch.cat([prompts, 2.0 * stages], -1))
        folding = self.trunk.fold(columns, columns[..., :1])
        h = _by_column(self.trunk(inputs, (grid.depths == stage).to(inputs), condition, folding))
        h = h.baddbmm(_by_column(inputs), self.skip)
        outputs = (torch.cat([h, F.silu(h)], -1) @ self.head).float()
        remainders, shifts, sharpness = outputs.chunk(3, -1)
        flags = self.flag(h[-1]).view(len(prompts), -1).mean(1).float()
        if stage == SAMPLED_STAGES:
            return Prediction(_by_window(remainders, grid), None, flags)
        # Near codes have like chances, so the logits are those of a Gaussian. Only the first stage has many modes.
        book = codes[:, stage] / measure_scales(codes)[:, stage, None, None]
        precision = 2 * F.softplus(sharpness - 1)
        with torch.autocast(codes.device.type, enabled=False):
            moments = torch.cat([precision * (remainders + shifts), -precision / 2], -1)
            logits = self.priors[stage].baddbmm(moments, torch.cat([book, book.square()], -1).mT)
        logits = logits if stage else logits + h @ self.first_codes
        return Prediction(_by_window(remainders, grid), _by_window(logits, grid), flags)


def measure_scales(codes: Tensor) -> Tensor:
    """(columns, stages): about the size of what a token of that depth lacks."""
    return codes.square().mean((-1, -2)).sqrt().clamp(min=1e-3)


def scales_of(grid: Grid, codes: Tensor) -> Tensor:
    columns = torch.arange(len(codes), device=codes.device)
    return measure_scales(codes)[columns, grid.depths.clamp(max=SAMPLED_STAGES), None]


@dataclass(frozen=True)
class StageSchedule:
    """How one stage is unmasked."""

    rounds: int
    temperature: float
    guidance: float
    disorder: float  # noise on the confidences in the first round; without it, still poses are chosen first


def unmask(
    predict: Callable[[Grid, int, float], Prediction],
    grid: Grid,
    codes: Tensor,
    schedules: Sequence[StageSchedule],
    generator: torch.Generator,
) -> tuple[Tensor, Tensor]:
    """One window's whole values, and its flag. `predict` is given a stage, and the weight of guidance."""

    def draw_gumbel(like: Tensor) -> Tensor:
        return -torch.empty(like.shape).exponential_(generator=generator).log().to(like)

    columns = torch.arange(len(codes), device=codes.device)
    for stage, schedule in enumerate(schedules):
        count = int((grid.depths == stage).sum())
        for number in range(schedule.rounds):
            is_open, done = grid.depths == stage, (number + 1) / schedule.rounds
            if not (wanted := int(is_open.sum()) - int(count * math.cos(math.pi / 2 * done))):
                continue
            logits = predict(grid, stage, schedule.guidance).logits
            assert logits is not None
            chances = logits.log_softmax(-1)
            drawn = (chances + schedule.temperature * draw_gumbel(chances)).argmax(-1)
            confidences = chances.take_along_dim(drawn[..., None], -1)[..., 0]
            confidences += schedule.disorder * (1 - number / schedule.rounds) * draw_gumbel(confidences)
            best = confidences.masked_fill(~is_open, -torch.inf).flatten().topk(wanted).indices
            chosen = torch.zeros_like(is_open).flatten().index_fill(0, best, True).view_as(is_open)
            grid = grid.deepen(chosen, codes[columns, stage, drawn])
    last = predict(grid, len(schedules), 1.0)
    return grid.values + last.remainders * scales_of(grid, codes) * (grid.depths < GIVEN)[..., None], last.flags


def _describe_tokens(grid: Grid) -> Tensor:
    """Each token, how it differs from those before and after it, and its depth."""
    is_known = ((grid.depths > 0) & (grid.depths != ABSENT))[..., None]
    has_step = is_known[:, 1:] & is_known[:, :-1]
    steps = F.pad(2 * grid.values.diff(dim=1) * has_step, (0, 0, 0, 0, 1, 1))
    has_steps = F.pad(has_step.float(), (0, 0, 0, 0, 1, 1))
    depths = 2.0 * F.one_hot(grid.depths, DEPTHS)
    return torch.cat([grid.values, steps[:, :-1], steps[:, 1:], depths, has_steps[:, :-1] + has_steps[:, 1:]], -1)


def _by_column(grid: Tensor) -> Tensor:
    return grid.flatten(0, 1).transpose(0, 1)


def _by_window(columns: Tensor, like: Grid) -> Tensor:
    return columns.transpose(0, 1).unflatten(0, like.depths.shape[:2])
