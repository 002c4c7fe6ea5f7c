"""Loads a vision model through Transformers, and prepares pictures for it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.progress import Progress
from ..models.pretrained import Pretrained, fetch_pretrained, reading_pretrained
from ..network.dinov2 import DEVIATION, MEAN
from .boxes import Pixels

_loaded: dict[tuple[Pretrained, torch.device], Any] = {}


def load_network(model: Pretrained, read: Callable[[Path], Any], device: torch.device, progress: Progress) -> Any:
    """Once for each device. `read` makes the network from its folder."""
    if (model, device) not in _loaded:
        folder = fetch_pretrained(model, progress)
        progress(f"Loading the {model.title}", 0.0)
        from transformers import logging  # takes seconds

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        with reading_pretrained(model, folder):
            network = read(folder)
        _loaded[model, device] = network.eval().requires_grad_(False).to(device)
    return _loaded[model, device]


def normalise(pixels: Pixels, network: Any) -> Tensor:
    """(1, 3, height, width), where the network is and in its precision."""
    colours = (torch.tensor(pixels) / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
    return colours[None].permute(0, 3, 1, 2).to(network.device, network.dtype)
