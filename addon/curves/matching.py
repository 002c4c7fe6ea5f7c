"""Finding recorded keys again after the animator has retimed them or renamed their bones.

Blender's keys and curves have no identity, so they are known by their values. Points are rows of (frame, value),
in the order of their frames.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats
from .data_paths import bone_named_in, without_bone
from .keys import SAME_FRAME, Channel, Flags

Rows = NDArray[np.intp]  # for each present key, the recorded one that it is
UNKNOWN = -1
ROUNDING = 1e-6  # of a value, or of 1; dragging a key sideways in the graph editor converts its units and back
SNAPPING = 0.5 + SAME_FRAME  # scaled keys land on whole frames


@dataclass(frozen=True, eq=False)
class Retiming:
    """From recorded frames to present ones. Beyond the known ones it goes on at their mean rate."""

    then: Floats = field(default_factory=lambda: np.zeros(0))
    now: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, rows: Rows, now: Floats, then: Floats) -> Self:
        return cls(then[rows[rows != UNKNOWN], 0].astype(float), now[rows != UNKNOWN, 0].astype(float))

    @classmethod
    def median_of(cls, retimings: list[Self]) -> Self:
        if all(each.is_identity for each in retimings):
            return cls()
        then, now = (np.concatenate([getattr(each, name) for each in retimings]) for name in ("then", "now"))
        frames, counts = np.unique(then, return_counts=True)
        medians = now[np.lexsort([now, then])][np.cumsum(counts) - (counts + 1) // 2]
        return cls(frames, np.maximum.accumulate(medians))

    @property
    def is_identity(self) -> bool:
        return np.array_equal(self.then, self.now)

    def __call__(self, frames: ArrayLike) -> Floats:
        frames = np.asarray(frames, dtype=float)
        if self.is_identity:
            return frames
        rate = np.ptp(self.now) / np.ptp(self.then) if len(self.then) > 1 else 1.0
        return np.interp(frames, self.then, self.now) + rate * (frames - frames.clip(self.then[0], self.then[-1]))


def is_near(values: Floats, others: Floats) -> Flags:
    return np.abs(values - others) <= ROUNDING * np.maximum(np.abs(values), 1)


def match_by_value(now: Floats, then: Floats) -> Rows:
    """The keys that their values alone identify."""
    if len(now) == len(then) and is_near(now[:, 1], then[:, 1]).all():
        return np.arange(len(now))
    (low, high, order), (own_low, own_high, _) = (_near_ranges(now[:, 1], each[:, 1]) for each in (then, now))
    rows = np.full(len(now), UNKNOWN)
    is_unique = (high - low == 1) & (own_high - own_low == 1)
    rows[is_unique] = order[low[is_unique]]
    return _in_order(rows)


def match_by_time(rows: Rows, now: Floats, then: Floats, retiming: Retiming) -> tuple[Rows, Flags]:
    """Adds the keys whose values repeat. Also flags those that stand in a recorded key's place with another value."""
    if (rows != UNKNOWN).all():
        return rows, np.zeros(len(rows), dtype=bool)
    rows, expected, is_free = rows.copy(), retiming(then[:, 0]), ~np.isin(np.arange(len(then)), rows)
    low, high, order = _near_ranges(now[:, 1], then[:, 1])
    for is_anywhere in (False, True):
        is_changed = (rows == UNKNOWN) & _is_among(now[:, 0], expected[is_free])
        for key in np.flatnonzero((rows == UNKNOWN) & (high > low) & ~(is_changed & is_anywhere)):
            candidates = order[low[key] : high[key]]
            if len(candidates := candidates[is_free[candidates]]):
                distances = np.abs(expected[candidates] - now[key, 0])
                if is_anywhere or distances.min() < SNAPPING:
                    rows[key] = candidates[distances.argmin()]
                    is_free[rows[key]] = False
    return _in_order(rows), is_changed & (rows == UNKNOWN)


def match_bones(now: Mapping[Channel, Floats], then: Mapping[Channel, Floats]) -> dict[str, str]:
    """From each recorded bone to the one whose curves now hold most of its values. A tie goes to the same name."""
    is_same = {each: each in now and np.array_equal(now[each][:, 1], points[:, 1]) for each, points in then.items()}
    in_doubt = {bone_named_in(path) for path, index in then if not is_same[path, index]} - {""}
    matches = {bone: bone for bone in (bone_named_in(path) for path, _ in then) if bone not in in_doubt} | {"": ""}
    holders = defaultdict(list)
    for (path, index), points in now.items() if in_doubt else ():
        if (bone := bone_named_in(path)) not in matches:
            for value in set(points[:, 1].tolist()):
                holders[without_bone(path), index, value].append(bone)
    votes: Counter[tuple[str, str]] = Counter()
    for (path, index), points in then.items():
        if (bone := bone_named_in(path)) in in_doubt:
            for value in set(points[:, 1].tolist()):
                votes.update((bone, each) for each in holders.get((without_bone(path), index, value), ()))
    taken = set(matches)
    for old, new in sorted(votes, key=lambda pair: (-votes[pair], pair[0] != pair[1])):
        if old not in matches and new not in taken:
            matches[old] = new
            taken.add(new)
    return {bone: bone for bone in in_doubt - taken} | matches


def _near_ranges(values: Floats, others: Floats) -> tuple[Rows, Rows, Rows]:
    """For each value, `order[low:high]` are the rows of the others that are near it."""
    order, reach = np.argsort(others, kind="stable"), ROUNDING * np.maximum(np.abs(values), 1)
    ordered = others[order]
    return np.searchsorted(ordered, values - reach), np.searchsorted(ordered, values + reach, "right"), order


def _is_among(frames: Floats, others: Floats) -> Flags:
    return np.searchsorted(others, frames - SNAPPING) < np.searchsorted(others, frames + SNAPPING)


def _in_order(rows: Rows) -> Rows:
    """The longest run of matches that kept their order. A key that was moved past others is the animator's doing."""
    known = np.flatnonzero(rows != UNKNOWN)
    if (np.diff(rows[known]) > 0).all():
        return rows
    ends: list[int] = []  # for each length of run, the key at which the best one ends
    before = {}
    for key in known.tolist():
        size = bisect_left(ends, rows[key], key=rows.__getitem__)
        before[key] = ends[size - 1] if size else UNKNOWN
        ends[size : size + 1] = [key]
    kept, key = np.full(len(rows), UNKNOWN), ends[-1]
    while key != UNKNOWN:
        kept[key], key = rows[key], before[key]
    return kept
