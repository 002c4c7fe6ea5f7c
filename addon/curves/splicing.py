"""New keys in a curve's gaps, and the same curve outside them."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .keys import (
    BEZIER,
    FREE,
    HANDLE_TYPES,
    LINEAR,
    SAME_FRAME,
    Flags,
    Gap,
    Keys,
    frames_of,
    inside,
    make_generated_keys,
    merge_keys,
    row_at,
)

LONG_HANDLE = 16.0  # frames; a short one gives a slope too coarsely in single precision
PROBES = np.array([0.13, 0.37, 0.62, 0.89])
BEYOND = 10.0  # frames


def insert_key_at(keys: Keys, frame: float, value: float) -> Keys:
    """The same curve with a key on this frame, where it has this value. An easing cannot be cut, and does change."""
    if row_at(keys, frame) is not None:
        return keys
    keys, new = keys.copy(), make_generated_keys([frame], [value])
    after = int(np.searchsorted(frames_of(keys), frame))
    if 0 < after == len(keys):
        keys["interpolation"][-1] = LINEAR
    elif after > 0:
        new["interpolation"] = keys["interpolation"][after - 1]
        if new["interpolation"][0] == BEZIER:
            pair = keys[after - 1 : after + 1]
            pair["handle_right"][0], new["handle_left"], new["handle_right"], pair["handle_left"][1] = _cut(pair, frame)
            free_handles(pair, slice(None))
            free_handles(new, 0)
    return np.concatenate([keys[:after], new, keys[after:]])


def _cut(pair: Keys, frame: float) -> tuple[Floats, Floats, Floats, Floats]:
    """The four handles of a Bezier segment's two parts, by de Casteljau's construction."""
    start, end = pair["co"].astype(float)
    span = end[0] - start[0]
    # Blender shortens a handle that reaches past the other key.
    first, second = (
        key + (handle - key) * span / max(abs(handle[0] - key[0]), span)
        for key, handle in ((start, pair["handle_right"][0]), (end, pair["handle_left"][1]))
    )
    x0, x1, x2, x3 = (float(point[0]) for point in (start, first, second, end))
    low, high = 0.0, 1.0
    for _ in range(40):
        t = (low + high) / 2
        x = (1 - t) ** 3 * x0 + 3 * t * (1 - t) * ((1 - t) * x1 + t * x2) + t**3 * x3
        low, high = (t, high) if x < frame else (low, t)
    a, b, c = start + t * (first - start), first + t * (second - first), second + t * (end - second)
    return a, a + t * (b - a), b + t * (c - b), c


def fill_gaps(keys: Keys, gaps: Sequence[Gap], new: Keys) -> Keys:
    """With `new` in place of what the gaps held. Each has a key at both ends, whose outer side stays as it is."""
    keys = merge_keys(keys[~inside(frames_of(keys), gaps)], new)
    points = keys["co"]
    for start, end in ((row_at(keys, start), row_at(keys, end)) for start, end in gaps):
        assert start is not None and end is not None
        free_handles(keys, [start, end])
        keys["interpolation"][start] = BEZIER
        keys["handle_right"][start] = points[start] + (points[start + 1] - points[start]) / 3
        keys["handle_left"][end] = points[end] + (points[end - 1] - points[end]) / 3
    return keys


def extrapolate(keys: Keys, row: int, slope: float) -> None:
    """Make the first key (0) or the last (-1) lead outwards at a slope that no longer depends on its neighbour."""
    name, reach = ("handle_left", -LONG_HANDLE) if row == 0 else ("handle_right", LONG_HANDLE)
    keys[name][row] = keys["co"][row] + [reach, reach * slope]
    keys["interpolation"][row] = BEZIER
    free_handles(keys, row)


def free_handles(keys: Keys, rows: int | slice | list[int]) -> None:
    for name in HANDLE_TYPES:
        keys[name][rows] = FREE


def shaping_handles(keys: Keys, gaps: Sequence[Gap]) -> Flags:
    """(keys, 2) the left and right handles on which the curve outside the gaps depends."""
    is_curved = keys["interpolation"] == BEZIER
    is_outside = ~inside(frames_of(keys), gaps)
    return np.column_stack([np.concatenate([is_curved[:1], is_curved[:-1]]), is_curved]) & is_outside[:, None]


def join_gaps(gaps: Sequence[Gap]) -> list[Gap]:
    """Gaps that meet at a key, as one."""
    joined: list[Gap] = []
    for start, end in gaps:
        joined.append((joined.pop()[0] if joined and start - joined[-1][1] <= SAME_FRAME else start, end))
    return joined


def probe_frames(keys: Keys, gaps: Sequence[Gap]) -> Floats:
    """Frames outside the gaps, on the parts of the curve that filling them could bend."""
    frames = np.concatenate([frames_of(keys), np.ravel(gaps)])
    frames = np.concatenate([frames, [frames.min() - BEYOND, frames.max() + BEYOND]])
    found = [frames[-2:]]
    for start, end in join_gaps(gaps):
        before, after = frames[frames < start - SAME_FRAME].max(), frames[frames > end + SAME_FRAME].min()
        found += [before + (start - before) * PROBES, end + (after - end) * PROBES]
    return np.concatenate(found)
