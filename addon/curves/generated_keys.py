"""Which keys Rigmate wrote, and nobody has touched.

A key's type proves nothing: other tools write the type Generated too, and Blender keeps it when a key is keyed over.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from bpy.types import Action, FCurve
from numpy.typing import NDArray

from ..arrays import Floats
from ..stored import generated_records, store_generated_records
from .data_paths import bone_named_in, rename_bone
from .keys import ALIGNED, FREE, GENERATED, HANDLE_TYPES, HANDLES, Channel, Flags, is_locked, read_field
from .matching import UNKNOWN, Retiming, Rows, match_bones, match_by_time, match_by_value

RESHAPED = 1e-4  # of a handle's rise or slope


@dataclass(frozen=True, eq=False)
class GeneratedKeys:
    """A curve's N keys of the type Generated.

    points   (N, 2) frames and values
    styles   (N, 3) interpolation and both handle types; None if they were not recorded
    handles  (N, 2, 2) from the key to its handles; zero for those that Blender places
    """

    points: NDArray
    styles: NDArray[np.int32] | None
    handles: NDArray

    @classmethod
    def of(cls, curve: FCurve) -> Self:
        is_generated = read_field(curve, "type") == GENERATED
        points = read_field(curve, "co")[is_generated]
        styles = np.column_stack([read_field(curve, name)[is_generated] for name in ("interpolation", *HANDLE_TYPES)])
        handles = np.zeros((len(points), 2, 2), dtype=np.float32)
        if (is_placed := (styles[:, 1:] == FREE) | (styles[:, 1:] == ALIGNED)).any():
            ends = np.stack([read_field(curve, name)[is_generated] for name in HANDLES], axis=1)
            handles[is_placed] = (ends - points[:, None])[is_placed]
        return cls(points, styles, handles)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        runs = [start + np.arange(count) for start, count in zip(record["starts"], record["counts"], strict=True)]
        points = np.column_stack([np.concatenate(runs), record["values"]]).astype(np.float32)
        count, styles = len(points), record.get("styles")
        handles = np.reshape(record.get("handles", np.zeros(4 * count)), (count, 2, 2))
        return cls(points, styles and np.broadcast_to(np.reshape(styles, (-1, 3)), (count, 3)), handles)

    def to_record(self) -> dict[str, Any]:
        """Arrays of single precision, since a list would be stored at twice the size."""
        starts = np.flatnonzero(np.diff(self.points[:, 0], prepend=-np.inf) != 1)
        record = {
            "starts": self.points[starts, 0].tolist(),
            "counts": np.diff(starts, append=len(self.points)).tolist(),
            "values": np.ascontiguousarray(self.points[:, 1], dtype=np.float32),
        }
        if self.styles is not None:
            is_uniform = (self.styles == self.styles[0]).all()
            record["styles"] = self.styles[: 1 if is_uniform else None].ravel().tolist()
        if self.handles.any():
            record["handles"] = self.handles.astype(np.float32).ravel()
        return record

    def reshaped_since(self, then: Self, rows: Rows) -> Flags:
        """One interpolation or handle type for all of a curve's keys, as for a stepped preview, claims none of them."""
        is_known, is_reshaped = rows != UNKNOWN, np.zeros(len(rows), dtype=bool)
        if self.styles is None or then.styles is None or not is_known.any():
            return is_reshaped
        # Retiming keeps a handle's rise, and a key that is inserted next to it keeps its slope.
        (run, rise), (old_run, old_rise) = self.handles[is_known].T, then.handles[rows[is_known]].T
        is_same = np.abs(rise - old_rise) <= RESHAPED * np.maximum(np.abs(self.points[is_known, 1]), 1)
        is_same |= np.abs(rise * old_run - old_rise * run) <= RESHAPED * np.abs(run * old_run)
        styles = self.styles[is_known]
        differs = styles != then.styles[rows[is_known]]
        is_restyled = (differs & (styles != styles[0]).any(axis=0)).any(axis=1)
        is_reshaped[is_known] = is_restyled | ~(is_same.T | differs[:, 1:]).all(axis=1)
        return is_reshaped


class Authorship:
    """The present keys of the type Generated, held against the record. Channels are named as they are now.

    changed  by channel, the frames of keys that Rigmate wrote and the animator has changed
    unknown  by channel, the frames of all the keys that are not provably Rigmate's, those included
    """

    def __init__(self, curves: Mapping[Channel, FCurve], action: Action, slot: int) -> None:
        present, recorded = {channel: GeneratedKeys.of(curve) for channel, curve in curves.items()}, _read(action, slot)
        self._bones = match_bones(*({key: each.points for key, each in one.items()} for one in (present, recorded)))
        renamed = ((self.channel_of(channel), then) for channel, then in recorded.items())
        self.recorded = {channel: then for channel, then in renamed if channel and channel in present}
        self.changed: dict[Channel, Floats] = {}
        self.unknown = {channel: now.points[:, 0] for channel, now in present.items()}

        pairs = {channel: (present[channel].points, then.points) for channel, then in self.recorded.items()}
        certain = {channel: match_by_value(*pair) for channel, pair in pairs.items()}
        self._retimings = {channel: Retiming.of(certain[channel], *pair) for channel, pair in pairs.items()}
        self.retiming = Retiming.median_of(list(self._retimings.values()))
        for channel, (now, then) in pairs.items():
            rows, is_changed = match_by_time(certain[channel], now, then, self.retiming_of(channel))
            is_reshaped = present[channel].reshaped_since(self.recorded[channel], rows)
            self._retimings[channel] = Retiming.of(rows, now, then)
            self.changed[channel] = now[is_changed | is_reshaped, 0]
            self.unknown[channel] = now[(rows == UNKNOWN) | is_reshaped, 0]

    def channel_of(self, recorded: Channel) -> Channel | None:
        """None if another bone has taken its name."""
        bone = bone_named_in(recorded[0])
        if bone not in self._bones and bone in self._bones.values():
            return None
        return rename_bone(recorded[0], self._bones), recorded[1]

    def retiming_of(self, channel: Channel) -> Retiming:
        """A curve whose own keys do not tell has moved as the others have."""
        own = self._retimings.get(channel)
        return own if own and len(own.then) else self.retiming


def record_generated_keys(
    curves: Mapping[Channel, FCurve], action: Action, slot: int, earlier: Authorship | None = None
) -> None:
    """Record all keys of the type Generated as Rigmate's. A locked curve was not changed, and keeps its record."""
    keys = {
        channel: earlier.recorded.get(channel) if earlier and is_locked(curve) else GeneratedKeys.of(curve)
        for channel, curve in curves.items()
    }
    records = [
        {"data_path": path, "index": index, **each.to_record()}
        for (path, index), each in keys.items()
        if each and len(each.points)
    ]
    store_generated_records(action, slot, records)


def _read(action: Action, slot: int) -> dict[Channel, GeneratedKeys]:
    try:
        records = generated_records(action, slot)
        return {(each["data_path"], each["index"]): GeneratedKeys.from_record(each) for each in records}
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged: every key counts as the animator's
        return {}
