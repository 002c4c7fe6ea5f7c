"""Samples a clip of any length, a window at a time, around whatever is known of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...anatomy.body import Body
from ...core.arrays import Bools, Floats, find_runs
from ...core.progress import Progress, part_of, silent
from ..features import FPS, PATH, PATH_UNITS
from .buffer import FeatureBuffer
from .conditioning import Example, TextCondition
from .known_motion import KnownMotion

CONTEXT = 12  # frames that a window takes over from what lies before it
LATEST_START = 0.6  # the highest t that a variation starts from; beyond it, the take is its source
# Between near keys the likeliest way is wanted, not a surprising one; unless a prompt or a variation asks for more.
GAP_FRAMES, LEAST_DIVERSITY_IF_ASKED = (30, 75), 0.3
DRIFT, SLOWEST_TURN = 6.0, 12.0  # degrees a second


@dataclass(frozen=True)
class PromptSegment:
    """From this frame on, the motion follows this prompt."""

    frame: int
    condition: TextCondition


@dataclass(frozen=True)
class SamplerStart:
    """What sampling starts from. A diversity below 1 keeps the take nearer to the mean of all takes."""

    diversity: float = 1.0
    source: Floats | None = None  # features, which are mixed into the noise
    likeness: float = 0.0
    example: Example | None = None
    kept: int | None = None  # the frames that are wanted; any more only fill the window up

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

    def window(
        self, buffer: FeatureBuffer, condition: TextCondition, start: SamplerStart, progress: Progress
    ) -> Floats:
        """Features that come near all that is known in the buffer."""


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
    fill_buffer(sampler, buffer, segments, known.likeness, known.example, progress)
    return buffer


def fill_buffer(
    sampler: Sampler,
    buffer: FeatureBuffer,
    segments: Sequence[PromptSegment],
    likeness: float | None,
    example: Example | None,
    progress: Progress,
) -> None:
    windows, source = (
        list(plan_windows(buffer.pose_mask, [segment.frame for segment in segments], sampler.window_sizes)),
        buffer.features.copy(),
    )
    for number, window in enumerate(windows):
        part, report = buffer.window(window.start, window.frames), part_of(progress, number, len(windows))
        segment = next(segment for segment in reversed(segments) if segment.frame <= window.first)
        frames = window.start + np.arange(window.frames)
        like = source.take(frames, axis=0, mode="clip")
        is_asked = segment.condition.code.any() or likeness is not None
        diversity = _choose_diversity(part.pose_mask[: window.kept], LEAST_DIVERSITY_IF_ASKED * bool(is_asked))
        start = SamplerStart(diversity, like, likeness or 0.0, example and example.at(frames), window.kept)
        sampled = sampler.window(part, segment.condition, start, report)
        if likeness is None and not part.root_mask[window.first - window.start :].any():
            new = slice(window.first - window.start, window.kept)
            is_led = start.example is not None and start.example.mask[new, 0].any()
            sampled = _turn_as(start.example, sampled, new) if start.example and is_led else _remove_drift(sampled, new)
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


def _turn_as(example: Example, sampled: Floats, new: slice) -> Floats:
    """The example turns as far as was asked. What the take lacks of that is added where the example turns."""
    sampled, wanted = sampled.copy(), example.features[new, 0, PATH[-1]]
    shares = np.abs(wanted) + 0.05
    sampled[new, 0, PATH[-1]] += (wanted - sampled[new, 0, PATH[-1]]).sum() * shares / shares.sum()
    return sampled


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
