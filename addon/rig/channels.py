"""From the transform of a bone or an object on each frame to the values of its location, rotation and scale."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Euler, Quaternion

from ..arrays import Floats, inverse_rotation, length, rotation_of, to_quaternions
from .locks import Locks

OBJECT_GROUP = "Object Transforms"
UNTURNED = np.zeros(3)
ROUNDING_NOISE = 2e-6  # Blender evaluates in single precision; of a unit quaternion, or of the rig's size


@dataclass(frozen=True, eq=False)
class Curve:
    """One value a frame, or a single value to be held."""

    group: str
    data_path: str
    index: int
    values: Floats


def bone_curves(bone: PoseBone, bases: Floats, scale: Floats, rig_size: float) -> Iterator[Curve]:
    """Every channel that is free, so that nothing left over from an earlier pose shows through."""
    locks = Locks.of(bone)
    scales = np.sign(scale) * length(inverse_rotation(bases[:, :3, :3]))
    attribute = rotation_attribute(bone)
    rotations = rotation_values(bone, rotation_of(bases[:, :3, :3] * np.sign(scale)), locks)
    turns = locks.can_turn if attribute == "rotation_euler" else [locks.can_turn.any()] * 4
    for name, values, is_free in (
        ("location", _without_noise(bases[:, :3, 3], rig_size), locks.can_move),
        (attribute, _without_noise(rotations), turns),
        ("scale", _without_noise(scales), locks.can_scale),
    ):
        path = bone.path_from_id(name)
        yield from (Curve(bone.name, path, int(index), values[:, index]) for index in np.flatnonzero(is_free))


def object_curves(rig: Object, bases: Floats) -> Iterator[Curve]:
    locations, rotations = object_parts(rig, bases)
    turns = _without_noise(rotation_values(rig, rotations, None))
    for name, values in (("location", locations), (rotation_attribute(rig), turns)):
        yield from (Curve(OBJECT_GROUP, name, index, column) for index, column in enumerate(values.T))


def object_parts(rig: Object, bases: Floats) -> tuple[Floats, Floats]:
    """Its location and rotation, from its `matrix_basis` on each frame, of which the delta transforms are a part."""
    delta = rig.delta_rotation_euler if len(rig.rotation_mode) == 3 else rig.delta_rotation_quaternion
    delta = np.eye(3) if rig.rotation_mode == "AXIS_ANGLE" else np.array(delta.to_matrix().normalized())
    signs = np.sign(np.multiply(rig.scale, rig.delta_scale))
    return bases[:, :3, 3] - rig.delta_location, delta.T @ rotation_of(bases[:, :3, :3] * signs)


def rotation_attribute(owner: PoseBone | Object) -> str:
    return "rotation_euler" if len(owner.rotation_mode) == 3 else f"rotation_{owner.rotation_mode.lower()}"


def rotation_values(
    owner: PoseBone | Object, rotations: Floats, locks: Locks | None, near: Floats = UNTURNED
) -> Floats:
    """In the owner's own mode, and without flips. Euler angles start out near the given ones."""
    if owner.rotation_mode == "QUATERNION":
        return _without_sign_flips(to_quaternions(rotations))
    if owner.rotation_mode == "AXIS_ANGLE":
        return _axis_angles(_without_sign_flips(to_quaternions(rotations)))
    if locks and not locks.can_turn.all():
        return np.unwrap(locks.nearest_angles(rotations), axis=0)
    return _eulers(to_quaternions(rotations), owner.rotation_mode, near)


def _without_noise(values: Floats, unit: float = 1.0) -> Floats:
    """A channel that only trembles is made constant, and exactly 0 or 1 if that is what it means."""
    noise, first = ROUNDING_NOISE * unit, values[0]
    constant = np.where(np.abs(first - first.round()) < noise, first.round() + 0.0, first)
    return np.where(np.ptp(values, axis=0) < noise, constant, values)


def _without_sign_flips(quaternions: Floats) -> Floats:
    """q and -q are one rotation, but a curve from one to the other spins the bone between frames."""
    previous = np.concatenate([[[1.0, 0, 0, 0]], quaternions[:-1]])
    flips = np.where((quaternions * previous).sum(axis=1) < 0, -1.0, 1.0)
    return quaternions * np.cumprod(flips)[:, None]


def _eulers(quaternions: Floats, order: str, near: Floats) -> Floats:
    eulers = [Euler(near, order)]
    for quaternion in quaternions.tolist():
        eulers.append(Quaternion(quaternion).to_euler(order, eulers[-1]))
    return np.array([euler[:] for euler in eulers[1:]])


def _axis_angles(quaternions: Floats) -> Floats:
    """Rows of (angle, x, y, z). Passing through rest makes the angle negative instead of reversing the axis."""
    sines = np.linalg.norm(quaternions[:, 1:], axis=1)
    has_axis = sines > 1e-6
    # A frame at rest has no axis of its own, and keeps that of the frame before; leading ones take the first there is.
    first = has_axis.argmax()
    axis = quaternions[first, 1:] / sines[first] if has_axis.any() else np.array([0.0, 1.0, 0.0])
    axes = np.empty((len(quaternions), 3))
    for frame, vector in enumerate(quaternions[:, 1:]):
        if has_axis[frame]:
            axis = vector / np.copysign(sines[frame], vector @ axis)
        axes[frame] = axis
    half_angles = np.arctan2((quaternions[:, 1:] * axes).sum(axis=1), quaternions[:, 0])
    return np.column_stack([2 * np.unwrap(half_angles), axes])
