"""One rig's curves in an action, changed so that a failure can take it back."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import FCurve
from numpy.typing import ArrayLike, NDArray

from .keys import (
    FREE,
    GENERATED,
    HANDLE_TYPES,
    HANDLES,
    KEY,
    KEYFRAME,
    SAME_FRAME,
    SELECTION,
    Channel,
    Flags,
    Keys,
    curves_by_channel,
    inside,
    is_among,
    is_locked,
    read_field,
    read_keys,
    write_keys,
)

DRIFT = 5e-7  # of a handle's height, or of 1


class CurveTransaction:
    def __init__(self, owner: Any, undo: ExitStack) -> None:
        """`owner` holds `fcurves` and `groups`. Closing `undo` restores them."""
        self._owner, self._undo = owner, undo
        self._originals: dict[Channel, Keys] = {}
        self.curves = curves_by_channel(owner)

    def keys(self, channel: Channel) -> Keys:
        return read_keys(self.curves[channel]) if channel in self.curves else np.zeros(0, dtype=KEY)

    def editable(self, channel: Channel, group: str = "") -> FCurve:
        if channel not in self.curves:
            curve = self.curves[channel] = self._owner.fcurves.new(channel[0], index=channel[1])
            self._originals.setdefault(channel, self.keys(channel))
            self._undo.callback(self.remove, channel)
            if group:
                curve.group = self._owner.groups.get(group) or self._owner.groups.new(group)
        elif channel not in self._originals:
            self._originals[channel] = self.keys(channel)
            self._undo.callback(write_keys, self.curves[channel], self._originals[channel])
        return self.curves[channel]

    def replaced_keys(self) -> Keys:
        """Those that are gone, or have another value."""
        originals = ((keys, self.curves.get(channel)) for channel, keys in self._originals.items())
        gone = (keys[~is_among(keys["co"], read_field(curve, "co"))] if curve else keys for keys, curve in originals)
        return np.concatenate([np.zeros(0, dtype=KEY), *gone])

    def remove(self, channel: Channel) -> None:
        """For good."""
        if curve := self.curves.pop(channel, None):
            self._owner.fcurves.remove(curve)

    def write(self, channel: Channel, keys: Keys, group: str = "") -> None:
        curve = self.editable(channel, group)
        write_keys(curve, keys)
        curve.update()

    def write_keeping(self, channel: Channel, keys: Keys, handles: Flags, group: str = "") -> None:
        """Keep the flagged handles, (keys, 2), in place. An automatic one depends on keys far along the curve."""
        keys = keys.copy()
        while True:
            self.write(channel, keys, group)
            shown = self.keys(channel)
            if len(shown) != len(keys):  # two keys on one frame have merged
                return
            moved = [np.abs(shown[name] - keys[name]) > DRIFT * np.maximum(np.abs(keys[name]), 1) for name in HANDLES]
            is_free = (keys[HANDLE_TYPES[0]] == FREE) & (keys[HANDLE_TYPES[1]] == FREE)
            drifted = (np.any(moved, axis=-1).T & handles).any(axis=1) & ~is_free
            if not drifted.any():
                return
            for name in HANDLE_TYPES:
                keys[name][drifted] = FREE

    def insert(self, channel: Channel, frame: float, value: float, group: str = "") -> None:
        """As the animator would."""
        key = self.editable(channel, group).keyframe_points.insert(frame, value)
        for flag in SELECTION:
            setattr(key, flag, False)
        self.promote(channel[0], [frame])  # a key that was there keeps its type

    def promote(self, path: str, frames: ArrayLike) -> None:
        """On all channels of the property: a part of a rotation is no pose."""
        near = np.reshape(frames, (-1, 1)) + np.array([-2, 2]) * SAME_FRAME
        for channel, curve in self.curves.items():
            if channel[0] == path and not is_locked(curve):
                types = read_field(curve, "type")
                is_chosen = (types == GENERATED) & inside(read_field(curve, "co")[:, 0], near.tolist())
                if is_chosen.any():
                    types[is_chosen] = KEYFRAME
                    self.editable(channel).keyframe_points.foreach_set("type", types)

    def set_type(self, channel: Channel, points: NDArray[np.float32], key_type: int) -> None:
        """Of the keys with these frames and values."""
        if (curve := self.curves.get(channel)) and (is_chosen := is_among(read_field(curve, "co"), points)).any():
            types = np.where(is_chosen, key_type, read_field(curve, "type")).astype(np.int32)
            self.editable(channel).keyframe_points.foreach_set("type", types)

    def make_cyclic(self, channel: Channel) -> None:
        modifiers = self.curves[channel].modifiers
        self._undo.callback(modifiers.remove, modifiers.new("CYCLES"))
