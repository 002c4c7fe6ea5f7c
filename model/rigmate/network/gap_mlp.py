"""A residual MLP over a whole body. One pass is a whole gap, so it learns from far more gaps than TADiT can."""

from dataclasses import dataclass

from torch import Tensor, nn

from .layers import RmsNorm, zero_init
from .trunk import SlotLayers


@dataclass(frozen=True)
class GapMlpConfig:
    slots: int
    input_size: int  # for each joint
    output_size: int
    rest_size: int
    shared_size: int  # inputs that belong to no joint
    width: int = 256
    blocks: int = 5


class GapMlp(SlotLayers):
    def __init__(self, config: GapMlpConfig) -> None:
        super().__init__(config.slots, config.input_size, config.output_size, config.rest_size, config.width)
        self.config, width = config, config.width
        self.shared_in = nn.Linear(config.shared_size, (config.blocks + 1) * width)
        self.norms = nn.ModuleList(RmsNorm(width) for _ in range(config.blocks + 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 2 * width), nn.SiLU(), zero_init(nn.Linear(2 * width, width)))
            for _ in range(config.blocks)
        )

    def forward(self, x: Tensor, shared: Tensor, shares: Tensor, rest: Tensor) -> Tensor:
        """x (N, J, input_size) and shared (N, shared_size) give (N, J, output_size), for one skeleton."""
        folding, (shift, *scales) = self.fold(shares, rest), self.shared_in(shared).split(self.config.width, -1)
        h = x.flatten(1) @ folding.inwards[0] + folding.rest[0] + shift
        for norm, scale, block in zip(self.norms, scales, self.blocks, strict=False):
            h = h + block(norm(h) * (1 + scale))
        return (self.norms[-1](h) @ folding.outwards[0].mT).view(*x.shape[:2], -1)
