"""The labeller in torch, for training. `anatomy/labeller/network.py` runs the same weights.

Its M members share no weights. They lie along the first axis of each, so that a GPU runs them all in one go.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...anatomy.kinds import Kind
from ...anatomy.labeller.features import JOINT_SIZE, PAIR_SIZE
from ...anatomy.labeller.network import BLOCKS, HEADS, PAIR_GAIN, PAIR_WIDTH, WIDTH

MASKED = -1e4


class Linear(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight, self.bias = _draw(inputs, members, inputs, outputs), nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.flatten(1, -2), self.weight).unflatten(1, x.shape[1:-1])


class Block(nn.Module):
    def __init__(self, members: int) -> None:
        super().__init__()
        self.relations = _draw(PAIR_SIZE, members, HEADS, PAIR_SIZE)
        self.qkv, self.proj = Linear(members, WIDTH, 3 * WIDTH), Linear(members, WIDTH + HEADS * PAIR_SIZE, WIDTH)
        self.mlp = _mlp(members, WIDTH, 3 * WIDTH, WIDTH)

    def forward(self, x: Tensor, by_pair: Tensor, padding: Tensor) -> Tensor:
        q, k, v = self.qkv(_normalise(x)).unflatten(-1, (3, HEADS, -1)).permute(3, 0, 1, 4, 2, 5)
        scores = q * q.shape[-1] ** -0.5 @ k.mT + _weigh_pairs(self.relations, by_pair) + padding[:, None, None]
        attention = scores.softmax(-1)
        # A joint learns how it stands to those that it attends to, as well as what they are.
        related = (attention.permute(1, 3, 0, 2, 4).flatten(2, 3) @ by_pair).unflatten(2, (len(x), HEADS))
        mixed = (attention @ v).transpose(2, 3).flatten(3), related.movedim(2, 0).flatten(3)
        x = x + self.proj(torch.cat(mixed, -1))
        return x + self.mlp(_normalise(x))


class Labeller(nn.Module):
    """Attention among all joints, biased by how each two are related in the hierarchy, in space and by name."""

    def __init__(self, members: int) -> None:
        super().__init__()
        self.members = members
        self.embed = _mlp(members, JOINT_SIZE, 2 * WIDTH, WIDTH)
        self.blocks = nn.ModuleList(Block(members) for _ in range(BLOCKS))
        self.kinds, self.whole = Linear(members, WIDTH, len(Kind)), _mlp(members, 2 * WIDTH, WIDTH, 14)
        self.link_ends = Linear(members, WIDTH, 4 * PAIR_WIDTH)
        self.link_pairs = _draw(PAIR_SIZE, members, PAIR_WIDTH, PAIR_SIZE)
        self.link = _draw(PAIR_WIDTH, members, PAIR_WIDTH)

    def forward(self, by_joint: Tensor, by_pair: Tensor, is_joint: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For R rigs, the logits of the kinds (M, R, N, kinds), the holders (M, R, N, N) and the rest (M, R, 14)."""
        x, padding = self.embed(by_joint.expand(self.members, -1, -1, -1)), MASKED * ~is_joint
        for block in self.blocks:
            x = block(x, by_pair, padding)
        x = _normalise(x)
        child, holder, query, key = self.link_ends(x).mT.contiguous().chunk(4, 2)
        pairs = (_weigh_pairs(self.link_pairs, by_pair) + child[..., None] + holder[..., None, :]).relu()
        holders = (pairs * self.link[:, None, :, None, None]).sum(2) + query.mT @ key * PAIR_WIDTH**-0.5
        mean = (x * is_joint[..., None]).sum(2) / is_joint.sum(1, keepdim=True)
        whole = self.whole(torch.cat([mean, (x + padding[..., None]).amax(2)], -1))
        return self.kinds(x), holders + padding[:, None], whole


def _weigh_pairs(weights: Tensor, by_pair: Tensor) -> Tensor:
    """(M, R, C, N, N), from weights (M, C, PAIR_SIZE). Rig by rig, since a GPU is slow to sum one long gradient."""
    products = torch.bmm((PAIR_GAIN * weights).flatten(0, 1).expand(len(by_pair), -1, -1), by_pair.flatten(1, 2).mT)
    return products.view(len(by_pair), *weights.shape[:2], *by_pair.shape[1:3]).transpose(0, 1)


def _draw(inputs: int, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-(inputs**-0.5), inputs**-0.5))


def _mlp(members: int, inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Linear(members, inputs, hidden), nn.ReLU(), Linear(members, hidden, outputs))


def _normalise(x: Tensor) -> Tensor:
    return functional.layer_norm(x, (WIDTH,))
