"""The animator's say over in-betweens that have been made, and the record that allows it."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import numpy as np
from bpy.types import Action, FCurve, Object

from ..controls.links import bone_named_in
from ..curves.imprints import adopt_changed_keys, imprint
from ..curves.keys import GENERATED, KEYFRAME, Channel, is_locked, keyed_values, read_field
from ..curves.ledger import Entry
from ..curves.sheet import Sheet
from ..errors import RigError, RigmateError
from ..rig.actions import active_owner, slot_number
from ..rig.channels import OBJECT_GROUP
from ..stored import inbetween_records, store_inbetween_records

Ledger = dict[Channel, Entry]


def read_ledger(action: Action, slot: int) -> Ledger:
    try:
        records = inbetween_records(action, slot)
        return {(each.pop("data_path"), each.pop("index")): Entry.from_record(each) for each in records}
    except (AttributeError, KeyError, TypeError):  # damaged: its in-betweens count as any other generated keys
        return {}


def store_ledger(action: Action, slot: int, ledger: Ledger) -> None:
    records = [
        {"data_path": path, "index": index, **entry.to_record()}
        for (path, index), entry in ledger.items()
        if entry.gaps or entry.unkeyed_value is not None
    ]
    store_inbetween_records(action, slot, records)


def refresh_pins(sheet: Sheet, ledger: Ledger, poses: Sequence[float]) -> None:
    """Before another run, so that a bone which has no key on one of the poses follows the keys that it has now."""
    for channel, entry in ledger.items() if len(poses) > 2 else ():
        if entry.pins and channel in sheet.curves and not is_locked(sheet.curves[channel]):
            keys = sheet.keys(channel)
            if (rows := entry.derived_pins(keys, poses)) and len(own := entry.without_inbetweens(keys)):
                sheet.write(channel, own)
                sheet.write(channel, entry.repin(keys, rows, keyed_values(sheet.curves[channel], keys["co"][rows, 0])))


def require_editable(action: Action) -> None:
    if action.library or action.override_library:
        raise RigError(f"The action '{action.name}' is linked from another file. Make it local, or use Edit.")


def clear(rig: Object) -> list[str]:
    """Every in-between of the active action, except on locked curves. Names the bones that have those."""
    owner = active_owner(rig)
    if not (ledger := owner and read_ledger(rig.animation_data.action, slot_number(rig))):
        raise RigmateError(f"'{rig.name}' has no in-betweens to clear.")
    require_editable(rig.animation_data.action)
    with ExitStack() as undo:
        sheet = Sheet(owner, undo)
        adopt_changed_keys(sheet, rig.animation_data.action, slot_number(rig))
        ledger = {channel: entry for channel, entry in ledger.items() if channel in sheet.curves}
        locked = {channel: ledger.pop(channel) for channel in list(ledger) if is_locked(sheet.curves[channel])}
        for channel, entry in ledger.items():
            sheet.write(channel, entry.without_inbetweens(sheet.keys(channel)))
        undo.pop_all()
    for (path, index), entry in ledger.items():
        curve = sheet.curves[path, index]
        if not curve.keyframe_points:
            if entry.unkeyed_value is not None and curve.is_valid:
                rig.path_resolve(path)[index] = entry.unkeyed_value
            sheet.remove((path, index))
        elif entry.was_made_cyclic:
            for modifier in [each for each in curve.modifiers if each.type == "CYCLES"]:
                curve.modifiers.remove(modifier)
    store_ledger(rig.animation_data.action, slot_number(rig), locked)
    imprint(sheet, rig.animation_data.action, slot_number(rig))
    return list(dict.fromkeys(bone_named_in(path) or OBJECT_GROUP for path, _ in locked))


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
