"""The layers that bring motion, the rest pose and the noise level into the network's width."""

import torch
from torch import Tensor, nn

from .config import TaditConfig
from .layers import GatedMlp, RmsNorm, frequencies, mlp, plain_attention, zeroed
from .topology import Topology

TIME_FREQUENCIES = 128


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
        self.out_proj = zeroed(nn.Linear(width, width))

    def forward(self, rest: Tensor, padding: Tensor | None) -> Tensor:
        queries, joints = self.queries.expand(len(rest), -1, -1), self.norm_kv(rest)
        pooled = queries + self.cross_attn(self.norm_q(queries), joints, joints, padding, need_weights=False)[0]
        pooled = pooled + self.ffn(self.norm_ff(pooled))
        return self.out_proj(self.norm_out(pooled.mean(1)))
