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
    """From names that are gone to the bones that took their place: at rest, or else in the armature's order."""
    if not (gone := [name for name in then if name not in rig.data.bones]):
        return {}
    now = rest_places(rig)
    new, renames = [name for name in now if name not in then], {}
    tolerance = SAME_PLACE * np.abs(list(then.values())).max()
    for name in gone:
        if twin := next((each for each in new if np.allclose(now[each], then[name], rtol=0, atol=tolerance)), None):
            renames[name] = twin
            new.remove(twin)
    in_order = dict(zip(then, now, strict=True)) if len(then) == len(now) else {}
    if all(old == name or (old in gone and name not in then) for old, name in in_order.items()):
        renames |= {old: name for old, name in in_order.items() if old not in renames and name in new}
    return renames


def rename_curves(owner: Any, renames: Mapping[str, str]) -> None:
    """`owner` holds `fcurves` and `groups`. A bone that has curves under its new name keeps those."""
    animated = {bone_named_in(curve.data_path) for curve in owner.fcurves}
    renames = {old: new for old, new in renames.items() if new not in animated}
    for curve in owner.fcurves:
        if (path := rename_bone(curve.data_path, renames)) != curve.data_path:
            curve.data_path = path
    for group in owner.groups:
        if group.name in renames:
            group.name = renames[group.name]
