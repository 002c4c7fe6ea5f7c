"""Makes a trained network's large matrices quicker to multiply."""

import warnings
from enum import StrEnum

import torch
from torch import Tensor, nn

from ..core.errors import ModelError
from .layers import GatedMlp
from .tadit import Block, Tadit
from .tensors import padded

ALIGNMENT = 32
USUAL_TOKENS = 512  # in one product; oneDNN lays the weights out for about so many
IN_ATTENTION = ("s_attn.qkv", "s_attn.proj", "t_attn.qkv", "t_attn.proj")
LARGE = (*IN_ATTENTION, "mlp.w12", "mlp.w3")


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


def align(network: Tadit) -> None:
    """Pads the feed-forward layers with zeros. UniMate's are 1,365 wide, which suits no vector unit."""
    for layer in (block.mlp for block in _blocks(network)):
        size = -(-layer.w3.in_features // ALIGNMENT) * ALIGNMENT
        for halves in (layer.w12.weight, layer.w12.bias):
            halves.data = padded(halves.data.unflatten(0, (2, -1)), size, 1).flatten(0, 1)
        layer.w3.weight.data = padded(layer.w3.weight.data, size, 1)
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


def _blocks(network: nn.Module) -> list[Block]:
    return [layer for layer in network.modules() if isinstance(layer, Block)]
