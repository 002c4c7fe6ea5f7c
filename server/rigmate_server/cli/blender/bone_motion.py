"""From the motion of a skeleton's joints to that of its armature's bones.

The two differ on a control rig: most bones are no joints, and one that points at its parent turns about its tail.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rigmate.core.arrays import length
from rigmate.core.errors import FileError
from rigmate.core.motion import Motion
from rigmate.core.rotations import from_quaternions, rotate
from rigmate.core.skeleton import Skeleton

REST_TOLERANCE = 1e-3  # of the rig's size


@dataclass(frozen=True)
class Bone:
    head: Sequence[float]  # at rest, in Rigmate's world
    joint: int | None  # the one that it is, or moves with


def move_bones(skeleton: Skeleton, motion: Motion, bones: Sequence[Bone]) -> Motion:
    """Each bone's rotation and head. One without a joint stays at rest."""
    rotations = np.tile([0.0, 0.0, 0.0, 1.0], (len(motion), len(bones), 1))
    heads = np.tile([bone.head for bone in bones], (len(motion), 1, 1))
    for number, bone in enumerate(bones):
        if (joint := bone.joint) is not None:
            # A point that a joint carries is at  position + rotation · (point at rest - joint at rest).
            rotations[:, number] = motion.rotations[:, joint]
            offset = rotate(from_quaternions(rotations[:, number]), np.array(bone.head) - skeleton.positions[joint])
            heads[:, number] = motion.positions[:, joint] + offset
    return Motion(motion.fps, rotations, heads)


def match_exported_bones(skeleton: Skeleton, bones: Mapping[str, Bone], exported: Skeleton) -> list[Bone]:
    """A bone for each joint of Blender's glTF export. One that no joint carries follows its parent."""
    if lost := set(skeleton.names) - set(exported.names):
        raise FileError(f"Blender's glTF exporter left out the bone {min(lost)!r}")
    joints: dict[int, int | None] = {}
    for node in exported.order:
        name = exported.names[node]
        if name in skeleton.names and (
            length(exported.positions[node] - bones[name].head) > REST_TOLERANCE * skeleton.size
        ):
            raise FileError(f"Blender's glTF exporter moved the bone {name!r}; apply the armature's transform")
        own = bones[name].joint if name in bones else None
        joints[node] = joints.get(exported.parents[node]) if own is None else own
    return [Bone(head, joints[node]) for node, head in enumerate(exported.positions.tolist())]
