"""Relates a clip's frames to the model's. The network has a fixed frame rate, so a tempo is made by resampling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from ...core.arrays import Floats, Ints

TEMPO_SECONDS = 0.15  # over which one step's tempo gives way to the next's
NEAR = 2.6  # keys that are fewer model frames apart are a run: there is nothing to invent between them


@dataclass(frozen=True)
class Timeline:
    times: Floats  # for each of the clip's frames, the model's fractional one
    starts: list[int]  # the model's frame at which each step begins
    rate: float  # the model's frames in a second of the clip, on average

    @property
    def frames(self) -> int:
        return max(2, math.ceil(self.times[-1] - 1e-9) + 1)

    def to_clip(self, frame: int) -> int:
        """The first of the clip's frames that is not before that one of the model's."""
        return int(np.searchsorted(self.times, frame - 1e-6))

    def to_model(self, frame: float) -> int:
        """The model's frame that is nearest to that one of the clip's."""
        return round(float(np.interp(frame, np.arange(len(self.times)), self.times)))

    @classmethod
    def plain(cls, frames: int, rate: float) -> "Timeline":
        return cls(np.arange(frames, dtype=float), [0], rate)

    @classmethod
    def of(
        cls, frames: int, shares: Sequence[float], rates: Sequence[float], fps: float, keys: Ints, loop: bool
    ) -> "Timeline":
        """From each step's share of the time, and its rate. Lone keys and a loop's end fall on whole model frames."""
        count, starts = frames - 1, np.cumsum([0, *shares[:-1]]) / sum(shares) * (frames - 1)
        speeds = np.array(rates, float)[np.searchsorted(starts, np.arange(count + 1) + 0.5) - 1]
        speeds = gaussian_filter1d(speeds, TEMPO_SECONDS * fps, mode="nearest")
        times = np.cumsum([0, *speeds[:-1]]).round(9) / fps
        if loop:
            times *= max(3, round(times[-1])) / times[-1]
        anchors = np.union1d(keys, [0, count] if loop else [0])
        if len(anchors) > 1:
            apart = np.diff(times[anchors], prepend=-np.inf, append=np.inf) > NEAR
            shifts = (times[anchors].round() - times[anchors]) * (apart[1:] & apart[:-1])
            times += PchipInterpolator(anchors, shifts)(np.minimum(np.arange(count + 1), anchors[-1]))
        first_frames = np.interp(starts, np.arange(count + 1), times).round().astype(int)
        return cls(times, first_frames.tolist(), float(speeds.mean()))
