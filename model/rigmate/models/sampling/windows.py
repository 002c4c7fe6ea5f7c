"""Samples a clip of any length, a window at a time, around whatever is known of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...anatomy.body import Body
from ...core.arrays import Bools, Floats, find_runs
from ...core.progress import Progress, part_of, silent
from ..features import FPS, PATH, PATH_UNITS, reverse
from .buffer import FeatureBuffer
from .conditioning import TextCondition
from .known_motion import KnownMotion

CONTEXT = 12  # frames that a window takes over from what lies before it
LATEST_START = 0.6  # the highest t that a variation starts from; beyond it, the take is its source
# Between near keys the likeliest way is wanted, not a surprising one; unless a prompt or a variation asks for more.
GAP_FRAMES, LEAST_DIVERSITY_IF_ASKED = (30, 75), 0.3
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
    def of(cls, condition: TextCondition, frame: int = 0) -> "PromptSegment":
        return cls(frame, condition.code, condition.is_mirrored, condition.is_reversed)


@dataclass(frozen=True)
class SamplerStart:
    """What sampling starts from. A diversity below 1 keeps the take nearer to the mean of all takes."""

    diversity: float = 1.0
    source: Floats | None = None  # features, which are mixed into the noise
    likeness: float = 0.0
    is_mirrored: bool = False  # as the prompt's segment says

    @property
    def time(self) -> float:
        return LATEST_START * self.likeness**2


@dataclass(frozen=True)
class WindowSizes:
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
    def window_sizes(self) -> WindowSizes: ...

    def window(self, buffer: FeatureBuffer, code: Floats, start: SamplerStart, progress: Progress) -> Floats:
        """Features that come near all that is known in the buffer. `code` is a prompt's; zeros for none."""


@dataclass(frozen=True)
class Window:
    """The network sees `frames` from `start` on. It is first needed at `first`, and `kept` frames are final."""

    start: int
    first: int
    kept: int
    frames: int


def fill_clip(
    sampler: Sampler, known: KnownMotion, segments: Sequence[PromptSegment], progress: Progress = silent
) -> FeatureBuffer:
    buffer = FeatureBuffer.of(sampler.body, known)
    fill_buffer(sampler, buffer, segments, known.likeness, progress)
    return buffer


def fill_buffer(
    sampler: Sampler,
    buffer: FeatureBuffer,
    segments: Sequence[PromptSegment],
    likeness: float | None,
    progress: Progress,
) -> None:
    windows, source = (
        list(plan_windows(buffer.pose_mask, [segment.frame for segment in segments], sampler.window_sizes)),
        buffer.features.copy(),
    )
    for number, window in enumerate(windows):
        part, report = buffer.window(window.start, window.frames), part_of(progress, number, len(windows))
        segment = next(segment for segment in reversed(segments) if segment.frame <= window.first)
        like = source.take(window.start + np.arange(window.frames), axis=0, mode="clip")
        diversity = _choose_diversity(
            part.pose_mask[: window.kept], LEAST_DIVERSITY_IF_ASKED * bool(segment.code.any() or likeness is not None)
        )
        start = SamplerStart(diversity, like, likeness or 0.0)
        if likeness is None and segment.code.any() and (gesture := _find_room_for_gesture(sampler.body, part)).any():
            part, report = _add_gesture(sampler, part, segment, gesture, part_of(report, 0, 2)), part_of(report, 1, 2)
        sampled = _sample_window(sampler, part, segment, start, report)
        if likeness is None and not part.root_mask[window.first - window.start :].any():
            sampled = _remove_drift(sampled, slice(window.first - window.start, window.kept))
        buffer.put(window.start, part.merge(sampled).at(np.arange(window.kept)))


def plan_windows(pose_mask: Bools, cue_frames: Sequence[int], window_sizes: WindowSizes) -> Iterator[Window]:
    """Each window has one prompt, and ends on a key if one is in reach. Else the way there is divided evenly."""
    is_open = ~pose_mask.all(axis=1)
    arrivals = np.flatnonzero(np.diff(pose_mask.sum(axis=1)) > 0) + 1
    while is_open.any():
        first = int(is_open.argmax())
        start, end = max(0, first - CONTEXT), min(frame for frame in (*cue_frames, len(pose_mask)) if frame > first)
        end = int(np.flatnonzero(is_open[:end])[-1]) + 1
        closed = end + (end in arrivals)
        ahead = arrivals[(arrivals > first) & (arrivals < end)]
        near = ahead[ahead < start + window_sizes.longest]
        if closed <= start + window_sizes.longest:
            kept = seen = closed
        elif len(near):
            # The last key is only looked at, if another will do: how to pass a key depends on the one after it.
            kept, seen = (
                (near[-2] if len(near) > 1 and near[-2] > start + window_sizes.longest / 2 else near[-1]) + 1,
                near[-1] + 1,
            )
        else:
            way = (ahead[0] + 1 if len(ahead) else closed) - start - CONTEXT
            kept = seen = start + CONTEXT + math.ceil(way / math.ceil(way / (window_sizes.longest - CONTEXT)))
        seen += int(np.cumprod(pose_mask[seen : seen + CONTEXT].all(axis=1)).sum())
        yield Window(start, first, int(kept) - start, window_sizes.around(int(seen) - start))
        is_open[:kept] = False


def _sample_window(
    sampler: Sampler, part: FeatureBuffer, segment: PromptSegment, start: SamplerStart, progress: Progress
) -> Floats:
    start = replace(start, is_mirrored=segment.is_mirrored)
    if not segment.is_reversed:
        return sampler.window(part, segment.code, start, progress)
    start = replace(start, source=None if start.source is None else reverse(start.source))
    return reverse(sampler.window(part.reverse(), segment.code, start, progress))


def _find_room_for_gesture(body: Body, part: FeatureBuffer) -> Bools:
    """(F, B): bones that are open for long while the hips are kept, less the ways from and to their own keys."""
    room = np.zeros_like(part.pose_mask)
    is_leg = body.in_legs(np.ones((1, len(body.legs)), bool))[0]  # a leg needs its keys, to stay in step
    for first, stop in find_runs(part.pose_mask[:, 0] & ~part.pose_mask.all(axis=1)):
        bones = ~part.pose_mask[first:stop].any(axis=0) & ~is_leg
        keyed = part.pose_mask[:, bones].any(axis=1) & ~part.sampled
        if stop - first >= SHORTEST_GESTURE and keyed.any():
            room[first + LEAD * keyed[:first].any() : stop - LEAD * keyed[stop:].any(), bones] = True
    return room


def _add_gesture(
    sampler: Sampler, part: FeatureBuffer, segment: PromptSegment, room: Bools, progress: Progress
) -> FeatureBuffer:
    """Between its own keys a limb carries on as it was, whatever the prompt. So it is first made without them."""
    unkeyed = replace(part, pose_mask=part.pose_mask & ~(room.any(axis=0) & ~part.sampled[:, None]))
    free = unkeyed.merge(_sample_window(sampler, unkeyed, segment, SamplerStart(), progress))
    return replace(
        part, features=np.where(room[..., None], free.features, part.features), pose_mask=part.pose_mask | room
    )


def _remove_drift(sampled: Floats, new: slice) -> Floats:
    """A turn too slow to be meant would still add up: over a minute, a straight walk would come round in a circle."""
    sampled, turn = sampled.copy(), sampled[new, 0, PATH[-1]].mean()
    sampled[new, 0, PATH[-1]] -= turn * np.interp(
        np.degrees(abs(turn) * PATH_UNITS[-1] * FPS), (DRIFT, SLOWEST_TURN), (1, 0)
    )
    return sampled


def _choose_diversity(pose_mask: Bools, least: float) -> float:
    gaps = find_runs(~pose_mask.all(axis=1))
    widest = max(np.inf if start == 0 or stop == len(pose_mask) else stop - start for start, stop in gaps)
    return float(np.interp(widest, GAP_FRAMES, (least, 1.0)))
