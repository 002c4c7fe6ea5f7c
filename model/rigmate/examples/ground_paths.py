"""Where examples take a body over the floor. A place is z + ix, so that a heading is its argument."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ..anatomy.body import Body
from ..core.arrays import Floats, accumulate_steps, length
from ..core.rotations import about_y, rotate, wrap_angle
from ..models.features import PATH, PATH_UNITS, Trajectory
from .fitting import follow_turns

SAMPLES = 40  # along a curve
RESTING_SHARE = 0.1  # of a path's correction, that is made while the body does not travel


@dataclass(frozen=True)
class Spot:
    place: complex
    heading: float

    @classmethod
    def of(cls, ground: Floats, heading: float) -> "Spot":
        return cls(complex(ground[2], ground[0]), float(heading))

    @property
    def ground(self) -> Floats:
        return np.array([self.place.imag, 0, self.place.real])

    def after(self, motion: Floats) -> "Spot":
        """Where it ends, if it begins here."""
        step = _measure_step(motion)
        return Spot(self.place + step.place * np.exp(1j * self.heading), self.heading + step.heading)

    def before(self, motion: Floats) -> "Spot":
        """Where it must begin, to end here."""
        step = _measure_step(motion)
        heading = self.heading - step.heading
        return Spot(self.place - step.place * np.exp(1j * heading), heading)

    def angle_to(self, way: complex) -> float:
        return wrap_angle(float(np.angle(way)) - self.heading)


@dataclass(frozen=True, eq=False)
class Curve:
    """The distances along it, and its bearings there."""

    distances: Floats
    bearings: Floats

    @classmethod
    def between(cls, start: Spot, goal: Spot, direction: float) -> "Curve":
        """For a body that goes in that direction against its facing."""
        tangents = abs(goal.place - start.place) * np.exp(1j * (np.array([start.heading, goal.heading]) + direction))
        spline, shares = CubicHermiteSpline([0, 1], [start.place, goal.place], tangents), np.linspace(0, 1, SAMPLES)
        return cls(accumulate_steps(np.abs(np.diff(spline(shares)))), np.unwrap(np.angle(spline(shares, 1))))

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def steer(self, gait: Floats, body: Body) -> Floats:
        gone = accumulate_steps(length(gait[:, 0, PATH[:2]] * PATH_UNITS[:2]) + 1e-9)
        turns = np.diff(np.interp(gone / gone[-1] * self.length, self.distances, self.bearings))
        return follow_turns(gait, body, turns)


def trace_path(motion: Floats, start: Spot, goal: Spot) -> Trajectory:
    """Its own, between keys on the frames before and after it. What that misses by is made up where it travels."""
    padded = np.pad(motion, [(1, 1), (0, 0), (0, 0)], mode="edge")
    own = Trajectory.of(padded)
    steps = length(np.diff(own.ground, axis=0))
    shares = accumulate_steps(steps + RESTING_SHARE * steps.mean() + 1e-9)
    shares /= shares[-1]
    heading = own.heading + shares * wrap_angle(goal.heading - start.heading - own.heading[-1])
    ground = start.ground + rotate(about_y(start.heading), Trajectory.of(padded, heading).ground)
    return Trajectory((ground + shares[:, None] * (goal.ground - ground[-1]))[1:-1], start.heading + heading[1:-1])


def _measure_step(motion: Floats) -> Spot:
    path = Trajectory.of(np.concatenate([motion, motion[-1:]]))
    return Spot.of(path.ground[-1], path.heading[-1])
