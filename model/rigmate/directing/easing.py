"""Joins targets that hold over ranges of frames into one track, which is taken up and let go smoothly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..core.arrays import Bools, Floats, find_runs, length

CHANGE_SECONDS, SAME_PLACE = 0.45, 0.02  # the least time from one target to another that is further than that
MOMENTUM_SECONDS = 0.15  # for which a moving target is taken to go on beyond its range


@dataclass(frozen=True, eq=False)
class Span:
    first: int
    points: Floats  # one for each frame from the first on
    ease: float  # seconds

    @property
    def frames(self) -> slice:
        return slice(self.first, self.first + len(self.points))


@dataclass(frozen=True, eq=False)
class Track:
    """Points (F, 3), and weights (F,) from 0 to 1 with which they hold."""

    points: Floats
    weights: Floats

    @classmethod
    def of(cls, spans: Sequence[Span], is_keyed: Bools, fps: float, lap: Floats | None = None) -> "Track":
        """An ease ends before any key. In a loop, which travels by `lap`, it goes on across the seam."""
        if lap is not None:
            period = len(is_keyed) - 1
            laps = [
                Span(each.first + n * period, each.points + (n - 1) * lap, each.ease)
                for n in range(3)
                for each in spans
            ]
            track = cls.of(laps, np.append(np.tile(is_keyed[:-1], 3), is_keyed[-1]), fps)
            return cls(track.points[period : 2 * period + 1], track.weights[period : 2 * period + 1])
        count = len(is_keyed)
        points, weights, eases = np.zeros((count, 3)), np.zeros(count), np.zeros(count)
        for span in _make_way(spans, fps):
            points[span.frames], weights[span.frames], eases[span.frames] = span.points, 1, span.ease * fps
        is_held = weights > 0
        for start, stop in find_runs(~is_held):
            frames, gap = np.arange(start, stop), stop - start + 1
            sides = [(edge, way) for edge, way in ((start - 1, 1), (stop, -1)) if 0 <= edge < count]
            onwards = [_go_on(points, is_held, edge, way, np.abs(frames - edge), fps) for edge, way in sides]
            if len(sides) == 2 and gap <= eases[start - 1] + eases[stop] and not is_keyed[frames].any():
                share = smootherstep((frames - start + 1) / gap)[:, None]
                points[frames], weights[frames] = onwards[0] + share * (onwards[1] - onwards[0]), 1
                continue
            for (edge, _), onward in zip(sides, onwards, strict=True):
                since = np.abs(frames - edge)
                ease = min(eases[edge], since[is_keyed[frames]].min(initial=count))
                near = since < ease
                points[frames[near]], weights[frames[near]] = onward[near], smootherstep(1 - since[near] / ease)
        return cls(points, weights)


def _make_way(spans: Sequence[Span], fps: float) -> list[Span]:
    """One that another follows at once, from somewhere else, lets go early."""
    spans = sorted(spans, key=lambda span: span.first)
    for at, (span, after) in enumerate(pairwise(list(spans))):
        if length(after.points[0] - span.points[-1]) > SAME_PLACE + length(np.ptp(span.points[-2:], axis=0)):
            kept = max(after.first - span.first - round(CHANGE_SECONDS * fps), len(span.points) // 2, 1)
            spans[at] = replace(span, points=span.points[:kept])
    return spans


def smootherstep(shares: Floats) -> Floats:
    """From 0 to 1 with the least jerk, as a hand reaches."""
    return shares**3 * (10 - 15 * shares + 6 * shares**2)


def _go_on(points: Floats, is_held: Bools, edge: int, way: int, since: Floats, fps: float) -> Floats:
    inner = edge - way
    step = points[edge] - points[inner] if 0 <= inner < len(points) and is_held[inner] else np.zeros(3)
    frames = MOMENTUM_SECONDS * fps
    return points[edge] + frames * np.tanh(since / frames)[:, None] * step
