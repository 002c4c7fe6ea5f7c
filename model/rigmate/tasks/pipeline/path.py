"""Sets a clip on a path, at the speed and in the direction that the model gives its prompts when left free."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.binding import Binding
from ...cleanup.clean import clean
from ...cleanup.collider import Collider
from ...core import limits
from ...core.arrays import HORIZONTAL, Floats, accumulate_steps, length, smoothstep
from ...core.constraints import Path
from ...core.errors import InputError
from ...core.progress import Progress, part_of
from ...core.rotations import about_y, inverse, rotate
from ...models.base import Model
from ...models.features import FPS, Trajectory, heading_of
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion
from ...models.sampling.windows import PromptSegment
from .guided_sampling import sample_guided
from .timeline import Timeline

TURN_SPEED = 2.2  # radians a second
START_FRAMES = 15.0  # to get going, and to stop at a target
CORNER_FRAMES = 4.0
LEAST_DISTANCE = 0.02  # hip heights
TRIAL_FRAMES = 48
DEFAULT_VELOCITY = np.array([0.0, 0.0, 1.2])  # hip heights a second, where no prompt sets a pace
SLOWEST = 0.2
COMFORTABLE = (0.5, 1.6)  # times a gait's own pace


@dataclass(frozen=True)
class Departure:
    """Where the body is at the last frame that is settled, and how fast it goes, in hip heights a frame."""

    frame: int
    ground: Floats
    heading: float
    speed: float


@dataclass(frozen=True, eq=False)
class Route:
    """When the body is where, along a line in its space. Without a departure, it is under way from the start."""

    points: Floats
    distances: Floats  # along the floor
    departure: Departure | None
    stops: bool

    @classmethod
    def of(cls, points: Floats, departure: Departure | None) -> "Route":
        stops = len(points) == 1
        if departure:
            points = np.vstack([departure.ground, points])
        return cls(points, accumulate_steps(length(np.diff(points * HORIZONTAL, axis=0))), departure, stops)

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
        bearings = np.unwrap(np.arctan2(steps[:, 0], steps[:, 2]))  # a body may go backwards or sideways
        bearings = gaussian_filter1d(np.pi / 2 * (bearings / (np.pi / 2)).round(), START_FRAMES / 2)
        start_frames = min(self._start_frames(bearings[first]), max(1, since[-1] + 1))
        started = smoothstep((since + 1) / start_frames) if self.departure else np.ones(len(since))
        coasting = (self.departure.speed if self.departure else 0.0) * (1 - started) * (since >= 0)
        coasting = coasting * min(1.0, 0.5 * self.length / (coasting.sum() + 1e-12))
        driven = own * started * (smoothstep((since[-1] - since + 0.5) / START_FRAMES) if self.stops else 1)
        speed_factor = (self.length - coasting.sum()) / (driven.sum() + 1e-12)
        gone = accumulate_steps(coasting + speed_factor * driven)

        margin = round(4 * CORNER_FRAMES)
        continued = np.pad(self._at(gone), [(margin, margin), (0, 0)], mode="reflect", reflect_type="odd")
        places = gaussian_filter1d(continued, CORNER_FRAMES, axis=0)[margin:-margin]
        heading = gaussian_filter1d(self._headings(gone), CORNER_FRAMES, mode="nearest") - bearings
        if self.departure:
            turn = np.angle(np.exp(1j * (heading[first] - self.departure.heading))) * (self.length > LEAST_DISTANCE)
            heading += self.departure.heading - heading[first] + turn * np.append(0, started)
        return Trajectory(places * HORIZONTAL, heading), places[:, 1], float(speed_factor)

    def _at(self, distances: Floats) -> Floats:
        return np.column_stack([np.interp(distances, self.distances, column) for column in self.points.T])

    def _headings(self, distances: Floats) -> Floats:
        ways = self._at(distances + 5 * LEAST_DISTANCE) - self._at(distances - 5 * LEAST_DISTANCE)
        return np.unwrap(np.arctan2(ways[:, 0], ways[:, 2]))

    def _start_frames(self, bearing: float) -> float:
        turn = self._headings(np.zeros(1))[0] - bearing - (self.departure.heading if self.departure else 0)
        return max(START_FRAMES, abs(np.angle(np.exp(1j * turn))) / TURN_SPEED * FPS)


@dataclass(frozen=True, eq=False)
class PathFollower:
    binding: Binding
    points: Floats  # in the body's space
    velocities: Floats  # (steps, 3) in the heading's frame, in hip heights for each of the model's frames

    @classmethod
    def of(
        cls,
        model: Model,
        binding: Binding,
        path: Path,
        conditions: Sequence[TextCondition],
        seed: int,
        progress: Progress,
    ) -> "PathFollower":
        if binding.is_fixed or not binding.can_travel:
            raise InputError("This rig cannot travel, so it cannot follow a path.")
        collider, velocities = Collider.of_rig(binding), np.tile(DEFAULT_VELOCITY / model.fps, (len(conditions), 1))
        for number, condition in enumerate(conditions):
            if condition.request and all(each.action.is_transition for each in condition.request.actions):
                velocities[number] = 0  # sitting down shifts the hips, but is no way to travel
            elif condition.code.any():
                blank, part = KnownMotion.blank(binding.body, TRIAL_FRAMES), part_of(progress, number, len(conditions))
                trial = clean(
                    collider,
                    sample_guided(model, binding.body, [PromptSegment(0, condition)], blank, seed, part).sample,
                )
                unturn = inverse(about_y(heading_of(trial.rotations[:-1, 0])))
                velocities[number] = rotate(unturn, np.diff(trial.hips * HORIZONTAL, axis=0)).mean(axis=0)
        travels = length(velocities) * model.fps > SLOWEST
        velocities = velocities * travels[:, None] if travels.any() else 0 * velocities + DEFAULT_VELOCITY / model.fps
        return cls(binding, binding.to_body_space(path.points), velocities)

    def seconds_needed(self, known: KnownMotion, timeline: Timeline) -> float:
        """At the gaits' own pace, if the steps keep their shares of the time."""
        route, steps = self._route(known), self._steps(timeline)
        waiting = route.lost_frames + (route.departure.frame if route.departure else 0)
        seconds = (route.length / max(length(steps).mean(), 1e-9) + waiting) / timeline.rate
        if seconds > limits.MAX_SECONDS:
            raise InputError(f"The path would take {seconds:,.0f} s; a clip's limit is {limits.MAX_SECONDS:g} s.")
        return float(seconds)

    def apply(self, known: KnownMotion, timeline: Timeline) -> tuple[KnownMotion, list[str]]:
        """The known motion with the path's waypoints and heights; and any warning."""
        route = self._route(known)
        path, heights, speed_factor = route.schedule(self._steps(timeline))
        if max(length(np.diff(path.ground, axis=0)).max() * timeline.rate, speed_factor) > limits.MAX_PATH_SPEED:
            raise InputError(
                "The path is far too long for the clip. Make the clip longer, or go at the gait's own pace."
            )
        warnings = []
        if route.length > LEAST_DISTANCE and not COMFORTABLE[0] < speed_factor < COMFORTABLE[1]:
            speed, advice = ("fast", "longer") if speed_factor > 1 else ("slow", "shorter")
            warnings.append(
                f"The path is too {speed} for this gait ({speed_factor:.1f} times its pace). Make the clip {advice}."
            )
        first = route.departure.frame + 5 if known.root_mask.any() and route.departure else 0
        heights -= route.points[0, 1] if route.departure else self.binding.body.tips[0, 1]
        path = Trajectory(path.ground - rotate(about_y(path.heading), self._lead), path.heading)
        known = known.add_waypoints(self.binding.body, path, np.arange(len(known)) >= first)
        return replace(known, heights=heights), warnings

    @property
    def _lead(self) -> Floats:
        """From the body's hips to the rig's own hip joint, which is what an animator sees on the path."""
        return self.binding.to_body_space(self.binding.skeleton.positions[[self.binding.core.hips]])[0] * HORIZONTAL

    def _route(self, known: KnownMotion) -> Route:
        frames = np.flatnonzero(known.root_mask)[-2:] if known.root_mask.any() else np.zeros(1, int)
        last = known.motion[frames]
        speed = length((last.hips[-1] - last.hips[0]) * HORIZONTAL) / max(1, np.ptp(frames))
        heading = heading_of(last.rotations[:, 0])[-1]
        here = Departure(int(frames[-1]), last.hips[-1] + rotate(about_y(heading), self._lead), heading, float(speed))
        is_point = length(np.ptp(self.points * HORIZONTAL, axis=0)) < LEAST_DISTANCE
        return Route.of(
            self.points[-1:] if is_point else self.points, here if is_point or known.root_mask.any() else None
        )

    def _steps(self, timeline: Timeline) -> Floats:
        return self.velocities[np.searchsorted(timeline.starts, np.arange(timeline.frames), side="right") - 1]
