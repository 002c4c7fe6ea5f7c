"""A cutout as the pose network sees it: DINOv2's features and the outline, for each patch that the subject touches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ...core.arrays import Bools
from ...core.progress import Progress, silent
from ...core.video import CUTOUT_SIZE
from ...network.device import choose_precision
from ...network.dinov2 import PATCH, Dinov2
from ...network.tensors import pad_to
from ..pretrained import WEIGHTS, Pretrained, fetch_pretrained, reading_pretrained

IMAGE_ENCODER = Pretrained("facebook/dinov2-small", "image encoder", 88)
SIDE = CUTOUT_SIZE // PATCH
FEATURE_SIZE, OUTLINE_SIZE = 384, (PATCH // 2) ** 2
GREY = 128
FEATURE_STEP = 0.1  # features are kept in a byte each
FEWEST_PIXELS, ROUND_SIZE = 3, 8


@dataclass(frozen=True)
class Patches:
    """P patches of one cutout, or (N, P) of several.

    summary   (FEATURE_SIZE,) the class token
    features  (P, FEATURE_SIZE) in steps of FEATURE_STEP
    outlines  (P, OUTLINE_SIZE) how many of each 2 by 2 pixels are the subject's
    places    (P,) row * SIDE + column; -1 for padding
    """

    summary: Tensor
    features: Tensor
    outlines: Tensor
    places: Tensor

    @classmethod
    def stack(cls, cutouts: Sequence["Patches"]) -> "Patches":
        size = round_up(max(len(each.places) for each in cutouts))
        return cls(
            torch.stack([each.summary for each in cutouts]),
            torch.stack([pad_to(each.features, size, 0) for each in cutouts]),
            torch.stack([pad_to(each.outlines, size, 0) for each in cutouts]),
            torch.stack([pad_to(each.places + 1, size, 0) for each in cutouts]) - 1,
        )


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


def encode_cutouts(encoder: Dinov2, pictures: np.ndarray, masks: Bools) -> list[Patches]:
    """All but the subject is grey to the encoder: it is the background that makes footage unlike a render."""
    shown = torch.from_numpy(np.where(masks[..., None], pictures, np.uint8(GREY)))
    pixels = masks.view(np.uint8)
    quads = pixels[:, ::2, ::2] + pixels[:, 1::2, ::2] + pixels[:, ::2, 1::2] + pixels[:, 1::2, 1::2]
    outlines = torch.from_numpy(quads).unfold(1, PATCH // 2, PATCH // 2).unfold(2, PATCH // 2, PATCH // 2)
    outlines = outlines.reshape(len(masks), SIDE * SIDE, OUTLINE_SIZE)
    is_chosen = outlines.sum(-1) >= FEWEST_PIXELS
    is_chosen[:, 0] |= ~is_chosen.any(1)  # attention needs something to attend to
    tokens = (
        (each / FEATURE_STEP).round().clamp(-127, 127).to("cpu", torch.int8)
        for each in encoder.encode(shown, is_chosen)
    )
    return [
        Patches(own[0], own[1:], outline[chosen], chosen.nonzero()[:, 0].short())
        for own, outline, chosen in zip(tokens, outlines, is_chosen, strict=True)
    ]
