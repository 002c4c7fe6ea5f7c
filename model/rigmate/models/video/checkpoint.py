"""The video weights: the two networks, each with its sizes in its metadata, and a typical body of each kind."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...anatomy.body import Body
from ...core.errors import ModelError
from ...network.pose_network import PoseConfig, PoseNetwork
from ..builtin.checkpoint import reading_model
from ..builtin.denoiser import Denoiser, DenoiserConfig
from ..features import CHANNELS
from ..library.clip import Clip, PackedMotion
from ..library.clip_file import ClipFile
from ..tensor_file import read_verified_tensors, write_tensors

FORMAT_VERSION = "2"  # also fixes the inputs: see patches.py, pose_inputs.py and sightings.py
POSE, LIFTER, BODIES = "pose.safetensors", "lifter.safetensors", "bodies.safetensors"
SHIPPED = Path(__file__).parents[1] / "video_weights"


def write_network(path: Path, network: PoseNetwork | Denoiser, steps: int) -> None:
    notes = {"format_version": FORMAT_VERSION, "network": json.dumps(asdict(network.config)), "steps": str(steps)}
    write_tensors(path, {name: tensor.half() for name, tensor in network.state_dict().items()}, notes)


def read_pose_network(folder: Path) -> tuple[PoseNetwork, int]:
    """With the steps that it was trained for."""
    return _read(folder, POSE, PoseNetwork, PoseConfig)


def read_lifter(folder: Path) -> tuple[Denoiser, int]:
    return _read(folder, LIFTER, Denoiser, DenoiserConfig)


def write_bodies(folder: Path, bodies: Mapping[str, Body]) -> None:
    """By kind."""
    ClipFile([as_clip(body, kind) for kind, body in bodies.items()], {}, {}).write(folder / BODIES)


def as_clip(body: Body, kind: str) -> Clip:
    """A body is stored as a clip of its neutral stance."""
    return Clip(body, PackedMotion.of(body, np.zeros((2, len(body), CHANNELS))), kind)


def read_bodies(folder: Path) -> dict[str, Body]:
    with reading_model(folder, BODIES):
        return {clip.action: clip.body for clip in ClipFile.read(folder / BODIES).clips}


def _read(folder: Path, name: str, make_network: Any, make_config: Any) -> tuple[Any, int]:
    with reading_model(folder, name):
        file = read_verified_tensors(folder / name)
        if (version := file.metadata["format_version"]) != FORMAT_VERSION:
            raise ModelError(f"{folder / name} has format version {version}. Update Rigmate to use it.")
        network = make_network(make_config(**json.loads(file.metadata["network"])))
        network.load_state_dict(file.tensors)
        return network, int(file.metadata["steps"])
