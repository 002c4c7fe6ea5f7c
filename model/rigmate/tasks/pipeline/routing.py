"""Turns a path, a seat and far pins into steps and waypoints."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...anatomy.binding import Binding
from ...cleanup.clean import clean
from ...cleanup.collider import Collider
from ...core import limits
from ...core.arrays import HORIZONTAL, Floats, length
from ...core.constraints import Constraints
from ...core.errors import InputError
from ...core.progress import silent
from ...core.rotations import about_y, inverse, rotate
from ...directing.terrain import Terrain
from ...directing.walls import Collision
from ...examples.arrangement import arrange
from ...models.base import Model
from ...models.features import heading_of
from ...models.library.tracks import Tracks
from ...models.library.traits import Traits
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion
from ...models.sampling.windows import PromptSegment
from .numbers import STAND, travels
from .path import Leg, PathFollower, find_departure
from .script import Script
from .staging import NEAR, STARTING_SECONDS, Stager, level_gaits
from .timeline import Timeline

TRIAL_FRAMES = 48
DEFAULT_VELOCITY = np.array([0.0, 0.0, 1.2])  # hip heights a second, where no prompt sets a pace
SLOWEST, UNEVEN = 0.2, 0.05
SPARE_SECONDS = 0.2  # a path that ends so much before its clip, at the given speed, leaves time to stand
SWAY_SECONDS = 1.0  # between the points that are kept of a body's own way, so that its sway is not steered

Lay = Callable[[Script], tuple[Timeline, KnownMotion]]


@dataclass(eq=False)
class Router:
    model: Model
    binding: Binding
    constraints: Constraints
    terrain: Terrain | None
    encode: Callable[[str], TextCondition]
    fps: float
    seed: int
    warnings: list[str] = field(default_factory=list)
    _velocities: list[tuple[TextCondition, Floats]] = field(default_factory=list)

    def route(
        self, script: Script, lay: Lay, collision: Collision | None = None
    ) -> tuple[Script, Timeline, KnownMotion]:
        """`lay` gives a script's timeline, and the keys on it. The body stops short of an earlier try's `collision`."""
        if self.terrain and np.abs(self.terrain.corners[..., 1]).max(initial=0) > UNEVEN:
            script = level_gaits(script, self.encode)
        constraints, (timeline, known), legs = self.constraints, lay(script), list[Leg]()
        can_go = self.binding.can_travel and not self.binding.is_fixed
        if not can_go and (constraints.path or constraints.seat):
            raise InputError(
                f"This rig cannot travel, so it cannot {'follow a path' if constraints.path else 'take a seat'}."
            )
        if constraints.path:
            script, leg = self._time_path(script, timeline, known)
            legs = [leg]
        if collision:
            script, legs = self._stop_short(script, collision, timeline, known)
        if (constraints.seat or constraints.pins) and can_go and not self._is_bound(known):
            here = find_departure(self.binding, known)
            stager = Stager(
                self.binding,
                script,
                self.encode,
                None if self._has_speed(script) else self.terrain,
                self.fps,
                here.ground * HORIZONTAL,
                here.heading,
                here.frame / timeline.rate,
            )
            stager.stage(constraints)
            script, legs, self.warnings = stager.script, stager.legs or legs, self.warnings + stager.warnings
        if legs or collision or constraints.seat or constraints.pins:
            timeline, known = lay(script)
        for leg in legs:
            known, warnings = self._follower(script, leg).apply(known, timeline, self.fps)
            self.warnings += warnings
        return script, timeline, known

    def can_avoid(self, collision: Collision, script: Script, known: KnownMotion) -> bool:
        """Whether only a prompt's gait takes the body there."""
        constraints, time = self.constraints, collision.frame / self.fps
        is_led = constraints.path or constraints.seat or constraints.pins or self._is_bound(known)
        is_keyed = known.pose_mask.any(axis=1).mean() * script.seconds > time
        return not (is_led or is_keyed) and travels(script.split_actions().condition_at(time))

    def _is_bound(self, known: KnownMotion) -> bool:
        has_later_keys = known.pose_mask[np.argmin(known.pose_mask.any(axis=1)) :].any()
        is_asked = self.constraints.variation or self.constraints.travel.turn
        return bool(has_later_keys or known.in_place or known.loop or is_asked)

    def _stop_short(
        self, script: Script, collision: Collision, timeline: Timeline, known: KnownMotion
    ) -> tuple[Script, list[Leg]]:
        """It goes the same way, and then stands until it has something else to do than to travel."""
        script, time, way = script.split_actions(), collision.frame / self.fps, collision.way
        until = min(
            [*(first for first, _ in script.find(lambda each: not travels(each), time, np.inf)), script.seconds]
        )
        keyed = min(find_departure(self.binding, known).frame / timeline.rate, time)
        start = max([keyed, *(last for _, last in script.find(lambda each: not travels(each), 0, time))])
        way = way[round(start * self.fps) :] * HORIZONTAL
        is_there = len(way) < 2 or length(way[-1] - way[0]) < NEAR
        stop = start if is_there else min(start + len(way) / self.fps + 2 * STARTING_SECONDS, until)
        script = script.change(stop, until, lambda _: self.encode(STAND))
        self.warnings.append(f"At {stop:.1f} s (frame {stop * self.fps:.0f}) the body stops before a wall.")
        points = way[: 0 : -max(1, round(SWAY_SECONDS * self.fps))][::-1]
        return script, [] if is_there else [Leg(start, stop, points, halts=True, waits=until - stop)]

    def _time_path(self, script: Script, timeline: Timeline, known: KnownMotion) -> tuple[Script, Leg]:
        """At its own pace it sets the clip's length. At a given speed the body stops early, or short of its end."""
        path, seconds = self.constraints.path, script.seconds
        assert path
        leg = Leg(0, seconds, self.binding.to_body_space(path.points), is_drawn=True)
        if not (path.own_pace or (self._has_speed(script) and not self.constraints.seat)):
            return script, leg
        follower = self._follower(script, leg)
        needed = follower.measure_seconds(known, timeline)
        if not path.own_pace and needed < seconds - SPARE_SECONDS:
            leg = replace(leg, halts=True)
            needed = min(self._follower(script, leg).measure_seconds(known, timeline), seconds)
        if path.own_pace or leg.halts:
            if needed > (most := limits.MAX_SECONDS):
                raise InputError(f"The path would take {needed:,.0f} s; a clip's limit is {most:g} s.")
            needed = max(round(needed * self.fps), int(known.root_mask.sum() * self.fps / timeline.rate) + 1) / self.fps
            script = script.scale(needed / seconds)
            script = script if path.own_pace else script.insert(needed, seconds - needed, self.encode(STAND))
            return script, replace(leg, stop=needed, waits=script.seconds - needed)
        if needed > seconds + SPARE_SECONDS:
            self.warnings.append(f"At that speed the path takes {needed:.1f} s, so the clip ends before it does.")
            return script, replace(leg, points=follower.shorten(known, timeline, seconds))
        return script, leg

    def _has_speed(self, script: Script) -> bool:
        stated = (each.request.reading.speed for each in script.conditions if each.request)
        return bool(self.constraints.travel.speed or any(stated))

    def _follower(self, script: Script, leg: Leg) -> PathFollower:
        velocities = np.array([self._measure_velocity(each) for each in script.conditions])
        if not (length(velocities) > SLOWEST / 4).any():
            velocities[:] = DEFAULT_VELOCITY
        terrain = None if self._has_speed(script) else self.terrain  # a given speed holds on stairs too
        return PathFollower(self.binding, leg, velocities / self.model.fps, terrain)

    def _measure_velocity(self, condition: TextCondition) -> Floats:
        """In the heading's frame, in hip heights for each of the model's seconds. Zero for what does not travel."""
        if not any(condition is each for each, _ in self._velocities):
            velocity, speed = self._try_out(condition), condition.request and condition.request.reading.speed
            velocity = velocity if length(velocity) > SLOWEST / (4 if speed else 1) else np.zeros(3)
            if speed := speed or self.constraints.travel.speed:
                velocity *= speed / (length(velocity) + 1e-12)
            self._velocities.append((condition, velocity))
        return next(velocity for each, velocity in self._velocities if each is condition)

    def _try_out(self, condition: TextCondition) -> Floats:
        body, request = self.binding.body, condition.request
        if not condition.code.any() or (request and all(_stays(each.action) for each in request.actions)):
            return np.zeros(3)
        segments, blank = [PromptSegment(0, condition)], KnownMotion.blank(body, TRIAL_FRAMES)
        if (library := self.model.library) and request:
            example = arrange(library, body, segments, blank, 1.0, np.random.default_rng([self.seed, 0])).example
            if example:
                sideways, forward, _ = Tracks(body, example.features).rates.mean(axis=0)
                return np.array([sideways, 0, forward])
        trial = clean(Collider.of_rig(self.binding), self.model.sample(body, segments, blank, self.seed, silent))
        unturn = inverse(about_y(heading_of(trial.rotations[:-1, 0])))
        return self.model.fps * rotate(unturn, np.diff(trial.hips * HORIZONTAL, axis=0)).mean(axis=0)


def _stays(action: Traits) -> bool:
    """Sitting down or turning shifts the hips, but is no way to travel."""
    is_a_turn = action.signal == "turning" and not action.gait
    return not action.travel and bool(action.is_transition or action.bones or action.stays or is_a_turn)
