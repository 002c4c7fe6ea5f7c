"""Knowing a renamed bone again. Blender renames it in the actions that are playing, and nowhere else."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Object

from ..curves.data_paths import bone_named_in, rename_bone

RestPlaces = dict[str, list[float]]  # each bone's head and tail, by its name, in the armature's order
SAME_PLACE = 1e-4  # of the rig's size


def rest_places(rig: Object) -> RestPlaces:
    return {bone.name: [round(x, 6) for x in (*bone.head_local, *bone.tail_local)] for bone in rig.data.bones}


def find_renames(then: RestPlaces, rig: Object) -> dict[str, str]:
    """From old names to new ones. Renaming changes neither a bone's place at rest nor the order of the bones."""
    if not then or list(then) == rig.data.bones.keys():
        return {}
    now, tolerance = rest_places(rig), SAME_PLACE * np.abs(list(then.values())).max()

    def is_in_place(old: str, new: str) -> bool:
        return np.allclose(now[new], then[old], rtol=0, atol=tolerance)

    in_order = {old: new for old, new in zip(then, now, strict=False) if old != new}
    if len(then) == len(now) and all(
        is_in_place(old, new) or (old not in now and new not in then) for old, new in in_order.items()
    ):
        return in_order
    renames: dict[str, str] = {}  # bones were added or removed as well
    for old in (name for name in then if name not in now):
        candidates = (name for name in now if name not in then and name not in renames.values())
        if new := next((name for name in candidates if is_in_place(old, name)), None):
            renames[old] = new
    return renames


def usable_renames(owner: Any, renames: Mapping[str, str]) -> dict[str, str]:
    """Those that concern its curves. A bone that has curves under its new name already keeps those."""
    animated = {bone_named_in(curve.data_path) for curve in owner.fcurves}
    return {old: new for old, new in renames.items() if old in animated and (new not in animated or new in renames)}


def rename_curves(owner: Any, renames: Mapping[str, str]) -> None:
    """`owner` holds `fcurves` and `groups`."""
    for curve in owner.fcurves:
        if (path := rename_bone(curve.data_path, renames)) != curve.data_path:
            curve.data_path = path
    for group in owner.groups:
        if group.name in renames:
            group.name = renames[group.name]
