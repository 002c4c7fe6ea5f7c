"""A body as the pose network takes it."""

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body
from ...network.pose_network import Joints, PoseConfig
from ...network.tensors import pad_to
from .. import features
from ..builtin.slots import SLOTS, assign_slots
from .kinds import KINDS
from .patches import FEATURE_SIZE, OUTLINE_SIZE, round_up

CONFIG = PoseConfig(
    FEATURE_SIZE + OUTLINE_SIZE, FEATURE_SIZE, features.REST_SIZE + features.LABEL_SIZE + SLOTS + 1, len(KINDS)
)


def describe_joints(body: Body) -> Tensor:
    """(B, joint_size): the rest pose, the labels, the slots, and the number of bones in the chain."""
    tree, counts = features.topology_of(body, 1), np.zeros((len(body), 1))
    for chain in body.chains:
        counts[list(chain.bones)] = np.log(len(chain.bones))
    return torch.cat(
        [tree.rest[0], tree.labels[0], torch.tensor(np.hstack([2 * assign_slots(body), counts])).float()], 1
    )


def to_joints(body: Body, skin: Tensor | None) -> Joints:
    """Of one rig. `skin` holds its skin features, if it has a mesh."""
    size = round_up(len(body) + 1) - 1  # with the camera's token, they are a round number
    filled = torch.zeros(len(body), FEATURE_SIZE) if skin is None else skin
    rest, looks = (pad_to(each, size, 0)[None] for each in (describe_joints(body), filled))
    return Joints(rest, looks, ~rest.any(-1))
