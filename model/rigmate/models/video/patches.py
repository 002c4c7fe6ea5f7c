"""The patches of a cutout that its subject touches. The pose network sees their outlines and DINOv2's features."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from ...core.progress import Progress, silent
from ...core.video import CUTOUT_SIZE
from ...network.device import choose_precision
from ...network.dinov2 import PATCH, Dinov2, Matrices
from ...network.pose_network import Pictures
from ..pretrained import WEIGHTS, Pretrained, fetch_pretrained, reading_pretrained

IMAGE_ENCODER = Pretrained("facebook/dinov2-small", "image encoder", 88)
SIDE = CUTOUT_SIZE // PATCH
FEATURE_SIZE, OUTLINE_SIZE = 384, (PATCH // 2) ** 2
FEATURE_UNIT = 2.3  # about the size of the encoder's features
GREY = 128
FEWEST_PIXELS, ROUND_SIZE = 3, 8


@dataclass(frozen=True)
class Patches:
    """P patches of each of N cutouts.

    pixels    (N, P, 3, PATCH²) bytes
    outlines  (N, P, OUTLINE_SIZE) how many of each 2 by 2 pixels are the subject's
    places    (N, P) row * SIDE + column; -1 for padding
    """

    pixels: Tensor
    outlines: Tensor
    places: Tensor

    @classmethod
    def cut(cls, pictures: Tensor, masks: Tensor, size: int | None = None) -> "Patches":
        """From bytes (N, H, W, 3). All but the subject is made grey: the background makes footage unlike a render.

        If `size` is given, a cutout that has more patches keeps so many, at random.
        """
        shown = torch.where(masks[..., None], pictures, GREY).unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH)
        quads = masks.view(len(masks), SIDE, PATCH // 2, 2, SIDE, PATCH // 2, 2).sum((3, 6), dtype=torch.uint8)
        outlines = quads.transpose(2, 3).reshape(len(masks), SIDE * SIDE, OUTLINE_SIZE)
        is_left_out = outlines.sum(-1) < FEWEST_PIXELS
        is_left_out[:, 0] &= ~is_left_out.all(1)  # attention needs something to attend to
        ranks = is_left_out + (torch.rand(is_left_out.shape, device=masks.device) if size else 0)
        order = ranks.argsort(dim=1, stable=True)[:, : size or round_up(int((~is_left_out).sum(1).max()))]
        rows = torch.arange(len(masks), device=masks.device)[:, None]
        pixels = shown[rows, order // SIDE, order % SIDE].flatten(-2)
        return cls(pixels, outlines[rows, order], order.masked_fill(is_left_out[rows, order], -1))

    def encode(self, encoder: Dinov2, matrices: Matrices) -> Pictures:
        tokens = encoder.encode(self.pixels, self.places, matrices) / FEATURE_UNIT
        patches = torch.cat([tokens[:, 1:], self.outlines.to(tokens) / 2 - 1], -1)
        middles = (torch.stack([self.places % SIDE, self.places // SIDE], -1) + 0.5) * 2 / SIDE - 1
        return Pictures(tokens[:, 0].clone(), patches, middles, self.places < 0)


def round_up(tokens: int) -> int:
    """Each new shape costs a new kernel, on a CPU too."""
    return -(-tokens // ROUND_SIZE) * ROUND_SIZE


def load_image_encoder(device: torch.device, progress: Progress = silent) -> Dinov2:
    return _read_encoder(fetch_pretrained(IMAGE_ENCODER, progress), device)


@cache
def _read_encoder(folder: Path, device: torch.device) -> Dinov2:
    with reading_pretrained(IMAGE_ENCODER, folder):
        tensors = safetensors.torch.load_file(folder / WEIGHTS)
    return Dinov2(tensors, SIDE, device, choose_precision(device))
