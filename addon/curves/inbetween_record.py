"""What in-betweening did to each curve, so that another run, or Clear, finds the animator's own again."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..arrays import Floats
from .keys import (
    BEZIER,
    FREE,
    GENERATED,
    HANDLE_TYPES,
    HANDLES,
    KEY,
    SAME_FRAME,
    SELECTION,
    Flags,
    Gap,
    Keys,
    frames_of,
    inside,
    merge_keys,
    row_at,
)
from .matching import Retiming, is_near

UNMOVED = 1e-4
STORED_FIELDS = [name for name in KEY.names or () if name not in SELECTION]


@dataclass
class KeyStyle:
    """A key whose handles were freed or whose interpolation was changed."""

    left_as: list[float]  # the key and its two handles afterwards, by which it is known again
    handles: list[float]  # as they were, from the key
    handle_types: list[int]
    interpolation: int

    @classmethod
    def of(cls, key: np.void) -> Self:
        points = _points(key)
        types = [int(key[name]) for name in HANDLE_TYPES]
        return cls(points.ravel().tolist(), (points[1:] - points[0]).ravel().tolist(), types, int(key["interpolation"]))

    def retimed(self, retiming: Retiming) -> Self:
        left_as, handles = np.reshape(self.left_as, (3, 2)), np.reshape(self.handles, (2, 2))
        handles[:, 0] = retiming(left_as[0, 0] + handles[:, 0]) - retiming(left_as[0, 0])
        left_as[:, 0] = retiming(left_as[:, 0])
        return replace(self, left_as=left_as.ravel().tolist(), handles=handles.ravel().tolist())

    def row_in(self, keys: Keys, taken: Container[int]) -> int | None:
        """The key may have been moved, with or without its handles. If they were reshaped, they are the animator's."""
        then, now = np.reshape(self.left_as, (3, 2)), _points(keys)
        shifts = now - then
        is_left = np.abs(shifts[:, 1:]) < UNMOVED
        is_left[..., 0] |= np.abs(now[:, 1:, 0] - now[:, :1, 0]) < SAME_FRAME  # a key pushes a handle ahead of it
        is_same = is_left.all(axis=(1, 2))
        is_same |= (np.ptp(shifts, axis=1) < UNMOVED).all(axis=1)
        rows = np.flatnonzero(is_same & (keys[HANDLE_TYPES[0]] == FREE) & (keys[HANDLE_TYPES[1]] == FREE))
        candidates = (row for row in rows.tolist() if row not in taken)
        return min(candidates, key=lambda row: abs(shifts[row, 0, 0]), default=None)


def _points(keys: Keys | np.void) -> np.ndarray:
    return np.stack([keys[name] for name in ("co", *HANDLES)], axis=-2).astype(float)


@dataclass
class InbetweenRecord:
    """For one curve."""

    gaps: list[list[float]] = field(default_factory=list)
    pins: list[list[float]] = field(default_factory=list)  # generated keys that hold a pose where it had no key
    styles: list[KeyStyle] = field(default_factory=list)
    replaced: Keys = field(default_factory=lambda: np.zeros(0, dtype=KEY))  # a take's own keys in the gaps
    unkeyed_value: float | None = None  # if there was no curve
    was_made_cyclic: bool = False
    is_settled: bool = False  # generated motion has become part of a pose, so the animator's keys no longer give it

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        columns = record.get("replaced", {})
        replaced = np.zeros(len(columns.get("type", ())), dtype=KEY)
        for name, column in columns.items():
            replaced[name] = np.reshape(column, replaced[name].shape)
        return cls(**{**record, "styles": [KeyStyle(**style) for style in record["styles"]], "replaced": replaced})

    def to_record(self) -> dict[str, Any]:
        columns = {name: self.replaced[name].flatten() for name in STORED_FIELDS} if len(self.replaced) else None
        return {name: value for name, value in (asdict(self) | {"replaced": columns}).items() if value is not None}

    def retimed(self, retiming: Retiming, keys: Keys) -> Self:
        """A key that was only moved is known by its shape; one whose handles were scaled with it is not."""
        known = list(self._styles_in(keys).values())
        replaced = self.replaced.copy()
        for name in ("co", *HANDLES):
            replaced[name][:, 0] = retiming(replaced[name][:, 0])
        return replace(
            self,
            gaps=retiming(self.gaps).tolist(),
            pins=[[float(retiming(frame)), value] for frame, value in self.pins],
            styles=[style if style in known else style.retimed(retiming) for style in self.styles],
            replaced=replaced,
        )

    def note(self, before: Keys, after: Keys, gaps: Sequence[Gap]) -> None:
        old_frames, frames = frames_of(before), frames_of(after)
        of_a_take = (before["type"] == GENERATED) & ~inside(old_frames, self.gaps) & ~self._is_pin(before)
        self.is_settled |= bool((of_a_take & inside(old_frames, gaps)).any() or inside(np.ravel(gaps), self.gaps).any())
        self.replaced = merge_keys(self.replaced, self._as_styled_before(before)[of_a_take & inside(old_frames, gaps)])
        known = self._styles_in(before)
        was_filled, self.styles = inside(frames, self.gaps), []
        is_marked = (after[HANDLE_TYPES[0]] == FREE) | ~np.isin(frames, old_frames)
        for row in np.flatnonzero(is_marked & ~inside(frames, gaps)):
            old, key = row_at(before, frames[row]), after[row]
            if old is None or (was_filled[row] and key["type"] == GENERATED):
                self.pins.append(key["co"].tolist())
            elif old in known or key != before[old]:
                style = known.get(old) or KeyStyle.of(before[old])
                style.left_as = _points(key).ravel().tolist()
                self.styles.append(style)
        self.pins = [pin for pin in self.pins if not inside(np.array(pin[:1]), gaps)[0]]
        self.gaps = [gap for gap in self.gaps if not any(a <= gap[0] and gap[1] <= b for a, b in gaps)]
        self.gaps += map(list, gaps)

    def give_up(self, first: float, last: float) -> None:
        """These frames now hold other motion, which is not there to be cleared."""
        # The pins of a gap that is cut stay for good: without them, the new motion would change the poses they hold.
        reach = [first, last, *(end for gap in self.gaps if gap[0] < last and gap[1] > first for end in gap)]
        self.pins = [pin for pin in self.pins if not min(reach) - SAME_FRAME <= pin[0] <= max(reach) + SAME_FRAME]
        parts = [part for start, end in self.gaps for part in ([start, min(end, first)], [max(start, last), end])]
        self.gaps = [[float(start), float(end)] for start, end in parts if end - start > SAME_FRAME]
        self.replaced = self.replaced[inside(frames_of(self.replaced), self.gaps)]
        self.is_settled, self.unkeyed_value = True, None

    def derived_pins(self, keys: Keys, poses: Sequence[float]) -> list[int]:
        """Rows of the pins on these poses that only repeat the animator's curve. The outside needs the end ones."""
        is_pin = self._is_pin(keys)
        if self.is_settled or is_pin.sum() != len(self.pins) or inside(np.array(poses), self.gaps).any():
            return []
        return [row for frame in poses[1:-1] if (row := row_at(keys, frame)) is not None and is_pin[row]]

    def repin(self, keys: Keys, rows: list[int], values: Floats) -> Keys:
        moved, is_pin = keys.copy(), self._is_pin(keys)
        for name in HANDLES:
            moved[name][rows, 1] += values - keys["co"][rows, 1]
        moved["co"][rows, 1] = values
        self.pins = moved["co"][is_pin].tolist()
        return moved

    def without_inbetweens(self, keys: Keys) -> Keys:
        """The curve as the animator has it, or as their take had it."""
        keys = keys[~(self._is_pin(keys) | (inside(frames_of(keys), self.gaps) & (keys["type"] == GENERATED)))]
        is_taken = (np.abs(frames_of(self.replaced)[:, None] - frames_of(keys)) <= SAME_FRAME).any(axis=1)
        return merge_keys(self._as_styled_before(keys), self.replaced[~is_taken])

    def _as_styled_before(self, keys: Keys) -> Keys:
        keys = keys.copy()
        for row, style in self._styles_in(keys).items():
            key = keys[row]
            key["handle_left"], key["handle_right"] = key["co"] + np.reshape(style.handles, (2, 2))
            key["handle_left_type"], key["handle_right_type"] = style.handle_types
            if key["interpolation"] == BEZIER:
                key["interpolation"] = style.interpolation
        return keys

    def _styles_in(self, keys: Keys) -> dict[int, KeyStyle]:
        found: dict[int, KeyStyle] = {}
        for style in self.styles:
            if (row := style.row_in(keys, found)) is not None:
                found[row] = style
        return found

    def _is_pin(self, keys: Keys) -> Flags:
        """One that was changed or promoted is the animator's."""
        (frames, values), pins = keys["co"].T[:, :, None], np.reshape(self.pins, (-1, 2))
        is_there = (np.abs(frames - pins[:, 0]) <= SAME_FRAME) & is_near(values, pins[:, 1])
        return is_there.any(axis=1) & (keys["type"] == GENERATED)
