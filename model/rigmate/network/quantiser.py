"""Residual vector quantisation, with a codebook for each column of a grid of tokens and each stage."""

import torch
from torch import Tensor, nn

TOKENS_PER_CODE = 40  # that a new codebook needs
VECTORS_AT_ONCE = 2048  # so that their distances to the codes stay in the cache


class ResidualQuantiser(nn.Module):
    """Each stage rounds what those before it have left. Tokens are (..., columns, size), and may lack later columns."""

    codes: Tensor

    def __init__(self, columns: int, stages: int, codes: int, size: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.zeros(columns, stages, codes, size))

    @torch.no_grad()
    def indices_of(self, tokens: Tensor, stages: int | None = None) -> Tensor:
        """(..., columns, stages)"""
        left, indices = tokens.flatten(0, -3).transpose(0, 1), []
        for books in self.codes[: len(left), :stages].unbind(1):
            indices.append(_find_nearest(left, books))
            left = left - books.take_along_dim(indices[-1][..., None], 1)
        return torch.stack(indices, -1).transpose(0, 1).unflatten(0, tokens.shape[:-2])

    def find_nearest(self, remainders: Tensor, stage: int) -> Tensor:
        """(..., columns): the codes of one stage."""
        found = _find_nearest(remainders.flatten(0, -3).transpose(0, 1), self.codes[:, stage])
        return found.T.unflatten(0, remainders.shape[:-2])

    def terms_of(self, indices: Tensor) -> Tensor:
        """(..., columns, stages, size): each stage's code. A token is their sum."""
        columns, stages = (torch.arange(count, device=indices.device) for count in indices.shape[-2:])
        return self.codes[columns[:, None], stages, indices]

    def forward(self, tokens: Tensor) -> Tensor:
        return self.terms_of(self.indices_of(tokens)).sum(-2)

    @torch.no_grad()
    def fit(self, tokens: Tensor, passes: int) -> None:
        """By k-means, stage after stage, on tokens (N, columns, size). Too few tokens only adjust fitted codes."""
        for column, left in zip(self.codes, tokens.unbind(1), strict=True):
            for book in column:
                if len(left) >= TOKENS_PER_CODE * len(book) or not book.any():
                    book.copy_(left[torch.randint(len(left), (len(book),))])
                for _ in range(passes):
                    nearest = _find_nearest(left[None], book[None])[0]
                    counts = torch.bincount(nearest, minlength=len(book))[:, None]
                    book.index_add_(0, nearest, left).div_(1 + counts)  # a code counts as one of its own tokens
                left = left - book[_find_nearest(left[None], book[None])[0]]


def _find_nearest(vectors: Tensor, books: Tensor) -> Tensor:
    """(columns, N, size) and (columns, codes, size) to (columns, N)."""
    offsets = -books.square().sum(-1)[:, None] / 2
    return torch.cat([offsets.baddbmm(each, books.mT).argmax(-1) for each in vectors.split(VECTORS_AT_ONCE, 1)], 1)
