"""The labeller in torch, for training. `anatomy/labeller/network.py` runs the same weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...anatomy.kinds import Kind
from ...anatomy.labeller.features import JOINT_SIZE, PAIR_SIZE
from ...anatomy.labeller.network import BLOCKS, HEADS, PAIR_GAIN, PAIR_WIDTH, WIDTH

MASKED = -1e4


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Linear(PAIR_SIZE, HEADS)
        self.qkv, self.proj = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = _mlp(WIDTH, 3 * WIDTH, WIDTH)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        q, k, v = self.qkv(_normalise(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attention = (q * q.shape[-1] ** -0.5 @ k.mT + bias).softmax(-1)
        x = x + self.proj((attention @ v).transpose(1, 2).flatten(2))
        return x + self.mlp(_normalise(x))


class Labeller(nn.Module):
    """Attention among all joints, biased by how each two are related in the hierarchy, in space and by name."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = _mlp(JOINT_SIZE, 2 * WIDTH, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.kinds, self.whole = nn.Linear(WIDTH, len(Kind)), _mlp(2 * WIDTH, WIDTH, 14)
        self.link_ends, self.link_pairs = nn.Linear(WIDTH, 4 * PAIR_WIDTH), nn.Linear(PAIR_SIZE, PAIR_WIDTH)
        self.link = nn.Linear(PAIR_WIDTH, 1)

    def forward(self, by_joint: Tensor, by_pair: Tensor, is_joint: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of the kinds (R, N, kinds), the holders (R, N, N), and the rest of a prediction (R, 14)."""
        x, padding = self.embed(by_joint), MASKED * ~is_joint
        # One product for all blocks. A head's constant bias cancels in its softmax.
        gains = PAIR_GAIN * torch.cat([block.get_parameter("bias.weight") for block in self.blocks])
        biases = (gains @ by_pair.flatten(1, 2).mT).unflatten(-1, by_pair.shape[1:3]) + padding[:, None, None]
        for block, bias in zip(self.blocks, biases.split(HEADS, 1), strict=True):
            x = block(x, bias)
        x = _normalise(x)
        child, holder, query, key = self.link_ends(x).chunk(4, -1)
        pairs = (PAIR_GAIN * self.link_pairs(by_pair) + child[:, :, None] + holder[:, None]).relu()
        holders = self.link(pairs)[..., 0] + query @ key.mT * PAIR_WIDTH**-0.5 + padding[:, None]
        mean = (x * is_joint[..., None]).sum(1) / is_joint.sum(1, keepdim=True)
        return self.kinds(x), holders, self.whole(torch.cat([mean, (x + padding[..., None]).amax(1)], -1))


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _normalise(x: Tensor) -> Tensor:
    return functional.layer_norm(x, (WIDTH,))
