"""Array types and small vector helpers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

UP = np.array([0.0, 1.0, 0.0])
HORIZONTAL = 1 - UP  # multiplies a vector to drop its height
_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])  # of each axis


def freeze(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A read-only copy."""
    array = np.array(values, dtype=dtype)
    array.flags.writeable = False
    return array


def length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """The vectors at length 1; zero stays zero."""
    return vectors / np.maximum(length(vectors), 1e-30)[..., None]


def cross(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, which spends far longer on its options than on a clip's vectors."""
    return a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)


def project_off(vectors: Floats, line: Floats) -> Floats:
    """The vectors without their part along a line of length 1."""
    return vectors - (vectors * line).sum(-1, keepdims=True) * line


def find_runs(flags: Bools) -> list[tuple[int, int]]:
    """The start and stop of each run of true flags."""
    return [(start, stop) for start, stop in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)]


def find_short_gaps(is_keyed: Bools, longest: float) -> list[tuple[int, int]]:
    """The start and stop of each run of at most so many frames that has a key on both sides."""
    inner = ((start, stop) for start, stop in find_runs(~is_keyed) if start > 0 and stop < len(is_keyed))
    return [(start, stop) for start, stop in inner if stop - start <= longest]


def smoothstep(shares: Floats) -> Floats:
    """From 0 to 1, level at both ends and beyond them."""
    shares = np.clip(shares, 0, 1)
    return shares**2 * (3 - 2 * shares)


def accumulate_steps(steps: Floats) -> Floats:
    """The F + 1 places that F steps lead through, from zero."""
    return np.concatenate([np.zeros((1, *steps.shape[1:])), np.cumsum(steps, axis=0)])
