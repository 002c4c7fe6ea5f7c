"""UniMate's topology-aware diffusion transformer.

Tokens form a grid (batch, rows, joints, width) whose row 0 is the rest pose. As a rule one skeleton serves a whole
batch, so nothing is padded. Parameters are named and ordered as in UniMate's released checkpoints.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .attention import Attention, GraphAttention, Rope, SpectralAngles, make_rope, time_angles
from .config import ABLATIONS, TaditConfig
from .layers import (
    GatedMlp,
    InputLayer,
    Modulation,
    RestSummary,
    RmsNorm,
    TimeEmbedder,
    attend_from_one,
    mlp,
    modulate,
    plain_attention,
    zero_init,
)
from .tensors import map_tensors, repeat_each
from .topology import Topology


@dataclass(frozen=True)
class SkeletonContext:
    """All that the network derives from S skeletons alone, so that sampling derives it once."""

    rest: Tensor  # (S, J, D) row 0 of the grid
    identity: Tensor  # (S, J, D) depth and label, added to every row
    summary: Tensor  # (S, D) for AdaLN
    rope: Rope  # (S, 1, 1, J, d) for Spec-RoPE
    biases: list[Tensor]  # (S, 1, H, J, J) for each block
    padding: Tensor | None  # (S, J)

    def for_batch(self, size: int) -> "SkeletonContext":
        """Several skeletons share the batch out evenly, in their order. A single one is broadcast."""
        return map_tensors(lambda tensor: repeat_each(tensor, size), self) if len(self.rest) > 1 else self


class Block(nn.Module):
    """Attention across joints, then across time, then a feed-forward layer."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        self.norm_s = RmsNorm(config.width)
        self.s_attn = GraphAttention(config)
        self.norm_t = RmsNorm(config.width)
        self.t_attn = Attention(config)
        self.norm_mlp = RmsNorm(config.width)
        self.mlp = GatedMlp(config.width, 2 * config.ff_size // 3)
        self.adaLN_modulation = Modulation(config.width, 9)

    def forward(self, h: Tensor, modulation: Tensor, joint_rope: Rope, row_rope: Rope, bias: Tensor) -> Tensor:
        shift_s, scale_s, gate_s, shift_t, scale_t, gate_t, shift, scale, gate = modulation.unbind(1)
        h = h.addcmul(gate_s, self.s_attn(modulate(self.norm_s(h), shift_s, scale_s), joint_rope, bias))
        by_joint = modulate(self.norm_t(h), shift_t, scale_t).transpose(1, 2)
        h = h.addcmul(gate_t, self.t_attn(by_joint, row_rope).transpose(1, 2))
        return h.addcmul(gate, self.mlp(modulate(self.norm_mlp(h), shift, scale)))


class FinalLayer(nn.Module):
    """The root looks at the other joints once more, since its travel must agree with them."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        width = config.width
        self.norm_final = RmsNorm(width)
        self.root_cross_attn = plain_attention(width)
        self.root_cross_norm_q = RmsNorm(width)
        self.root_cross_norm_kv = RmsNorm(width)
        self.root_out = mlp(width, width, config.output_size)
        self.joint_out = mlp(width, width, config.output_size)
        self.adaLN_modulation = Modulation(width, 2)
        for last in (self.root_cross_attn.out_proj, self.root_out[-1], self.joint_out[-1]):
            zero_init(last)

    def forward(self, h: Tensor, modulation: Tensor, padding: Tensor | None) -> Tensor:
        rows = modulate(self.norm_final(h), *modulation.unbind(1)).flatten(0, 1)
        root, joints = rows[:, :1], rows[:, 1:]
        query, keys = self.root_cross_norm_q(root), self.root_cross_norm_kv(joints)
        padding = None if padding is None else repeat_each(padding[:, 1:], len(rows))
        root = root + attend_from_one(self.root_cross_attn, query, keys, joints, padding)
        return torch.cat([self.root_out(root), self.joint_out(joints)], dim=1).unflatten(0, h.shape[:2])


class Tadit(nn.Module):
    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        self.config = config
        self.cond_embedder = nn.Linear(config.text_size, config.width)
        self.time_embedder = TimeEmbedder(config)
        self.input_layer = InputLayer(config)
        self.tpos_pool = nn.ModuleDict({"pool": RestSummary(config)})
        self.joint_name_embedder = nn.Linear(config.label_size, config.width)
        self.depth_embedding = nn.Embedding(config.max_depth + 1, config.width)
        self.rope_j = SpectralAngles(config)
        self.transformer_blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.final_layer = FinalLayer(config)
        nn.init.normal_(self.depth_embedding.weight, std=0.02)

    def encode_skeleton(self, topology: Topology) -> SkeletonContext:
        rest = self.input_layer.rest(topology)
        depths = self.depth_embedding(topology.depths.clamp(max=self.config.max_depth))
        graph_bias, spec_rope, conditioner = (self.config.without != part for part in ABLATIONS)
        attentions = [layer for layer in self.modules() if isinstance(layer, GraphAttention)]
        biases = [layer.graph_bias(topology) * graph_bias for layer in attentions]
        if topology.padding is not None:
            biases = [bias.masked_fill(topology.padding[:, None, None, None], -torch.inf) for bias in biases]
        return SkeletonContext(
            rest=rest,
            identity=depths + self.joint_name_embedder(topology.labels),
            summary=self.tpos_pool["pool"](rest, topology.padding) * conditioner,
            rope=make_rope(self.rope_j(topology.spectrum)[:, None, None] * spec_rope),
            biases=biases,
            padding=topology.padding,
        )

    def forward(self, x: Tensor, t: Tensor, text: Tensor, skeleton: SkeletonContext) -> Tensor:
        """x (B, rows, J, input_size), t (B,) and text (B, text_size) give (B, rows, J, output_size)."""
        skeleton = skeleton.for_batch(len(x))
        return self.transform(self.embed(x, skeleton), self.modulations(t, text, skeleton.summary), skeleton)

    def embed(self, x: Tensor, skeleton: SkeletonContext) -> Tensor:
        rest = skeleton.rest[:, None].expand(len(x), -1, -1, -1)
        return torch.cat([rest, self.input_layer(x)], dim=1) + skeleton.identity[:, None]

    def modulations(self, t: Tensor, text: Tensor, summary: Tensor) -> list[Tensor]:
        """For each block, and for the final layer."""
        condition = self.time_embedder(t) + self.cond_embedder(text) + summary
        return [layer(condition) for layer in self.modules() if isinstance(layer, Modulation)]

    def transform(self, h: Tensor, modulations: list[Tensor], skeleton: SkeletonContext) -> Tensor:
        h = self.after_blocks(h, modulations[:-1], skeleton)
        return self.final_layer(h[:, 1:], modulations[-1], skeleton.padding)

    def after_blocks(self, h: Tensor, modulations: list[Tensor], skeleton: SkeletonContext) -> Tensor:
        """Through as many as there are modulations."""
        row_rope = make_rope(time_angles(h.shape[1], self.config, h.device))
        for block, modulation, bias in zip(self.transformer_blocks, modulations, skeleton.biases, strict=False):
            h = block(h, modulation, skeleton.rope, row_rope, bias)
        return h
