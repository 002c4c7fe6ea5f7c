"""Sets a clip on a path, at the speeds and in the directions that its prompts have when left free."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.binding import Binding
from ...core import limits
from ...core.arrays import HORIZONTAL, Floats, accumulate_steps, length, smoothstep
from ...core.errors import InputError
from ...core.rotations import about_y, rotate, wrap_angle
from ...directing.terrain import Terrain
from ...models.features import FPS, HEADING_BLUR, Trajectory, heading_of
from ...models.sampling.known_motion import KnownMotion
from .timeline import Timeline

TURN_SPEED = 2.2  # radians a second
START_FRAMES = 15.0  # to get going, and to stop at a target
CORNER_FRAMES = 4.0
LEAST_DISTANCE = 0.02  # hip heights
COMFORTABLE = (0.5, 1.6)  # times a gait's own pace


@dataclass(frozen=True, eq=False)
class Leg:
    """Between those seconds the body goes through the points, in its space."""

    start: float
    stop: float
    points: Floats
    halts: bool = False  # at the last of them; it always does if that is the only one of a drawn path
    is_drawn: bool = False  # it is the animator's own path
    waits: float = 0.0  # seconds for which it then stays there; left free, it would take more steps to stop
    tow: Floats | None = None  # where it is taken from there: a place for each of the clip's next frames


@dataclass(frozen=True)
class Departure:
    """Where the body is at the last frame that is settled, and how fast it goes, in hip heights a frame."""

    frame: int
    ground: Floats
    heading: float
    speed: float
    level: float  # of the ground there, roughly


@dataclass(frozen=True, eq=False)
class Route:
    """When the body is where, along a line in its space. Without a departure, it is under way from the start."""

    points: Floats
    distances: Floats  # along the floor; steep ground counts for more, as it takes shorter steps
    departure: Departure | None
    stops: bool

    @classmethod
    def of(cls, points: Floats, departure: Departure | None, stops: bool, terrain: Terrain | None) -> "Route":
        if departure:
            points = np.vstack([departure.ground, points])
        distances = accumulate_steps(length(np.diff(points * HORIZONTAL, axis=0)))
        if terrain and distances[-1] > LEAST_DISTANCE:
            points, distances = terrain.measure_effort(points, departure.level if departure else points[0, 1])
        return cls(points, distances, departure, stops)

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    @property
    def lost_frames(self) -> float:
        """In getting going and in stopping."""
        is_slow = self.departure is not None and self.departure.speed * FPS < 0.3
        return (is_slow * self._start_frames(0.0) + self.stops * START_FRAMES) / 2

    def schedule(self, steps: Floats) -> tuple[Trajectory, Floats, float]:
        """From the steps (F, 3) that the body would take of itself: its path, its heights, and its speed factor."""
        first = self.departure.frame if self.departure else 0
        since, own = np.arange(len(steps) - 1) - first, length(steps[:-1])
        going = np.flatnonzero(steps.any(axis=1) | ~steps.any())
        bearings = np.unwrap(np.arctan2(steps[going, 0], steps[going, 2]))  # a body may go backwards or sideways
        bearings = np.interp(np.arange(len(steps)), going, bearings)
        bearings = gaussian_filter1d(np.pi / 2 * (bearings / (np.pi / 2)).round(), START_FRAMES / 2)
        start_frames = min(self._start_frames(bearings[first]), max(1, since[-1] + 1))
        started = smoothstep((since + 1) / start_frames) if self.departure else np.ones(len(since))
        coasting = (self.departure.speed if self.departure else 0.0) * (1 - started) * (since >= 0)
        coasting = coasting * min(1.0, 0.5 * self.length / (coasting.sum() + 1e-12))
        driven = own * started * (smoothstep((since[-1] - since + 0.5) / START_FRAMES) if self.stops else 1)
        speed_factor = (self.length - coasting.sum()) / (driven.sum() + 1e-12)
        gone = accumulate_steps(coasting + speed_factor * driven)

        margin = round(4 * CORNER_FRAMES)
        continued = np.pad(self.at(gone), [(margin, margin), (0, 0)], mode="reflect", reflect_type="odd")
        places = gaussian_filter1d(continued, CORNER_FRAMES, axis=0)[margin:-margin]
        heading = gaussian_filter1d(self._headings(gone), CORNER_FRAMES, mode="nearest") - bearings
        if self.departure:
            turn = wrap_angle(heading[first] - self.departure.heading) * (self.length > LEAST_DISTANCE)
            heading += self.departure.heading - heading[first] + turn * np.append(0, started)
        return Trajectory(places * HORIZONTAL, heading), places[:, 1], float(speed_factor)

    def at(self, distances: Floats) -> Floats:
        return np.column_stack([np.interp(distances, self.distances, column) for column in self.points.T])

    def _headings(self, distances: Floats) -> Floats:
        ways = self.at(distances + 5 * LEAST_DISTANCE) - self.at(distances - 5 * LEAST_DISTANCE)
        return np.unwrap(np.arctan2(ways[:, 0], ways[:, 2]))

    def _start_frames(self, bearing: float) -> float:
        turn = self._headings(np.zeros(1))[0] - bearing - (self.departure.heading if self.departure else 0)
        return max(START_FRAMES, abs(wrap_angle(turn)) / TURN_SPEED * FPS)


@dataclass(frozen=True, eq=False)
class PathFollower:
    binding: Binding
    leg: Leg
    velocities: Floats  # (steps, 3) in the heading's frame, in hip heights for each of the model's frames
    terrain: Terrain | None = None

    def measure_seconds(self, known: KnownMotion, timeline: Timeline) -> float:
        """At the gaits' own pace, if the steps keep their shares of the time."""
        route = self._route(known)
        return float((route.length / self._mean_step(timeline) + _count_waiting(route)) / timeline.rate)

    def shorten(self, known: KnownMotion, timeline: Timeline, seconds: float) -> Floats:
        """The points that are passed in that time."""
        route = replace(self._route(known), stops=False)
        gone = max((seconds * timeline.rate - _count_waiting(route)) * self._mean_step(timeline), 2 * LEAST_DISTANCE)
        return route.at(np.append(route.distances[route.distances < gone], gone))

    def apply(self, known: KnownMotion, timeline: Timeline, fps: float) -> tuple[KnownMotion, list[str]]:
        """The known motion with the path's waypoints and heights; and any warning."""
        leg, route, frames = self.leg, self._route(known), np.arange(len(known))
        start, last = timeline.to_model(leg.start * fps), timeline.to_model(leg.stop * fps)
        last = len(known) - 1 if last >= round(timeline.times[-1]) else last
        first = route.departure.frame + 5 if known.root_mask.any() and route.departure else 0
        if route.departure:
            route = replace(route, departure=replace(route.departure, frame=max(route.departure.frame, start)))
        if last <= (route.departure.frame if route.departure else 0):
            return known, []
        path, heights, speed_factor = route.schedule(self._steps(timeline)[: last + 1])
        if max(length(np.diff(path.ground, axis=0)).max() * timeline.rate, speed_factor) > limits.MAX_PATH_SPEED:
            what = "The path is far too long" if leg.is_drawn else "The seat or the pin is much too far away"
            raise InputError(f"{what} for the clip. Make the clip longer, or go at the gait's own pace.")
        warnings = []
        if route.length > LEAST_DISTANCE and not leg.is_drawn * COMFORTABLE[0] < speed_factor < COMFORTABLE[1]:
            speed, advice = ("fast", "longer") if speed_factor > 1 else ("slow", "shorter")
            what = "path" if leg.is_drawn else "way to the seat or the pin"
            warnings.append(
                f"The {what} is too {speed} for this gait ({speed_factor:.1f} times its pace). Make the clip {advice}."
            )
        ground, heading, heights = (each[frames.clip(max=last)] for each in (path.ground, path.heading, heights))
        if leg.tow is not None:
            since = np.interp(frames, timeline.times, np.arange(len(timeline.times))) - leg.stop * fps
            tow = gaussian_filter1d(leg.tow, 0.2 * fps, axis=0, mode="nearest")
            ground += np.column_stack([np.interp(since, range(len(tow)), each) for each in (tow - tow[0]).T])
            last = int(frames[since < len(tow)][-1])
        last = max(last, timeline.to_model((leg.stop + leg.waits) * fps)) if leg.waits else last
        path = Trajectory(ground - rotate(about_y(heading), find_lead(self.binding)), heading)
        known = known.add_waypoints(self.binding.body, path, (frames >= first) & (frames <= last))
        heights -= route.points[0, 1] if route.departure else self.binding.body.tips[0, 1]
        return replace(known, heights=heights) if leg.is_drawn else known, warnings

    def _route(self, known: KnownMotion) -> Route:
        points, leg = self.leg.points, self.leg
        is_point = leg.is_drawn and length(np.ptp(points * HORIZONTAL, axis=0)) < LEAST_DISTANCE
        departs = is_point or known.root_mask.any() or not leg.is_drawn
        departure = find_departure(self.binding, known) if departs else None
        return Route.of(points[-1:] if is_point else points, departure, leg.halts or bool(is_point), self.terrain)

    def _steps(self, timeline: Timeline) -> Floats:
        return self.velocities[np.searchsorted(timeline.starts, np.arange(timeline.frames), side="right") - 1]

    def _mean_step(self, timeline: Timeline) -> float:
        return max(float(length(self._steps(timeline)).mean()), 1e-9)


def find_departure(binding: Binding, known: KnownMotion) -> Departure:
    frames = np.flatnonzero(known.root_mask)[-2:] if known.root_mask.any() else np.zeros(1, int)
    last = known.motion[frames]
    speed = length((last.hips[-1] - last.hips[0]) * HORIZONTAL) / max(1, np.ptp(frames))
    heading = heading_of(last.rotations[:, 0], blur=0 if np.ptp(frames) > 1 else HEADING_BLUR)[-1]
    level = last.hips[-1, 1] - binding.body.tips[0, 1] if known.pose_mask[frames[-1], 0] else 0.0
    place = last.hips[-1] + rotate(about_y(heading), find_lead(binding))
    return Departure(int(frames[-1]), place, heading, float(speed), float(level))


def find_lead(binding: Binding) -> Floats:
    """From the body's hips to the rig's own hip joint, which is what an animator sees on the path."""
    return binding.to_body_space(binding.skeleton.positions[[binding.core.hips]])[0] * HORIZONTAL


def _count_waiting(route: Route) -> float:
    return route.lost_frames + (route.departure.frame if route.departure else 0)
