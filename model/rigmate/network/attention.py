"""Attention along one axis of the token grid: rotary angles, and the graph bias between joints."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .config import TaditConfig
from .layers import RmsNorm, frequencies, look_up, mlp
from .topology import MAX_DISTANCE, Relation, Topology

SIGN_NET_WIDTH = 64


Rope = tuple[Tensor, Tensor]
"""The cosines and signed sines of RoPE's angles. Channel i pairs with channel i + d/2."""


def make_rope(angles: Tensor) -> Rope:
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)


def apply_rope(x: Tensor, rope: Rope) -> Tensor:
    own, partners = rope
    return torch.addcmul(x * own, x.roll(x.shape[-1] // 2, -1), partners).to(x.dtype)


def attend(q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None) -> Tensor:
    """On (B, lines, H, N, d), with a bias (B or 1, 1, H, N, N)."""
    # In bfloat16, the fused kernel's backward pass is slow on lines as short as ours.
    if q.requires_grad and torch.is_autocast_enabled(q.device.type):
        logits = q @ k.transpose(-1, -2) * q.shape[-1] ** -0.5
        return (logits if bias is None else logits + bias).softmax(-1, torch.float32).to(v.dtype) @ v
    if bias is not None:
        bias = (bias if len(bias) == 1 else bias.expand(*q.shape[:-1], -1)).flatten(0, 1)
    return F.scaled_dot_product_attention(q.flatten(0, 1), k.flatten(0, 1), v.flatten(0, 1), bias).view(q.shape)


def time_angles(rows: int, config: TaditConfig, device: torch.device) -> Tensor:
    return torch.arange(rows, device=device)[:, None] * frequencies(config.head_size // 2, config.rotary_base, device)


class SpectralAngles(nn.Module):
    """Spec-RoPE: each joint's angles from its Laplacian eigenvector values, blind to their arbitrary signs."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        size = SIGN_NET_WIDTH
        self.spectral_encoder = nn.ModuleDict(
            {
                "phi": mlp(1, size, size, nn.GELU),
                "rho": mlp(size * config.eigenvectors, size, config.head_size // 2, nn.GELU),
            }
        )

    def forward(self, spectrum: Tensor) -> Tensor:
        phi, rho = self.spectral_encoder.values()
        values = spectrum[..., None]
        return rho((phi(values) + phi(-values)).flatten(-2)).float()


class Attention(nn.Module):
    """Self-attention over the N tokens of each line of (B, lines, N, D)."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.qkv = nn.Linear(config.width, 3 * config.width)
        self.proj = nn.Linear(config.width, config.width)
        self.q_norm = RmsNorm(config.head_size)
        self.k_norm = RmsNorm(config.head_size)

    def forward(self, x: Tensor, rope: Rope, bias: Tensor | None = None) -> Tensor:
        parts = self.qkv(x.contiguous()).unflatten(-1, (3, self.heads, -1)).unbind(3)
        q, k, v = (part.transpose(2, 3) for part in parts)
        q, k = apply_rope(self.q_norm(q), rope), apply_rope(self.k_norm(k), rope)
        return self.proj(attend(q, k, v, bias).transpose(2, 3).reshape(x.shape))


class GraphAttention(Attention):
    """Attention between joints, with a learned bias for how far apart they are and how they are related."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__(config)
        size = config.width // 4
        self.graph_dist_scale = nn.Parameter(torch.ones(1))
        self.graph_rel_scale = nn.Parameter(torch.ones(1))
        self.graph_dist_embedding = nn.Embedding(MAX_DISTANCE + 1, size)
        self.graph_dist_proj = nn.Linear(size, config.heads)
        self.graph_rel_embedding = nn.Embedding(len(Relation), size)
        self.graph_rel_proj = nn.Linear(size, config.heads)

    def graph_bias(self, topology: Topology) -> Tensor:
        """(S, 1, H, J, J)"""
        by_distance = self.graph_dist_scale * self.graph_dist_proj(self.graph_dist_embedding.weight)
        by_relation = self.graph_rel_scale * self.graph_rel_proj(self.graph_rel_embedding.weight)
        bias = look_up(by_distance, topology.distances) + look_up(by_relation, topology.relations)
        return bias.permute(0, 3, 1, 2)[:, None].contiguous()
