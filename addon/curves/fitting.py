"""The few Bezier keys that stand for many."""

import numpy as np

from ..arrays import Floats, length
from .keys import ALIGNED, BEZIER, CONSTANT, HANDLE_TYPES, Flags, Gap, Keys, frames_of, inside, row_at
from .splicing import free_handles, join_gaps


def slopes_of(frames: Floats, values: Floats, is_loop: bool) -> Floats:
    slopes = np.gradient(values, frames, axis=0)
    if is_loop:
        slopes[[0, -1]] = slopes[[0, -1]].mean(axis=0)
    return slopes


def select_keys(frames: Floats, values: Floats, slopes: Floats, tolerances: Floats, fixed: Flags) -> Flags:
    """Which of N keys, with values and slopes (N, C), give cubics that miss none by more than its tolerance."""
    kept = fixed.copy()
    kept[[0, -1]] = True
    while True:
        rows = np.flatnonzero(kept)
        segments = np.minimum(np.cumsum(kept) - 1, len(rows) - 2)
        a, b = rows[segments], rows[segments + 1]
        span = (frames[b] - frames[a])[:, None]
        t = (frames - frames[a])[:, None] / span
        curve = values[a] + t * t * (3 - 2 * t) * (values[b] - values[a])
        curve += span * t * (1 - t) * ((1 - t) * slopes[a] - t * slopes[b])
        excess = np.where(kept, 0, length(curve - values) - tolerances)
        worst = np.maximum.reduceat(excess, rows[:-1])
        if not (worst > 0).any():
            return kept
        candidates = np.flatnonzero((excess > 0) & (excess == worst[segments]))
        kept[candidates[np.unique(segments[candidates], return_index=True)[1]]] = True


def reduce_keys(curves: list[Keys], gaps: list[Gap], tolerances: Floats, is_loop: bool) -> list[Keys]:
    """Of one property's curves, whose keys in the gaps are on the same frames, and stay so.

    `tolerances` has rows of a frame and the miss allowed there.
    """
    curves = [keys.copy() for keys in curves]
    dropped = [np.zeros(len(keys), dtype=bool) for keys in curves]
    for start, end in join_gaps(gaps):
        ends = [(row_at(keys, start) or 0, (row_at(keys, end) or 0) + 1) for keys in curves]
        first, stop = ends[0]
        # A constant key is where a rotation changes to another way of writing it.
        jumps = np.flatnonzero(curves[0]["interpolation"][first : stop - 1] == CONSTANT) + 1
        for low, high in zip([0, *jumps], [*jumps, stop - first], strict=True):
            if high - low < 2:
                continue
            runs = [keys[row + low : row + high] for keys, (row, _) in zip(curves, ends, strict=True)]
            frames, values = frames_of(runs[0]), np.column_stack([run["co"][:, 1] for run in runs]).astype(float)
            slopes = slopes_of(frames, values, is_loop and not len(jumps))
            kept = select_keys(frames, values, slopes, np.interp(frames, *tolerances.T), ~inside(frames, gaps))
            for run, slope, flags, (row, _) in zip(runs, slopes.T, dropped, ends, strict=True):
                _shape(run, np.flatnonzero(kept), slope, gaps)
                flags[row + low : row + high] = ~kept
    return [keys[~flags] for keys, flags in zip(curves, dropped, strict=True)]


def _shape(run: Keys, rows: np.ndarray, slopes: Floats, gaps: list[Gap]) -> None:
    """Handles a third of the way along make a Bezier segment the cubic that was fitted."""
    points = run["co"][rows].astype(float)
    thirds, tangents = np.diff(points[:, :1], axis=0) / 3, np.column_stack([np.ones(len(rows)), slopes[rows]])
    run["handle_right"][rows[:-1]] = points[:-1] + thirds * tangents[:-1]
    run["handle_left"][rows[1:]] = points[1:] - thirds * tangents[1:]
    run["interpolation"][rows[:-1]] = BEZIER
    free_handles(run, rows.tolist())
    for name in HANDLE_TYPES:
        run[name][rows[1:-1][inside(points[1:-1, 0], gaps)]] = ALIGNED
