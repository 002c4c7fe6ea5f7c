"""TADiT with this format's inputs and outputs: spline tokens, keys, and a clean-motion estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...anatomy.body import Body
from ...network.config import TaditConfig
from ...network.tadit import SkeletonContext, Tadit
from ...network.tensors import to_device
from .. import features
from ..builtin import spline
from ..builtin.text_adapter import TextAdapter
from ..sampling.conditioning import KeyCondition

MAX_ROWS = 15
ROW_ONE_HOT_SCALE = 5.0


@dataclass(frozen=True)
class KeyTokens:
    guide: Tensor  # (N, rows, B, values), as are the others
    flags: Tensor  # keyed poses, keyed path, and whether the bone has any key
    hints: Tensor  # the guide's travel, which every bone must answer to; and the leeway
    leeway: Tensor

    @classmethod
    def of(cls, keys: Sequence[KeyCondition], device: torch.device) -> "KeyTokens":
        def stack(field: str) -> Tensor:
            return torch.tensor(np.stack([getattr(each, field) for each in keys]), dtype=torch.float32, device=device)

        poses = stack("poses")
        by_frame = spline.pack(
            torch.stack([poses, stack("path")[..., None].expand_as(poses)], -1), spline.FRAMES_PER_TOKEN
        )
        has_any = poses.amax(1, keepdim=True)[..., None].expand(*by_frame.shape[:-1], 1)
        guide, leeway = stack("guide"), stack("leeway")
        hints = torch.cat([guide[:, :, :1, features.PATH].expand(*poses.shape, -1), 1 - leeway[..., 1:2]], -1)
        return cls(spline.to_tokens(guide), torch.cat([by_frame, has_any], -1), *map(spline.to_tokens, (hints, leeway)))


class Denoiser(nn.Module):
    """It denoises the residual that the keys leave open, not the features themselves."""

    def __init__(self, config: TaditConfig) -> None:
        super().__init__()
        self.tadit = Tadit(config)
        self.text_adapter = TextAdapter(config.text_size)

    @property
    def device(self) -> torch.device:
        return self.tadit.cond_embedder.weight.device

    def encode_body(self, body: Body) -> SkeletonContext:
        return self.tadit.encode_skeleton(
            to_device(features.topology_of(body, self.tadit.config.eigenvectors), self.device)
        )

    def forward(self, x: Tensor, t: Tensor, text: Tensor, body: SkeletonContext, keys: KeyTokens) -> Tensor:
        """The clean tokens behind the noisy tokens x."""
        return self.tadit(self._inputs(x, keys), t, text, body)

    def _inputs(self, x: Tensor, keys: KeyTokens) -> Tensor:
        # Rotary angles tell only how far apart two rows are, so a one-hot gives each row its absolute time.
        row_one_hot = ROW_ONE_HOT_SCALE * torch.eye(x.shape[1], MAX_ROWS, device=x.device)[:, None].expand(
            *x.shape[:-1], -1
        )
        return torch.cat([x, keys.guide, keys.flags, keys.hints, (keys.leeway - 1) * x, row_one_hot], -1)
