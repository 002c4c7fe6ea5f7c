"""An armature's rest pose, copied out of Blender so that it outlives undo and deletion."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from bpy.types import Object, bpy_prop_collection

from ..arrays import Floats, compose, rotation_of
from .tails import agree_with_joints


@dataclass(frozen=True, eq=False)
class RestPose:
    """B bones, in armature space. Everywhere in the add-on, a bone's number is its place in `rig.pose.bones`.

    parents   (B) the parent's number, None for a root
    matrices  (B, 4, 4) each bone's head and axes, roll included
    tails     (B, 3)
    """

    names: list[str]
    parents: list[int | None]
    connected: list[bool]
    inherits_rotation: list[bool]
    inherits_scale: list[bool]
    has_local_location: list[bool]
    matrices: Floats
    tails: Floats

    @classmethod
    def of(cls, rig: Object) -> Self:
        bones = [pose_bone.bone for pose_bone in rig.pose.bones]
        numbers = {bone.name: number for number, bone in enumerate(bones)}
        order = np.argsort([numbers[name] for name in rig.data.bones.keys()])  # noqa: SIM118
        matrices = read_matrices(rig.data.bones, "matrix_local")[order]
        return cls(
            names=list(numbers),
            parents=[numbers[bone.parent.name] if bone.parent else None for bone in bones],
            connected=[bone.use_connect and bone.parent is not None for bone in bones],
            inherits_rotation=[bone.use_inherit_rotation for bone in bones],
            inherits_scale=[not bone.inherit_scale.startswith("NONE") for bone in bones],
            has_local_location=[bone.use_local_location for bone in bones],
            matrices=compose(rotation_of(matrices), matrices[:, :3, 3]),
            tails=np.array([bone.tail_local[:] for bone in bones]),
        )

    @property
    def heads(self) -> Floats:
        return self.matrices[:, :3, 3]

    @cached_property
    def inverses(self) -> Floats:
        return np.linalg.inv(self.matrices)

    @cached_property
    def size(self) -> float:
        """Longest side of the box around the bones, without tails that the joints contradict."""
        tails = self.tails[agree_with_joints(self.heads, self.tails, self.parents)]
        return float(np.ptp(np.concatenate([self.heads, tails]), axis=0).max())

    def has_same_joints(self, other: Self) -> bool:
        """Would the server have been told the same? A trip through Edit Mode alone moves bones by rounding errors."""
        return (
            (self.names, self.parents, self.connected) == (other.names, other.parents, other.connected)
            and np.allclose(self.heads, other.heads, rtol=0, atol=1e-5 * self.size)
            and np.allclose(self.tails, other.tails, rtol=0, atol=1e-5 * self.size)
        )


def read_matrices(bones: bpy_prop_collection, attribute: str) -> Floats:
    flat = np.empty(16 * len(bones), dtype=np.float32)
    bones.foreach_get(attribute, flat)
    return flat.reshape(-1, 4, 4).swapaxes(1, 2).astype(float)  # they arrive transposed
