"""Finds a rig's joints in one picture, after SkelMo.

A joint's token holds its rest pose and what its skin looks like. In each block the joints attend to one another and to
the picture's patches, and the patches attend back. Every block points each joint at a place, and the next looks there.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .dinov2 import LowRankChanges
from .layers import GatedMlp, mlp

ABLATIONS = ("skin-features", "two-way-attention")
POINTER_SIZE, FREQUENCIES = 32, 5
FOCUS = (0.0, 2.0, 12.0, 50.0)  # for each head: how strongly it prefers the patches near its joint
HIDDEN = -1e4  # a logit


@dataclass(frozen=True)
class PoseConfig:
    patch_size: int
    feature_size: int  # of a skin's or a whole picture's features
    joint_size: int
    kinds: int
    width: int = 192
    blocks: int = 5
    changed_layers: int = 10  # of the image encoder
    rank: int = 48  # of those changes
    without: str | None = None  # one of ABLATIONS


@dataclass(frozen=True)
class Pictures:
    """N pictures of P patches. Places run from -1 to 1, rightwards and downwards."""

    summaries: Tensor  # (N, feature_size)
    patches: Tensor  # (N, P, patch_size)
    places: Tensor  # (N, P, 2)
    padding: Tensor  # (N, P)


@dataclass(frozen=True)
class Joints:
    """Of a rig for each picture."""

    rest: Tensor  # (N, J, joint_size)
    skin: Tensor  # (N, J, feature_size); zeros without a mesh
    padding: Tensor  # (N, J)


@dataclass(frozen=True)
class Poses:
    """In the camera's axes: rightwards, downwards and away.

    A left and a right limb often look alike. So twins are found as a pair, which may be the wrong way round.
    """

    places: Tensor  # (blocks, N, J, 2)
    heat: Tensor  # (N, J, P) the last block's shares of the patches
    depths: Tensor  # (N, J, 2) behind the hips: if the place is the joint's own, and if it is its twin's
    swaps: Tensor  # (N, J) logits of the latter
    errors: Tensor  # (N, J) logarithms of the distance by which the place may be off
    presences: Tensor  # (N, J) logits that the subject has such a joint
    rotations: Tensor  # (N, J, 2, 3, 3) of each bone from its neutral stance, twice as the depths; not orthonormal
    up: Tensor  # (N, 3)
    heading: Tensor  # (N, 3)
    camera_errors: Tensor  # (N, 2) logarithms of the distances by which those two may be off


class CrossAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q, self.kv, self.proj = nn.Linear(width, width), nn.Linear(width, 2 * width), nn.Linear(width, width)
        nn.init.zeros_(self.proj.weight)

    def forward(self, h: Tensor, others: Tensor, bias: Tensor) -> Tensor:
        """Both are normed already."""
        q = self.q(h).unflatten(-1, (len(FOCUS), -1)).transpose(1, 2)
        k, v = (each.transpose(1, 2) for each in self.kv(others).unflatten(-1, (2, len(FOCUS), -1)).unbind(2))
        attended = F.scaled_dot_product_attention(q, k, v, bias.to(q.dtype).contiguous())
        return self.proj(attended.transpose(1, 2).flatten(2))


class PoseBlock(nn.Module):
    def __init__(self, config: PoseConfig) -> None:
        super().__init__()
        width = config.width
        self.among_joints, self.to_patches = CrossAttention(width), CrossAttention(width)
        self.to_joints = None if config.without == "two-way-attention" else CrossAttention(width)
        self.joint_mlp, self.patch_mlp = GatedMlp(width, 2 * width), GatedMlp(width, width)

    def forward(
        self, joints: Tensor, patches: Tensor, nearness: Tensor, joint_bias: Tensor, patch_bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        normed = _norm(patches)
        joints = joints + self.to_patches(_norm(joints), normed, nearness + patch_bias)
        joints = joints + self.among_joints(own := _norm(joints), own, joint_bias)
        joints = joints + self.joint_mlp(_norm(joints))
        if self.to_joints:
            patches = patches + self.to_joints(normed, _norm(joints), nearness.mT + joint_bias)
        return joints, patches + self.patch_mlp(_norm(patches))


class PoseNetwork(nn.Module):
    def __init__(self, config: PoseConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.encoder_changes = LowRankChanges(config.feature_size, config.changed_layers, config.rank)
        self.patch_in = nn.Linear(config.patch_size, width)
        self.place_in, self.guess_in = nn.Linear(4 * FREQUENCIES, width), nn.Linear(4 * FREQUENCIES, width)
        self.rest_in, self.skin_in = mlp(config.joint_size, width, width), nn.Linear(config.feature_size, width, False)
        self.summary_in = nn.Linear(config.feature_size, width)
        self.blocks = nn.ModuleList(PoseBlock(config) for _ in range(config.blocks))
        self.joint_pointer, self.patch_pointer = (nn.Linear(width, 3 * POINTER_SIZE) for _ in range(2))
        self.joint_out, self.camera_out = mlp(width, width, 5), mlp(width, width, 8)
        self.rotation_out = mlp(width, 2 * width, 18)
        self.kind_out = nn.Linear(2 * config.feature_size, config.kinds)

    def forward(self, pictures: Pictures, rig: Joints) -> Poses:
        patches = self.patch_in(pictures.patches) + self.place_in(_waves(pictures.places))
        joints = 3 * self.rest_in(rig.rest) + self.skin_in(rig.skin * (self.config.without != "skin-features"))
        joints = torch.cat([joints, self.summary_in(pictures.summaries)[:, None]], 1)  # the last is the camera's
        joint_bias, patch_bias = (
            HIDDEN * each[:, None, None] for each in (F.pad(rig.padding, (0, 1)), pictures.padding)
        )
        nearness, guesses = pictures.places.new_zeros(1, 1, 1, 1), []
        for block in self.blocks:
            joints, patches = block(joints, patches, nearness, joint_bias, patch_bias)
            guess, heat = self._point(joints, patches, pictures.places, patch_bias[:, 0])
            guesses.append(guess[:, :-1])
            joints = joints + self.guess_in(_waves(guess.detach()))
            squares = F.pad(measure_squares(guess[:, :-1].detach(), pictures.places), (0, 0, 0, 1))
            nearness = torch.stack([-focus * squares for focus in FOCUS], 1)
        joints = _norm(joints)
        own, camera = self.joint_out(joints[:, :-1]).float(), self.camera_out(joints[:, -1]).float()
        swaps, errors, presences = own[..., 2:].unbind(-1)
        return Poses(
            torch.stack(guesses),
            heat[:, :-1],
            0.3 * own[..., :2],
            swaps,
            errors - 2.5,
            presences,
            self.rotation_out(joints[:, :-1]).float().unflatten(-1, (2, 3, 3)),
            camera[:, :3],
            camera[:, 3:6],
            camera[:, 6:] - 1.5,
        )

    def classify(self, pictures: Pictures) -> Tensor:
        """(N, kinds) logits, from the pictures alone."""
        shares = F.normalize((~pictures.padding).to(pictures.patches.dtype), 1, dim=1)[:, None]
        means = (shares @ pictures.patches[..., : self.config.feature_size])[:, 0]
        return self.kind_out(torch.cat([pictures.summaries, means], -1)).float()

    def _point(self, joints: Tensor, patches: Tensor, places: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """Each patch says where a joint is from its own middle, and a heat map weighs what they say."""
        queries, keys = (
            layer(_norm(each)).unflatten(-1, (3, -1)).transpose(1, 2)
            for layer, each in ((self.joint_pointer, joints), (self.patch_pointer, patches))
        )
        logits, across, down = (queries @ keys.mT).float().unbind(1)
        heat = (logits / POINTER_SIZE**0.5 + bias).softmax(-1)
        offsets = torch.stack([(heat * across).sum(-1), (heat * down).sum(-1)], -1) / (2 * POINTER_SIZE)
        with torch.autocast(places.device.type, enabled=False):
            return heat @ places + offsets, heat


def measure_squares(joints: Tensor, patches: Tensor) -> Tensor:
    """(N, J, P): the squared distances between places (N, J, 2) and (N, P, 2)."""
    across, down = (joints[:, :, None, axis] - patches[:, None, :, axis] for axis in (0, 1))
    return across.square() + down.square()


def _norm(h: Tensor) -> Tensor:
    with torch.autocast(h.device.type, enabled=False):  # or it would go to float32, and back
        return F.layer_norm(h, h.shape[-1:])


def _waves(places: Tensor) -> Tensor:
    angles = (places[..., None] * 1.8 ** torch.arange(FREQUENCIES, device=places.device) * 1.5).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], -1)
