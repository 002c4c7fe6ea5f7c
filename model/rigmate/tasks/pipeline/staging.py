"""Works out where the body must stand for its seat and its pins, and adds the steps that take it there."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import Part, Plan
from ...core.arrays import HORIZONTAL, Floats, length
from ...core.constraints import Constraints
from ...core.directing import Pin
from ...core.rotations import about_y, rotate, wrap_angle
from ...directing.terrain import Terrain
from ...models.library.request import Match, Request
from ...models.sampling.conditioning import TextCondition
from .numbers import STAND, TURN, WALK, lay_over, travels, with_turn
from .path import Leg, find_lead
from .placing import locate_seat
from .script import Script
from .targets import find_bone

SIT = "sits down"
CLIMBS = re.compile(r"stairs|slope|uneven ground")  # in the names of actions that bring their own ground
SITS = re.compile(r"\bsit (?:down|on)\b")
BEFORE_THE_SEAT, BESIDE_THE_SEAT = 0.42, 0.75  # hip heights
FURTHEST_REACH, FURTHEST_BEHIND = 0.8, 0.4  # of a hand from the hips, without a step
FURTHEST_SHIFT = 0.4  # of any other part from its place
EASY_REACHES = (0.9, 1.25, 1.6, 2.1), (0.33, 0.48, 0.48, 0.2)  # by the height of the hand
NEAR, SLIGHT_TURN = 0.2, np.radians(20)
WALKING_SPEED = 1.15  # hip heights a second
SLOWEST_WALK, EASY_WALK, HURRIED, FASTEST = 0.7, 0.85, 1.5, 3.75  # times that
STARTING_SECONDS = 0.3  # that a take loses in starting and stopping; one that may choose its pace is given twice that
SITTING_SECONDS, BRIEFEST_STOP = 1.6, 0.6


@dataclass(eq=False)
class Stager:
    """All places are in the body's space. It stands where the rig's own hip joint is."""

    binding: Binding
    script: Script
    encode: Callable[[str], TextCondition]
    terrain: Terrain | None
    fps: float
    place: Floats  # where the body stands so far,
    heading: float
    time: float  # and from when it is free to leave
    legs: list[Leg] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def stage(self, constraints: Constraints) -> None:
        """Of a path, it takes over the points if a seat comes after them."""
        seated_from = self._find_sitting() if constraints.seat else None
        if not constraints.path:
            for pin in sorted(constraints.pins, key=lambda pin: pin.frames):
                if seated_from is None or pin.frames[1] / self.fps < seated_from:
                    self._go_to_pin(pin)
        if constraints.seat and seated_from is not None:
            way = self.binding.to_body_space(constraints.path.points) if constraints.path else np.zeros((0, 3))
            self._go_to_seat(*locate_seat(self.binding, constraints.seat), way, seated_from)

    def _find_sitting(self) -> float | None:
        """When it begins to sit down. None if it does not, or is seated from the start."""
        self.script = self.script.split_actions()
        if all(not each.code.any() for each in self.script.conditions):
            self.script = self.script.change(0, self.script.seconds, lambda _: self.encode(SIT))
        for (start, stop), condition in zip(self.script.spans, self.script.conditions, strict=True):
            for action in (each.action for each in condition.request.actions) if condition.request else ():
                if action.start == "seated" and not start:
                    return None
                if "seated" in (action.start, action.end):
                    return start
                if SITS.search(action.name):  # one long capture, which would go its own way
                    self.script = self.script.change(start, stop, lambda _: self.encode(SIT))
                    return start
        return None

    def _go_to_seat(self, seat: Floats, heading: float | None, way: Floats, sitting: float) -> None:
        origin = way[-1] if len(way) else self.place
        heading = _bearing(origin - seat) if heading is None else heading
        turn = about_y(heading)
        spot = seat + turn @ find_lead(self.binding)
        spot += BEFORE_THE_SEAT * (self.binding.body.plan == Plan.HUMANOID) * turn[:, 2]
        way = way[length((way - seat) * HORIZONTAL) > BESIDE_THE_SEAT]
        side, _, ahead = ((way[-1] if len(way) else self.place) - seat) @ turn
        if ahead < 0 and self.binding.body.plan == Plan.HUMANOID:  # round it, not through it
            way = np.vstack([way, seat + turn @ [np.copysign(BESIDE_THE_SEAT, side), 0, BEFORE_THE_SEAT / 2]])
        points = np.vstack([self.place, way, spot]) * HORIZONTAL
        distance = self._measure(points)
        angle = wrap_angle(heading - (_bearing(points[-1] - points[-2]) if distance > NEAR else self.heading))
        turning = (abs(angle) > SLIGHT_TURN) * (0.9 + 0.25 * abs(angle))

        gaits, own = self.script.find(travels, self.time, sitting), self.script.span_at(sitting)
        gait = gaits[-1] if gaits else None
        start = gait[0] if gait else sitting
        speed = self._find_speed(start) if gait else None
        walking = (distance > NEAR) * _time_walk(distance, speed)
        needed, room = walking + turning + SITTING_SECONDS, own[1] - sitting + (gait[1] - gait[0] if gait else 0)
        if needed > (1.05 if speed else HURRIED) * room:
            self.warnings.append(f"Getting to the seat and sitting down is hurried. Give it about {needed:.0f} s.")
        if gait and needed < room and not speed:  # the gait keeps its time, as far as that leaves it a walk
            walking = min(
                max(walking, gait[1] - gait[0] - turning / 2), walking / SLOWEST_WALK, room - turning - SITTING_SECONDS
            )
        walking, turning = (each * min(1.0, room / needed) for each in (walking, turning))
        script = self.script.resize(sitting, room - walking - turning)
        if turning:
            script = script.insert(sitting, turning, with_turn(self.encode(TURN), float(np.degrees(angle))))
        self.script = script.resize(start, walking) if gait else script.insert(start, walking, self.encode(WALK))
        if walking:
            self.legs.append(Leg(gaits[0][0] if gaits else start, start + walking, points[1:], halts=True))

    def _go_to_pin(self, pin: Pin) -> None:
        first, last = (frame / self.fps for frame in pin.frames)
        if first < self.time:
            return
        track, gaits = self.binding.to_body_space(pin.track) * HORIZONTAL, self.script.find(travels, self.time, first)
        (spot, heading, is_near), is_towed = self._find_spot(pin), length(np.ptp(track, axis=0)) > FURTHEST_REACH
        stays = is_near and not gaits
        if stays and not is_towed:
            self._stay(first, last)
            return
        spot, speed = self.place if stays else spot, self._find_speed(gaits[-1][0]) if gaits else None
        needed = _time_walk(self._measure(np.stack([self.place, spot])), speed)
        if needed > FASTEST * (first - self.time) and not is_near:
            return  # and the pin is reported as out of reach
        halts = not is_towed and (last - first >= BRIEFEST_STOP or not gaits)
        start = self.time if gaits else max(self.time, first - needed / EASY_WALK)
        stop = min(first, start + needed / (1 if speed else SLOWEST_WALK)) if halts else first
        if not gaits and not is_near:
            self.script = self.script.change(start, stop, self._on_foot)
        tow = track - (track[0] - spot) if is_towed else None
        self.legs.append(Leg(start, stop, spot[None], halts, tow=tow))
        self.place, self.heading, self.time = spot if tow is None else tow[-1], heading, stop
        if is_towed:
            self.script, self.time = self.script.change(first, last, self._on_foot), last
        elif halts:
            self._stay(stop, last)

    def _find_spot(self, pin: Pin) -> tuple[Floats, float, bool]:
        """Where to stand and which way to face as it begins, and whether it can also be reached from here."""
        body, bone = self.binding.body, find_bone(self.binding, pin.joint)
        chain, point = (
            next(each for each in body.chains if bone in each.bones),
            self.binding.to_body_space(pin.track[0]),
        )
        way = point * HORIZONTAL - self.place
        own = rotate(about_y(-self.heading), way)
        if chain.part in (Part.ARM, Part.HAND) and body.plan == Plan.HUMANOID:
            anchor = np.array([0.15 * chain.side, 0, np.interp(point[1], *EASY_REACHES)])
            is_near = length(own) < FURTHEST_REACH and own[2] > -FURTHEST_BEHIND
            turns = not is_near
        else:
            anchor = self.binding.to_body_space(self.binding.skeleton.positions[pin.joint]) * HORIZONTAL
            anchor -= find_lead(self.binding)
            is_near = length(own - anchor) < FURTHEST_SHIFT
            turns = not is_near and bool(length(way) > 2 * length(anchor))
        heading = _bearing(way) if turns else self.heading
        return point * HORIZONTAL - rotate(about_y(heading), anchor), heading, bool(is_near)

    def _find_speed(self, time: float) -> float | None:
        """The one that was asked of the step at that time."""
        request = self.script.condition_at(time).request
        return request.reading.speed if request else None

    def _measure(self, points: Floats) -> float:
        """The length of a level way that takes as long."""
        distance = float(length(np.diff(points, axis=0)).sum())
        return float(self.terrain.measure_effort(points)[1][-1]) if self.terrain and distance > NEAR else distance

    def _stay(self, start: float, stop: float) -> None:
        """A gait waits while the pin holds."""
        if stop - start >= BRIEFEST_STOP:
            self.script = self.script.change(start, stop, lambda each: self.encode(STAND) if travels(each) else each)
            self.time = stop

    def _on_foot(self, condition: TextCondition) -> TextCondition:
        walk = self.encode(WALK)
        laid = condition if travels(condition) else lay_over(walk, condition)
        return laid if travels(laid) else walk


def level_gaits(script: Script, encode: Callable[[str], TextCondition]) -> Script:
    """The ground gives the height, so a clip that climbs stairs of its own gives way to a walk."""

    def level(request: Request) -> Request:
        actions = tuple(walk() if CLIMBS.search(each.action.name) else each for each in request.actions)
        reading = (
            request.reading if actions == request.actions else replace(request.reading, count=None, direction=None)
        )
        warnings = tuple(each for each in request.warnings if not CLIMBS.search(each))
        return replace(
            request, reading=reading, actions=actions, clauses=tuple(map(level, request.clauses)), warnings=warnings
        )

    def walk() -> Match:
        request = encode(WALK).request
        assert request
        return request.actions[0]

    return script.change(0, script.seconds, lambda each: replace(each, request=each.request and level(each.request)))


def _time_walk(distance: float, speed: float | None) -> float:
    return STARTING_SECONDS + distance / speed if speed else 2 * STARTING_SECONDS + distance / WALKING_SPEED


def _bearing(way: Floats) -> float:
    return float(np.arctan2(way[0], way[2]))
