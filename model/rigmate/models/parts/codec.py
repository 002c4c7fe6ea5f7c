"""The part-token autoencoder on bodies and clips, and its folder: config.json and weights.safetensors."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...anatomy.body import Body
from ...anatomy.groups import NO_GROUP, Group, groups_of
from ...core.arrays import Bools, Floats, Ints
from ...core.errors import ModelError
from ...formats.disk import make_folder, write_atomically
from ...network.part_vqvae import PartAutoencoder, PartsConfig, PartSkeleton
from ...network.tensors import to_device
from .. import features
from ..builtin.checkpoint import CONFIG, WEIGHTS, damage_error
from ..tensor_file import CHECKSUMS, SETTLING_STEPS, DamagedFileError, find_zero_tensors, read_tensors, write_tensors

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parents[1] / "part_weights"
DEFAULT_CONFIG = PartsConfig(features.CHANNELS, features.REST_SIZE, features.LABEL_SIZE)
WINDOW = 24  # frames
HOP = 7  # so that the windows' rows do not line up, and their seams average out
WINDOWS_AT_ONCE = 64
FURTHEST = 12.0  # that a feature may be
ENCODING_HOP, DECODING_HOP = 5, 2  # rows
PATH_WEIGHTS = np.array([1.0, 1.0, 1.5])  # an error of the heading moves all that comes after it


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
        network.decode(network.quantiser(network.encode(each, theirs)[0]), ours)
        for each in windows.split(WINDOWS_AT_ONCE)
    ]
    return _cross_fade(torch.cat(made), frames)[margin : margin + len(clip)].numpy()


def find_present_parts(body: Body) -> Bools:
    """(8,). Limbs that are in no group, such as middle legs, may be held by any token."""
    groups = groups_of(body)
    return np.isin(np.arange(len(Group)), groups) | (NO_GROUP in groups)


@torch.no_grad()
def encode_clips(network: PartAutoencoder, clips: Floats, skeleton: PartSkeleton) -> Tensor:
    """Features (N, F, B, channels), in whole rows and a window or more, to unrounded (N, rows, parts + 1, size)."""
    config, skeleton = network.config, to_device(skeleton, network.queries.device)
    motion = torch.from_numpy(clips).to(network.queries).clamp(-FURTHEST, FURTHEST)
    rows = _list_windows(clips.shape[1] // config.frames_per_row, WINDOW // config.frames_per_row, ENCODING_HOP)
    windows = motion.unflatten(1, (-1, config.frames_per_row))[:, rows].flatten(2, 3)
    encoded = torch.cat([network.encode(each, skeleton)[0] for each in windows.flatten(0, 1).split(WINDOWS_AT_ONCE)])
    parts = torch.stack([_cross_fade(each, rows) for each in encoded.split(len(rows))]).to(motion)
    return torch.cat([parts, encode_path(motion, config)[:, :, None]], 2)


@torch.no_grad()
def decode_clip(network: PartAutoencoder, tokens: Tensor, skeleton: PartSkeleton) -> Floats:
    """From (rows, parts + 1, size) to features."""
    step = network.config.frames_per_row
    rows = _list_windows(len(tokens), WINDOW // step, DECODING_HOP)
    windows = network.decode(tokens[rows, :-1], to_device(skeleton, tokens.device))
    clip = _cross_fade(windows, step * rows[:, :1] + np.arange(WINDOW)).numpy()
    steps = tokens[:, -1, : step * len(PATH_WEIGHTS)].cpu().numpy()
    clip[:, 0, features.PATH] = steps.reshape(len(clip), -1) / PATH_WEIGHTS
    return clip


def encode_path(motion: Tensor, config: PartsConfig) -> Tensor:
    """(..., F, B, channels) to (..., rows, size). The steps go in as they are: a decoder's errors would add up."""
    steps = motion[..., 0, features.PATH] * torch.from_numpy(PATH_WEIGHTS).to(motion)
    rows = steps.unflatten(-2, (-1, config.frames_per_row)).flatten(-2)
    return F.pad(rows, (0, config.token_size - rows.shape[-1]))


def _list_windows(count: int, size: int, hop: int) -> Ints:
    return np.unique([*range(0, count - size, hop), count - size])[:, None] + np.arange(size)


def _cross_fade(windows: Tensor, places: Ints) -> Tensor:
    """Windows (N, size, A, B) that lie at those places (N, size), as one sequence on the CPU."""
    fade = torch.from_numpy(np.hanning(places.shape[1] + 2)[1:-1]).expand(places.shape)[..., None, None]
    sums, weights = (
        each.new_zeros(places.max() + 1, *each.shape[2:]).index_add_(
            0, torch.tensor(places).flatten(), each.flatten(0, 1)
        )
        for each in (fade * windows.cpu(), fade)
    )
    return sums / weights


def write_codec(folder: Path, network: PartAutoencoder, steps: int) -> None:
    make_folder(folder)
    config = {"format_version": FORMAT_VERSION, "trained_steps": steps, "network": asdict(network.config)}
    write_tensors(folder / WEIGHTS, {name: tensor.half() for name, tensor in network.state_dict().items()})
    write_atomically(folder / CONFIG, (json.dumps(config, indent=2) + "\n").encode())


def read_codec(folder: Path) -> tuple[PartAutoencoder, int]:
    """And the steps that it was trained for."""
    try:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        if (version := config["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise ModelError(f"The part tokens in {folder} have format version {version}. Update Rigmate to use them.")
        network, steps = PartAutoencoder(PartsConfig(**config["network"])), int(config["trained_steps"])
        weights = read_tensors(folder / WEIGHTS, config.get(CHECKSUMS, {}).get(WEIGHTS))
        weights.check_zero_runs(find_zero_tensors(network), steps >= SETTLING_STEPS)
        network.load_state_dict(_separate_codebooks(weights.tensors, network) if version == 1 else weights.tensors)
        return network.eval(), steps
    except DamagedFileError as error:
        raise damage_error(folder / WEIGHTS) from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise ModelError(f"{folder} holds no part-token autoencoder that can be read.") from error


def _separate_codebooks(tensors: dict[str, Tensor], network: PartAutoencoder) -> dict[str, Tensor]:
    """Format 1 has one codebook, which each stage scales, and none for the path."""
    codes = torch.zeros_like(network.quantiser.codes)
    codes[:-1] = tensors["quantiser.scales"].float()[:, None, None] * tensors["quantiser.codes"].float()
    return {name: each for name, each in tensors.items() if "quantiser" not in name} | {"quantiser.codes": codes}


@cache
def load_shipped_codec() -> PartAutoencoder:
    return read_codec(SHIPPED)[0]
