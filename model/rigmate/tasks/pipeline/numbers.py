"""Puts a request's speed, direction and turn into its prompts, and says what the take must then measure."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...cleanup.collider import Collider
from ...cleanup.contacts import WALKING_SPEED
from ...core.arrays import HORIZONTAL, length
from ...core.directing import Travel
from ...core.rotations import about_y, rotate
from ...directing.footsteps import find_stances
from ...directing.travel import Stretch
from ...examples.arrangement import Move
from ...models.features import heading_of
from ...models.library.measures import TRAVELLING, angle_between
from ...models.library.request import Request
from ...models.sampling.conditioning import TextCondition

LIKELY_HIP_HEIGHTS, ADULT_HIP_HEIGHT = (0.05, 5.0), 0.92  # metres
WALK, RUN, TURN, STAND = "walks", "runs", "turns", "stands"
LEAST_FOOTING = 0.3, 0.6  # of the frames: in any gait, and at a walk's speed that was asked for
FASTEST_WALK = 2.3  # hip heights a second
SPEED_TOLERANCE, TURN_TOLERANCE, OFF_COURSE = 0.045, 5.0, 7.0


def in_body_units(condition: TextCondition, binding: Binding) -> TextCondition:
    """A prompt's speed is in metres. A rig of an unlikely size is taken to be as tall as a person."""
    if not (request := condition.request) or not request.reading.speed:
        return condition
    metres = binding.unit if LIKELY_HIP_HEIGHTS[0] < binding.unit < LIKELY_HIP_HEIGHTS[1] else ADULT_HIP_HEIGHT

    def convert(part: Request) -> Request:
        speed = part.reading.speed
        reading, clauses = replace(part.reading, speed=speed and speed / metres), tuple(map(convert, part.clauses))
        return replace(part, reading=reading, clauses=clauses, tempo=1.0 if speed else part.tempo)

    return replace(condition, tempo=1.0, request=convert(request))


def apply_travel(
    conditions: Sequence[TextCondition], travel: Travel, encode: Callable[[str], TextCondition]
) -> list[TextCondition]:
    """The speed is in hip heights. It and the direction go to every gait, and the turn to one action."""
    conditions = [encode(STAND) if travel.speed == 0 and travels(each) else each for each in conditions]
    is_moving = bool(travel.speed) or (travel.speed is None and travel.direction is not None)
    if is_moving and not any(map(travels, conditions)):
        gait = encode(RUN if (travel.speed or 0) > FASTEST_WALK else WALK)
        conditions = [lay_over(gait, each) for each in conditions]
    elif travel.turn and not any(travels(each) or _turns(each) for each in conditions):
        conditions[-1] = lay_over(encode(TURN), conditions[-1], replaces_idle=True)
    numbers = {name: value for name in ("speed", "direction") if (value := getattr(travel, name)) is not None}
    if "direction" in numbers:
        numbers["direction"] = 180 - (180 - numbers["direction"]) % 360
    conditions = [restate(each, is_gait, **numbers) if numbers else each for each in conditions]
    if travel.turn is not None:
        at = max(range(len(conditions)), key=lambda at: (_turns(conditions[at]), travels(conditions[at]), at))
        others = sum(_stated_turn(each) for number, each in enumerate(conditions) if number != at)
        conditions[at] = with_turn(conditions[at], travel.turn - others)
    return conditions


def list_unused(conditions: Sequence[TextCondition], travel: Travel) -> list[str]:
    unused = [name for name in ("speed", "direction") if getattr(travel, name) and not any(map(travels, conditions))]
    return [f"Nothing in the prompt travels, so the {name} is not used." for name in unused]


def travels(condition: TextCondition) -> bool:
    """Of a model without a library, any prompt may."""
    return any(map(is_gait, condition.request.parts)) if condition.request else bool(condition.code.any())


def is_gait(part: Request) -> bool:
    return any(each.action.travel or each.action.gait for each in part.actions)


def with_turn(condition: TextCondition, degrees: float) -> TextCondition:
    """On the clause that is likeliest to turn."""
    if not condition.request:
        return condition
    parts = condition.request.parts
    chosen = max(reversed(parts), key=lambda part: (_is_turn(part), is_gait(part))).reading
    turn = {"turn": abs(degrees), "turn_side": int(np.sign(degrees))}
    return restate(condition, lambda part: part.reading is chosen, **turn)


def restate(condition: TextCondition, applies: Callable[[Request], bool], **numbers: float) -> TextCondition:
    """As if the clauses that it `applies` to had said those numbers."""
    if not (request := condition.request):
        return condition

    def change(part: Request) -> Request:
        if not applies(part):
            return part
        reading = replace(part.reading, **numbers)  # type: ignore[arg-type]
        return replace(part, reading=reading, tempo=1.0 if "speed" in numbers else part.tempo)

    changed = replace(request, clauses=tuple(map(change, request.clauses))) if request.clauses else change(request)
    return replace(condition, tempo=changed.tempo if request.tempo != 1 else condition.tempo, request=changed)


def list_stretches(moves: Sequence[Move], travel: Travel, free: int, frames: int) -> list[Stretch]:
    """From the frame `free` on. A gait that has any number goes straight ahead, unless it is told not to."""
    if free >= frames - 1:
        return []
    stretches = []
    for move in (
        move for move in moves if move.start >= free and not move.is_gesture and (move.aims.is_exact or travel)
    ):
        speed, direction, turn = move.aims.speed, move.aims.direction, move.aims.turn
        if move.choice.action.travel and move.choice.action.kind == "cycle":
            direction = 90.0 * round(move.choice.measures.direction / 90) if direction is None else direction
            turn = turn or 0.0
        pivots = bool(turn and move.choice.pivots)
        stretches.append(Stretch(move.start, move.stop, speed, direction, turn, pivots))
    if travel and not moves:
        return [Stretch(free, frames, travel.speed, travel.direction, travel.turn)]
    return stretches if travel.turn is None else [*stretches, Stretch(free, frames, turn=travel.turn)]


def check_travel(motion: BodyMotion, stretches: Sequence[Stretch], turn: float | None, fps: float) -> list[str]:
    """Warnings about the numbers that a finished take misses."""
    heading, warnings = heading_of(motion.rotations[:, 0], blur=0), []
    steps = rotate(about_y(-heading_of(motion.rotations[:-1, 0])), np.diff(motion.hips * HORIZONTAL, axis=0)) * fps
    for each in (each for each in stretches if len(steps[each.start : each.stop])):
        velocity = steps[each.start : each.stop].mean(axis=0)
        direction, speed = float(np.degrees(np.arctan2(velocity[0], velocity[2]))), float(length(velocity))
        if each.speed and abs(speed - each.speed) > max(SPEED_TOLERANCE * each.speed, 0.01):
            warnings.append(f"This gait cannot keep that speed, and goes at {speed / each.speed:.0%} of it.")
        if each.direction is not None and speed > TRAVELLING and angle_between(direction, each.direction) > OFF_COURSE:
            warnings.append(f"This gait cannot go in that direction, and goes at {direction:.0f}°.")
    if turn is not None and abs((made := np.degrees(heading[-1] - heading[0])) - turn) > TURN_TOLERANCE:
        warnings.append(f"This take turns {made:.0f}°, not {turn:.0f}°.")
    return warnings


def check_footing(collider: Collider, motion: BodyMotion, stretches: Sequence[Stretch], fps: float) -> list[str]:
    """A gait that is pushed far from its own speed or course may come out gliding over the floor."""
    stands = find_stances(collider, motion, fps).any(axis=1)
    glides = (
        stands[each.start : each.stop].mean() < LEAST_FOOTING[0 < (each.speed or 0) < WALKING_SPEED]
        for each in stretches
        if each.direction is not None and collider.body.legs
    )
    return ["In this take the feet hardly touch the floor."] if any(glides) else []


def lay_over(base: TextCondition, condition: TextCondition, replaces_idle: bool = False) -> TextCondition:
    """A gesture goes on over the base, which also stands in for an empty prompt. Anything else stays as it is."""
    if not (request := condition.request) or not base.request:
        return condition if condition.code.any() else base
    if replaces_idle and all(each.action.name == "idle" for each in request.matches):
        return base
    if request.clauses or not all(each.action.bones for each in request.matches):
        return condition
    return replace(condition, request=replace(request, actions=base.request.actions, gestures=tuple(request.matches)))


def _is_turn(part: Request) -> bool:
    return any(each.action.signal == "turning" for each in part.actions)


def _turns(condition: TextCondition) -> bool:
    return condition.request is not None and any(map(_is_turn, condition.request.parts))


def _stated_turn(condition: TextCondition) -> float:
    readings = [part.reading for part in condition.request.parts] if condition.request else []
    return sum(each.turn_side * (90.0 if each.turn is None else each.turn) for each in readings)
