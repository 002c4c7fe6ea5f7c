"""A motion as matrices of pose bones, and the check that the keyed rig plays it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object, Scene
from mathutils import Euler, Matrix
from numpy.typing import NDArray

from .armature import read_placement
from .errors import BlenderFileError, format_names
from .scene import evaluate

Floats = NDArray[np.float64]

CHECKED_FRAMES = 60
DISTANCE_TOLERANCE = 1e-3  # of the rig's size
AXIS_TOLERANCE = 0.01  # about half a degree
ADVICE = "Animate this rig with the Rigmate add-on in Blender, or write a .glb or .bvh"


@dataclass(frozen=True)
class Poses:
    """By bone, its matrices (F, 4, 4) in the armature's space. `joint_names` are those that the motion covers."""

    matrices: dict[str, Floats]
    joint_names: list[str]
    fps: float

    @classmethod
    def load(cls, path: str, rig: Object, scratch: Scene) -> Self:
        """From each joint's rotation and its bone's head in Rigmate's world. The other bones follow their parents."""
        with np.load(path) as motion:
            joint_names, fps = motion["names"].tolist(), float(motion["fps"])
            rotations, heads = motion["rotations"], motion["heads"]
        if lost := [name for name in joint_names if name not in rig.data.bones]:
            raise BlenderFileError(f"it has changed since it was read, and no longer has {format_names(lost)}")
        # Heads go through the placement's inverse, but rotations only through its axes, or the root would be scaled.
        placement = read_placement(rig, scratch).to_server
        left, _, right = np.linalg.svd(placement[:3, :3])
        rotations = (left @ right).T @ rotations @ (left @ right)
        heads = (heads - placement[:3, 3]) @ np.linalg.inv(placement[:3, :3]).T

        joint_of = {name: joint for joint, name in enumerate(joint_names)}
        matrices: dict[str, Floats] = {}
        for bone in rig.data.bones:  # parents come first
            pose = np.tile(np.array(bone.matrix_local), (len(heads), 1, 1))
            if (joint := joint_of.get(bone.name)) is not None:
                pose[:, :3, :3], pose[:, :3, 3] = rotations[:, joint] @ pose[:, :3, :3], heads[:, joint]
            elif bone.parent:
                pose = matrices[bone.parent.name] @ np.linalg.inv(bone.parent.matrix_local) @ pose
            matrices[bone.name] = pose
        return cls(matrices, joint_names, fps)

    def __len__(self) -> int:
        return len(self.matrices[self.joint_names[0]])

    def frames(self, first: int, scene_fps: float) -> Floats:
        """Where the poses fall on a timeline: between its frames, if it runs at another rate."""
        return first + np.round(np.arange(len(self)) * scene_fps / self.fps, 4)


def to_continuous_eulers(rotations: Iterable[Matrix], order: str) -> Floats:
    """Radians (F, 3), each frame's nearest to those before."""
    eulers = [Euler((0, 0, 0), order)]
    for rotation in rotations:
        eulers.append(rotation.to_euler(order, eulers[-1]))
    return np.array(eulers[1:])


def check_playback(rig: Object, scratch: Scene, poses: Poses, frames: Floats) -> None:
    """Plays the rig, because constraints and drivers may override the keys."""
    wanted = np.stack([poses.matrices[name] for name in poses.joint_names], axis=1)
    # Not from the tails, which an importer may have made far too long.
    size = np.ptp([bone.head_local for bone in rig.data.bones], axis=0).max() or rig.data.bones[0].length
    matches = np.ones(len(poses.joint_names), bool)
    for index in np.unique(np.linspace(0, len(frames) - 1, CHECKED_FRAMES).round().astype(int)):
        subframe, frame = math.modf(frames[index])
        scratch.frame_set(int(frame), subframe=subframe)
        bones = evaluate(rig, scratch).pose.bones
        errors = np.abs(np.array([bones[name].matrix for name in poses.joint_names]) - wanted[index])
        matches &= errors[:, :3, 3].max(axis=1) < DISTANCE_TOLERANCE * size
        matches &= errors[:, :3, :3].max(axis=(1, 2)) < AXIS_TOLERANCE
    if mismatched := [name for name, is_right in zip(poses.joint_names, matches, strict=True) if not is_right]:
        raise BlenderFileError(
            f"{_guess_cause(rig, scratch)} {format_names(mismatched)} from taking the pose. {ADVICE}"
        )


def _guess_cause(rig: Object, scratch: Scene) -> str:
    if _has_constraints_or_drivers(rig):
        return "constraints or drivers keep"
    if read_placement(rig, scratch).is_stretched:
        return "the armature's uneven scale keeps"
    return "connected or scaled bones, or a solo NLA track, keep"


def _has_constraints_or_drivers(rig: Object) -> bool:
    curves = rig.animation_data.drivers if rig.animation_data else []
    driven = {curve.data_path.rpartition(".")[0] for curve in curves if not curve.mute}
    return any(
        bone.path_from_id() in driven or any(constraint.enabled for constraint in bone.constraints)
        for bone in rig.pose.bones
    )
