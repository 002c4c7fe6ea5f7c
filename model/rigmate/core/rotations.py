"""Rotations as (..., 3, 3) matrices on column vectors, and their other forms."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from .arrays import Floats, cross, length, unit

NEARLY_ORTHOGONAL = 1e-5  # single precision does better than this


def from_quaternions(quaternions: Floats) -> Floats:
    """From (..., 4) in (x, y, z, w) order."""
    flat = np.array(quaternions).reshape(-1, 4)
    return Rotation.from_quat(flat).as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


def to_quaternions(rotations: Floats) -> Floats:
    """To (F, ..., 4) in (x, y, z, w) order, with no change of sign from one frame to the next."""
    flat = rotations.reshape(-1, 3, 3)
    blocks = np.array_split(flat, 1 + len(flat) // 50_000)  # the conversion takes several times its input's memory
    quaternions = np.concatenate([_nearest_quaternions(each) for each in blocks])
    quaternions = quaternions.reshape(*rotations.shape[:-2], 4)
    flips = (quaternions[1:] * quaternions[:-1]).sum(-1, keepdims=True) < 0
    quaternions[1:] *= np.cumprod(np.where(flips, -1, 1), axis=0)
    return quaternions


def from_columns(columns: Floats) -> Floats:
    """From the 6D form: two vectors (..., 6) that approximate the first two columns. Neither is favoured."""
    first, second = unit(columns[..., :3]), unit(columns[..., 3:])
    middle, across = unit(first + second), unit(first - second)
    x, y = (middle + across) * 0.5**0.5, (middle - across) * 0.5**0.5
    return np.stack([x, y, cross(x, y)], axis=-1)


def to_columns(rotations: Floats) -> Floats:
    return np.concatenate([rotations[..., 0], rotations[..., 1]], axis=-1)


def inverse(rotations: Floats) -> Floats:
    return rotations.swapaxes(-1, -2)


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", rotations, vectors)


def about_y(angles: Floats | float) -> Floats:
    """A positive angle turns +Z towards +X."""
    rotations = np.zeros((*np.shape(angles), 3, 3))
    rotations[..., 0, 0] = rotations[..., 2, 2] = np.cos(angles)
    rotations[..., 0, 2] = np.sin(angles)
    rotations[..., 2, 0] = -rotations[..., 0, 2]
    rotations[..., 1, 1] = 1
    return rotations


def wrap_angle(radians: float) -> float:
    """To the range from -π to π."""
    return float(np.angle(np.exp(1j * radians)))


def twist_about_y(rotations: Floats) -> NDArray[np.complex128]:
    """Its angle is the turn about Y. Its size falls from 2 to 0 upside down, where that has no meaning."""
    return rotations[..., 0, 0] + rotations[..., 2, 2] + 1j * (rotations[..., 0, 2] - rotations[..., 2, 0])


def roll_about(axis: Floats, rotations: Floats) -> Floats:
    """(F,) from -π to π: the part of each rotation (F, 3, 3) that is about that unit vector."""
    quaternions = to_quaternions(rotations)
    return np.angle((quaternions[:, 3] + 1j * quaternions[:, :3] @ axis) ** 2)


def from_vectors(vectors: Floats) -> Floats:
    """From rotation vectors (..., 3): the axis, times the angle in radians."""
    return Rotation.from_rotvec(np.array(vectors).reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def to_vectors(rotations: Floats) -> Floats:
    quaternions = _nearest_quaternions(rotations.reshape(-1, 3, 3))
    axes, cosines = quaternions[:, :3], quaternions[:, 3]
    return (unit(axes) * 2 * np.arctan2(length(axes), cosines)[:, None]).reshape(rotations.shape[:-1])


def scale_angles(rotations: Floats, shares: Floats | float) -> Floats:
    """About the same axes, by a share of the angles."""
    return from_vectors(to_vectors(rotations) * np.asarray(shares)[..., None])


def rotation_between(source: Floats, target: Floats) -> Floats:
    """The shortest rotation from one direction to another; none if either has no length."""
    source, target = np.broadcast_arrays(unit(source), unit(target))
    axis = cross(source, target)
    sine, cosine = length(axis), (source * target).sum(-1)
    opposite = (sine < 1e-9) & (cosine < 0)
    if opposite.any():  # any perpendicular axis will do
        axis = np.where(opposite[..., None], cross(source, np.eye(3)[np.abs(source).argmin(-1)]), axis)
    return from_vectors(unit(axis) * np.arctan2(sine, cosine)[..., None])


def _nearest_quaternions(matrices: Floats) -> Floats:
    """From (N, 3, 3) to (N, 4), with w >= 0. SciPy takes several times as long, to check each matrix."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.transpose(1, 2, 0).astype(float, order="C")
    # For a rotation this is 4 q q^T. For any other matrix, its first eigenvector is the nearest rotation's q.
    outer = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    ).transpose(2, 0, 1)
    guesses = unit(outer[np.arange(len(outer)), outer.diagonal(0, 1, 2).argmax(axis=1)])
    quaternions = unit(np.einsum("nij,nj->ni", outer, guesses))
    misfits = length((outer - 4 * quaternions[:, :, None] * quaternions[:, None]).reshape(-1, 16))
    quaternions *= np.where(quaternions[:, 3:] < 0, -1, 1)
    # SciPy takes the scaled and sheared ones, refuses the mirrored, and has a rule for the sign of a half turn.
    if (is_odd := ~(misfits < NEARLY_ORTHOGONAL) | (quaternions[:, 3] == 0)).any():
        quaternions[is_odd] = Rotation.from_matrix(matrices[is_odd]).as_quat(canonical=True)
    return quaternions
