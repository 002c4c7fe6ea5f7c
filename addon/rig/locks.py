"""What a bone's locks and its connection to its parent leave free. Locks do not stop Python, so they are kept here."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import PoseBone
from numpy.typing import NDArray

from ..arrays import (
    Floats,
    from_quaternions,
    inverse_rotation,
    rotation_about,
    rotation_of,
    to_quaternions,
    twist,
    unit,
)

AXES = np.eye(3)
DESCENT_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Locks:
    """Three flags a property, true where it may change, and the present values, which the locked channels keep."""

    can_move: NDArray[np.bool_]
    can_turn: NDArray[np.bool_]
    can_scale: NDArray[np.bool_]
    location: Floats
    scale: Floats
    euler: Floats
    order: str
    quaternion: Floats | None  # only where the locks apply to its components and not to angles

    @classmethod
    def of(cls, bone: PoseBone) -> Self:
        is_euler = len(bone.rotation_mode) == 3
        rotation = bone.matrix_basis.to_quaternion()
        locks_components = bone.rotation_mode == "QUATERNION" and bone.lock_rotations_4d
        is_connected = bone.bone.use_connect and bone.parent is not None
        return cls(
            can_move=~np.array(bone.lock_location[:]) & (not is_connected),
            can_turn=~np.array(bone.lock_rotation[:]),
            can_scale=~np.array(bone.lock_scale[:]),
            location=np.zeros(3) if is_connected else np.array(bone.location[:]),
            scale=np.array(bone.scale[:]),
            euler=np.array((bone.rotation_euler if is_euler else rotation.to_euler())[:]),
            order=bone.rotation_mode if is_euler else "XYZ",
            quaternion=np.array(rotation[:]) if locks_components else None,
        )

    def nearest_location(self, locations: Floats) -> Floats:
        return np.where(self.can_move, locations, self.location)

    def nearest_rotation(self, rotations: Floats) -> Floats:
        if self.can_turn.all():
            return rotations
        if self.quaternion is not None and self.can_turn.any():
            return self._with_locked_components(rotations, self.quaternion)
        return np.broadcast_to(self._product(self.nearest_angles(rotations), self.order), rotations.shape)

    def nearest_angles(self, rotations: Floats) -> Floats:
        """Euler angles (..., 3), fitted one free axis at a time. Dropping the locked angles would miss by far more."""
        angles = np.tile(self.euler, (*rotations.shape[:-2], 1))
        for _ in range(DESCENT_ROUNDS if self.can_turn.sum() > 1 else 1):
            for axis in np.flatnonzero(self.can_turn):
                first, last = (self._product(angles, axes) for axes in self.order.split("XYZ"[axis]))
                angles[..., axis] = twist(inverse_rotation(last) @ rotations @ inverse_rotation(first), axis)
        return angles

    @staticmethod
    def _product(angles: Floats, axes: str) -> Floats:
        rotations = AXES
        for axis in map("XYZ".index, axes):
            if angles[..., axis].any():
                rotations = rotation_about(AXES[axis], angles[..., axis]) @ rotations
        return rotations

    def _with_locked_components(self, rotations: Floats, present: Floats) -> Floats:
        is_free = np.array([True, *self.can_turn])
        wanted = to_quaternions(rotation_of(rotations))
        wanted *= np.where(wanted @ present < 0, -1.0, 1.0)[..., None]
        free_part = unit(wanted * is_free) * np.linalg.norm(present * is_free)
        return from_quaternions(np.where(is_free, free_part, present))
