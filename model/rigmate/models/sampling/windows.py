"""Samples a clip of any length, a window at a time, around whatever is known of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...anatomy.body import Body
from ...core.arrays import Bools, Floats, stretches
from ...core.progress import Progress, part_of, silent
from ..features import FPS, PATH, PATH_UNITS, backwards
from .buffer import FeatureBuffer
from .conditioning import TextCondition
from .known_motion import KnownMotion

CONTEXT = 12  # frames that a window takes over from what lies before it
LATEST_START = 0.6  # from here on, the noise hides nothing
# Between near keys the likeliest way is wanted, not a surprising one; unless a prompt or a variation asks for more.
GAP_FRAMES, LEAST_DARING_IF_ASKED = (30, 75), 0.3
DRIFT, SLOWEST_TURN = 6.0, 12.0  # degrees a second
SHORTEST_GESTURE, LEAD = 30, 9  # frames of an edit that has room for one; and for the way into it, or out


@dataclass(frozen=True)
class PromptSegment:
    """From this frame on, the motion follows this code of a prompt."""

    frame: int
    code: Floats
    is_mirrored: bool = False
    is_reversed: bool = False

    @classmethod
    def of(cls, reading: TextCondition, frame: int = 0) -> "PromptSegment":
        return cls(frame, reading.code, reading.is_mirrored, reading.is_reversed)


@dataclass(frozen=True)
class Start:
    """What sampling starts from. A daring below 1 keeps the take nearer to the mean of all takes."""

    daring: float = 1.0
    source: Floats | None = None  # features, which are mixed into the noise
    likeness: float = 0.0
    is_mirrored: bool = False  # as the cue says

    @property
    def time(self) -> float:
        return LATEST_START * self.likeness**2


@dataclass(frozen=True)
class Span:
    """The lengths that a network's windows may have, in frames."""

    shortest: int
    longest: int
    step: int

    def around(self, frames: int) -> int:
        return min(max(self.step * math.ceil(frames / self.step), self.shortest), self.longest)


class Sampler(Protocol):
    """A network that is set up for one body."""

    @property
    def body(self) -> Body: ...

    @property
    def span(self) -> Span: ...

    def window(self, draft: FeatureBuffer, code: Floats, start: Start, progress: Progress) -> Floats:
        """Features that come near all that is known of the draft. `code` is a prompt's; zeros for none."""


@dataclass(frozen=True)
class Window:
    """The network sees `frames` from `start` on. It is first needed at `first`, and `kept` frames are final."""

    start: int
    first: int
    kept: int
    frames: int


def fill_clip(
    sampler: Sampler, sketch: KnownMotion, cues: Sequence[PromptSegment], progress: Progress = silent
) -> FeatureBuffer:
    draft = FeatureBuffer.of(sampler.body, sketch)
    fill_buffer(sampler, draft, cues, sketch.likeness, progress)
    return draft


def fill_buffer(
    sampler: Sampler, draft: FeatureBuffer, cues: Sequence[PromptSegment], likeness: float | None, progress: Progress
) -> None:
    windows, source = list(plan_windows(draft.posed, [cue.frame for cue in cues], sampler.span)), draft.features.copy()
    for number, window in enumerate(windows):
        part, report = draft.window(window.start, window.frames), part_of(progress, number, len(windows))
        cue = next(cue for cue in reversed(cues) if cue.frame <= window.first)
        like = source.take(window.start + np.arange(window.frames), axis=0, mode="clip")
        daring = _daring(
            part.posed[: window.kept], LEAST_DARING_IF_ASKED * bool(cue.code.any() or likeness is not None)
        )
        start = Start(daring, like, likeness or 0.0)
        if likeness is None and cue.code.any() and (gesture := _room_for_a_gesture(sampler.body, part)).any():
            part, report = _with_gesture(sampler, part, cue, gesture, part_of(report, 0, 2)), part_of(report, 1, 2)
        made = _sampled(sampler, part, cue, start, report)
        if likeness is None and not part.placed[window.first - window.start :].any():
            made = _without_drift(made, slice(window.first - window.start, window.kept))
        draft.put(window.start, part.filled_with(made).at(np.arange(window.kept)))


def plan_windows(posed: Bools, cue_frames: Sequence[int], span: Span) -> Iterator[Window]:
    """Each window has one prompt, and ends on a key if one is in reach. Else the way there is divided evenly."""
    is_open = ~posed.all(axis=1)
    arrivals = np.flatnonzero(np.diff(posed.sum(axis=1)) > 0) + 1
    while is_open.any():
        first = int(is_open.argmax())
        start, end = max(0, first - CONTEXT), min(frame for frame in (*cue_frames, len(posed)) if frame > first)
        end = int(np.flatnonzero(is_open[:end])[-1]) + 1
        closed = end + (end in arrivals)
        ahead = arrivals[(arrivals > first) & (arrivals < end)]
        near = ahead[ahead < start + span.longest]
        if closed <= start + span.longest:
            kept = seen = closed
        elif len(near):
            # The last key is only looked at, if another will do: how to pass a key depends on the one after it.
            kept, seen = (
                (near[-2] if len(near) > 1 and near[-2] > start + span.longest / 2 else near[-1]) + 1,
                near[-1] + 1,
            )
        else:
            way = (ahead[0] + 1 if len(ahead) else closed) - start - CONTEXT
            kept = seen = start + CONTEXT + math.ceil(way / math.ceil(way / (span.longest - CONTEXT)))
        seen += int(np.cumprod(posed[seen : seen + CONTEXT].all(axis=1)).sum())
        yield Window(start, first, int(kept) - start, span.around(int(seen) - start))
        is_open[:kept] = False


def _sampled(sampler: Sampler, part: FeatureBuffer, cue: PromptSegment, start: Start, progress: Progress) -> Floats:
    start = replace(start, is_mirrored=cue.is_mirrored)
    if not cue.is_reversed:
        return sampler.window(part, cue.code, start, progress)
    start = replace(start, source=None if start.source is None else backwards(start.source))
    return backwards(sampler.window(part.backwards(), cue.code, start, progress))


def _room_for_a_gesture(body: Body, part: FeatureBuffer) -> Bools:
    """(F, B): bones that are open for long while the hips are kept, less the ways from and to their own keys."""
    room = np.zeros_like(part.posed)
    is_leg = body.in_legs(np.ones((1, len(body.legs)), bool))[0]  # a leg needs its keys, to stay in step
    for first, stop in stretches(part.posed[:, 0] & ~part.posed.all(axis=1)):
        bones = ~part.posed[first:stop].any(axis=0) & ~is_leg
        keyed = part.posed[:, bones].any(axis=1) & ~part.made
        if stop - first >= SHORTEST_GESTURE and keyed.any():
            room[first + LEAD * keyed[:first].any() : stop - LEAD * keyed[stop:].any(), bones] = True
    return room


def _with_gesture(
    sampler: Sampler, part: FeatureBuffer, cue: PromptSegment, room: Bools, progress: Progress
) -> FeatureBuffer:
    """Between its own keys a limb carries on as it was, whatever the prompt. So it is first made without them."""
    unkeyed = replace(part, posed=part.posed & ~(room.any(axis=0) & ~part.made[:, None]))
    free = unkeyed.filled_with(_sampled(sampler, unkeyed, cue, Start(), progress))
    return replace(part, features=np.where(room[..., None], free.features, part.features), posed=part.posed | room)


def _without_drift(made: Floats, new: slice) -> Floats:
    """A turn too slow to be meant would still add up: over a minute, a straight walk would come round in a circle."""
    made, turn = made.copy(), made[new, 0, PATH[-1]].mean()
    made[new, 0, PATH[-1]] -= turn * np.interp(
        np.degrees(abs(turn) * PATH_UNITS[-1] * FPS), (DRIFT, SLOWEST_TURN), (1, 0)
    )
    return made


def _daring(posed: Bools, least: float) -> float:
    gaps = stretches(~posed.all(axis=1))
    widest = max(np.inf if start == 0 or stop == len(posed) else stop - start for start, stop in gaps)
    return float(np.interp(widest, GAP_FRAMES, (least, 1.0)))
