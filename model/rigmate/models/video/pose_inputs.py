"""Patches and bodies as the pose network takes them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body
from ...network.pose_network import Joints, Pictures, PoseConfig
from ...network.tensors import pad_to
from .. import features
from ..builtin.slots import SLOTS, assign_slots
from .kinds import KINDS
from .patches import FEATURE_SIZE, FEATURE_STEP, OUTLINE_SIZE, SIDE, Patches, round_up

CONFIG = PoseConfig(
    FEATURE_SIZE + OUTLINE_SIZE, FEATURE_SIZE, features.REST_SIZE + features.LABEL_SIZE + SLOTS + 1, len(KINDS)
)
FEATURE_SCALE = FEATURE_STEP / 2.3  # to about unit size


def to_pictures(cutouts: Sequence[Patches], device: torch.device) -> Pictures:
    summaries, own, outlines, places = (each.to(device) for each in vars(Patches.stack(cutouts)).values())
    patches = torch.cat([own, 12 * (outlines.char() - 2)], -1) * FEATURE_SCALE
    middles = (torch.stack([places % SIDE, places // SIDE], -1) + 0.5) * 2 / SIDE - 1
    return Pictures(summaries * FEATURE_SCALE, patches, middles, places < 0)


def describe_joints(body: Body) -> Tensor:
    """(B, joint_size): the rest pose, the labels, the slots, and the number of bones in the chain."""
    tree, counts = features.topology_of(body, 1), np.zeros((len(body), 1))
    for chain in body.chains:
        counts[list(chain.bones)] = np.log(len(chain.bones))
    return torch.cat(
        [tree.rest[0], tree.labels[0], torch.tensor(np.hstack([2 * assign_slots(body), counts])).float()], 1
    )


def count_joint_tokens(bones: int) -> int:
    """With the camera's token, they are a round number."""
    return round_up(bones + 1) - 1


def to_joints(described: Sequence[Tensor], skins: Sequence[Tensor | None], device: torch.device) -> Joints:
    """`skins` are the skin features of those rigs that have a mesh."""
    filled = [
        torch.zeros(len(own), FEATURE_SIZE) if skin is None else skin
        for own, skin in zip(described, skins, strict=True)
    ]
    size = count_joint_tokens(max(map(len, described)))
    rest, skin = (torch.stack([pad_to(own, size, 0) for own in each]).to(device) for each in (described, filled))
    return Joints(rest, skin * FEATURE_SCALE, ~rest.any(-1))
