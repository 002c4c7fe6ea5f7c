"""Array types and quaternion arithmetic. Quaternions are (..., 4) in Blender's order: w, x, y, z."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(a: Floats, b: Floats) -> Floats:
    """The rotation b, followed by a."""
    aw, av, bw, bv = a[..., :1], a[..., 1:], b[..., :1], b[..., 1:]
    w = aw * bw - (av * bv).sum(axis=-1, keepdims=True)
    return np.concatenate([w, aw * bv + bw * av + np.cross(av, bv)], axis=-1)


def invert(rotation: Floats) -> Floats:
    return rotation * [1.0, -1.0, -1.0, -1.0]


def rotate(rotation: Floats, vectors: Floats) -> Floats:
    twice_cross = 2 * np.cross(rotation[..., 1:], vectors)
    return vectors + rotation[..., :1] * twice_cross + np.cross(rotation[..., 1:], twice_cross)


def angle_between(a: Floats, b: Floats) -> Floats:
    turn = multiply(invert(a), b)
    return 2 * np.arctan2(np.linalg.norm(turn[..., 1:], axis=-1), np.abs(turn[..., 0]))


def transform(matrix: Floats, points: Floats) -> Floats:
    """Points (..., 3) through a (4, 4) matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]
