"""The pose that an imported rig was modelled in, kept on its bones if it rests otherwise."""

import numpy as np
from bpy.types import Object

from ..arrays import Floats
from ..stored import BIND_POSE, FORMAT_VERSION
from .rest import RestPose


def store_bind_pose(rig: Object, changes: dict[str, Floats]) -> None:
    """Each bone's change from rest, in armature space."""
    for name, change in changes.items():
        bone = rig.data.bones[name]
        rest, flat = np.ravel(bone.matrix_local).tolist(), change.ravel().tolist()
        bone[BIND_POSE] = {"format_version": FORMAT_VERSION, "rest": rest, "change": flat}


def read_bind_pose(rig: Object, rest: RestPose) -> Floats | None:
    """Those changes, (B, 4, 4). None if a bone's rest has been changed since: the animator's own rest pose stands."""
    changes: dict[int | None, Floats] = {None: np.eye(4)}
    for number, name in enumerate(rest.names):
        if (stored := rig.data.bones[name].get(BIND_POSE)) is not None:
            try:
                was, changes[number] = (np.array(stored[key], float).reshape(4, 4) for key in ("rest", "change"))
                is_usable = stored["format_version"] == FORMAT_VERSION and np.isfinite(changes[number]).all()
            except (KeyError, TypeError, ValueError):
                return None
            tolerance = 1e-3 * np.array([1, 1, 1, rest.size])
            if not (is_usable and (np.abs(was - rest.matrices[number]) <= tolerance).all()):
                return None

    def change_of(bone: int | None) -> Floats:
        while bone is not None and bone not in changes:  # a bone that was added follows its parent
            bone = rest.parents[bone]
        return changes[bone]

    return np.array([change_of(bone) for bone in range(len(rest.names))]) if len(changes) > 1 else None
