"""A trained network's blocks, rearranged for a CPU.

A CPU multiplies matrices so quickly that the steps between them cost half as much again, unless those stay in its
cache. So the grid is worked through a few lines at a time, and in place.
"""

import math

import torch
from torch import Tensor, nn

from .attention import Attention, Turn, attend
from .layers import EPSILON, RmsNorm
from .precision import OneDnnLinear, Precision, to_int8, to_onednn
from .tadit import Block, Tadit

VALUES_PER_CORE = 250_000  # in the lines that are worked on at once


def pack(network: Tadit, precision: Precision = Precision.FLOAT32) -> None:
    """Afterwards the network cannot be trained, copied, saved or moved."""
    blocks = [PackedBlock(block) for block in network.modules() if isinstance(block, Block)]
    network.transformer_blocks = nn.ModuleList(blocks)
    if precision == Precision.INT8:
        to_int8(network)
    elif OneDnnLinear.is_available():
        to_onednn(network)


class PackedBlock(nn.Module):
    """Gives what its block gave."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block
        self.across_joints, self.across_rows = PackedAttention(block.s_attn), PackedAttention(block.t_attn)

    def forward(self, h: Tensor, modulation: Tensor, joint_turn: Turn, row_turn: Turn, bias: Tensor) -> Tensor:
        h, (for_joints, for_rows, for_tokens) = h.clone(), modulation.chunk(3, 1)
        _add_to(h, self.block.norm_s, for_joints, self.across_joints, _as_complex(joint_turn)[:, :, 0], bias)
        _add_to(h.transpose(1, 2), self.block.norm_t, for_rows, self.across_rows, _as_complex(row_turn))
        _add_to(h, self.block.norm_mlp, for_tokens, self.block.mlp)
        return h


class PackedAttention(nn.Module):
    """The channels that RoPE pairs are put side by side, so that turning them is one complex product."""

    def __init__(self, attention: Attention) -> None:
        super().__init__()
        self.attention = attention
        norms = torch.stack([attention.q_norm.weight, attention.k_norm.weight])
        paired = torch.arange(norms.shape[1]).view(2, -1).T.flatten()
        self.norms = norms[:, None, paired].repeat(1, attention.heads, 1)
        order = torch.arange(attention.qkv.out_features).view(3, attention.heads, -1)
        order[:2] = order[:2, :, paired]
        for parameter in attention.qkv.parameters():
            parameter.data = parameter.data[order.flatten()]

    def forward(self, x: Tensor, turn: Tensor, bias: Tensor | None = None) -> Tensor:
        parts = self.attention.qkv(x).unflatten(-1, (3, self.attention.heads, -1))
        turned = parts[..., :2, :, :]
        turned.mul_(_inverse_rms(turned)).mul_(self.norms)
        torch.view_as_complex(turned.unflatten(-1, (-1, 2))).mul_(turn[..., None, None, :])
        q, k, v = parts.permute(3, 0, 1, 4, 2, 5)
        return self.attention.proj(attend(q, k, v, bias).transpose(2, 3).reshape(x.shape))


def _add_to(grid: Tensor, norm: RmsNorm, modulation: Tensor, layer: nn.Module, *arguments: Tensor) -> None:
    """Adds what the layer makes of the grid's lines."""
    shift, scale, gate = modulation.unbind(1)
    scale = (1 + scale) * norm.weight
    for lines in grid.chunk(math.ceil(grid.numel() / (VALUES_PER_CORE * torch.get_num_threads())), 1):
        x = torch.mul(lines, _inverse_rms(lines), out=lines.new_empty(lines.shape))  # contiguous from here on
        lines.addcmul_(gate, layer(torch.addcmul(shift, x, scale, out=x), *arguments))


def _as_complex(turn: Turn) -> Tensor:
    cos, sin = (part.chunk(2, -1)[1] for part in turn)
    return torch.complex(cos, sin)


def _inverse_rms(x: Tensor) -> Tensor:
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_().div_(x.shape[-1]).add_(EPSILON).rsqrt_()
