"""The animator's say over in-betweens that have been made."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Object

from ..curves.data_paths import bone_named_in
from ..curves.inbetween_record import InbetweenRecord
from ..curves.keys import GENERATED, KEYFRAME, Channel, frames_of, inside, is_locked, keyed_values, read_field
from ..curves.transaction import CurveTransaction
from ..errors import RigError, RigmateError
from ..generate.takes import TakeList
from ..rig.actions import active_owner, slot_number
from ..rig.channels import OBJECT_GROUP
from .record_sync import InbetweenRecords, Records, has_inbetweens


def refresh_pins(transaction: CurveTransaction, inbetweens: InbetweenRecords, poses: Sequence[float]) -> None:
    """Before another run, so that a bone which has no key on one of the poses follows the keys that it has now."""
    for channel, entry in inbetweens.items() if len(poses) > 2 else ():
        if entry.pins and channel in transaction.curves and not is_locked(transaction.curves[channel]):
            keys = transaction.keys(channel)
            if (rows := entry.derived_pins(keys, poses)) and len(own := entry.without_inbetweens(keys)):
                transaction.write(channel, own)
                transaction.write(
                    channel, entry.repin(keys, rows, keyed_values(transaction.curves[channel], keys["co"][rows, 0]))
                )


def require_editable(action: Action) -> None:
    if action.library or action.override_library:
        raise RigError(f"The action '{action.name}' is linked from another file. Make it local, or use Edit.")


class Cleared(NamedTuple):
    locked: list[str]  # the bones whose locked curves kept their in-betweens
    own_keys: int  # how many keys of the animator's are left where the in-betweens were


def clear(rig: Object) -> Cleared:
    """Every in-between of the active action, except on locked curves."""
    if not ((owner := active_owner(rig)) and has_inbetweens(rig.animation_data.action, slot_number(rig))):
        raise RigmateError(f"'{rig.name}' has no in-betweens to clear.")
    require_editable(rig.animation_data.action)
    with TakeList(rig).revising() as list_earlier, ExitStack() as undo:
        transaction, own_keys = CurveTransaction(owner, undo), 0
        records = Records(transaction, rig.animation_data.action, slot_number(rig))
        inbetweens = records.inbetweens
        cleared = {each: inbetweens.pop(each) for each in list(inbetweens) if not is_locked(transaction.curves[each])}
        for channel, entry in cleared.items():
            keys = entry.without_inbetweens(transaction.keys(channel))
            is_own = inside(frames_of(keys), entry.gaps) & (keys["type"] != GENERATED)
            own_keys += int((is_own | records.is_set_aside(channel, keys)).sum())
            transaction.write(channel, keys)
        records.close()
        undo.pop_all()
        if len(transaction.replaced_keys()):
            list_earlier(False)
        # Within the block, so that a channel which loses its curve gets any pose that the animator has given it since.
        for channel, entry in cleared.items():
            _tidy_curve(rig, transaction, channel, entry)
    return Cleared(list(dict.fromkeys(bone_named_in(path) or OBJECT_GROUP for path, _ in inbetweens)), own_keys)


def _tidy_curve(rig: Object, transaction: CurveTransaction, channel: Channel, entry: InbetweenRecord) -> None:
    """Takes back the Cycles modifier and the curve itself, if in-betweening added them."""
    curve = transaction.curves[channel]
    for modifier in [each for each in curve.modifiers if entry.was_made_cyclic and each.type == "CYCLES"]:
        curve.modifiers.remove(modifier)
    if curve.keyframe_points:
        return
    if curve.modifiers and entry.unkeyed_value is not None:  # the animator's, which need a value to act on
        transaction.insert(channel, entry.gaps[0][0] if entry.gaps else 0, entry.unkeyed_value)
        return
    if entry.unkeyed_value is not None and curve.is_valid:
        rig.path_resolve(channel[0])[channel[1]] = entry.unkeyed_value
    transaction.remove(channel)


def promote(rig: Object, curves: Iterable[FCurve], frame: float) -> int:
    """The selected generated keys, or else those on this frame, become ordinary ones. Says how many."""
    curves = [curve for curve in curves if not is_locked(curve)]
    types = [read_field(curve, "type") for curve in curves]
    chosen = [
        (each == GENERATED) & read_field(curve, "select_control_point")
        for curve, each in zip(curves, types, strict=True)
    ]
    if not any(map(np.any, chosen)):
        chosen = [
            (each == GENERATED) & (np.abs(read_field(curve, "co")[:, 0] - frame) < 0.5)
            for curve, each in zip(curves, types, strict=True)
        ]
    if not any(map(np.any, chosen)):
        raise RigmateError("Select generated keys, or put the playhead on some.")
    require_editable(rig.animation_data.action)
    for curve, old, flags in zip(curves, types, chosen, strict=True):
        curve.keyframe_points.foreach_set("type", np.where(flags, KEYFRAME, old).astype(np.int32))
    return int(sum(map(np.sum, chosen)))
