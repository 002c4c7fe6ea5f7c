"""Residual MLPs over a whole body. One pass is a whole gap, so they learn from far more gaps than TADiT can."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .layers import RmsNorm, zero_init
from .tensors import repeat_each
from .trunk import SlotLayers

NOTES, JOINT_BLOCKS = 32, 2  # the values that the body gives each joint


@dataclass(frozen=True)
class GapMlpConfig:
    slots: int
    input_size: int  # for each joint
    output_size: int
    rest_size: int
    shared_size: int  # inputs that belong to no joint
    width: int = 256
    blocks: int = 5
    joint_width: int = 64


class GapMlp(SlotLayers):
    """For any body. A narrow MLP over each joint follows the wide one."""

    def __init__(self, config: GapMlpConfig) -> None:
        super().__init__(config.slots, config.input_size, NOTES, config.rest_size, config.width)
        width, narrow = config.width, config.joint_width
        self.shared_in = nn.Linear(config.shared_size, (config.blocks + 1) * width)
        self.norms = nn.ModuleList(RmsNorm(width) for _ in range(config.blocks + 1))
        self.blocks = nn.ModuleList(_make_branch(width) for _ in range(config.blocks))
        self.body_in = nn.Linear(width, narrow)
        self.identity_in = nn.Linear(config.slots + config.rest_size, narrow)
        self.joint_in = nn.Linear(config.input_size + NOTES, narrow)
        self.joint_blocks = nn.ModuleList(
            nn.Sequential(RmsNorm(narrow), _make_branch(narrow)) for _ in range(JOINT_BLOCKS)
        )
        self.joint_out = zero_init(nn.Linear(narrow, config.output_size))

    def forward(self, x: Tensor, shared: Tensor, shares: Tensor, rest: Tensor) -> Tensor:
        """x (N, J, input_size) and shared (N, shared_size) give (N, J, output_size).

        The skeletons share the N gaps out evenly, in their order.
        """
        folding, by_skeleton = self.fold(shares, rest), (len(shares), -1)
        h = (x.flatten(1).unflatten(0, by_skeleton) @ folding.inwards + folding.rest).flatten(0, 1)
        body = _run_blocks(h, self.shared_in(shared), self.norms, self.blocks)
        notes = (body.unflatten(0, by_skeleton) @ folding.outwards.mT).view(*x.shape[:2], NOTES)

        h = self.joint_in(torch.cat([x, notes], -1)) + self.body_in(body)[:, None]
        h = (h.unflatten(0, by_skeleton) + self.identity_in(torch.cat([shares, rest], -1))[:, None]).flatten(0, 1)
        for block in self.joint_blocks:
            h = h + block(h)
        return self.joint_out(h)


class OneKindGapMlp(nn.Module):
    """For bodies that fill only the `used` slots. It folds no matrices for each, so a batch can hold many of them."""

    def __init__(self, config: GapMlpConfig, used: Sequence[int]) -> None:
        super().__init__()
        self.used, width = list(used), config.width
        self.slots_in = nn.Linear(len(used) * (config.input_size + config.rest_size), width)
        self.shared_in = nn.Linear(config.shared_size, (config.blocks + 1) * width)
        self.norms = nn.ModuleList(RmsNorm(width) for _ in range(config.blocks + 1))
        self.blocks = nn.ModuleList(_make_branch(width, growth=1) for _ in range(config.blocks))
        self.slots_out = zero_init(nn.Linear(width, len(used) * config.output_size))

    def forward(self, x: Tensor, shared: Tensor, shares: Tensor, rest: Tensor) -> Tensor:
        """As `GapMlp` does."""
        shares, rest = (repeat_each(each, len(x)) for each in (shares[..., self.used], rest))
        slots = (shares / shares.sum(1, keepdim=True).clamp(min=1)).mT @ torch.cat([x, rest], -1)
        body = _run_blocks(self.slots_in(slots.flatten(1)), self.shared_in(shared), self.norms, self.blocks)
        return shares @ self.slots_out(body).unflatten(1, (len(self.used), -1))


def _run_blocks(h: Tensor, modulation: Tensor, norms: nn.ModuleList, blocks: nn.ModuleList) -> Tensor:
    shift, *scales = modulation.split(h.shape[-1], -1)
    h = h + shift
    for norm, scale, block in zip(norms, scales, blocks, strict=False):
        h = h + block(norm(h) * (1 + scale))
    return norms[-1](h)


def _make_branch(width: int, growth: int = 2) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, growth * width), nn.SiLU(), zero_init(nn.Linear(growth * width, width)))
