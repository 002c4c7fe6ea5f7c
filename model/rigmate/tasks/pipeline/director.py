"""Runs the solvers that put a finished take on its ground and seat, and meet its looks and pins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion, Plan
from ...anatomy.tree import NO_PARENT
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, UP, Bools, Floats, Ints, length
from ...core.constraints import Constraints
from ...core.directing import LookAt, Pin, Seat
from ...core.errors import InputError
from ...core.motion import Motion
from ...directing import gaze, ground, seating
from ...directing.easing import CHANGE_SECONDS, Span, Track
from ...directing.footsteps import find_stances
from ...directing.goals import Goal, list_moving_bones
from ...directing.reaching import reach
from ...directing.terrain import Surface, Terrain

PIN_TOLERANCE, GAZE_TOLERANCE, SEAT_TOLERANCE = 0.005, 10.0, 0.2  # hip heights, degrees, hip heights
EASE_SECONDS, EASE_PER_LENGTH, LONGEST_EASE = 0.4, 0.6, 1.2
LOOK_SECONDS, LEVEL_SECONDS = 0.5, 0.15
MARGIN = 4.0  # hip heights of ground about the body


@dataclass(eq=False)
class Director:
    """For one take. Its frames are the clip's."""

    binding: Binding
    collider: Collider
    constraints: Constraints
    terrain: Terrain | None
    fps: float
    is_keyed: Bools  # (F, J)
    warnings: list[str] = field(default_factory=list)
    _levels: Floats | None = None  # (F,) of the ground under the body
    _down: Bools = field(init=False)

    def place(self, motion: BodyMotion, floor: float, *, is_free: bool, is_placed: bool, start: float) -> BodyMotion:
        """On its seat and its ground, which is at about the height `start` where it begins."""
        body, seat, fps = self.binding.body, self.constraints.seat, self.fps
        motion = motion.translate(-floor * UP)
        self._down = down = find_stances(self.collider, motion, fps) & (not is_free)
        sitting = seating.find_sitting(body, motion, fps) if seat and len(motion) > 1 else None
        if seat and sitting:
            motion = seating.move_to_seat(body, motion, down, sitting, *locate_seat(self.binding, seat), fps)
        elif seat:
            self.warnings.append("Nothing in this take sits down, so the seat is not used.")
        if self.terrain and not self.binding.is_fixed:
            if not (is_placed or is_free or sitting or self.constraints.travel.speed) and down.any():
                motion = ground.shorten_steps(body, motion, down, self.terrain, start, fps)
            motion = self._set_on_ground(
                motion, self.terrain.around(motion.hips, MARGIN + float(np.ptp(body.tips))), is_free, start
            )
        else:
            motion = motion.translate(floor * UP)
        return self._settle(motion, sitting, seat) if sitting and seat else motion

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

    def lift(self, floor: float) -> Floats:
        """(F, 3): the height of what the body stands on, without its steps' edges."""
        levels = np.full(len(self.is_keyed), floor) if self._levels is None else self._levels
        return gaussian_filter1d(levels, LEVEL_SECONDS * self.fps, mode="nearest")[:, None] * UP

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

    def _set_on_ground(self, motion: BodyMotion, terrain: Terrain, is_free: bool, start: float) -> BodyMotion:
        self._levels, mishaps = terrain.follow(motion.hips, start)
        surface = Surface(terrain, self._levels, motion.hips)
        if is_free:
            return ground.fly_over(self.collider, motion, surface, self.fps)
        self.warnings += [f"At {frame / self.fps:.1f} s the body {mishap}." for frame, mishap in mishaps]
        return ground.fit_to_ground(self.collider, motion, self._down, surface, self.fps)

    def _settle(self, motion: BodyMotion, sitting: tuple[Floats, int], seat: Seat) -> BodyMotion:
        body, (place, heading), frame = self.binding.body, locate_seat(self.binding, seat), sitting[1]
        miss = place - motion.hips[frame]
        if body.plan != Plan.HUMANOID and abs(place[1] - self.lift(0)[frame, 1]) > SEAT_TOLERANCE:
            self.warnings.append(
                "This body sits on the ground, and does not get onto a seat. Make the seat ground too."
            )
        elif length(miss * HORIZONTAL) > 2 * SEAT_TOLERANCE:
            self.warnings.append(
                "The body does not get near enough to the seat, and slides onto it. Give it more time."
            )
        return seating.settle_on_seat(body, motion, sitting, place, heading)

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
            bent = reach(body, motion, list(goals.values()), self._down, binding.is_fixed or not binding.can_travel)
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


def locate_seat(binding: Binding, seat: Seat) -> tuple[Floats, float | None]:
    """Its place and heading in the body's space."""
    facing = None if seat.facing is None else seat.facing @ binding.facing
    return binding.to_body_space(seat.position), None if facing is None else float(np.arctan2(facing[0], facing[2]))
