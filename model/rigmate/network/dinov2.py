"""DINOv2's encoder, for chosen patches of each picture. A cutout is mostly empty, so this does a third of the work."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

PATCH = 14  # pixels
HEAD_SIZE, EPSILON = 64, 1e-6
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, as the other vision models take too


class Dinov2:
    """From the tensors of a checkpoint in the layout of `transformers`, for pictures of `side` by `side` patches."""

    def __init__(self, tensors: Mapping[str, Tensor], side: int, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        places = tensors["embeddings.position_embeddings"][0]
        grid = places[1:].T.unflatten(1, (round(len(places[1:]) ** 0.5), -1))[None]
        self._places = F.interpolate(grid, (side, side), mode="bicubic")[0].flatten(1).T.to(device)
        self._summary = (tensors["embeddings.cls_token"][0] + places[:1]).to(device)
        self._layers = sum(name.endswith(".norm1.weight") for name in tensors)
        self._tensors = {
            name: tensor.to(device, torch.float32 if "norm" in name else dtype) for name, tensor in tensors.items()
        }

    @torch.no_grad()
    def encode(self, pictures: Tensor, is_chosen: Tensor) -> list[Tensor]:
        """Pictures (N, H, W, 3) from 0 to 255 and flags (N, patches) give each one's class token, then its patches'."""
        pictures, is_chosen = pictures.to(self.device), is_chosen.to(self.device)
        pixels = pictures.unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH).flatten(1, 2)[is_chosen] / 255
        pixels = (pixels - pixels.new_tensor(MEAN)[:, None, None]) / pixels.new_tensor(DEVIATION)[:, None, None]
        patches = self._linear("embeddings.patch_embeddings.projection", pixels.flatten(1))
        patches = (patches + self._places[is_chosen.nonzero()[:, 1]]).split(is_chosen.sum(1).tolist())
        h = torch.cat([part for each in patches for part in (self._summary, each)])
        counts = [len(each) + 1 for each in patches]
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attend(f"{layer}.attention", self._norm(f"{layer}.norm1", h), counts)
            h.addcmul_(attended, self._tensors[f"{layer}.layer_scale1.lambda1"])
            hidden = F.gelu(self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.norm2", h)))
            h.addcmul_(self._linear(f"{layer}.mlp.fc2", hidden), self._tensors[f"{layer}.layer_scale2.lambda1"])
        return list(self._norm("layernorm", h).split(counts))

    def _attend(self, name: str, h: Tensor, counts: list[int]) -> Tensor:
        h = h.to(self.dtype)
        heads = (self._linear(f"{name}.attention.{kind}", h) for kind in ("query", "key", "value"))
        parts = (each.unflatten(1, (-1, HEAD_SIZE)).transpose(0, 1)[None].split(counts, dim=2) for each in heads)
        attended = [F.scaled_dot_product_attention(*each)[0].transpose(0, 1) for each in zip(*parts, strict=True)]
        return self._linear(f"{name}.output.dense", torch.cat(attended).flatten(1))

    def _linear(self, name: str, h: Tensor) -> Tensor:
        return F.linear(h.to(self.dtype), self._tensors[f"{name}.weight"].flatten(1), self._tensors[f"{name}.bias"])

    def _norm(self, name: str, h: Tensor) -> Tensor:
        return F.layer_norm(h, h.shape[-1:], self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"], EPSILON)
