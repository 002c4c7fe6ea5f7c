"""The measures that the network can be told to meet in a window. Any may be left open."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ..features import FPS
from ..library.tracks import Tracks

TARGET_SIZE = 19


@dataclass(frozen=True)
class Targets:
    velocity: Floats | None = None  # sideways and forward, in hip heights a second
    turn: float | None = None  # radians in all, to the left
    start: Floats | None = None  # the heights of the hips and the chest, as in `Tracks.heights`
    end: Floats | None = None
    side: int = 0
    count: int | None = None
    loop: bool = False
    is_cartoon: bool | None = None

    @classmethod
    def of(cls, tracks: Tracks) -> "Targets":
        rates = tracks.rates.mean(axis=0)
        return cls(rates[:2], float(rates[2] * len(tracks.rates) / FPS), tracks.heights[0], tracks.heights[-1])

    def to_vector(self, frames: int) -> Floats:
        """Each group of values has a flag that says whether it is given."""

        def group(values: Floats | list[float] | None, size: int) -> list[float]:
            return [0.0] * (size + 1) if values is None else [1.0, *values]

        turn = None if self.turn is None else np.arcsinh([self.turn, 2 * self.turn * FPS / frames])
        return np.array(
            [
                *group(None if self.velocity is None else np.arcsinh(1.5 * self.velocity), 2),
                *group(turn, 2),
                *group(None if self.start is None else 3 * (self.start.clip(0, 1.5) - 1), 2),
                *group(None if self.end is None else 3 * (self.end.clip(0, 1.5) - 1), 2),
                *group([2 * np.log(self.count)] if self.count else None, 1),
                *(2.0 * (self.side == side) for side in (1, -1)),
                self.loop,
                *(self.is_cartoon == answer for answer in (True, False)),
            ],
            float,
        )
