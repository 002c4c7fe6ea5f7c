"""Looks a few frames ahead in a video, to tell where one shot ends and the next begins."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from ..formats.video import Frame
from .background import measure_shift, overlay
from .boxes import Pixels, scale

SMALL_PIXELS = 320 * 180
TINY_PIXELS = 64 * 36
AHEAD = 15  # frames
NEIGHBOURS = 2  # frames on each side of a cut
CUT_CHANGE = 0.35
CUT_RATIO = 2.5  # a cut changes so much more than its neighbours, unlike a flash or a quick pan
NOISE = 4.0  # levels


@dataclass(frozen=True, eq=False)
class ShotFrame:
    frame: Frame
    small: Pixels
    is_cut: bool
    ahead: list[Pixels]  # the shot's next frames, small


def split_shots(frames: Iterable[Frame]) -> Iterator[ShotFrame]:
    waiting: deque[tuple[Frame, Pixels]] = deque()
    changes: list[float] = []  # of each frame from the one before

    def is_cut(index: int) -> bool:
        around = changes[max(index - NEIGHBOURS, 0) : index] + changes[index + 1 : index + 1 + NEIGHBOURS]
        return changes[index] > max(CUT_CHANGE, CUT_RATIO * max(around, default=0))

    def take() -> ShotFrame:
        index = len(changes) - len(waiting)
        frame, small = waiting.popleft()
        count = len(list(takewhile(lambda later: not is_cut(later), range(index + 1, len(changes)))))
        return ShotFrame(frame, small, is_cut(index), [later for _, later in islice(waiting, count)])

    before = None
    for frame in frames:
        small = scale(frame.pixels, SMALL_PIXELS)
        tiny = scale(small, TINY_PIXELS)
        changes.append(0.0 if before is None or before.shape != tiny.shape else _measure_change(before, tiny))
        before = tiny
        waiting.append((frame, small))
        if len(waiting) > AHEAD:
            yield take()
    while waiting:
        yield take()


def _measure_change(before: Pixels, after: Pixels) -> float:
    """About 0 for the same scene, even if the camera has moved or the light flickers, and 1 for another."""
    changes = []
    for shift in (np.zeros(2), measure_shift(before, after)):
        first, second = (part - part.mean((0, 1)) for part in overlay(before, after, shift)[:2])
        changes.append(np.mean((first - second) ** 2) / (np.mean(first**2) + np.mean(second**2) + NOISE**2))
    return float(min(changes))
