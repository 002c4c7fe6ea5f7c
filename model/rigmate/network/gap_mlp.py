"""A residual MLP over a whole body, then a narrow one over each joint.

One pass is a whole gap, so it learns from far more gaps than TADiT can.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .layers import RmsNorm, zero_init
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
    def __init__(self, config: GapMlpConfig) -> None:
        super().__init__(config.slots, config.input_size, NOTES, config.rest_size, config.width)
        self.config, width, narrow = config, config.width, config.joint_width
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
        folding, (shift, *scales) = self.fold(shares, rest), self.shared_in(shared).split(self.config.width, -1)
        by_skeleton = len(shares), -1
        h = (x.flatten(1).unflatten(0, by_skeleton) @ folding.inwards + folding.rest).flatten(0, 1) + shift
        for norm, scale, block in zip(self.norms, scales, self.blocks, strict=False):
            h = h + block(norm(h) * (1 + scale))
        body = self.norms[-1](h)
        notes = (body.unflatten(0, by_skeleton) @ folding.outwards.mT).view(*x.shape[:2], NOTES)

        h = self.joint_in(torch.cat([x, notes], -1)) + self.body_in(body)[:, None]
        h = (h.unflatten(0, by_skeleton) + self.identity_in(torch.cat([shares, rest], -1))[:, None]).flatten(0, 1)
        for block in self.joint_blocks:
            h = h + block(h)
        return self.joint_out(h)


def _make_branch(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 2 * width), nn.SiLU(), zero_init(nn.Linear(2 * width, width)))
