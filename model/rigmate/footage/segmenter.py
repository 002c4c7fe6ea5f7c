"""Cuts a subject out of a square picture with SAM 2: from a box or a point, or from its memory of earlier pictures.

Transformers' own video session keeps every frame, and attends to seven memories. This keeps only what it attends to.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ..core.arrays import Floats
from ..core.progress import Progress
from ..models.pretrained import Pretrained
from ..network.cpu_inference import OneDnnLinear
from ..network.device import choose_precision
from .boxes import Box, Pixels
from .hiera import PictureEncoder, attend
from .loading import load_network, normalise

SEGMENTER = Pretrained("facebook/sam2.1-hiera-tiny", "segmenter", 156)
SIZE = 448  # pixels: a fifth of the cost of its own 1024. At 384, legs are lost and the gaps between them filled
GRID = SIZE // 16
MAX_POINTERS = 16
PLAIN_ATTENTION = "rigmate_plain"
POINT, BOX_CORNERS, NO_POINT = [1], [2, 3], [-1]  # the prompt encoder's labels

Logits = NDArray[np.float32]  # positive on the subject


@dataclass(frozen=True, eq=False)
class Features:
    fine: list[Tensor]  # (1, channels, side, side) at a quarter and an eighth of the size
    coarse: Tensor  # (GRID², 1, channels)
    places: Tensor  # likewise


@dataclass(frozen=True, eq=False)
class Segment:
    logits: Logits  # (SIZE / 4, SIZE / 4)
    quality: float  # the overlap with the true mask that the network expects
    is_present: bool
    pointer: Tensor  # what the subject is like


@dataclass(frozen=True, eq=False)
class Memory:
    tokens: Tensor  # (GRID², 1, channels)
    places: Tensor
    pointer: Tensor


class Segmenter:
    def __init__(self, device: torch.device, progress: Progress) -> None:
        self._network = load_network(SEGMENTER, partial(_read, device=device), device, progress)
        self._places = self._network.get_image_wide_positional_embeddings()

    @torch.inference_mode()
    def encode(self, picture: Pixels) -> Features:
        encoder = self._network.picture_encoder
        *fine, coarse = encoder(normalise(picture, self._network))
        return Features(fine, _to_tokens(coarse), _to_tokens(encoder.places))

    @torch.inference_mode()
    def segment(self, features: Features, box: Box | None, points: Sequence[Floats] = ()) -> list[Segment]:
        """Three readings, such as a pocket, a shirt and a person. Places are from 0 to 1 across the picture."""
        corners = [] if box is None else list(box.reshape(2, 2))
        labels = BOX_CORNERS[: len(corners)] + POINT * len(points)
        tokens = features.coarse + self._network.no_memory_embedding
        return self._decode(features, tokens, np.array([*corners, *points]), labels)

    @torch.inference_mode()
    def follow(
        self, features: Features, first: Memory, recent: Sequence[Memory], pointers: Sequence[Tensor]
    ) -> list[Segment]:
        """Three readings of the subject that is remembered. In `recent` and `pointers` the latest comes first."""
        from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

        network = self._network
        ages = network.memory_temporal_positional_encoding
        tokens = [first.tokens, *(memory.tokens for memory in recent)]
        places = [first.places + ages[-1], *(memory.places + ages[age] for age, memory in enumerate(recent))]
        stacked = torch.stack([*pointers, first.pointer])
        times = torch.arange(1, len(stacked) + 1, device=network.device) / (MAX_POINTERS - 1)
        encoded = get_1d_sine_pe(times, network.hidden_dim).to(network.dtype)
        pieces = network.hidden_dim // network.mem_dim
        tokens.append(stacked.reshape(-1, 1, network.mem_dim))
        places.append(
            network.temporal_positional_encoding_projection_layer(encoded).repeat_interleave(pieces, 0)[:, None]
        )
        attended = network.memory_attention(
            features.coarse, torch.cat(tokens), features.places, torch.cat(places), len(tokens[-1])
        )
        return self._decode(features, attended.reshape(features.coarse.shape), np.zeros((1, 2)), NO_POINT)

    @torch.inference_mode()
    def remember(self, features: Features, segment: Segment, is_certain: bool = False) -> Memory:
        network, config = self._network, self._network.config
        logits = functional.interpolate(torch.tensor(segment.logits)[None, None], (SIZE, SIZE), mode="bilinear")
        chances = (logits > 0).float() if is_certain else logits.sigmoid()
        mask = chances * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        maps = network.memory_encoder(_to_map(features.coarse), mask.to(features.coarse))
        tokens, places = (_to_tokens(each).to(network.dtype) for each in maps)
        return Memory(tokens, places, segment.pointer)

    def _decode(self, features: Features, tokens: Tensor, points: Floats, labels: list[int]) -> list[Segment]:
        network = self._network
        sparse, dense = network.prompt_encoder(
            input_points=torch.tensor(points * SIZE, dtype=torch.float32, device=network.device)[None, None],
            input_labels=torch.tensor(labels, device=network.device)[None, None],
            input_boxes=None,
            input_masks=None,
        )
        masks, qualities, outputs, presence = network.mask_decoder(
            image_embeddings=_to_map(tokens),
            image_positional_embeddings=self._places,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=features.fine,
        )
        readings = zip(masks[0, 0], qualities[0, 0], network.object_pointer_proj(outputs[0, 0]), strict=True)
        return [
            Segment(mask.float().cpu().numpy(), float(quality), bool(presence > 0), pointer)
            for mask, quality, pointer in readings
        ]


def _to_tokens(maps: Tensor) -> Tensor:
    return maps.flatten(2).permute(2, 0, 1)


def _to_map(tokens: Tensor) -> Tensor:
    side = round(len(tokens) ** 0.5)
    return tokens.permute(1, 2, 0).reshape(1, -1, side, side)


def _read(folder: Path, device: torch.device) -> Any:
    from transformers import AttentionInterface, Sam2VideoConfig, Sam2VideoModel

    config: Any = Sam2VideoConfig.from_pretrained(folder, local_files_only=True)
    config.image_size = config.prompt_encoder_config.image_size = SIZE
    config.memory_attention_rope_feat_sizes = [GRID, GRID]
    AttentionInterface.register(PLAIN_ATTENTION, attend)
    network = Sam2VideoModel.from_pretrained(
        folder,
        config=config,
        dtype=choose_precision(device),
        attn_implementation=PLAIN_ATTENTION,
        local_files_only=True,
    )
    network.picture_encoder = PictureEncoder(network.requires_grad_(False), SIZE)
    if device.type == "cpu" and OneDnnLinear.is_available():
        for part in (network.picture_encoder, network.memory_attention):
            for name, layer in list(part.named_modules()):
                if isinstance(layer, torch.nn.Linear):
                    part.set_submodule(name, OneDnnLinear(layer.weight, layer.bias))
    return network
