"""The corrections that the add-on saved with a rig. It is not loaded here, so they are read as bare properties."""

import math
from collections.abc import Collection
from typing import Any

from bpy.types import Bone, Object
from mathutils import Matrix, Vector

from .bones import SAME_PLACE
from .refusal import listed
from .scene import stored_property

FORMAT_VERSION = 1
# An enum is stored as its place in the add-on's list.
FACINGS = {1: (0, -1, 0), 2: (0, 1, 0), 3: (1, 0, 0), 4: (-1, 0, 0), 5: (0, 0, 1), 6: (0, 0, -1)}
IS_FIXED = {1: True, 2: False}
STEEPEST_FACING = 0.95  # sine


def saved_corrections(rig: Object, placement: Matrix, joints: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """The arguments of a `NamedCorrections`, and warnings about what could not be used."""
    if stored_property(rig, "rigmate_format_version") not in (None, 0, FORMAT_VERSION):
        return {}, ["The saved corrections are from a newer Rigmate, and were ignored."]
    warnings = []

    def marked(mark: str) -> list[str]:
        found = {bone.name: _joint_of(bone.bone, joints) for bone in rig.pose.bones if stored_property(bone, mark)}
        if lost := [name for name, joint in found.items() if joint is None]:
            warnings.append(f"The saved mark on {listed(lost)} was ignored: no deforming bone lies on that control.")
        return [joint for joint in found.values() if joint is not None]

    degrees = None
    if axis := FACINGS.get(stored_property(rig, "rigmate_facing")):
        x, y, z = (placement.to_3x3() @ Vector(axis)).normalized()
        if abs(y) > STEEPEST_FACING:
            warnings.append("The saved facing was ignored: it points up or down.")
        else:
            degrees = math.degrees(math.atan2(x, z) + (stored_property(rig, "rigmate_facing_turn") or 0))
    corrections = {
        "degrees": degrees,
        "hips": next(iter(marked("rigmate_hips")), None),
        "excluded": marked("rigmate_excluded"),
        "fixed": IS_FIXED.get(stored_property(rig, "rigmate_base")),
    }
    return corrections, warnings


def _joint_of(bone: Bone, joints: Collection[str]) -> str | None:
    """A control stands for the deforming bone that starts where it starts and runs the same way."""
    if bone.name in joints:
        return bone.name
    direction = (bone.tail_local - bone.head_local).normalized()
    for joint in map(bone.id_data.bones.get, joints):
        is_parallel = (joint.tail_local - joint.head_local).normalized().dot(direction) > 0.99
        if is_parallel and (joint.head_local - bone.head_local).length < SAME_PLACE * bone.length:
            return joint.name
    return None
