"""Meets the looks and the pins of a finished take, and says what it misses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.tree import NO_PARENT
from ...core.arrays import HORIZONTAL, Bools, Floats, Ints, length
from ...core.constraints import Constraints
from ...core.directing import LookAt, Pin
from ...core.errors import InputError
from ...core.motion import Motion
from ...directing import gaze
from ...directing.easing import CHANGE_SECONDS, Span, Track
from ...directing.goals import Goal, list_moving_bones
from ...directing.reaching import reach

PIN_TOLERANCE, GAZE_TOLERANCE = 0.005, 10.0  # hip heights, degrees
EASE_SECONDS, EASE_PER_LENGTH, LONGEST_EASE = 0.4, 0.6, 1.2
LOOK_SECONDS = 0.5


@dataclass(eq=False)
class Aimer:
    """Its frames are the clip's."""

    binding: Binding
    constraints: Constraints
    fps: float
    is_keyed: Bools  # (F, J)
    down: Bools  # (F, legs)
    warnings: list[str] = field(default_factory=list)

    def aim(self, motion: BodyMotion, holds: Sequence[Pin], to_rig: Callable[[BodyMotion], Motion]) -> BodyMotion:
        """Meets the looks, the pins, and the `holds` that the keys imply."""
        body, pins, looks = self.binding.body, [*self.constraints.pins, *holds], self.constraints.look_at
        lap = (motion.hips[-1] - motion.hips[0]) * HORIZONTAL if self.constraints.loop else None
        spans, loop = [self._to_span(look, LOOK_SECONDS) for look in looks], self.constraints.loop
        watched = gaze.track_looks(body, motion, spans, self.is_keyed[:, self._head], self.fps, loop) if looks else None
        motion = gaze.turn_spine(body, motion, watched) if watched else motion
        motion, moving = self._meet_pins(motion, pins, to_rig, lap) if pins else (motion, set())
        if not watched:
            return motion
        motion = gaze.turn_head(body, motion, watched, moving)
        errors = gaze.measure_gaze_errors(body, motion, watched.points)
        for first, last in (look.frames for look in looks):
            if (worst := errors[first : last + 1].max()) > GAZE_TOLERANCE:
                span = self._describe(first + np.flatnonzero(errors[first : last + 1] > GAZE_TOLERANCE))
                self.warnings.append(
                    f"The head cannot turn to its target {span}, and looks up to {worst:.0f}° past it."
                )
        return motion

    def check_pins(self, motion: Motion) -> None:
        for pin in self.constraints.pins:
            first, last = pin.frames
            misses = length(motion.positions[first : last + 1, pin.joint] - pin.track)
            if len(frames := first + np.flatnonzero(misses > PIN_TOLERANCE * self.binding.unit)):
                name = self.binding.skeleton.names[pin.joint]
                cause = "is overruled by keys" if self.is_keyed[frames, pin.joint].any() else "is out of reach"
                soon = range(last, last + round(CHANGE_SECONDS * self.fps) + 1)
                is_followed = any(each.joint == pin.joint and each.frames[0] in soon for each in self.constraints.pins)
                if is_followed and first < frames[0] >= last - len(soon):
                    cause = "lets go early, to get to the next pin,"
                self.warnings.append(
                    f"The pin on {name!r} {cause} {self._describe(frames)}, by up to {misses.max():.3g}."
                )

    def _meet_pins(
        self, motion: BodyMotion, pins: Sequence[Pin], to_rig: Callable[[BodyMotion], Motion], lap: Floats | None
    ) -> tuple[BodyMotion, set[int]]:
        """And the bones that they depend on. The rig's joints do not ride rigidly on the body's, so it takes rounds."""
        binding, body = self.binding, self.binding.body
        now = binding.to_body_space(to_rig(motion).positions)
        goals = {
            joint: self._make_goal(motion, now[:, joint], [pin for pin in pins if pin.joint == joint], lap)
            for joint in dict.fromkeys(pin.joint for pin in pins)
        }
        for _ in range(3):
            bent = reach(body, motion, list(goals.values()), self.down, binding.is_fixed or not binding.can_travel)
            now = binding.to_body_space(to_rig(bent).positions)
            if (
                max(length(now[:, joint] - goal.locate(bent)).max() for joint, goal in goals.items())
                < PIN_TOLERANCE / 5
            ):
                break
            goals = {joint: goal.at(bent, now[:, joint]) for joint, goal in goals.items()}
        return bent, {bone for goal in goals.values() for bone in list_moving_bones(body, goal.bone)}

    def _make_goal(self, motion: BodyMotion, now: Floats, pins: Sequence[Pin], lap: Floats | None) -> Goal:
        binding, joint = self.binding, pins[0].joint
        ways = [length(binding.to_body_space(pin.track[[0, -1]]) - now[list(pin.frames)]).max() for pin in pins]
        eases = [min(EASE_SECONDS + EASE_PER_LENGTH * way, LONGEST_EASE) for way in ways]
        track = Track.of(list(map(self._to_span, pins, eases)), self.is_keyed[:, joint], self.fps, lap)
        goal = Goal.of(binding.body, motion, find_bone(binding, joint), now, track.points, track.weights)
        return replace(goal, is_keyed=not any(pin in self.constraints.pins for pin in pins))

    def _to_span(self, target: Pin | LookAt, ease: float) -> Span:
        return Span(target.frames[0], self.binding.to_body_space(target.track), ease)

    @property
    def _head(self) -> int:
        return (self.binding.core.joints_of(gaze.find_head(self.binding.body)) or [self.binding.core.hips])[0]

    def _describe(self, frames: Ints) -> str:
        return f"from {frames[0] / self.fps:.1f} s to {frames[-1] / self.fps:.1f} s"


def find_bone(binding: Binding, joint: int) -> int:
    """The bone of the body that carries the joint."""
    holder = joint
    while holder != NO_PARENT and holder not in binding.core.hosts:
        holder = binding.leaders[holder]
    if holder == NO_PARENT:
        raise InputError(f"{binding.skeleton.names[joint]!r} does not move with the body, so it cannot be pinned.")
    return binding.core.bone_of[binding.core.hosts[holder]]
