"""The action, the pose and the object's place as they are when a job starts."""

from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats
from ..curves.data_paths import bone_named_in
from ..curves.keys import Channel, as_bytes, is_locked
from ..curves.transaction import CurveTransaction
from ..rig.actions import active_curves, value_of
from ..rig.channels import OBJECT_GROUP
from ..rig.nla import StripTime, curves_beneath
from ..rig.playback import EvaluatedPoses, Player

REPOSED = 1e-5


def fingerprint(rig: Object) -> bytes:
    """Changes with the keys, but not with their selection."""
    curves = active_curves(rig)
    digest = blake2b(repr((curves and rig.animation_data.action.session_uid, StripTime.of(rig))).encode())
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


def key_changes(transaction: CurveTransaction, changes: dict[Channel, float], frame: float) -> None:
    for channel, value in changes.items():
        transaction.insert(channel, frame, value, bone_named_in(channel[0]) or OBJECT_GROUP)


@dataclass(frozen=True, eq=False)
class ObjectSnapshot:
    world: Floats  # (N, 4, 4) on the span's first frames

    @classmethod
    def of(cls, rig: Object, player: Player, frames: Floats) -> Self:
        """Frames are the scene's."""
        return cls(player.play(frames if _may_move(rig) else frames[:1], []).world)

    def put_back(self, shown: EvaluatedPoses) -> EvaluatedPoses:
        """Its `object_bases` stay the present ones, so any travel starts from where the object is now."""
        known = min(len(self.world), len(shown.world))
        later = self.world[known - 1] @ np.linalg.pinv(shown.world[known - 1]) @ shown.world[known:]
        return replace(shown, world=np.concatenate([self.world[:known], later]))


def _may_move(rig: Object) -> bool:
    curves = [*active_curves(rig), *curves_beneath(rig), *(rig.animation_data.drivers if rig.animation_data else ())]
    return bool(rig.parent or rig.constraints or any(not each.data_path.startswith("pose.") for each in curves))
