"""Residual vector quantisation, with one codebook for all stages."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

DECAY = 0.98  # of the running means that the codes are
UNUSED = 0.05  # of a fair share of the vectors; a code that gets less is put somewhere else


class ResidualQuantiser(nn.Module):
    """Each stage rounds what the ones before have left. That shrinks, so each has a scale of its own."""

    codes: Tensor
    scales: Tensor
    counts: Tensor

    def __init__(self, codes: int, size: int, stages: int) -> None:
        super().__init__()
        self.register_buffer("codes", 0.5 * torch.randn(codes, size))
        self.register_buffer("scales", torch.ones(stages))
        self.register_buffer("counts", torch.ones(codes))

    @torch.no_grad()
    def indices_of(self, vectors: Tensor) -> Tensor:
        """(..., size) to (..., stages). In training, the codes move towards what they stand for."""
        left, indices, residuals = vectors.flatten(0, -2), [], []
        for scale in self.scales:
            if self.training:
                scale.lerp_(left.square().mean().sqrt(), 1 - DECAY)
            residuals.append(left / scale)
            indices.append(torch.addmm(-self.codes.square().sum(1) / 2, residuals[-1], self.codes.T).argmax(1))
            left = left - scale * self.codes[indices[-1]]
        if self.training:
            self._learn(torch.cat(residuals), torch.cat(indices))
        return torch.stack(indices, -1).unflatten(0, vectors.shape[:-1])

    def vectors_of(self, indices: Tensor) -> Tensor:
        return (F.embedding(indices, self.codes) * self.scales[:, None]).sum(-2)

    def _learn(self, residuals: Tensor, indices: Tensor) -> None:
        fair_share = len(indices) / len(self.codes)
        counts = torch.bincount(indices, minlength=len(self.codes)) / fair_share
        sums = torch.zeros_like(self.codes).index_add_(0, indices, residuals) / fair_share
        totals = (self.codes * self.counts[:, None]).lerp(sums, 1 - DECAY)
        self.counts.lerp_(counts, 1 - DECAY)
        self.codes.copy_(totals / self.counts[:, None])
        unused = self.counts < UNUSED
        self.codes[unused] = residuals[torch.randint(len(residuals), (int(unused.sum()),))]
        self.counts[unused] = 1
