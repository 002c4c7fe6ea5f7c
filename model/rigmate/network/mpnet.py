"""MPNet's forward pass, because importing transformers takes seconds. Names in quotes are those of its checkpoints."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

MAX_DISTANCE = 128  # in tokens; those farther apart share one attention bias
HAS_ONEDNN = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
LAYER_PARTS = (
    *(f"attention.attn.{name}" for name in "qkvo"),
    *("attention.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
)

Affine = tuple[Tensor, Tensor]
"""A weight and a bias."""


@dataclass(frozen=True)
class Layer:
    query: Affine
    key: Affine
    value: Affine
    attention_output: Affine
    attention_norm: Affine
    mlp_input: Affine
    mlp_output: Affine
    mlp_norm: Affine


class Mpnet:
    """The weights stay mapped from their file, so most of the vocabulary is never read."""

    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        weights = load_file(folder / "model.safetensors")

        def affine(name: str) -> Affine:
            return weights[f"{name}.weight"].float(), weights[f"{name}.bias"].float()

        self.piece_embeddings = weights["embeddings.word_embeddings.weight"].float()
        self._positions = weights["embeddings.position_embeddings.weight"][config["pad_token_id"] + 1 :].float()
        self._input_norm = affine("embeddings.LayerNorm")
        self._biases = weights["encoder.relative_attention_bias.weight"].float()  # (buckets, heads)
        self._layers = [
            Layer(*(affine(f"encoder.layer.{index}.{part}") for part in LAYER_PARTS))
            for index in range(config["num_hidden_layers"])
        ]
        self._epsilon = config["layer_norm_eps"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(len(self._positions))

    def pieces(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def means(self, texts: Sequence[str]) -> Tensor:
        """The texts' tokens are laid end to end, and padded only for attention."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        lengths = [len(each) for each in tokens]
        is_real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        bias = self._position_bias(max(lengths)).where(is_real[:, None, None], -torch.inf)

        x = self.piece_embeddings[[token for each in tokens for token in each]]
        x = self._normalise(x + self._positions[is_real.nonzero()[:, 1]], self._input_norm)
        for layer in self._layers:
            x = self._normalise(x + _attend(x, layer, is_real, bias), layer.attention_norm)
            hidden = functional.gelu(_linear(x, *layer.mlp_input))
            x = self._normalise(x + _linear(hidden, *layer.mlp_output), layer.mlp_norm)
        return torch.stack([states.mean(0) for states in x.split(lengths)])

    def _normalise(self, x: Tensor, norm: Affine) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *norm, self._epsilon)

    def _position_bias(self, length: int) -> Tensor:
        """(heads, length, length). As in T5, each direction has exact buckets, then logarithmic ones."""
        per_direction, exact = len(self._biases) // 2, len(self._biases) // 4
        offsets = torch.arange(length) - torch.arange(length)[:, None]
        distances = offsets.abs()
        share = torch.log(distances.clamp(min=exact) / exact) / math.log(MAX_DISTANCE / exact)
        far = (exact + (share * (per_direction - exact)).long()).clamp(max=per_direction - 1)
        return self._biases[distances.where(distances < exact, far) + per_direction * (offsets > 0)].permute(2, 0, 1)


def _attend(x: Tensor, layer: Layer, is_real: Tensor, bias: Tensor) -> Tensor:
    """`x` is (tokens, size), `is_real` (texts, length) and `bias` (texts, heads, length, length)."""
    padded = x.new_zeros(*is_real.shape, 3, x.shape[1])
    padded[is_real] = torch.stack([_linear(x, *part) for part in (layer.query, layer.key, layer.value)], 1)
    q, k, v = padded.view(*is_real.shape, 3, bias.shape[1], -1).permute(2, 0, 3, 1, 4)
    attended = (q @ k.mT / math.sqrt(q.shape[-1]) + bias).softmax(-1) @ v
    return _linear(attended.transpose(1, 2)[is_real].flatten(1), *layer.attention_output)


def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if not HAS_ONEDNN:
        return functional.linear(x, weight, bias)
    # oneDNN repacks its second matrix at every call. With the few tokens there, the weights are read once, in place.
    return torch.ops.mkldnn._linear_pointwise(weight, x, None, "none", [], "").T.contiguous().add_(bias)
