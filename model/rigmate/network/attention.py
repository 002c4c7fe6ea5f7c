"""Attention along one axis of the token grid: rotary angles, and the graph bias between joints."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .config import TaditConfig
from .layers import RmsNorm, frequencies, mlp
from .topology import MAX_DISTANCE, Relation, Topology

SIGN_NET_WIDTH = 64


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """RoPE on (..., N, d) with angles (N, d/2). Channel i pairs with channel i + d/2."""
    cos, sin = angles.cos(), angles.sin()
    return torch.addcmul(x * torch.cat([cos, cos], -1), x.roll(angles.shape[-1], -1), torch.cat([-sin, sin], -1))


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
        return rho((phi(values) + phi(-values)).flatten(1))


class Attention(nn.Module):
    """Self-attention over the N tokens of (..., N, D)."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.qkv = nn.Linear(config.width, 3 * config.width)
        self.proj = nn.Linear(config.width, config.width)
        self.q_norm = RmsNorm(config.head_size)
        self.k_norm = RmsNorm(config.head_size)

    def forward(self, x: Tensor, angles: Tensor, bias: Tensor | None = None) -> Tensor:
        parts = self.qkv(x.flatten(0, -3)).unflatten(-1, (3, self.heads, -1)).unbind(2)
        q, k, v = (part.transpose(1, 2) for part in parts)
        q, k = rotate(self.q_norm(q), angles), rotate(self.k_norm(k), angles)
        mixed = F.scaled_dot_product_attention(q, k, v, bias)
        return self.proj(mixed.transpose(1, 2).reshape(x.shape))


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
        """(1, H, J, J)"""
        by_distance = self.graph_dist_scale * self.graph_dist_proj(self.graph_dist_embedding.weight)
        by_relation = self.graph_rel_scale * self.graph_rel_proj(self.graph_rel_embedding.weight)
        return (by_distance[topology.distances] + by_relation[topology.relations]).permute(2, 0, 1)[None].contiguous()
