"""The middle of the hourglass: a transformer over time, whose tokens are whole bodies.

Joints are folded into a token, and unfolded from it, through a fixed set of slots. Each slot has its own matrix, and a
joint uses a blend of the matrices of the slots that it lies between.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .attention import Attention, Rope, make_rope, time_angles
from .config import TaditConfig
from .layers import GatedMlp, Modulation, RmsNorm, modulate

USUAL_JOINTS = 20


@dataclass(frozen=True)
class TrunkConfig:
    width: int
    blocks: int
    heads: int
    hidden_size: int  # of the feed-forward layers
    condition_size: int
    slots: int
    input_size: int  # for each joint
    output_size: int
    rest_size: int
    row_size: int  # inputs that belong to no joint
    max_rows: int

    @property
    def attention(self) -> TaditConfig:
        return TaditConfig(width=self.width, heads=self.heads, max_rows=self.max_rows)


@dataclass(frozen=True)
class Folding:
    """For S skeletons of J joints."""

    inwards: Tensor  # (S, J * input_size, D)
    outwards: Tensor  # (S, J * output_size, D)
    rest: Tensor  # (S, 1, D) the rest pose, folded


class SlotLayers(nn.Module):
    """The first and last layers of a network over whole bodies."""

    def __init__(self, slots: int, inputs: int, outputs: int, rest_size: int, width: int) -> None:
        super().__init__()
        self.slots_in = nn.Parameter(torch.randn(slots, inputs, width) / (USUAL_JOINTS * inputs) ** 0.5)
        self.slots_out = nn.Parameter(torch.zeros(slots, outputs, width))
        self.slots_rest = nn.Parameter(0.02 * torch.randn(slots, rest_size, width))

    def fold(self, shares: Tensor, rest: Tensor) -> Folding:
        """From each joint's shares of the slots (S, J, slots), and its rest features (S, J, rest_size)."""
        averaging = shares / shares.sum(1, keepdim=True).clamp(min=1)
        return Folding(
            inwards=torch.einsum("sjk,kcd->sjcd", averaging, self.slots_in).flatten(1, 2),
            outwards=torch.einsum("sjk,kcd->sjcd", shares, self.slots_out).flatten(1, 2),
            rest=torch.einsum("skc,kcd->sd", averaging.mT @ rest, self.slots_rest)[:, None],
        )


class TrunkBlock(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        self.norm_attn, self.norm_mlp = RmsNorm(config.width), RmsNorm(config.width)
        self.attn = Attention(config.attention)
        self.mlp = GatedMlp(config.width, config.hidden_size)
        self.modulation = Modulation(config.width, 6, config.condition_size)

    def forward(self, h: Tensor, condition: Tensor, rope: Rope) -> Tensor:
        shift_a, scale_a, gate_a, shift, scale, gate = self.modulation(condition).unbind(1)
        h = h.addcmul(1 + gate_a, self.attn(modulate(self.norm_attn(h), shift_a, scale_a), rope))
        return h.addcmul(1 + gate, self.mlp(modulate(self.norm_mlp(h), shift, scale)))


class Trunk(SlotLayers):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__(config.slots, config.input_size, config.output_size, config.rest_size, config.width)
        self.config, width = config, config.width
        self.row_in = nn.Linear(config.row_size, width)
        self.condition_in = nn.Linear(config.condition_size, width)
        # Rotary angles tell only how far apart two rows are; these tell how far a row is from each end.
        self.from_start, self.to_end = (nn.Parameter(0.1 * torch.randn(config.max_rows, width)) for _ in range(2))
        self.blocks = nn.ModuleList(TrunkBlock(config) for _ in range(config.blocks))
        self.norm_out, self.modulation_out = RmsNorm(width), Modulation(width, 2, config.condition_size)
        for name, parameter in self.blocks.named_parameters():
            if name.endswith(("proj.weight", "w3.weight")):
                nn.init.zeros_(parameter)

    def forward(self, x: Tensor, rows: Tensor, condition: Tensor, folding: Folding) -> Tensor:
        """x (N, R, J, input_size), rows (N, R, row_size) and condition (N, size) give (N, R, J, output_size).

        The skeletons share the N windows out evenly, in their order.
        """
        h = self.after_blocks(x, rows, condition, folding, len(self.blocks))
        h = modulate(self.norm_out(h), *self.modulation_out(condition).unbind(1))
        return (h.reshape(len(folding.rest), -1, self.config.width) @ folding.outwards.mT).view(*x.shape[:3], -1)

    def after_blocks(self, x: Tensor, rows: Tensor, condition: Tensor, folding: Folding, blocks: int) -> Tensor:
        """(N, 1, R, width)"""
        count = x.shape[1]
        h = x.reshape(len(folding.rest), -1, folding.inwards.shape[1]) @ folding.inwards + folding.rest
        h = h.view(len(x), count, -1) + self.row_in(rows) + self.condition_in(condition)[:, None]
        h = (h + self.from_start[:count] + self.to_end[-count:])[:, None]
        rope = make_rope(time_angles(count, self.config.attention, h.device))
        for block in self.blocks[:blocks]:
            h = block(h, condition, rope)
        return h
