"""SAMoR's VQ-VAE: the motion of any skeleton as a few part tokens, and those on any other skeleton.

Joint tokens form a grid (batch, rows, joints, width), and part tokens one of (batch, rows, parts, width). A row holds
several frames. One skeleton serves a whole batch. The quantiser has a further column, for the body's path.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .attention import Attention, GraphAttention, Rope, make_rope, time_angles
from .config import TaditConfig
from .layers import GatedMlp, RmsNorm, mlp, zero_init
from .quantiser import ResidualQuantiser
from .topology import Topology


@dataclass(frozen=True)
class PartsConfig:
    channels: int  # of a joint in one frame
    rest_size: int
    label_size: int
    width: int = 96
    heads: int = 4
    encoder_blocks: int = 2
    decoder_blocks: int = 2
    frames_per_row: int = 4
    parts: int = 8
    token_size: int = 24
    codes: int = 512
    stages: int = 8

    @property
    def attention(self) -> TaditConfig:
        return TaditConfig(width=self.width, heads=self.heads, max_rows=15)


@dataclass(frozen=True)
class PartSkeleton:
    """A skeleton, as the autoencoder is told about it."""

    tree: Topology  # its rest pose is the anchor, from which motion is measured
    same_chain: Tensor  # (J, J)


class JointBlock(nn.Module):
    """Attention across time, then across joints, then a feed-forward layer."""

    def __init__(self, config: PartsConfig) -> None:
        super().__init__()
        self.norms = nn.ModuleList(RmsNorm(config.width) for _ in range(3))
        self.across_time, self.across_joints = Attention(config.attention), GraphAttention(config.attention)
        self.chain_bias = nn.Parameter(torch.linspace(0, 3, config.heads)[:, None, None].clone())
        self.mlp = GatedMlp(config.width, 3 * config.width // 2)
        for last in (self.across_time.proj, self.across_joints.proj, self.mlp.w3):
            zero_init(last)

    def forward(self, h: Tensor, skeleton: PartSkeleton, row_rope: Rope) -> Tensor:
        h = h + self.across_time(self.norms[0](h).transpose(1, 2), row_rope).transpose(1, 2)
        bias = self.across_joints.graph_bias(skeleton.tree) + self.chain_bias * skeleton.same_chain
        h = h + self.across_joints(self.norms[1](h), (h.new_ones(1), h.new_zeros(1)), bias)
        return h + self.mlp(self.norms[2](h))


class CrossAttention(nn.Module):
    """Each row's queries look at the same row of another grid."""

    def __init__(self, config: PartsConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.to_query, self.to_key, self.to_value, self.proj = (nn.Linear(config.width, config.width) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """And the attention (..., heads, queries, keys)."""
        q, k, v = (
            each.unflatten(-1, (self.heads, -1)).transpose(-2, -3)
            for each in (self.to_query(queries), self.to_key(keys), self.to_value(values))
        )
        attention = (q @ k.mT * q.shape[-1] ** -0.5).softmax(-1, torch.float32)
        return self.proj((attention.to(v.dtype) @ v).transpose(-2, -3).flatten(-2)), attention


class PartAutoencoder(nn.Module):
    def __init__(self, config: PartsConfig) -> None:
        super().__init__()
        self.config, width, row = config, config.width, config.frames_per_row * config.channels
        self.identity = mlp(config.rest_size + config.label_size, 2 * width, width)
        self.motion_in = nn.Linear(2 * row, width)
        self.for_joint_in, self.for_joint_out = (zero_init(nn.Linear(width, width)) for _ in range(2))
        self.encoder = nn.ModuleList(JointBlock(config) for _ in range(config.encoder_blocks))
        self.queries = nn.Parameter(torch.randn(config.parts, width))
        self.pool, self.pool_norm = CrossAttention(config), RmsNorm(width)
        self.token_out = nn.Linear(width, config.token_size)
        self.quantiser = ResidualQuantiser(config.parts + 1, config.stages, config.codes, config.token_size)
        self.token_in = nn.Linear(config.token_size, width)
        self.for_part = nn.Parameter(torch.ones(config.parts, width))
        self.part_mlp = GatedMlp(width, width)
        self.expand = CrossAttention(config)
        self.decoder = nn.ModuleList(JointBlock(config) for _ in range(config.decoder_blocks))
        self.motion_out = nn.Linear(width, row)

    def encode(self, motion: Tensor, skeleton: PartSkeleton) -> tuple[Tensor, Tensor]:
        """(N, F, J, channels) to unrounded tokens (N, rows, parts, token_size), and the attention that pooled them."""
        identity, velocity = self._identity(skeleton), torch.gradient(motion, dim=1)[0]
        rows = torch.cat([motion, velocity], -1).unflatten(1, (-1, self.config.frames_per_row)).transpose(2, 3)
        h = self.motion_in(rows.flatten(3)) * (1 + self.for_joint_in(identity)) + identity
        for block in self.encoder:
            h = block(h, skeleton, self._row_rope(h))
        pooled, attention = self.pool(self.queries, self.pool_norm(h), h - identity)
        # Normalised, or the tokens and the codebook would grow without bound.
        return F.rms_norm(self.token_out(pooled).float(), (self.config.token_size,)), attention

    def decode(self, tokens: Tensor, skeleton: PartSkeleton) -> Tensor:
        identity, parts = self._identity(skeleton), self.token_in(tokens) * self.for_part
        parts = parts + self.part_mlp(F.rms_norm(parts + self.queries, parts.shape[-1:]))
        h = self.expand(identity, self.queries, parts)[0] * (1 + self.for_joint_out(identity)) + identity
        for block in self.decoder:
            h = block(h, skeleton, self._row_rope(h))
        rows = self.motion_out(h - identity).unflatten(-1, (self.config.frames_per_row, -1))
        return rows.transpose(2, 3).flatten(1, 2)

    def _identity(self, skeleton: PartSkeleton) -> Tensor:
        identity = self.identity(torch.cat([skeleton.tree.rest, skeleton.tree.labels], -1)[0])
        return F.rms_norm(identity, identity.shape[-1:])

    def _row_rope(self, h: Tensor) -> Rope:
        return make_rope(time_angles(h.shape[1], self.config.attention, h.device))
