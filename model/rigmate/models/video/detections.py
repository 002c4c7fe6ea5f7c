"""A body's joints, found in each of a video's cutouts alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import Bools, Floats, Ints
from ...network.pose_network import PoseNetwork
from ...network.tensors import concatenate
from .kinds import KINDS
from .patches import Patches
from .pose_inputs import describe_joints, to_joints, to_pictures

AT_ONCE = 32  # cutouts


@dataclass(frozen=True)
class Detections:
    """Of N cutouts, as in `Poses`: lengths are in halves of a cutout's side."""

    places: Floats  # (N, B, 2)
    depths: Floats  # (N, B, 2)
    swaps: Floats  # (N, B)
    errors: Floats  # (N, B) distances
    presences: Floats  # (N, B)
    facings: Floats  # (N, B, 3)
    up: Floats  # (N, 3)
    heading: Floats  # (N, 3)

    def __getitem__(self, frames: Ints | Bools) -> "Detections":
        return Detections(*(each[frames] for each in vars(self).values()))


@torch.no_grad()
def detect_joints(network: PoseNetwork, cutouts: Sequence[Patches], body: Body, skin: Tensor | None) -> Detections:
    device, described, parts = network.patch_in.weight.device, describe_joints(body), []
    for first in range(0, len(cutouts), AT_ONCE):
        count = len(some := cutouts[first : first + AT_ONCE])
        poses = network(to_pictures(some, device), to_joints([described] * count, [skin] * count, device))
        own = poses.places[-1], poses.depths, poses.swaps, poses.errors.exp(), poses.presences, poses.facings
        parts.append((*(each[:, : len(body)] for each in own), poses.up, poses.heading))
    return Detections(*(each.cpu().double().numpy() for each in concatenate(parts)))


@torch.no_grad()
def rate_kinds(network: PoseNetwork, cutouts: Sequence[Patches]) -> dict[str, float]:
    """Each kind's chance, on average over some of the cutouts."""
    some = [cutouts[number] for number in np.linspace(0, len(cutouts) - 1, AT_ONCE).astype(int)]
    chances = network.classify(to_pictures(some, network.patch_in.weight.device)).softmax(-1).mean(0)
    return dict(zip(KINDS, chances.tolist(), strict=True))
