"""Runs SAM 2's picture encoder at one size.

Transformers' own forward pass computes each attention twice, and the position embeddings anew for every picture.
"""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional


class HieraAttention(nn.Module):
    """Gives what its attention gave."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.attention = attention

    def forward(self, hidden_states: Tensor) -> Tensor:
        attention = self.attention
        query, key, value = attention.qkv(hidden_states).chunk(3, -1)  # (windows, rows, columns, channels)
        if attention.query_stride:
            query = query[:, ::2].maximum(query[:, 1::2])
            query = query[:, :, ::2].maximum(query[:, :, 1::2])
        heads = (
            part.flatten(1, 2).unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
            for part in (query, key, value)
        )
        return attention.proj(attend(attention, *heads, scaling=attention.scale)[0].reshape(query.shape))


class PictureEncoder(nn.Module):
    def __init__(self, network: Any, size: int) -> None:
        super().__init__()
        self.backbone, self.neck = network.vision_encoder.backbone, network.vision_encoder.neck
        self.narrowings = nn.ModuleList([network.mask_decoder.conv_s0, network.mask_decoder.conv_s1])
        for block in self.backbone.blocks:
            block.attn = HieraAttention(block.attn)
        self.patch_places = nn.Buffer(self.backbone._get_pos_embed((size // 4, size // 4)).contiguous())
        shape = (1, network.hidden_dim, size // 16, size // 16)
        self.places = nn.Buffer(self.neck.position_encoding(shape, network.device, network.dtype).to(network.dtype))

    def forward(self, picture: Tensor) -> list[Tensor]:
        """Feature maps at a quarter, an eighth and a sixteenth of its size."""
        states, stages = self.backbone.patch_embed(picture) + self.patch_places, []
        for index, block in enumerate(self.backbone.blocks):
            states = block(states)
            if index in self.backbone.stage_ends:
                stages.append(states.permute(0, 3, 1, 2))
        *fine, coarse, coarsest = (widen(stage) for widen, stage in zip(self.neck.convs[::-1], stages, strict=True))
        narrowed = [narrow(level) for narrow, level in zip(self.narrowings, fine, strict=True)]
        return [*narrowed, coarse + functional.interpolate(coarsest, scale_factor=2.0)]


def attend(_: Any, query: Tensor, key: Tensor, value: Tensor, *, scaling: float, **__: Any) -> tuple[Tensor, None]:
    """As Transformers calls it. In bfloat16 on a CPU it takes under half the time of PyTorch's fused attention."""
    weights = ((query * scaling) @ key.transpose(2, 3)).softmax(-1)
    return (weights @ value).transpose(1, 2).contiguous(), None
