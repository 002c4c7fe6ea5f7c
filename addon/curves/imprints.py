"""What was generated. Blender leaves a key's type as it is when the animator keys over it, so only its value tells."""

from typing import Any

import numpy as np
from bpy.types import Action, FCurve

from ..arrays import Floats
from ..stored import generated_records, store_generated_records
from .keys import GENERATED, Channel, Flags, is_locked, read_field
from .sheet import Sheet

ROUNDING = 1e-6  # of a value, or of 1; dragging a key sideways in the graph editor converts its units and back


def adopt_changed_keys(sheet: Sheet, action: Action, slot: int, even_locked: bool = False) -> None:
    """Generated keys with another value than they were given become the animator's."""
    for channel, then in _read(action, slot).items():
        if channel in sheet.curves:
            now = _generated_points(sheet.curves[channel])
            if not np.array_equal(now, then) and (is_changed := _changed(now, then)).any():
                sheet.promote(channel[0], now[is_changed, 0], even_locked)


def imprint(sheet: Sheet, action: Action, slot: int) -> None:
    """Record the generated keys as they are. A locked curve keeps its record, as its changes were not adopted."""
    locked = {channel for channel, curve in sheet.curves.items() if is_locked(curve)}
    points = {channel: _generated_points(curve) for channel, curve in sheet.curves.items()}
    if locked:
        points |= {channel: then for channel, then in _read(action, slot).items() if channel in locked}
    store_generated_records(action, slot, [_record(channel, each) for channel, each in points.items() if len(each)])


def _generated_points(curve: FCurve) -> Floats:
    return read_field(curve, "co")[read_field(curve, "type") == GENERATED]


def _changed(now: Floats, then: Floats) -> Flags:
    """One that was only retimed has the value of a key that is no longer in its place."""
    rows = np.searchsorted(then[:, 0], now[:, 0]).clip(max=len(then) - 1)
    is_in_place = (then[rows, 0] == now[:, 0]) & _is_near(now[:, 1], then[rows, 1])
    moved = np.concatenate([[-np.inf], np.sort(np.delete(then[:, 1], rows[is_in_place])), [np.inf]])
    above = np.searchsorted(moved, now[:, 1]).clip(1, len(moved) - 1)
    return ~(is_in_place | _is_near(now[:, 1], moved[above - 1]) | _is_near(now[:, 1], moved[above]))


def _is_near(values: Floats, others: Floats) -> Flags:
    return np.abs(values - others) <= ROUNDING * np.maximum(np.abs(values), 1)


def _record(channel: Channel, points: Floats) -> dict[str, Any]:
    starts = np.flatnonzero(np.diff(points[:, 0], prepend=-np.inf) != 1)
    return {
        "data_path": channel[0],
        "index": channel[1],
        "starts": points[starts, 0].tolist(),
        "counts": np.diff(starts, append=len(points)).tolist(),
        "values": np.ascontiguousarray(points[:, 1], dtype=np.float32),  # a list would be stored at twice the size
    }


def _read(action: Action, slot: int) -> dict[Channel, Floats]:
    try:
        return {(each["data_path"], each["index"]): _points(each) for each in generated_records(action, slot)}
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged: keys go by their type alone
        return {}


def _points(record: dict[str, Any]) -> Floats:
    runs = [start + np.arange(count) for start, count in zip(record["starts"], record["counts"], strict=True)]
    return np.column_stack([np.concatenate(runs), record["values"]]).astype(np.float32)
