"""Small layers and functions that TADiT's parts share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def mlp(inputs: int, hidden: int, outputs: int, activation: type[nn.Module] = nn.SiLU) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation(), nn.Linear(hidden, outputs))


def norm(size: int) -> nn.RMSNorm:
    return nn.RMSNorm(size, eps=1e-6)


def zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def plain_attention(width: int) -> nn.MultiheadAttention:
    """Always four heads, whatever the blocks have."""
    return nn.MultiheadAttention(width, 4, batch_first=True)


class GatedMlp(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.w12 = nn.Linear(width, 2 * hidden)
        self.w3 = nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.w12(x).chunk(2, dim=-1)
        return self.w3(F.silu(gate) * value)


class Modulation(nn.Sequential):
    """AdaLN-Zero: a condition (B, D) gives `count` vectors that broadcast over (B, rows, joints, D)."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__(nn.SiLU(), zeroed(nn.Linear(width, count * width)))
        self.count = count

    def forward(self, condition: Tensor) -> tuple[Tensor, ...]:
        return super().forward(condition)[:, None, None].chunk(self.count, dim=-1)


def modulate(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return torch.addcmul(shift, x, 1 + scale)


def frequencies(count: int, base: float, device: torch.device) -> Tensor:
    return base ** (-torch.arange(count, device=device) / count)
