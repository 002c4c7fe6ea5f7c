"""Tracks into the animator's curves. A property that cannot take them without changing elsewhere is left alone."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..curves.keys import (
    CONSTANT,
    SAME_FRAME,
    Channel,
    Gap,
    Keys,
    frames_of,
    inside,
    is_cyclic,
    is_flat,
    is_locked,
    keyed_values,
    make_generated_keys,
    merge_keys,
)
from ..curves.splicing import extrapolate, fill_gaps, insert_key_at, probe_frames, shaping_handles
from ..curves.transaction import CurveTransaction
from ..rig.channels import ROUNDING_NOISE
from ..rig.continuity import Track
from ..rig.span import Span
from .context import has_generated_keys, has_keys_in_the_way

JUST_BEFORE = 1 / 32  # frames
FAR = 256.0  # frames
UNCHANGED = 1e-5


class CurveWriter:
    def __init__(
        self,
        transaction: CurveTransaction,
        span: Span,
        unkeyed: dict[str, Floats],
        beneath: set[Channel],
        cycle: Gap | None,
        is_edit: bool,
    ) -> None:
        """`unkeyed` has the values of channels without a curve, and `beneath` the channels that NLA strips animate."""
        self._transaction, self._span, self.unkeyed, self._beneath = transaction, span, unkeyed, beneath
        self._cycle = cycle if cycle and self._is_within(cycle) else None
        self._is_edit = is_edit
        self._is_new = inside(span.frames, span.gaps)
        self._is_new[-1] = False
        self.before: dict[Channel, Keys] = {}  # of each curve that was written
        self.made_cyclic: set[Channel] = set()
        self.left_alone: list[str] = []  # groups

    def keyed(self, path: str) -> Floats:
        """(held frames, C)"""
        return np.column_stack([self._now((path, index), self._span.poses) for index in range(len(self.unkeyed[path]))])

    def write(self, track: Track, size: float, is_forced: bool) -> None:
        """Unless forced, a property gets no keys if the animator's own already give these values."""
        channels = [(track.data_path, index) for index in track.indices]
        noise = 5 * ROUNDING_NOISE * (size if track.data_path.endswith("location") else 1)
        before = {channel: self._transaction.keys(channel) for channel in channels}
        is_forced |= any(has_generated_keys(keys, self._span) for keys in before.values())
        if not is_forced and all(self._has(each, track.values[:, each[1]], noise) for each in channels):
            return
        is_taken = any(has_keys_in_the_way(keys, self._span, self._is_edit) for keys in before.values())
        if is_taken or not all(map(self._is_writable, channels)):
            self.left_alone.append(track.group)
            return
        if all(self._splice(channel, track, keys, noise) for channel, keys in before.items()):
            self.before |= before
            for channel, keys in before.items():
                if self._cycle and is_flat(keys) and not is_cyclic(self._transaction.curves[channel]):
                    self._transaction.make_cyclic(channel)
                    self.made_cyclic.add(channel)
            return
        self.left_alone.append(track.group)
        for channel, keys in before.items():
            if len(keys):
                self._transaction.write(channel, keys)
            else:
                self._transaction.remove(channel)

    def _now(self, channel: Channel, frames: Floats) -> Floats:
        curve = self._transaction.curves.get(channel)
        if curve is None or curve.mute or not curve.keyframe_points:
            return np.full(len(frames), self.unkeyed[channel[0]][channel[1]])
        return keyed_values(curve, frames)

    def _has(self, channel: Channel, values: Floats, noise: float) -> bool:
        frames, middle = self._span.frames, slice(len(values) // 2, len(values) // 2 + 1)
        return all(np.abs(self._now(channel, frames[rows]) - values[rows]).max() < noise for rows in (middle, np.s_[:]))

    def _is_within(self, period: Gap | Floats) -> bool:
        return period[0] - SAME_FRAME <= self._span.frames[0] and self._span.frames[-1] <= period[1] + SAME_FRAME

    def _is_writable(self, channel: Channel) -> bool:
        if (curve := self._transaction.curves.get(channel)) is None:
            return channel not in self._beneath
        if is_locked(curve) or curve.mute or curve.sampled_points or (curve.group and curve.group.mute):
            return False
        if not is_cyclic(curve):
            return True
        keys = self._transaction.keys(channel)  # a key beyond these would change the cycle's length
        return len(keys) > 0 and (self._is_within(frames_of(keys)[[0, -1]]) or (is_flat(keys) and bool(self._cycle)))

    def _splice(self, channel: Channel, track: Track, keys: Keys, noise: float) -> bool:
        """Is the curve the same outside the gaps?"""
        span, gaps, curve = self._span, self._span.gaps, self._transaction.curves.get(channel)
        outside = probe_frames(keys, gaps)
        if span.is_open:
            outside = outside[outside < span.frames[-1]]
        if curve and is_cyclic(curve) and len(keys):  # its repeats show the new motion, as they should
            outside = outside[(outside > keys["co"][0, 0]) & (outside < keys["co"][-1, 0])]
        expected = self._now(channel, outside)

        keys, slopes = keys.copy(), None
        if curve and curve.extrapolation == "LINEAR" and len(keys) and not is_cyclic(curve):
            ends = frames_of(keys)[[0, -1]]
            slopes = (self._now(channel, ends + np.array([-FAR, FAR])) - keys["co"][[0, -1], 1]) / [-FAR, FAR]
        ends = np.unique([*np.ravel(gaps), *(self._cycle if self._cycle and is_flat(keys) else ())])
        for frame, value in zip(ends, self._now(channel, ends), strict=True):
            keys = insert_key_at(keys, frame, value)
        values = track.values[:, channel[1]]
        if span.is_open:
            keys = merge_keys(
                keys[frames_of(keys) < span.frames[-1] - SAME_FRAME], make_generated_keys(span.frames[-1:], values[-1:])
            )
        keys = fill_gaps(keys, gaps, merge_keys(*self._new_keys(track, channel[1], noise)))
        if slopes is not None:
            if keys["co"][0, 0] >= span.frames[0] - SAME_FRAME:
                extrapolate(keys, 0, slopes[0])
            extrapolate(keys, -1, 0 if span.is_open else slopes[1])
        self._transaction.write_keeping(channel, keys, shaping_handles(keys, gaps), track.group)

        if not len(outside):
            return True
        # Far along the timeline, single precision blurs the frames themselves.
        blur = np.spacing(np.float32(np.abs(outside).max())) * np.ptp(expected)
        return np.abs(self._now(channel, outside) - expected).max() <= UNCHANGED * max(np.abs(expected).max(), 1) + blur

    def _new_keys(self, track: Track, index: int, noise: float) -> Iterator[Keys]:
        frames, values = self._span.frames, track.values[:, index]
        is_new = self._is_new & (np.ptp(values) >= noise or bool(track.arrivals))
        yield make_generated_keys(frames[is_new], values[is_new])
        for row, arrival in track.arrivals.items():
            # Running from one way of writing a rotation to the other would spin the bone between two frames.
            jump = make_generated_keys([frames[row] - JUST_BEFORE], [arrival[index]])
            jump["interpolation"] = CONSTANT
            yield jump
