"""The frames of an action that get new motion, and those among them whose pose is held."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import ceil, floor

import numpy as np

from ..arrays import Floats
from ..interpolation import Blend

CROWDED = 0.1  # a whole frame this near to a key on a subframe gets no key of its own


class Span:
    """It starts with a held pose. If `last` is later than the last of them, the end is open.

    frames  (F) the held frames, and the whole ones between
    held    rows of `frames`
    """

    def __init__(self, poses: Sequence[float], last: float) -> None:
        self.is_open = last > poses[-1]
        self._marks = np.array([*poses, last] if self.is_open else poses, dtype=float)
        whole = [range(floor(a + CROWDED) + 1, ceil(b - CROWDED)) for a, b in pairwise(self._marks)]
        self.frames = np.sort(np.concatenate([self._marks, *whole]))
        self.held: list[int] = np.searchsorted(self.frames, poses).tolist()
        # The server knows only whole frames, so a gap between subframes is stretched to the nearest number of them.
        self._steps = np.concatenate([[0], np.cumsum(np.maximum(np.diff(self._marks).round(), 1))])

    @property
    def poses(self) -> Floats:
        return self.frames[self.held]

    @cached_property
    def blend(self) -> Blend:
        """From the held frames to all."""
        return Blend(self.poses, self.frames)

    @cached_property
    def gap_rows(self) -> list[tuple[int, int]]:
        tail = [(self.held[-1], len(self.frames) - 1)] if self.is_open else []
        return [(start, end) for start, end in pairwise(self.held) if end - start > 1] + tail

    @cached_property
    def gaps(self) -> list[tuple[float, float]]:
        return [(float(self.frames[start]), float(self.frames[end])) for start, end in self.gap_rows]

    @property
    def steps(self) -> Floats:
        """Each frame's place among the server's, counted from the first."""
        return np.interp(self.frames, self._marks, self._steps)

    @property
    def server_frames(self) -> Floats:
        """The action's frame for each of the server's."""
        return np.interp(np.arange(self._steps[-1] + 1), self._steps, self._marks)
