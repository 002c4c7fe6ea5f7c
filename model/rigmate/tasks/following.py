"""Sets a clip on a path, at the pace and in the direction that its prompts go of themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..anatomy.binding import Binding
from ..cleanup.clean import clean
from ..cleanup.outline import Outline
from ..core import limits
from ..core.arrays import HORIZONTAL, Floats, length
from ..core.constraints import Path
from ..core.errors import InputError
from ..core.progress import Progress, part_of
from ..core.rotations import about_y, inverse, rotate
from ..models.features import Trajectory, heading_of
from ..models.filling import Cue
from ..models.lexicon import Reading
from ..models.model import Model
from ..models.sketch import Sketch
from .clock import Clock
from .route import NO_WAY, Departure, Route

TRIAL_FRAMES = 48
STROLL = np.array([0.0, 0.0, 1.2])  # hip heights a second, where no prompt sets a pace
SLOWEST = 0.2
COMFORTABLE = (0.5, 1.6)  # times a gait's own pace


@dataclass(frozen=True, eq=False)
class Following:
    binding: Binding
    points: Floats  # in the body's space
    velocities: Floats  # (steps, 3) in the heading's frame, in hip heights for each of the model's frames

    @classmethod
    def of(
        cls, model: Model, binding: Binding, path: Path, readings: Sequence[Reading], seed: int, progress: Progress
    ) -> "Following":
        if binding.is_fixed or not binding.can_travel:
            raise InputError("This rig cannot travel, so it cannot follow a path.")
        outline, velocities = Outline.of_rig(binding), np.tile(STROLL / model.fps, (len(readings), 1))
        for number, reading in enumerate(readings):
            if reading.code.any():
                blank, part = Sketch.blank(binding.body, TRIAL_FRAMES), part_of(progress, number, len(readings))
                trial = clean(outline, model.sample(binding.body, [Cue.of(reading)], blank, seed, progress=part))
                unturn = inverse(about_y(heading_of(trial.rotations[:-1, 0])))
                velocities[number] = rotate(unturn, np.diff(trial.hips * HORIZONTAL, axis=0)).mean(axis=0)
        travels = length(velocities) * model.fps > SLOWEST
        velocities = velocities * travels[:, None] if travels.any() else 0 * velocities + STROLL / model.fps
        return cls(binding, binding.to_body_space(path.points), velocities)

    def seconds_needed(self, sketch: Sketch, clock: Clock) -> float:
        """At the gaits' own pace, if the steps keep their shares of the time."""
        route, steps = self._route(sketch), self._steps(clock)
        waiting = route.lost_frames + (route.departure.frame if route.departure else 0)
        seconds = (route.length / max(length(steps).mean(), 1e-9) + waiting) / clock.rate
        if seconds > limits.MAX_SECONDS:
            raise InputError(f"The path would take {seconds:,.0f} s; a clip's limit is {limits.MAX_SECONDS:g} s.")
        return float(seconds)

    def applied(self, sketch: Sketch, clock: Clock) -> tuple[Sketch, Floats, list[str]]:
        """The sketch with its waypoints; the heights for a body that flies or swims; and any warning."""
        route = self._route(sketch)
        path, heights, hurry = route.timed(self._steps(clock))
        if max(length(np.diff(path.ground, axis=0)).max() * clock.rate, hurry) > limits.MAX_PATH_SPEED:
            raise InputError(
                "The path is far too long for the clip. Make the clip longer, or go at the gait's own pace."
            )
        warnings = []
        if route.length > NO_WAY and not COMFORTABLE[0] < hurry < COMFORTABLE[1]:
            speed, advice = ("fast", "longer") if hurry > 1 else ("slow", "shorter")
            warnings.append(
                f"The path is too {speed} for this gait ({hurry:.1f} times its pace). Make the clip {advice}."
            )
        first = route.departure.frame + 5 if sketch.placed.any() and route.departure else 0
        heights -= route.points[0, 1] if route.departure else self.binding.body.tips[0, 1]
        path = Trajectory(path.ground - rotate(about_y(path.heading), self._lead), path.heading)
        return sketch.along(self.binding.body, path, np.arange(len(sketch)) >= first), heights, warnings

    @property
    def _lead(self) -> Floats:
        """From the body's hips to the rig's own hip joint, which is what an animator sees on the path."""
        return self.binding.to_body_space(self.binding.skeleton.positions[[self.binding.core.hips]])[0] * HORIZONTAL

    def _route(self, sketch: Sketch) -> Route:
        frames = np.flatnonzero(sketch.placed)[-2:] if sketch.placed.any() else np.zeros(1, int)
        last = sketch.motion[frames]
        speed = length((last.hips[-1] - last.hips[0]) * HORIZONTAL) / max(1, np.ptp(frames))
        heading = heading_of(last.rotations[:, 0])[-1]
        here = Departure(int(frames[-1]), last.hips[-1] + rotate(about_y(heading), self._lead), heading, float(speed))
        is_point = length(np.ptp(self.points * HORIZONTAL, axis=0)) < NO_WAY
        return Route.of(
            self.points[-1:] if is_point else self.points, here if is_point or sketch.placed.any() else None
        )

    def _steps(self, clock: Clock) -> Floats:
        return self.velocities[np.searchsorted(clock.starts, np.arange(clock.frames), side="right") - 1]
