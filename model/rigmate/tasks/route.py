"""When the body is where, along a path."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..core.arrays import HORIZONTAL, Floats, eased, length, walked
from ..models.features import FPS, Trajectory

TURN_SPEED = 2.2  # radians a second
START_FRAMES = 15.0  # to get going, and to stop at a target
CORNER_FRAMES = 4.0
NO_WAY = 0.02  # hip heights


@dataclass(frozen=True)
class Departure:
    """Where the body is at the last frame that is settled, and how fast it goes, in hip heights a frame."""

    frame: int
    ground: Floats
    heading: float
    speed: float


@dataclass(frozen=True, eq=False)
class Route:
    """A line in the body's space. Without a departure, the body is already under way at its start."""

    points: Floats
    distances: Floats  # along the floor
    departure: Departure | None
    stops: bool

    @classmethod
    def of(cls, points: Floats, departure: Departure | None) -> "Route":
        stops = len(points) == 1
        if departure:
            points = np.vstack([departure.ground, points])
        return cls(points, walked(length(np.diff(points * HORIZONTAL, axis=0))), departure, stops)

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    @property
    def lost_frames(self) -> float:
        """In getting going and in stopping."""
        is_slow = self.departure is not None and self.departure.speed * FPS < 0.3
        return (is_slow * self._start_frames(0.0) + self.stops * START_FRAMES) / 2

    def timed(self, steps: Floats) -> tuple[Trajectory, Floats, float]:
        """From the steps (F, 3) that the body would take of itself: its path, its heights, and how it is hurried."""
        first = self.departure.frame if self.departure else 0
        since, own = np.arange(len(steps) - 1) - first, length(steps[:-1])
        bearings = np.unwrap(np.arctan2(steps[:, 0], steps[:, 2]))  # a body may go backwards or sideways
        bearings = gaussian_filter1d(np.pi / 2 * (bearings / (np.pi / 2)).round(), START_FRAMES / 2)
        start_frames = min(self._start_frames(bearings[first]), max(1, since[-1] + 1))
        started = eased((since + 1) / start_frames) if self.departure else np.ones(len(since))
        coasting = (self.departure.speed if self.departure else 0.0) * (1 - started) * (since >= 0)
        coasting = coasting * min(1.0, 0.5 * self.length / (coasting.sum() + 1e-12))
        driven = own * started * (eased((since[-1] - since + 0.5) / START_FRAMES) if self.stops else 1)
        hurry = (self.length - coasting.sum()) / (driven.sum() + 1e-12)
        gone = walked(coasting + hurry * driven)

        margin = round(4 * CORNER_FRAMES)
        continued = np.pad(self._at(gone), [(margin, margin), (0, 0)], mode="reflect", reflect_type="odd")
        places = gaussian_filter1d(continued, CORNER_FRAMES, axis=0)[margin:-margin]
        heading = gaussian_filter1d(self._headings(gone), CORNER_FRAMES, mode="nearest") - bearings
        if self.departure:
            turn = np.angle(np.exp(1j * (heading[first] - self.departure.heading))) * (self.length > NO_WAY)
            heading += self.departure.heading - heading[first] + turn * np.append(0, started)
        return Trajectory(places * HORIZONTAL, heading), places[:, 1], float(hurry)

    def _at(self, distances: Floats) -> Floats:
        return np.column_stack([np.interp(distances, self.distances, column) for column in self.points.T])

    def _headings(self, distances: Floats) -> Floats:
        ways = self._at(distances + 5 * NO_WAY) - self._at(distances - 5 * NO_WAY)
        return np.unwrap(np.arctan2(ways[:, 0], ways[:, 2]))

    def _start_frames(self, bearing: float) -> float:
        turn = self._headings(np.zeros(1))[0] - bearing - (self.departure.heading if self.departure else 0)
        return max(START_FRAMES, abs(np.angle(np.exp(1j * turn))) / TURN_SPEED * FPS)
