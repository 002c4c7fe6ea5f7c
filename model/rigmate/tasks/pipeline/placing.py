"""Puts a take that was made on a level floor on its ground and its seat."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.binding import Binding
from ...anatomy.body import Body, BodyMotion, Plan
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, UP, Bools, Floats, length
from ...core.directing import Seat
from ...directing import foot_grounding, foot_jolts, ground, seating
from ...directing.terrain import Surface, Terrain
from ...directing.walls import Collision, find_collision

SEAT_TOLERANCE, MARGIN = 0.2, 4.0  # hip heights; the second is of ground about the body
HIGHEST_SEAT = 1.15  # hip heights; a bar stool is a little lower
LEVEL_SECONDS = 0.15


@dataclass(eq=False)
class Placer:
    """Its frames are the clip's. The feet are `down` (F, legs) on the level `floor`, and some are `keyed`."""

    binding: Binding
    collider: Collider
    fps: float
    down: Bools
    keyed: Floats  # (F, legs) how far the ground raises a keyed foot; NaN for any other
    floor: float
    is_free: bool  # it flies or swims
    sits: bool  # by its prompt
    warnings: list[str] = field(default_factory=list)
    levels: Floats = field(init=False)  # (F,) of what the body stands on, without the edges of its steps
    collision: Collision | None = field(init=False, default=None)  # the first with a wall
    surface: Surface | None = field(init=False, default=None)  # that the feet were set on

    def __post_init__(self) -> None:
        self.levels = np.full(len(self.down), self.floor)

    def place(
        self, motion: BodyMotion, terrain: Terrain | None, seat: Seat | None, start: float, may_slow: bool
    ) -> BodyMotion:
        """The ground is at about the height `start` where it begins. If it `may_slow`, steep ground slows it."""
        body, motion = self.binding.body, motion.translate(-self.floor * UP)
        sitting = seating.find_sitting(body, motion, self.fps, self.sits) if seat and len(motion) > 1 else None
        if seat and sitting:
            motion = seating.move_to_seat(body, motion, self.down, sitting, *locate_seat(self.binding, seat), self.fps)
        elif seat:
            self.warnings.append("Nothing in this take sits down, so the seat is not used.")
        if terrain and not self.binding.is_fixed:
            if may_slow and not sitting and self.down.any():
                motion = ground.shorten_steps(body, motion, self.down, terrain, start, self.fps)
            # The seat may be part of the ground.
            way = (
                motion.hips if not sitting or body.plan != Plan.HUMANOID else _keep_off_the_seat(motion, body, sitting)
            )
            motion = self._set_on_ground(motion, way, terrain.around(way, MARGIN + float(np.ptp(body.tips))), start)
        else:
            motion = motion.translate(self.floor * UP)
        return self._settle(motion, sitting, seat) if sitting and seat else motion

    def finish_feet(self, motion: BodyMotion, made: BodyMotion) -> BodyMotion:
        """For what was `made` and placed, once it has been brought back to any keys."""
        collider, down, surface, is_keyed = self.collider, self.down, self.surface, np.isfinite(self.keyed)
        if not (surface and collider.body.legs):
            return motion
        is_held = is_keyed | foot_grounding.find_lying_legs(collider.body, made.translate(-self.floor * UP))
        motion = foot_grounding.settle_feet(collider, motion, down, is_held, surface, self.fps)
        motion = foot_jolts.ease_feet(collider, motion, made, down, is_keyed, surface, self.fps)
        return foot_grounding.clear_feet(collider, motion, down, is_held, surface, self.fps)

    def _set_on_ground(self, motion: BodyMotion, way: Floats, terrain: Terrain, start: float) -> BodyMotion:
        levels, mishaps = terrain.follow(way, start)
        surface = Surface.of(terrain, levels, motion.hips, self.fps)
        self.levels = gaussian_filter1d(levels, LEVEL_SECONDS * self.fps, mode="nearest")
        if self.is_free:
            placed, mishaps = ground.fly_over(self.collider, motion, surface, self.fps), []
        else:
            self.surface = surface
            placed = ground.fit_to_ground(self.collider, motion, self.down, self.keyed, surface, self.fps)
        on_its_way = placed.translate((way - motion.hips) * HORIZONTAL)
        self.collision = find_collision(self.binding.body, on_its_way, terrain, levels)
        if self.collision:  # what the ground is like behind the wall no longer matters
            mishaps = [each for each in mishaps if each[0] < self.collision.frame]
            mishaps.append((self.collision.frame, "goes through a wall"))
        self.warnings += [f"At {frame / self.fps:.1f} s (frame {frame}) the body {what}." for frame, what in mishaps]
        return placed

    def _settle(self, motion: BodyMotion, sitting: seating.Sitting, seat: Seat) -> BodyMotion:
        body, (place, heading) = self.binding.body, locate_seat(self.binding, seat)
        if body.plan != Plan.HUMANOID and abs(place[1] - self.levels[sitting.frame]) > SEAT_TOLERANCE:
            self.warnings.append("This body sits on the ground, and gets onto no seat. Make the seat ground too.")
        elif place[1] < self.levels[sitting.frame] - SEAT_TOLERANCE / 2:
            self.warnings.append("The seat is below the floor.")
        elif place[1] > self.levels[sitting.frame] + HIGHEST_SEAT:
            self.warnings.append("The seat is too high to sit down on, so the body floats up to it.")
        elif length((place - motion.hips[sitting.frame]) * HORIZONTAL) > 2 * SEAT_TOLERANCE:
            self.warnings.append("The body stops short of the seat, and slides onto it. Give it more time.")
        return seating.settle_on_seat(body, motion, sitting, place, heading)


def _keep_off_the_seat(motion: BodyMotion, body: Body, sitting: seating.Sitting) -> Floats:
    """The hips' way; but while it sits, that of the toes."""
    toes = motion.tips[:, [leg.soles[-1] for leg in body.legs]].mean(axis=1)
    return np.where(sitting.depths[:, None] > 0, toes, motion.hips)


def locate_seat(binding: Binding, seat: Seat) -> tuple[Floats, float | None]:
    """Its place and heading in the body's space."""
    facing = None if seat.facing is None else seat.facing @ binding.facing
    return binding.to_body_space(seat.position), None if facing is None else float(np.arctan2(facing[0], facing[2]))
