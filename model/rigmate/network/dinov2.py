"""DINOv2's encoder, for chosen patches of each picture. A cutout is mostly empty, so this does a third of the work."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

PATCH = 14  # pixels
HEAD_SIZE, EPSILON = 64, 1e-6
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, as the other vision models take too
# A layer's matrices: their names in the checkpoint, and their outputs and inputs in widths.
MATRICES = {
    "qkv": ([f"attention.attention.{kind}" for kind in ("query", "key", "value")], 3, 1),
    "proj": (["attention.output.dense"], 1, 1),
    "up": (["mlp.fc1"], 4, 1),
    "down": (["mlp.fc2"], 1, 4),
}
LAYER_SCALES = {"proj": "layer_scale1.lambda1", "down": "layer_scale2.lambda1"}
Matrices = dict[str, list[Tensor]]  # for each of MATRICES, one for each layer


class LowRankChanges(nn.Module):
    """What training adds to the matrices of the encoder's last layers (LoRA)."""

    def __init__(self, width: int, layers: int, rank: int) -> None:
        super().__init__()
        self.inward, self.outward = nn.ParameterDict(), nn.ParameterDict()
        for name, (_, outputs, inputs) in MATRICES.items():
            self.inward[name] = torch.randn(layers, rank, inputs * width) / (inputs * width) ** 0.5
            self.outward[name] = torch.zeros(layers, outputs * width, rank)

    def forward(self, strength: float | Tensor = 1.0) -> dict[str, Tensor]:
        return {name: strength * self.outward[name] @ self.inward[name] for name in MATRICES}


class Dinov2:
    """From the tensors of a checkpoint in the layout of `transformers`, for pictures of `side` by `side` patches."""

    def __init__(self, tensors: Mapping[str, Tensor], side: int, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype, self._layers = device, dtype, sum(name.endswith(".norm1.weight") for name in tensors)
        own = {name: tensor.to(device, torch.float32) for name, tensor in tensors.items()}

        def stack(*names: str) -> Tensor:
            layers = (f"encoder.layer.{number}" for number in range(self._layers))
            return torch.stack([torch.cat([own[f"{layer}.{name}"] for name in names]) for layer in layers])

        places = own["embeddings.position_embeddings"][0]
        grid = places[1:].T.unflatten(1, (round(len(places[1:]) ** 0.5), -1))[None]
        self._places = F.interpolate(grid.cpu(), (side, side), mode="bicubic")[0].flatten(1).T.to(device, dtype)
        self._summary = (own["embeddings.cls_token"] + places[:1]).to(dtype)
        self._embedding = [own[f"embeddings.patch_embeddings.projection.{kind}"] for kind in ("weight", "bias")]
        self._mean, self._deviation = (255 * places.new_tensor(each)[:, None] for each in (MEAN, DEVIATION))
        self._norms = [[stack(f"norm{number}.{kind}").to(dtype) for kind in ("weight", "bias")] for number in (1, 2)]
        self._last_norm = own["layernorm.weight"].to(dtype), own["layernorm.bias"].to(dtype)
        self._weights, self._scales, self._biases = {}, {}, {}
        for name, (parts, *_) in MATRICES.items():
            self._weights[name], biases = (stack(*(f"{part}.{kind}" for part in parts)) for kind in ("weight", "bias"))
            self._scales[name] = stack(LAYER_SCALES[name]) if name in LAYER_SCALES else torch.ones_like(biases)
            self._biases[name] = (self._scales[name] * biases).to(dtype)

    def merge(self, changes: Mapping[str, Tensor] | None = None) -> Matrices:
        """The matrices to encode with: as they were published, or with changes to the last layers."""
        merged = {}
        for name, weights in self._weights.items():
            scales, first = self._scales[name][..., None], len(weights) - (len(changes[name]) if changes else 0)
            changed = weights[first:] + (changes[name] if changes else 0)
            parts = scales[:first] * weights[:first], scales[first:] * changed
            merged[name] = [matrix for part in parts for matrix in part.to(self.dtype).unbind()]
        return merged

    def encode(self, pixels: Tensor, places: Tensor, matrices: Matrices) -> Tensor:
        """(N, 1 + P, width): the class token, then the patches'.

        Pixels (N, P, 3, PATCH²) run to 255. Places (N, P) are row * side + column, or -1 for padding.
        """
        weight, bias = (each.to(self.dtype) for each in self._embedding)
        h = F.linear(((pixels - self._mean) / self._deviation).flatten(2).to(self.dtype), weight.flatten(1), bias)
        h = torch.cat([self._summary.expand(len(h), -1, -1), h + self._places[places]], 1)
        is_shown = F.pad(places >= 0, (1, 0), value=True)[:, None, None]

        def apply(name: str, layer: int, h: Tensor) -> Tensor:
            return F.linear(h, matrices[name][layer], self._biases[name][layer])

        for layer in range(self._layers):
            first, second = ((weights[layer], biases[layer]) for weights, biases in self._norms)
            parts = apply("qkv", layer, _norm(h, *first)).unflatten(-1, (3, -1, HEAD_SIZE)).unbind(2)
            q, k, v = (each.transpose(1, 2) for each in parts)
            h = h + apply("proj", layer, F.scaled_dot_product_attention(q, k, v, is_shown).transpose(1, 2).flatten(2))
            h = h + apply("down", layer, F.gelu(apply("up", layer, _norm(h, *second))))
        return _norm(h, *self._last_norm)


def _norm(h: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.layer_norm(h, h.shape[-1:], weight, bias, EPSILON)
