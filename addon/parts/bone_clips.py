"""The parts' animation, as actions on the bones that now carry them."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..arrays import Floats
from ..curves.keys import KEYFRAME, make_generated_keys, write_keys
from ..errors import RigError
from ..rig.actions import HAS_SLOTS, empty_action, owner_at, play
from .hierarchy import world_of
from .object_clips import ObjectClip

SKEW = 1e-3


@dataclass(frozen=True)
class BoneClip:
    """For each part, its bone's values (F, 3 or 4) by channel."""

    name: str
    is_active: bool
    frames: Floats
    channels: dict[Object, dict[str, Floats]]


def convert_clip(clip: ObjectClip, rests: dict[Object, Floats]) -> BoneClip:
    """`rests` are the bones' world matrices. Call it while the parts still have their parents."""
    channels = {}
    for part, rest in rests.items():
        bases = np.eye(4)[None]  # keyed too, or another clip's pose would show through
        if part in clip.bases:
            world, basis = world_of(part), np.array(part.matrix_basis, dtype=float)
            if np.linalg.matrix_rank(world) < 4:
                raise RigError(f"'{part.name}' has a scale of zero on this frame. Go to another frame first.")
            # In its parent, the part changes by  basis⁻¹ · basis(t)  in its own axes. The bone must do so in its own.
            to_bone = np.linalg.solve(rest, world)
            bases = to_bone @ np.linalg.solve(basis, clip.bases[part]) @ np.linalg.inv(to_bone)
        channels[part] = _decompose(bases, part)
    return BoneClip(clip.name, clip.is_active, clip.frames, channels)


def write_clip(rig: Object, clip: BoneClip) -> None:
    """The parts must hang from their bones by now."""
    action = empty_action(rig, f"{clip.name} (Bones)")
    action.use_fake_user, owner = True, owner_at(action, 0)
    for part, channels in clip.channels.items():
        bone, group = rig.pose.bones[part.parent_bone], owner.groups.new(part.parent_bone)
        for channel, values in channels.items():
            for index, column in enumerate(values.T):
                count = len(column) if np.ptp(column) > 1e-6 else 1
                keys = make_generated_keys(clip.frames[:count], column[:count])
                keys["type"] = KEYFRAME  # the motion is the animator's
                curve = owner.fcurves.new(bone.path_from_id(channel), index=index)
                curve.group = group
                write_keys(curve, keys)
                curve.update()
    if clip.is_active:
        play(rig, action, action.slots[0].handle if HAS_SLOTS else 0)


def _decompose(bases: Floats, part: Object) -> dict[str, Floats]:
    locations, rotations, scales = zip(*(Matrix(basis).decompose() for basis in bases), strict=True)
    rebuilt = np.array(list(map(Matrix.LocRotScale, locations, rotations, scales)))
    if np.abs(rebuilt - bases)[:, :3, :3].max() > SKEW:
        raise RigError(
            f"The keys of '{part.name}' stretch or skew it in a way that a bone cannot. Apply its parent's scale, or "
            "remove its scale keys."
        )
    quaternions = np.array(rotations)
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1, 1)
    quaternions *= np.cumprod([1, *flips])[:, None]
    return {"location": np.array(locations), "rotation_quaternion": quaternions, "scale": np.array(scales)}
