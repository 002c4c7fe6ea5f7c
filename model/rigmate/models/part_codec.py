"""The part-token autoencoder on bodies and clips, and its folder: config.json and weights.safetensors."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import torch

from ..anatomy.body import Body
from ..core.arrays import Floats
from ..core.errors import ModelError
from ..formats.disk import make_folder, write_atomically
from ..network.part_vqvae import PartAutoencoder, PartsConfig, PartSkeleton
from . import features
from .builtin.checkpoint import CONFIG, WEIGHTS, damage_error
from .tensor_file import CHECKSUMS, SETTLING_STEPS, DamagedFileError, find_zero_tensors, read_tensors, write_tensors

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("part_weights")
DEFAULT_CONFIG = PartsConfig(features.CHANNELS, features.REST_SIZE, features.LABEL_SIZE)
WINDOW = 24  # frames
HOP = 7  # so that the windows' rows do not line up, and their seams average out
WINDOWS_AT_ONCE = 64


def describe_body(body: Body) -> PartSkeleton:
    chains = torch.empty(len(body))
    for number, chain in enumerate(body.chains):
        chains[list(chain.bones)] = number
    return PartSkeleton(features.topology_of(body, 0), chains[:, None] == chains)


@torch.no_grad()
def transfer_by_tokens(network: PartAutoencoder, clip: Floats, source: Body, target: Body) -> Floats:
    """From features (F, B, channels) of one body, of any length, to those of another."""
    margin = WINDOW // 3
    frames = (
        np.arange(0, len(clip) + 2 * margin - WINDOW + HOP, HOP, dtype=int) if len(clip) > margin else np.zeros(1, int)
    )
    frames = frames[:, None] + np.arange(WINDOW)
    windows = torch.tensor(clip.take(frames - margin, axis=0, mode="clip"), dtype=torch.float32)
    theirs, ours = describe_body(source), describe_body(target)
    made = [
        network.decode(network.quantise(network.encode(each, theirs)[0]), ours)
        for each in windows.split(WINDOWS_AT_ONCE)
    ]
    fade = np.hanning(WINDOW + 2)[1:-1, None, None]
    sums, weights = np.zeros((frames.max() + 1, len(target), clip.shape[2])), np.zeros((frames.max() + 1, 1, 1))
    for own, window in zip(frames, torch.cat(made).numpy(), strict=True):
        sums[own] += fade * window
        weights[own] += fade
    return (sums / weights)[margin : margin + len(clip)]


def write_codec(folder: Path, network: PartAutoencoder, steps: int) -> None:
    make_folder(folder)
    config = {"format_version": FORMAT_VERSION, "trained_steps": steps, "network": asdict(network.config)}
    write_tensors(folder / WEIGHTS, {name: tensor.half() for name, tensor in network.state_dict().items()})
    write_atomically(folder / CONFIG, (json.dumps(config, indent=2) + "\n").encode())


def read_codec(folder: Path) -> tuple[PartAutoencoder, int]:
    """And the steps that it was trained for."""
    try:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        if (version := config["format_version"]) != FORMAT_VERSION:
            raise ModelError(f"The part tokens in {folder} have format version {version}. Update Rigmate to use them.")
        network, steps = PartAutoencoder(PartsConfig(**config["network"])), int(config["trained_steps"])
        weights = read_tensors(folder / WEIGHTS, config.get(CHECKSUMS, {}).get(WEIGHTS))
        weights.check_zero_runs(find_zero_tensors(network), steps >= SETTLING_STEPS)
        network.load_state_dict(weights.tensors)
        return network.eval(), steps
    except DamagedFileError as error:
        raise damage_error(folder / WEIGHTS) from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise ModelError(f"{folder} holds no part-token autoencoder that can be read.") from error


@cache
def load_shipped_codec() -> PartAutoencoder:
    return read_codec(SHIPPED)[0]
