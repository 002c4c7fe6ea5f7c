"""The network works on the control points of a cubic B-spline, so its motion is smooth across tokens."""

from functools import cache

import numpy as np
import torch
from scipy.interpolate import BSpline
from torch import Tensor

FRAMES_PER_TOKEN = 6
POINTS_PER_TOKEN = 3
FRAMES_PER_POINT = FRAMES_PER_TOKEN // POINTS_PER_TOKEN


def to_tokens(frames: Tensor) -> Tensor:
    """(N, F, B, C) to (N, rows, B, 3 C), by least squares."""
    fit = _matrices(frames.shape[1] // FRAMES_PER_TOKEN, frames.device)[1]
    return pack(torch.einsum("pf,nfbc->npbc", fit, frames), POINTS_PER_TOKEN)


def to_frames(tokens: Tensor) -> Tensor:
    return torch.einsum("fp,npbc->nfbc", _matrices(tokens.shape[1], tokens.device)[0], unpack(tokens))


def pool(frames: Tensor) -> Tensor:
    """Like `to_tokens`, by the mean of each control point's frames: a spline would ring where a flag switches."""
    return pack(frames.unflatten(1, (-1, FRAMES_PER_POINT)).mean(2), POINTS_PER_TOKEN)


def pack(values: Tensor, per_token: int) -> Tensor:
    """(N, rows * per_token, B, C) to (N, rows, B, per_token * C)."""
    return values.unflatten(1, (-1, per_token)).transpose(2, 3).flatten(3)


def unpack(tokens: Tensor) -> Tensor:
    """(N, rows, B, 3 C) to (N, control points, B, C)."""
    return tokens.unflatten(-1, (POINTS_PER_TOKEN, -1)).transpose(2, 3).flatten(1, 2)


@cache
def _matrices(rows: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """From control points to frames, and back."""
    count = rows * POINTS_PER_TOKEN
    places = (np.arange(rows * FRAMES_PER_TOKEN) + 0.5) / FRAMES_PER_POINT - 0.5
    wide = BSpline.design_matrix(places, np.arange(-4.0, count + 4), 3).toarray()
    # Two more points beyond each end continue the line through the last two, so the ends do not slow down.
    extended = np.pad(np.eye(count), [(2, 2), (0, 0)], mode="reflect", reflect_type="odd")
    basis = wide @ extended
    return torch.tensor(basis).float().to(device), torch.tensor(np.linalg.pinv(basis)).float().to(device)
