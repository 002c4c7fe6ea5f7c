"""What in-betweening did to each curve, so that another run, or Clear, finds the animator's own again."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from ..arrays import Floats
from .keys import (
    BEZIER,
    FREE,
    GENERATED,
    HANDLE_TYPES,
    HANDLES,
    SAME_FRAME,
    Flags,
    Gap,
    Keys,
    frames_of,
    inside,
    row_at,
)

UNMOVED = 1e-4


@dataclass
class Style:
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

    def row_in(self, keys: Keys) -> int | None:
        """The key may have been moved, with or without its handles. If they were reshaped, they are the animator's."""
        then, now = np.reshape(self.left_as, (3, 2)), _points(keys)
        shifts = now - then
        is_same = (np.abs(shifts[:, 1:]) < UNMOVED).all(axis=(1, 2))
        is_same |= (np.ptp(shifts, axis=1) < UNMOVED).all(axis=1)
        rows = np.flatnonzero(is_same & (keys[HANDLE_TYPES[0]] == FREE) & (keys[HANDLE_TYPES[1]] == FREE))
        return int(rows[np.abs(shifts[rows, 0, 0]).argmin()]) if len(rows) else None


def _points(keys: Keys | np.void) -> np.ndarray:
    return np.stack([keys[name] for name in ("co", *HANDLES)], axis=-2).astype(float)


@dataclass
class Entry:
    """For one curve."""

    gaps: list[list[float]] = field(default_factory=list)
    pins: list[list[float]] = field(default_factory=list)  # generated keys that hold a pose where it had no key
    styles: list[Style] = field(default_factory=list)
    unkeyed_value: float | None = None  # if there was no curve
    was_made_cyclic: bool = False
    is_settled: bool = False  # generated motion has become part of a pose, so the animator's keys no longer give it

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "styles": [Style(**style) for style in record["styles"]]})

    def to_record(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def note(self, before: Keys, after: Keys, gaps: Sequence[Gap]) -> None:
        old_frames, frames = frames_of(before), frames_of(after)
        of_a_take = (before["type"] == GENERATED) & ~inside(old_frames, self.gaps) & ~self._is_pin(before)
        self.is_settled |= bool((of_a_take & inside(old_frames, gaps)).any() or inside(np.ravel(gaps), self.gaps).any())
        known = self._styles_in(before)
        was_filled, self.styles = inside(frames, self.gaps), []
        is_marked = (after[HANDLE_TYPES[0]] == FREE) | ~np.isin(frames, old_frames)
        for row in np.flatnonzero(is_marked & ~inside(frames, gaps)):
            old, key = row_at(before, frames[row]), after[row]
            if old is None or (was_filled[row] and key["type"] == GENERATED):
                self.pins.append(key["co"].tolist())
            elif old in known or key != before[old]:
                style = known.get(old) or Style.of(before[old])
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
        """The curve as the animator has it."""
        keys = keys[~(self._is_pin(keys) | (inside(frames_of(keys), self.gaps) & (keys["type"] == GENERATED)))]
        for row, style in self._styles_in(keys).items():
            key = keys[row]
            key["handle_left"], key["handle_right"] = key["co"] + np.reshape(style.handles, (2, 2))
            key["handle_left_type"], key["handle_right_type"] = style.handle_types
            if key["interpolation"] == BEZIER:
                key["interpolation"] = style.interpolation
        return keys

    def _styles_in(self, keys: Keys) -> dict[int, Style]:
        return {row: style for style in self.styles if (row := style.row_in(keys)) is not None}

    def _is_pin(self, keys: Keys) -> Flags:
        """One that was changed or promoted is the animator's."""
        pins = np.array(self.pins, dtype=np.float32).reshape(-1, 2)
        return (keys["co"][:, None] == pins).all(axis=-1).any(axis=1) & (keys["type"] == GENERATED)
