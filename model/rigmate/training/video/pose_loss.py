"""The pose network's loss. A pair of limbs is compared whichever way round fits better."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...network.device import prefers_bfloat16
from ...network.pose_network import PoseNetwork
from .pose_batches import MOST_PAIRS, PoseBatch

SWAP_MARGIN = 0.015  # for each joint, by which the wrong way round must be better
SWAP_SOFTNESS = 0.01
WEIGHTS = {"place": 8, "early": 3, "heat": 1, "depth": 5, "facing": 0.4, "camera": 0.6}
WEIGHTS |= {"swap": 0.3, "error": 0.05, "presence": 0.2, "kind": 0.1}


def measure_pose_losses(network: PoseNetwork, batch: PoseBatch) -> dict[str, Tensor]:
    device = batch.tips.device
    with torch.autocast(device.type, torch.bfloat16, enabled=prefers_bfloat16(device)):
        poses, kinds = network(batch.pictures, batch.joints), network.classify(batch.pictures)
    found, is_limb = batch.is_found.float(), batch.pairs > 0

    def mean(values: Tensor, weights: Tensor = found) -> Tensor:
        return (values * weights).sum((-1, -2)).mean() / weights.sum().clamp(min=1)

    own = batch.tips[..., :2]
    twins = torch.where(is_limb[..., None], own.take_along_dim(batch.twins[..., None], 1), own)
    members = F.one_hot(batch.pairs, MOST_PAIRS) * found[..., None]
    gains = (_distance(poses.places - own) - _distance(poses.places - twins)).detach()
    gains = (gains[:, :, None] @ (members / members.sum(1, keepdim=True).clamp(min=1)) @ members.mT)[:, :, 0]
    is_swapped = gains > SWAP_MARGIN
    goals = torch.where(is_swapped[..., None], twins, own)
    misses = _distance(poses.places - goals)
    # If the place is its twin's, the joint's depth is the twin's too. A tie trains both.
    swapped = torch.sigmoid(gains[-1] / SWAP_SOFTNESS) * is_limb
    depths = batch.tips[..., 2], batch.tips[..., 2].take_along_dim(batch.twins, 1)
    own_misses, twin_misses = (poses.depths - torch.stack(depths, -1)).abs().unbind(-1)
    is_told = (batch.is_found | batch.is_absent).float()
    return {
        "place": mean(misses[-1]),
        "early": mean(misses[:-1]),
        "heat": mean((poses.heat * torch.cdist(goals[-1], batch.pictures.places).clamp(min=0.1)).sum(-1)),
        "depth": mean(own_misses.lerp(twin_misses, swapped)),
        "facing": mean(_distance(poses.facings - batch.facings), found * ~is_limb),
        "camera": _distance(poses.up - batch.camera[:, :3]).mean()
        + _distance(poses.heading - batch.camera[:, 3:]).mean(),
        "swap": mean(F.binary_cross_entropy_with_logits(poses.swaps, swapped, reduction="none"), found * is_limb),
        "error": mean(poses.errors + misses[-1].detach() / poses.errors.exp()),
        "presence": mean(F.binary_cross_entropy_with_logits(poses.presences, found, reduction="none"), is_told),
        "kind": F.cross_entropy(kinds, batch.kinds, label_smoothing=0.05),
    }


def measure_pose_loss(network: PoseNetwork, batch: PoseBatch) -> Tensor:
    return torch.stack([WEIGHTS[name] * loss for name, loss in measure_pose_losses(network, batch).items()]).sum()


def _distance(errors: Tensor) -> Tensor:
    return (errors.square().sum(-1) + 1e-5).sqrt()
