"""A curve's keys as one array, with a record for each key and a field for each of Blender's attributes."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats

Keys = NDArray[Any]
Flags = NDArray[np.bool_]
Channel = tuple[str, int]  # a data path and an index
Gap = tuple[float, float]  # the frames at its ends, which are no part of it

SAME_FRAME = 0.01  # Blender merges keys that are closer
HANDLES = ("handle_left", "handle_right")
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
SELECTION = ("select_control_point", "select_left_handle", "select_right_handle")
KEY = np.dtype(
    [(name, np.float32, 2) for name in ("co", *HANDLES)]
    + [(name, np.int32) for name in (*HANDLE_TYPES, "interpolation", "easing", "type")]
    + [(name, np.float32) for name in ("back", "amplitude", "period")]
    + [(name, np.bool_) for name in SELECTION]
)
OUTLINE = np.dtype([(name, KEY[name]) for name in ("co", "interpolation", "type")])  # far quicker to read


def _numbers(attribute: str, *names: str) -> list[int]:
    return [bpy.types.Keyframe.bl_rna.properties[attribute].enum_items[name].value for name in names]


CONSTANT, LINEAR, BEZIER = _numbers("interpolation", "CONSTANT", "LINEAR", "BEZIER")
FREE, ALIGNED, AUTO_CLAMPED = _numbers("handle_left_type", "FREE", "ALIGNED", "AUTO_CLAMPED")
KEYFRAME, GENERATED = _numbers("type", "KEYFRAME", "GENERATED")


def curves_by_channel(owner: Any) -> dict[Channel, FCurve]:
    return {(curve.data_path, curve.array_index): curve for curve in owner.fcurves}


def read_field(curve: FCurve, name: str) -> NDArray:
    values = np.empty((len(curve.keyframe_points), *KEY[name].shape), dtype=KEY[name].base)
    curve.keyframe_points.foreach_get(name, values.reshape(-1))
    return values


def as_bytes(curve: FCurve) -> bytes:
    """Changes with the keys, but not with their selection."""
    return b"".join(read_field(curve, name).tobytes() for name in ("co", *HANDLES, "interpolation", "type"))


def read_keys(curve: FCurve, fields: np.dtype = KEY) -> Keys:
    keys = np.zeros(len(curve.keyframe_points), dtype=fields)
    for name in fields.names or ():
        keys[name] = read_field(curve, name)
    return keys


def write_keys(curve: FCurve, keys: Keys) -> None:
    """As they are: automatic handles wait for `curve.update()`."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    for name in KEY.names or ():
        points.foreach_set(name, np.ascontiguousarray(keys[name]).reshape(-1))


def make_generated_keys(frames: ArrayLike, values: ArrayLike) -> Keys:
    keys = np.zeros(np.size(frames), dtype=KEY)
    keys["co"] = np.column_stack([frames, values])
    keys["handle_left"], keys["handle_right"] = keys["co"] - [1, 0], keys["co"] + [1, 0]
    keys["handle_left_type"] = keys["handle_right_type"] = AUTO_CLAMPED
    keys["interpolation"], keys["type"] = LINEAR, GENERATED
    keys["back"], keys["amplitude"], keys["period"] = 1.70158, 0.8, 4.1  # as on a key that Blender inserts
    return keys


def frames_of(keys: Keys) -> Floats:
    return keys["co"][:, 0].astype(float)


def is_flat(keys: Keys) -> bool:
    return len(keys) == 0 or np.ptp(keys["co"][:, 1]) == 0


def merge_keys(*parts: Keys) -> Keys:
    keys = np.concatenate(parts)
    return keys[np.argsort(keys["co"][:, 0], kind="stable")]


def row_at(keys: Keys, frame: float) -> int | None:
    rows = np.flatnonzero(np.abs(keys["co"][:, 0] - frame) <= SAME_FRAME)
    return int(rows[0]) if len(rows) else None


def inside(frames: Floats, gaps: Sequence[Sequence[float]]) -> Flags:
    starts, ends = np.reshape(gaps, (-1, 2)).T
    return ((frames[:, None] > starts + SAME_FRAME) & (frames[:, None] < ends - SAME_FRAME)).any(axis=1)


def is_among(points: NDArray[np.float32], others: NDArray[np.float32]) -> Flags:
    """For rows of (frame, value)."""
    ours, theirs = (np.ascontiguousarray(each).view(np.int64)[:, 0] for each in (points, others))
    return np.isin(ours, theirs)


def distinct(frames: ArrayLike) -> list[float]:
    ordered = np.unique(frames)
    return ordered[np.diff(ordered, prepend=-np.inf) > SAME_FRAME].tolist()


def steps_of(keys: Keys) -> Floats:
    """(N, 2) the frames between which the curve holds one value and then jumps to another, as in blocking."""
    change = np.diff(keys["co"], axis=0)
    rows = np.flatnonzero((keys["interpolation"][:-1] == CONSTANT) & (change[:, 0] > 1) & (change[:, 1] != 0))
    return frames_of(keys)[np.column_stack([rows, rows + 1])]


def is_locked(curve: FCurve) -> bool:
    return bool(curve.lock or (curve.group and curve.group.lock))


def is_cyclic(curve: FCurve) -> bool:
    return any(each.type == "CYCLES" and not each.mute for each in curve.modifiers)


def keyed_values(curve: FCurve, frames: ArrayLike) -> Floats:
    """Without noise and the like, which will be added to new keys too."""
    with ExitStack() as undo:
        for modifier in curve.modifiers:
            if modifier.type != "CYCLES" and not modifier.mute:
                modifier.mute = True
                undo.callback(setattr, modifier, "mute", False)
        return np.array([curve.evaluate(frame) for frame in np.ravel(frames).tolist()])
