"""An armature's rest pose, copied out of Blender so that it outlives undo and deletion."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats


@dataclass(frozen=True, eq=False)
class RestPose:
    """J bones, in armature space.

    parents       (J) index of the parent, None for a root
    heads, tails  (J, 3)
    orientations  (J, 4) each bone's axes, roll included
    """

    names: list[str]
    parents: list[int | None]
    connected: list[bool]
    heads: Floats
    tails: Floats
    orientations: Floats

    @classmethod
    def of(cls, rig: Object) -> Self:
        bones = rig.data.bones
        index = {bone.name: joint for joint, bone in enumerate(bones)}
        orientations = np.array([bone.matrix_local.to_quaternion() for bone in bones], dtype=float)
        return cls(
            names=list(index),
            parents=[index[bone.parent.name] if bone.parent else None for bone in bones],
            connected=[bone.use_connect and bone.parent is not None for bone in bones],
            heads=np.array([bone.head_local for bone in bones], dtype=float),
            tails=np.array([bone.tail_local for bone in bones], dtype=float),
            orientations=orientations / np.linalg.norm(orientations, axis=-1, keepdims=True),
        )

    @property
    def size(self) -> float:
        """Longest side of the box around the bones."""
        return float(np.ptp(np.concatenate([self.heads, self.tails]), axis=0).max())

    def has_same_joints(self, other: Self) -> bool:
        """Would the server have been told the same? A trip through Edit Mode alone moves bones by rounding errors."""
        return (
            (self.names, self.parents, self.connected) == (other.names, other.parents, other.connected)
            and np.allclose(self.heads, other.heads, rtol=0, atol=1e-5 * self.size)
            and np.allclose(self.tails, other.tails, rtol=0, atol=1e-5 * self.size)
        )
