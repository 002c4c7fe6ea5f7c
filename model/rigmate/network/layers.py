"""Small layers and functions that TADiT's parts share."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

EPSILON = 1e-6


def mlp(inputs: int, hidden: int, outputs: int, activation: type[nn.Module] = nn.SiLU) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation(), nn.Linear(hidden, outputs))


class RmsNorm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(size))

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cpu and not torch.compiler.is_compiling():
            return _CpuRmsNorm.apply(x, self.weight)
        return F.rms_norm(x, self.weight.shape, self.weight.to(x.dtype), EPSILON)


class _CpuRmsNorm(torch.autograd.Function):
    """PyTorch fuses this norm only on GPUs; on the CPU its many passes cost an eighth of a training step."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        scale = (torch.linalg.vector_norm(x, dim=-1, keepdim=True).square() / len(weight) + EPSILON).rsqrt()
        normed = x * scale
        ctx.save_for_backward(normed, scale, weight)
        return normed * weight

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        normed, scale, weight = ctx.saved_tensors
        products = gradient * normed
        along = (products @ weight)[..., None] / len(weight)
        return (gradient * weight).addcmul_(normed, along, value=-1).mul_(scale), products.flatten(0, -2).sum(0)


def zeroed(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def plain_attention(width: int) -> nn.MultiheadAttention:
    """Always four heads, whatever the blocks have."""
    return nn.MultiheadAttention(width, 4, batch_first=True)


def attended_from_one(
    attention: nn.MultiheadAttention, query: Tensor, keys: Tensor, values: Tensor, padding: Tensor | None
) -> Tensor:
    """What `attention` gives for one query (N, 1, D). The query is taken to the keys, so they need no projection."""
    to_query, to_key, to_value = attention.in_proj_weight.unflatten(0, (3, attention.num_heads, -1))
    query_bias, _, value_bias = attention.in_proj_bias.unflatten(0, (3, attention.num_heads, -1))
    heads = torch.einsum("nw,hdw->nhd", query[:, 0], to_query) + query_bias
    logits = torch.einsum("nhd,hdw->nhw", heads * attention.head_dim**-0.5, to_key) @ keys.mT
    if padding is not None:
        logits = logits.masked_fill(padding[:, None], -torch.inf)
    heads = torch.einsum("nhw,hdw->nhd", logits.softmax(-1) @ values, to_value) + value_bias
    return attention.out_proj(heads.flatten(1))[:, None]


class GatedMlp(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.w12 = nn.Linear(width, 2 * hidden)
        self.w3 = nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.w12(x).chunk(2, dim=-1)
        return self.w3(F.silu(gate) * value)


class Modulation(nn.Sequential):
    """AdaLN-Zero: a condition (B, D) gives (B, count, 1, 1, D): vectors that broadcast over the grid of tokens."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__(nn.SiLU(), zeroed(nn.Linear(width, count * width)))
        self.count = count

    def forward(self, condition: Tensor) -> Tensor:
        return super().forward(condition).unflatten(1, (self.count, 1, 1, -1))


def looked_up(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]` for a short table. The gradient of indexing would be many additions to the same few rows."""
    return (rows[..., None] == torch.arange(len(table), device=rows.device)).to(table.dtype) @ table


def modulate(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return torch.addcmul(shift, x, 1 + scale)


def frequencies(count: int, base: float, device: torch.device) -> Tensor:
    return base ** (-torch.arange(count, device=device) / count)
