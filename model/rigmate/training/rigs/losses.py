"""How far the labeller is from a batch's labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...anatomy.kinds import Kind
from .network import Labeller
from .packing import PAIR_STEPS, Stack
from .samples import NO_LABEL

LOSSES = "kinds", "holders", "up", "forward", "fixed", "unposed"
KIND_WEIGHTS = {Kind.DETAIL: 0.4, Kind.ACCESSORY: 0.7, Kind.HEAD: 2.0, Kind.TRUNK: 1.3}
WHOLE_WEIGHT = 0.25


class Losses(nn.Module):
    kind_weights: Tensor

    def __init__(self, network: Labeller) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("kind_weights", torch.tensor([KIND_WEIGHTS.get(kind, 1.0) for kind in Kind]))

    def forward(self, batch: Stack[Tensor]) -> Tensor:
        """(len(LOSSES),) summed over the rigs, and averaged over the members."""
        is_joint = batch.kinds != NO_LABEL
        kinds, holders, whole = self.network(batch.by_joint, batch.by_pair.float() / PAIR_STEPS, is_joint)
        # Every rig counts alike, however many fingers it has.
        weights = self.kind_weights[batch.kinds.clamp(min=0)] * is_joint
        weights = weights / weights.sum(1, keepdim=True)
        up, forward, fixed = batch.whole.unbind(1)
        losses = [
            (_of_choice(kinds, batch.kinds) * weights).sum(2),
            (_of_choice(holders, batch.holders) * weights).sum(2),
            WHOLE_WEIGHT * _of_choice(whole[..., :6], up),
            WHOLE_WEIGHT * _of_choice(whole[..., 6:12], forward),
            WHOLE_WEIGHT * _of_odds(whole[..., 12], fixed),
            WHOLE_WEIGHT * _of_odds(whole[..., 13], up == NO_LABEL),
        ]
        return torch.stack(losses).sum(2).mean(1)


def _of_choice(logits: Tensor, labels: Tensor) -> Tensor:
    labels = labels.expand(logits.shape[:-1])
    losses = functional.cross_entropy(logits.flatten(0, -2), labels.flatten(), ignore_index=NO_LABEL, reduction="none")
    return losses.view(labels.shape)


def _of_odds(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, labels.float().expand_as(logits), reduction="none")
