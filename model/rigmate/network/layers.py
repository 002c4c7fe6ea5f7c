"""TADiT's small layers: norms, MLPs, AdaLN, and the embeddings of motion, the rest pose and the noise level."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .config import TaditConfig
from .topology import Topology

EPSILON = 1e-6
TIME_FREQUENCIES = 128


def mlp(inputs: int, hidden: int, outputs: int, activation: type[nn.Module] = nn.SiLU) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation(), nn.Linear(hidden, outputs))


class RmsNorm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(size))

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cpu and not torch.compiler.is_compiling():
            return _CpuRmsNorm.apply(x, self.weight) if torch.is_grad_enabled() else x * _scale_of(x) * self.weight
        return F.rms_norm(x, self.weight.shape, self.weight.to(x.dtype), EPSILON)


def _scale_of(x: Tensor) -> Tensor:
    return (torch.linalg.vector_norm(x, dim=-1, keepdim=True).square() / x.shape[-1] + EPSILON).rsqrt()


class _CpuRmsNorm(torch.autograd.Function):
    """PyTorch fuses this norm only on GPUs; on the CPU its many passes cost an eighth of a training step."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        scale = _scale_of(x)
        normed = x * scale
        ctx.save_for_backward(normed, scale, weight)
        return normed * weight

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        normed, scale, weight = ctx.saved_tensors
        products = gradient * normed
        along = (products @ weight)[..., None] / len(weight)
        return (gradient * weight).addcmul_(normed, along, value=-1).mul_(scale), products.flatten(0, -2).sum(0)


def zero_init(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def plain_attention(width: int) -> nn.MultiheadAttention:
    """Always four heads, whatever the blocks have."""
    return nn.MultiheadAttention(width, 4, batch_first=True)


def attend_from_one(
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

    def __init__(self, width: int, count: int, condition_size: int | None = None) -> None:
        super().__init__(nn.SiLU(), zero_init(nn.Linear(condition_size or width, count * width)))
        self.count = count

    def forward(self, condition: Tensor) -> Tensor:
        return super().forward(condition).unflatten(1, (self.count, 1, 1, -1))


def look_up(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]` for a short table. The gradient of indexing would be many additions to the same few rows."""
    return (rows[..., None] == torch.arange(len(table), device=rows.device)).to(table.dtype) @ table


def modulate(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return torch.addcmul(shift, x, 1 + scale)


def frequencies(count: int, base: float, device: torch.device) -> Tensor:
    return base ** (-torch.arange(count, device=device) / count)


class TimeEmbedder(nn.Module):
    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        self.scale = config.time_scale
        self.mlp = mlp(2 * TIME_FREQUENCIES, config.width, config.width)

    def forward(self, t: Tensor) -> Tensor:
        angles = self.scale * t[:, None] * frequencies(TIME_FREQUENCIES, 10_000, t.device)
        return self.mlp(torch.cat([angles.cos(), angles.sin()], dim=-1))


class InputLayer(nn.Module):
    """The root's features mean other things than the other joints', so it has its own layers."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        width = config.width
        self.root_tpos_embedder = mlp(config.rest_size, width, width)
        self.root_x_embedder = mlp(config.input_size, width, width)
        self.joint_tpos_embedder = mlp(config.rest_size, width, width)
        self.parent_tpos_embedder = mlp(config.rest_size, width, width)
        self.tpos_fuse = mlp(2 * width, width, width)
        self.joint_x_embedder = mlp(config.input_size, width, width)

    def rest(self, topology: Topology) -> Tensor:
        own = self.joint_tpos_embedder(topology.rest[:, 1:])
        inherited = self.parent_tpos_embedder(topology.rest.take_along_dim(topology.parents[:, 1:, None], dim=1))
        joints = self.tpos_fuse(torch.cat([own, inherited], -1))
        return torch.cat([self.root_tpos_embedder(topology.rest[:, :1]), joints], dim=1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.root_x_embedder(x[:, :, :1]), self.joint_x_embedder(x[:, :, 1:])], dim=2)


class RestSummary(nn.Module):
    """Pools each skeleton's rest tokens (S, J, D) into one vector, by attention from a few learned queries."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        width = config.width
        self.queries = nn.Parameter(0.02 * torch.randn(1, config.summary_queries, width))
        self.norm_q = RmsNorm(width)
        self.norm_kv = RmsNorm(width)
        self.cross_attn = plain_attention(width)
        self.norm_ff = RmsNorm(width)
        self.ffn = GatedMlp(width, 2 * width)
        self.norm_out = RmsNorm(width)
        self.out_proj = zero_init(nn.Linear(width, width))

    def forward(self, rest: Tensor, padding: Tensor | None) -> Tensor:
        queries, joints = self.queries.expand(len(rest), -1, -1), self.norm_kv(rest)
        pooled = queries + self.cross_attn(self.norm_q(queries), joints, joints, padding, need_weights=False)[0]
        pooled = pooled + self.ffn(self.norm_ff(pooled))
        return self.out_proj(self.norm_out(pooled.mean(1)))
