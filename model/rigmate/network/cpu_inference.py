"""Makes a trained network quicker to run: lower precision for its large matrices and, on a CPU, packed blocks.

A CPU multiplies matrices so quickly that the steps between them cost half as much again, unless those stay in its
cache. So the grid is worked through a few lines at a time, and in place.
"""

import math
import warnings
from enum import StrEnum

import torch
from torch import Tensor, nn

from ..core.errors import ModelError
from .attention import Attention, Rope, attend
from .layers import EPSILON, GatedMlp, RmsNorm
from .tadit import Block, Tadit
from .tensors import pad_to

ALIGNMENT = 32
USUAL_TOKENS = 512  # in one product; oneDNN lays the weights out for about so many
IN_ATTENTION = ("s_attn.qkv", "s_attn.proj", "t_attn.qkv", "t_attn.proj")
LARGE = (*IN_ATTENTION, "mlp.w12", "mlp.w3")
VALUES_PER_CORE = 250_000  # in the lines that are worked on at once


class Precision(StrEnum):
    AUTO = "auto"  # bfloat16 on a GPU that has it, else float32
    FLOAT32 = "float32"
    INT8 = "int8"


class OneDnnLinear(nn.Module):
    """PyTorch's usual library for float32, MKL, uses under half the power of an AMD processor."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_TOKENS), bias

    @staticmethod
    def is_available() -> bool:
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        return is_x86 and all(
            hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise")
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")


class OneDnnGatedMlp(nn.Module):
    """The hidden values are gated as they leave the products."""

    def __init__(self, layer: GatedMlp) -> None:
        super().__init__()
        self.gate, self.value = map(OneDnnLinear, layer.w12.weight.chunk(2), layer.w12.bias.chunk(2))
        self.output = OneDnnLinear(layer.w3.weight, layer.w3.bias)

    def forward(self, x: Tensor) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise
        gate = product(x, self.gate.weight, self.gate.bias, "swish", [], "")
        return self.output(product.binary(x, gate, self.value.weight, self.value.bias, "mul"))


class PackedBlock(nn.Module):
    """Gives what its block gave."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block
        self.across_joints, self.across_rows = PackedAttention(block.s_attn), PackedAttention(block.t_attn)

    def forward(self, h: Tensor, modulation: Tensor, joint_rope: Rope, row_rope: Rope, bias: Tensor) -> Tensor:
        h, (for_joints, for_rows, for_tokens) = h.clone(), modulation.chunk(3, 1)
        _add_to(h, self.block.norm_s, for_joints, self.across_joints, _as_complex(joint_rope)[:, :, 0], bias)
        _add_to(h.transpose(1, 2), self.block.norm_t, for_rows, self.across_rows, _as_complex(row_rope))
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

    def forward(self, x: Tensor, rope: Tensor, bias: Tensor | None = None) -> Tensor:
        parts = self.attention.qkv(x).unflatten(-1, (3, self.attention.heads, -1))
        turned = parts[..., :2, :, :]
        turned.mul_(_inverse_rms(turned)).mul_(self.norms)
        torch.view_as_complex(turned.unflatten(-1, (-1, 2))).mul_(rope[..., None, None, :])
        q, k, v = parts.permute(3, 0, 1, 4, 2, 5)
        return self.attention.proj(attend(q, k, v, bias).transpose(2, 3).reshape(x.shape))


def pack_for_cpu(network: Tadit, precision: Precision = Precision.FLOAT32) -> None:
    """Afterwards the network cannot be trained, copied, saved or moved."""
    blocks = [PackedBlock(block) for block in _blocks(network)]
    network.transformer_blocks = nn.ModuleList(blocks)
    if precision == Precision.INT8:
        to_int8(network)
    elif OneDnnLinear.is_available():
        to_onednn(network)


def pad_mlps(network: Tadit) -> None:
    """Pads the feed-forward layers with zeros. UniMate's are 1,365 wide, which suits no vector unit."""
    for layer in (block.mlp for block in _blocks(network)):
        size = -(-layer.w3.in_features // ALIGNMENT) * ALIGNMENT
        for halves in (layer.w12.weight, layer.w12.bias):
            halves.data = pad_to(halves.data.unflatten(0, (2, -1)), size, 1).flatten(0, 1)
        layer.w3.weight.data = pad_to(layer.w3.weight.data, size, 1)
        layer.w3.in_features, layer.w12.out_features = size, 2 * size


def to_bfloat16(network: Tadit) -> None:
    for block in _blocks(network):
        for name in LARGE:
            block.get_submodule(name).bfloat16()


def to_onednn(network: Tadit) -> None:
    places: list[tuple[nn.Module, str]] = [(block, name) for block in _blocks(network) for name in IN_ATTENTION]
    places += [(network.input_layer, "joint_x_embedder.2"), (network.final_layer, "joint_out.0")]
    for owner, name in places:
        owner.set_submodule(name, OneDnnLinear(*owner.get_submodule(name).parameters()))
    for block in _blocks(network):
        block.set_submodule("mlp", OneDnnGatedMlp(block.mlp))


def to_int8(network: Tadit) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):  # PyTorch means to move this into a package of its own
            from torch.ao import quantization

            layers = dict.fromkeys(LARGE, quantization.per_channel_dynamic_qconfig)
            for block in _blocks(network):
                quantization.quantize_dynamic(block, layers, inplace=True)
    except (ImportError, AttributeError, RuntimeError) as error:
        raise ModelError(f"This PyTorch ({torch.__version__}) cannot run int8 on this CPU.") from error


def _add_to(grid: Tensor, norm: RmsNorm, modulation: Tensor, layer: nn.Module, *arguments: Tensor) -> None:
    """Adds what the layer makes of the grid's lines."""
    shift, scale, gate = modulation.unbind(1)
    scale = (1 + scale) * norm.weight
    for lines in grid.chunk(math.ceil(grid.numel() / (VALUES_PER_CORE * torch.get_num_threads())), 1):
        x = torch.mul(lines, _inverse_rms(lines), out=lines.new_empty(lines.shape))  # contiguous from here on
        lines.addcmul_(gate, layer(torch.addcmul(shift, x, scale, out=x), *arguments))


def _as_complex(rope: Rope) -> Tensor:
    cos, sin = (part.chunk(2, -1)[1] for part in rope)
    return torch.complex(cos, sin)


def _inverse_rms(x: Tensor) -> Tensor:
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_().div_(x.shape[-1]).add_(EPSILON).rsqrt_()


def _blocks(network: nn.Module) -> list[Block]:
    return [layer for layer in network.modules() if isinstance(layer, Block)]
