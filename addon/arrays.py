"""Array types and matrix arithmetic, over any leading axes.

A transform is (..., 4, 4) and a rotation (..., 3, 3); both act on columns. Quaternions are (..., 4) in Blender's
order: w, x, y, z.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

X, Y, Z = np.eye(3)
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def dot(a: Floats, b: Floats) -> Floats:
    return (a * b).sum(axis=-1)


def cross(a: Floats, b: Floats) -> Floats:
    """A third of the cost of np.cross on small arrays."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(length(vectors), 1e-30)[..., None]


def rotate(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices[..., :3, :3] @ vectors[..., None])[..., 0]


def transform(matrices: Floats, points: Floats) -> Floats:
    return rotate(matrices, points) + matrices[..., :3, 3]


def compose(linear: Floats, translation: Floats) -> Floats:
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translation.shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, translation, 1
    return matrices


def transform_about(linear: Floats, start: Floats, end: Floats) -> Floats:
    """The transform that turns about `start`, and takes that point to `end`."""
    return compose(linear, end - rotate(linear, start))


def inverse_rotation(rotations: Floats) -> Floats:
    return rotations.swapaxes(-1, -2)


def coordinates(axes: Floats, vectors: Floats) -> Floats:
    """Vectors in terms of the columns of `axes`. Zero where those are flat, as on a bone scaled to nothing."""
    columns = inverse_rotation(axes)
    duals = cross(columns[..., _NEXT, :], columns[..., _LAST, :])
    volume = dot(columns[..., 0, :], duals[..., 0, :])[..., None]
    return rotate(duals, vectors) / np.where(volume == 0, np.inf, volume)


def rotation_of(matrices: Floats) -> Floats:
    """Without scale and shear. Y, along which a bone points, keeps its direction."""
    y = unit(matrices[..., :3, 1])
    z = unit(cross(matrices[..., :3, 0], y))
    return np.stack([cross(y, z), y, z], axis=-1)


def rigid(matrices: Floats) -> Floats:
    return compose(rotation_of(matrices), matrices[..., :3, 3])


def rotation_about(axes: Floats, angles: ArrayLike) -> Floats:
    """Rotations about unit axes."""
    halves = np.asarray(angles, dtype=float)[..., None] / 2
    vectors = np.sin(halves) * axes
    return from_quaternions(np.concatenate([np.broadcast_to(np.cos(halves), vectors[..., :1].shape), vectors], axis=-1))


def swing(start: Floats, end: Floats) -> Floats:
    """The shortest rotation from one direction to another."""
    start, end = unit(start), unit(end)
    return from_quaternions(unit(np.concatenate([1 + dot(start, end)[..., None], cross(start, end)], axis=-1)))


def angle_about(axis: Floats, start: Floats, end: Floats) -> Floats:
    """The signed angle between two vectors, seen along a unit axis."""
    return np.arctan2(dot(axis, cross(start, end)), dot(start, end) - dot(start, axis) * dot(end, axis))


def twist(rotations: Floats, axis: int) -> Floats:
    """The angle of the nearest rotation about a coordinate axis."""
    i, j = _NEXT[axis], _LAST[axis]
    return np.arctan2(rotations[..., j, i] - rotations[..., i, j], rotations[..., i, i] + rotations[..., j, j])


def angle_between(a: Floats, b: Floats) -> Floats:
    chord = np.sqrt(((a - b) ** 2).sum(axis=(-1, -2)) / 8)
    return 2 * np.arcsin(np.minimum(chord, 1))


def from_quaternions(quaternions: Floats) -> Floats:
    w, x, y, z = np.moveaxis(quaternions, -1, 0)
    entries = [
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    ]
    return 2 * np.stack(entries, axis=-1).reshape(*w.shape, 3, 3)


def to_quaternions(rotations: Floats) -> Floats:
    # Every row of 4 q qᵀ is a multiple of q, and the one with the largest diagonal entry is the most precise.
    trace = np.trace(rotations, axis1=-2, axis2=-1)
    outer = np.empty((*trace.shape, 4, 4))
    outer[..., 0, 0] = 1 + trace
    outer[..., 0, 1:] = outer[..., 1:, 0] = rotations[..., _LAST, _NEXT] - rotations[..., _NEXT, _LAST]
    outer[..., 1:, 1:] = rotations + inverse_rotation(rotations) + (1 - trace)[..., None, None] * np.eye(3)
    best = np.diagonal(outer, axis1=-2, axis2=-1).argmax(axis=-1)
    return unit(np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :])
