"""Finds people, animals and other things in a frame, with DETR."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..core.progress import Progress
from ..models.pretrained import Pretrained
from ..models.video.kinds import KIND_OF_LABEL
from ..network.device import choose_precision
from .boxes import Box, Pixels, frame_box, scale
from .loading import load_network, normalise

DETECTOR = Pretrained("facebook/detr-resnet-50", "detector", 167)
PIXELS = 640 * 480  # that it is shown
LEAST_SCORE = 0.3
# The checkpoint names its ResNet's weights as timm does. Transformers' own ResNet is the same network.
RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{
        rf"model\.layer{stage + 1}\.(\d+)\.{old}\.": rf"model.encoder.stages.{stage}.layers.\1.{new}."
        for stage in range(4)
        for old, new in [
            (r"downsample\.0", "shortcut.convolution"),
            (r"downsample\.1", "shortcut.normalization"),
            *((f"conv{layer + 1}", f"layer.{layer}.convolution") for layer in range(3)),
            *((f"bn{layer + 1}", f"layer.{layer}.normalization") for layer in range(3)),
        ]
    },
}


@dataclass(frozen=True, eq=False)
class Detection:
    """`creature` is how likely it is a person or any animal: an unknown animal is spread over several known ones."""

    box: Box
    label: str
    score: float  # how likely it is anything at all
    creature: float


class Detector:
    def __init__(self, device: torch.device, progress: Progress) -> None:
        self._network = load_network(DETECTOR, partial(_read, dtype=choose_precision(device)), device, progress)

    @torch.inference_mode()
    def detect(self, pixels: Pixels) -> list[Detection]:
        found = self._network(pixel_values=normalise(scale(pixels, PIXELS), self._network))
        chances = found.logits[0].float().softmax(-1)[:, :-1].cpu().numpy()
        middles, sizes = np.split(found.pred_boxes[0].double().cpu().numpy(), 2, axis=1)
        boxes = np.hstack([middles - sizes / 2, middles + sizes / 2]).clip(0, 1) * np.tile(frame_box(pixels)[2:], 2)
        config = self._network.config
        creatures = chances[:, [config.label2id[name] for name in KIND_OF_LABEL]].sum(1)
        return [
            Detection(box, config.id2label[int(chance.argmax())], float(chance.sum()), float(creature))
            for box, chance, creature in zip(boxes, chances, creatures, strict=True)
            if chance.sum() >= LEAST_SCORE
        ]


def _read(folder: Path, dtype: torch.dtype) -> Any:
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    settings = json.loads((folder / "config.json").read_bytes())
    del settings["backbone"]
    config = DetrConfig(**settings, backbone_config=ResNetConfig.from_dict({"out_features": ["stage4"]}))
    loaded: Any = DetrForObjectDetection.from_pretrained(
        folder, config=config, dtype=dtype, key_mapping=RESNET_NAMES, local_files_only=True, output_loading_info=True
    )
    network, report = loaded
    if report["missing_keys"]:
        raise ValueError(f"it lacks {min(report['missing_keys'])}")
    return network
