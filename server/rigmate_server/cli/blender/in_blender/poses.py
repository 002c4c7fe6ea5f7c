"""The poses that a rig is to take, and the check that it does."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object, Scene
from mathutils import Euler, Matrix
from numpy.typing import NDArray

from .armature import read_placement
from .refusal import Refusal, listed
from .scene import evaluated

Floats = NDArray[np.float64]

CHECKED_FRAMES = 60
DISTANCE_TOLERANCE = 1e-3  # of the rig's size
AXIS_TOLERANCE = 0.01  # about half a degree
WAYS_OUT = "Animate this rig with the Rigmate add-on in Blender, or write a .glb or .bvh"


@dataclass(frozen=True)
class Poses:
    """By bone, its matrices (F, 4, 4) in the armature's space. `asked` names the bones that the motion covers."""

    matrices: dict[str, Floats]
    asked: list[str]
    fps: float

    @classmethod
    def load(cls, path: str, rig: Object, stage: Scene) -> Self:
        """From each joint's turn and head in Rigmate's world. The other bones follow their parents."""
        with np.load(path) as motion:
            asked, turns, heads, fps = motion["names"].tolist(), motion["turns"], motion["heads"], float(motion["fps"])
        if lost := [name for name in asked if name not in rig.data.bones]:
            raise Refusal(f"it has changed since it was read, and no longer has {listed(lost)}")
        # Heads go through the placement's full inverse, but turns through its axes alone, or the root would be scaled.
        placement = read_placement(rig, stage).to_server
        left, _, right = np.linalg.svd(placement[:3, :3])
        turns = (left @ right).T @ turns @ (left @ right)
        heads = (heads - placement[:3, 3]) @ np.linalg.inv(placement[:3, :3]).T

        joint_of = {name: joint for joint, name in enumerate(asked)}
        matrices: dict[str, Floats] = {}
        for bone in rig.data.bones:  # parents come first
            pose = np.tile(np.array(bone.matrix_local), (len(heads), 1, 1))
            if (joint := joint_of.get(bone.name)) is not None:
                pose[:, :3, :3], pose[:, :3, 3] = turns[:, joint] @ pose[:, :3, :3], heads[:, joint]
            elif bone.parent:
                pose = matrices[bone.parent.name] @ np.linalg.inv(bone.parent.matrix_local) @ pose
            matrices[bone.name] = pose
        return cls(matrices, asked, fps)

    def __len__(self) -> int:
        return len(self.matrices[self.asked[0]])

    def frames(self, first: int, scene_fps: float) -> Floats:
        """Where the poses fall on a timeline: between its frames, if it runs at another rate."""
        return first + np.round(np.arange(len(self)) * scene_fps / self.fps, 4)


def steady_eulers(rotations: Iterable[Matrix], order: str) -> Floats:
    """Radians (F, 3), each frame's nearest to those before."""
    eulers = [Euler((0, 0, 0), order)]
    for rotation in rotations:
        eulers.append(rotation.to_euler(order, eulers[-1]))
    return np.array(eulers[1:])


def check_shown(rig: Object, stage: Scene, poses: Poses, frames: Floats) -> None:
    """Plays the rig, because constraints and drivers have the last word."""
    wanted = np.stack([poses.matrices[name] for name in poses.asked], axis=1)
    # Not from the tails, which an importer may have made far too long.
    size = np.ptp([bone.head_local for bone in rig.data.bones], axis=0).max() or rig.data.bones[0].length
    matches = np.ones(len(poses.asked), bool)
    for index in np.unique(np.linspace(0, len(frames) - 1, CHECKED_FRAMES).round().astype(int)):
        subframe, frame = math.modf(frames[index])
        stage.frame_set(int(frame), subframe=subframe)
        bones = evaluated(rig, stage).pose.bones
        errors = np.abs(np.array([bones[name].matrix for name in poses.asked]) - wanted[index])
        matches &= errors[:, :3, 3].max(axis=1) < DISTANCE_TOLERANCE * size
        matches &= errors[:, :3, :3].max(axis=(1, 2)) < AXIS_TOLERANCE
    if astray := [name for name, is_right in zip(poses.asked, matches, strict=True) if not is_right]:
        raise Refusal(f"{_cause(rig, stage)} {listed(astray)} from taking the pose. {WAYS_OUT}")


def _cause(rig: Object, stage: Scene) -> str:
    if _has_constraints_or_drivers(rig):
        return "constraints or drivers keep"
    if read_placement(rig, stage).is_stretched:
        return "the armature's uneven scale keeps"
    return "connected or scaled bones, or a solo NLA track, keep"


def _has_constraints_or_drivers(rig: Object) -> bool:
    curves = rig.animation_data.drivers if rig.animation_data else []
    driven = {curve.data_path.rpartition(".")[0] for curve in curves if not curve.mute}
    return any(
        bone.path_from_id() in driven or any(constraint.enabled for constraint in bone.constraints)
        for bone in rig.pose.bones
    )
