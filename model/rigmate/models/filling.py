"""Fills a clip of any length, a window at a time, around whatever is known of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, stretches
from ..core.progress import Progress, part_of, silent
from .denoiser import MAX_ROWS, MIN_ROWS
from .draft import Draft
from .sampling import Sampler, Start
from .spline import FRAMES_PER_TOKEN

CONTEXT = 12  # frames that a window takes over from what lies before it
LONGEST = MAX_ROWS * FRAMES_PER_TOKEN
# Between near keys the likeliest way is wanted, not a surprising one.
GAP_FRAMES, GAP_DARING = (30, 75), (0.3, 1.0)


@dataclass(frozen=True)
class Cue:
    """From this frame on, the motion follows this code of a prompt."""

    frame: int
    code: Floats


@dataclass(frozen=True)
class Window:
    """The network sees `frames` from `start` on. It is first needed at `first`, and `kept` frames are final."""

    start: int
    first: int
    kept: int
    frames: int


def fill(
    sampler: Sampler, draft: Draft, cues: Sequence[Cue], likeness: float | None = None, progress: Progress = silent
) -> None:
    windows, source = list(plan_windows(draft.posed, [cue.frame for cue in cues])), draft.features.copy()
    for number, window in enumerate(windows):
        part = draft.window(window.start, window.frames)
        code = next(cue.code for cue in reversed(cues) if cue.frame <= window.first)
        like = source.take(window.start + np.arange(window.frames), axis=0, mode="clip")
        start = Start(_daring(part.posed[: window.kept]), like, likeness or 0.0)
        made = sampler.window(part.keys(), code, start, part_of(progress, number, len(windows)))
        draft.put(window.start, part.filled_with(made).at(np.arange(window.kept)))


def plan_windows(posed: Bools, cue_frames: Sequence[int]) -> Iterator[Window]:
    """Each window has one prompt, and ends on a key if one is in reach. Else the way there is divided evenly."""
    is_open = ~posed.all(axis=1)
    arrivals = np.flatnonzero(np.diff(posed.sum(axis=1)) > 0) + 1
    while is_open.any():
        first = int(is_open.argmax())
        start, end = max(0, first - CONTEXT), min(frame for frame in (*cue_frames, len(posed)) if frame > first)
        end = int(np.flatnonzero(is_open[:end])[-1]) + 1
        closed = end + (end in arrivals)
        ahead = arrivals[(arrivals > first) & (arrivals < end)]
        near = ahead[ahead < start + LONGEST]
        if closed <= start + LONGEST:
            kept = seen = closed
        elif len(near):
            # The last key is only looked at, if another will do: how to pass a key depends on the one after it.
            kept, seen = (near[-2] if len(near) > 1 and near[-2] > start + LONGEST / 2 else near[-1]) + 1, near[-1] + 1
        else:
            way = (ahead[0] + 1 if len(ahead) else closed) - start - CONTEXT
            kept = seen = start + CONTEXT + math.ceil(way / math.ceil(way / (LONGEST - CONTEXT)))
        seen += int(np.cumprod(posed[seen : seen + CONTEXT].all(axis=1)).sum())
        rows = min(max(math.ceil((seen - start) / FRAMES_PER_TOKEN), MIN_ROWS), MAX_ROWS)
        yield Window(start, first, int(kept) - start, rows * FRAMES_PER_TOKEN)
        is_open[:kept] = False


def _daring(posed: Bools) -> float:
    gaps = stretches(~posed.all(axis=1))
    widest = max(np.inf if start == 0 or stop == len(posed) else stop - start for start, stop in gaps)
    return float(np.interp(widest, GAP_FRAMES, GAP_DARING))
