"""A body's joints, found in each of a video's cutouts alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import Bools, Floats, Ints
from ...network.pose_network import Pictures, PoseNetwork
from ...network.tensors import concatenate, map_tensors, to_device
from .kinds import KINDS
from .pose_inputs import to_joints


@dataclass(frozen=True)
class Detections:
    """Of N cutouts, as in `Poses`: lengths are in halves of a cutout's side."""

    places: Floats  # (N, B, 2)
    depths: Floats  # (N, B, 2)
    swaps: Floats  # (N, B)
    errors: Floats  # (N, B) distances
    presences: Floats  # (N, B)
    rotations: Floats  # (N, B, 2, 3, 3)
    up: Floats  # (N, 3)
    heading: Floats  # (N, 3)
    camera_errors: Floats  # (N, 2) distances

    def __getitem__(self, frames: Ints | Bools) -> "Detections":
        return Detections(*(each[frames] for each in vars(self).values()))


@torch.no_grad()
def detect_joints(network: PoseNetwork, pictures: Sequence[Pictures], body: Body, skin: Tensor | None) -> Detections:
    rig, parts = to_device(to_joints(body, skin), network.patch_in.weight.device), []
    for some in pictures:
        poses = network(_in_float32(some), concatenate([rig] * len(some.places)))
        own = poses.places[-1], poses.depths, poses.swaps, poses.errors.exp(), poses.presences, poses.rotations
        parts.append((*(each[:, : len(body)] for each in own), poses.up, poses.heading, poses.camera_errors.exp()))
    return Detections(*(each.cpu().double().numpy() for each in concatenate(parts)))


@torch.no_grad()
def rate_kinds(network: PoseNetwork, pictures: Sequence[Pictures], is_shown: Bools) -> dict[str, float]:
    """Each kind's chance, on average over the cutouts that show the subject."""
    chances = torch.cat([network.classify(_in_float32(some)) for some in pictures]).softmax(-1).cpu().numpy()
    return dict(zip(KINDS, chances[is_shown].mean(axis=0).tolist(), strict=True))


def _in_float32(pictures: Pictures) -> Pictures:
    return map_tensors(lambda tensor: tensor.float() if tensor.is_floating_point() else tensor, pictures)
