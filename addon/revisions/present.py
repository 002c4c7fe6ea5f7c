"""The action and the pose as they are when a run starts."""

from hashlib import blake2b

from bpy.types import Object

from ..curves.data_paths import bone_named_in
from ..curves.keys import Channel, as_bytes, is_locked
from ..curves.sheet import Sheet
from ..rig.actions import active_curves, value_of
from ..rig.channels import OBJECT_GROUP
from ..rig.layers import Clock, curves_beneath

REPOSED = 1e-5


def fingerprint(rig: Object) -> bytes:
    """Changes with the keys, but not with their selection."""
    curves = active_curves(rig)
    digest = blake2b(repr((curves and rig.animation_data.action.session_uid, Clock.of(rig))).encode())
    for curve in curves:
        digest.update(f"{curve.data_path}{curve.array_index}".encode())
        digest.update(as_bytes(curve))
    return digest.digest()


def unkeyed_changes(rig: Object, played: Object) -> dict[Channel, float]:
    """Where the animator has posed an animated channel without keying it. `played` shows what the curves give."""
    changes = {}
    for curve in [*active_curves(rig), *curves_beneath(rig)]:
        now, keyed = value_of(rig, curve), value_of(played, curve)
        if now is not None and keyed is not None and abs(now - keyed) > REPOSED and not is_locked(curve):
            changes[curve.data_path, curve.array_index] = now
    return changes


def key_changes(sheet: Sheet, changes: dict[Channel, float], frame: float) -> None:
    for channel, value in changes.items():
        sheet.insert(channel, frame, value, bone_named_in(channel[0]) or OBJECT_GROUP)
