"""From a sentence embedding to the code that the network is given."""

import numpy as np
from torch import Tensor, nn

from ...core.arrays import Floats, unit
from ...network.layers import mlp

EMBEDDING_SIZE, CODE_SIZE = 768, 128


class TextAdapter(nn.Module):
    """Brings out the action in a sentence embedding. Fitted to the captions first, and fixed from then on."""

    def __init__(self, size: int = CODE_SIZE) -> None:
        super().__init__()
        self.mlp = mlp(EMBEDDING_SIZE, 4 * size, size)

    def forward(self, embeddings: Tensor) -> Tensor:
        """Zeros, which mean no prompt, stay zeros."""
        codes = self.mlp(embeddings * EMBEDDING_SIZE**0.5)
        return nn.functional.rms_norm(codes, codes.shape[-1:]) * embeddings.any(-1, keepdim=True)


def combine_codes(codes: list[Floats]) -> Floats:
    """For actions that happen at once."""
    return unit(np.sum(codes, axis=0)) * CODE_SIZE**0.5
