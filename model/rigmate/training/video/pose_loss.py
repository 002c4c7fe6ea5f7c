"""The pose network's loss. A pair of limbs is compared whichever way round fits better."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...network.device import prefers_bfloat16
from ...network.pose_network import Pictures, PoseNetwork, measure_squares
from .rendering import Labels
from .target_rigs import MOST_PAIRS

SWAP_MARGIN = 0.015  # for each joint, by which the wrong way round must be better
SWAP_SOFTNESS = 0.01
WEIGHTS = {"place": 8, "early": 3, "heat": 1, "depth": 6, "up": 2, "heading": 0.6}
WEIGHTS |= {"rotation": 2, "reach": 10, "swap": 0.3, "error": 0.05, "camera error": 0.03, "presence": 0.2, "kind": 0.1}


def measure_pose_losses(network: PoseNetwork, pictures: Pictures, labels: Labels) -> dict[str, Tensor]:
    device = labels.tips.device
    with torch.autocast(device.type, torch.bfloat16, enabled=prefers_bfloat16(device)):
        poses, kinds = network(pictures, labels.joints), network.classify(pictures)
    found, is_limb = labels.is_found.float(), labels.pairs > 0

    def mean(values: Tensor, weights: Tensor = found) -> Tensor:
        return (values * weights).sum((-1, -2)).mean() / weights.sum().clamp(min=1)

    own = labels.tips[..., :2]
    twins = torch.where(is_limb[..., None], own.take_along_dim(labels.twins[..., None], 1), own)
    members = F.one_hot(labels.pairs, MOST_PAIRS) * found[..., None]
    gains = (_distance(poses.places - own) - _distance(poses.places - twins)).detach()
    gains = (gains[:, :, None] @ (members / members.sum(1, keepdim=True).clamp(min=1)) @ members.mT)[:, :, 0]
    is_swapped = gains > SWAP_MARGIN
    goals = torch.where(is_swapped[..., None], twins, own)
    misses = _distance(poses.places - goals)
    # If the place is its twin's, the joint's depth is the twin's too. A tie trains both.
    swapped = torch.sigmoid(gains[-1] / SWAP_SOFTNESS) * is_limb
    depths = labels.tips[..., 2], labels.tips[..., 2].take_along_dim(labels.twins, 1)
    own_misses, twin_misses = (poses.depths - torch.stack(depths, -1)).abs().unbind(-1)
    twin_rotations = labels.rotations.take_along_dim(labels.twins[..., None, None], 1)
    slips = poses.rotations - torch.stack([labels.rotations, twin_rotations], 2)
    own_turns, twin_turns = _distance(slips.mT).mean(-1).unbind(-1)
    # How far the rig's own tips would be off, if each bone were turned as was said of it or of its twin.
    from_twins = slips[:, :, 1].take_along_dim(labels.twins[..., None, None], 1)
    taken = torch.where((swapped > 0.5)[..., None, None], from_twins, slips[:, :, 0]) * found[..., None, None]
    reaches = labels.levers.flatten(2) @ taken.mT.flatten(1, 2)
    camera_misses = _distance(torch.stack([poses.up - labels.up, poses.heading - labels.heading], 1))
    is_told = (labels.is_found | labels.is_absent).float()
    return {
        "place": mean(misses[-1]),
        "early": mean(misses[:-1]),
        "heat": mean((poses.heat * measure_squares(goals[-1], pictures.places).sqrt().clamp(min=0.1)).sum(-1)),
        "depth": mean(own_misses.lerp(twin_misses, swapped)),
        "rotation": mean(own_turns.lerp(twin_turns, swapped)),
        "reach": mean(_distance(reaches)),
        "up": camera_misses[:, 0].mean(),
        "heading": camera_misses[:, 1].mean(),
        "camera error": (poses.camera_errors + camera_misses.detach() / poses.camera_errors.exp()).mean(),
        "swap": mean(F.binary_cross_entropy_with_logits(poses.swaps, swapped, reduction="none"), found * is_limb),
        "error": mean(poses.errors + misses[-1].detach() / poses.errors.exp()),
        "presence": mean(F.binary_cross_entropy_with_logits(poses.presences, found, reduction="none"), is_told),
        "kind": F.cross_entropy(kinds, labels.kinds, label_smoothing=0.05),
    }


def measure_pose_loss(network: PoseNetwork, pictures: Pictures, labels: Labels) -> Tensor:
    losses = measure_pose_losses(network, pictures, labels)
    return torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum()


def _distance(errors: Tensor) -> Tensor:
    return (errors.square().sum(-1) + 1e-5).sqrt()
