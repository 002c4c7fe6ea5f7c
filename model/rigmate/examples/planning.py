"""Chooses the examples of one step: its actions in turn, with the changes of posture that they need."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..anatomy.body import Body, Plan
from ..models.library.library import Library
from ..models.library.postures import Posture, is_posture
from ..models.library.request import STOPS, Match, Request
from ..models.library.traits import Traits
from .aims import Aims
from .choice import Choice, Chooser
from .moves import IDLES, LANDING, TAKE_OFF

TRANSITIONS = ("sit down", "stand up", "lie down", "get up", "crouch")
TRANSITION_FRAMES, ROOM_TO_STOP = 60, 60
PLAIN_TURN = 45.0  # degrees
WALKING, RUNNING = 0.7, 2.2  # hip heights a second


@dataclass(frozen=True)
class Planned:
    match: Match
    choice: Choice
    aims: Aims
    request: Request | None = None  # the clause that asks for it; None if it only leads to an action

    @property
    def speed_at_the_end(self) -> float:
        if self.choice.action.isolated:
            return 0.0
        has_landed = self.choice.entry.clip.beyond_ends == "hold" and not self.choice.action.travel
        return 0.0 if has_landed or self.choice.action.name in STOPS else self.choice.measures.speed

    @property
    def keeps_stance(self) -> bool:
        """A gesture or an idle needs no step, and no other chair."""
        action, found = self.choice.action, self.choice.measures
        is_at_rest = action.bones or (action.start and not action.is_transition)
        return self.keeps_posture or (
            bool(is_at_rest) and not found.travels and self.aims.start == found.start != Posture.LYING
        )

    @property
    def keeps_posture(self) -> bool:
        """Someone who sits, and is told to wave, stays seated. Someone who stands does not sit down to yawn."""
        now, needed = self.aims.start or Posture.STANDING, self.choice.measures.start
        is_other = now != needed and (now in (Posture.SEATED, Posture.CROUCHED) or self._is_seated_gesture(now))
        return bool(self.choice.action.bones) and is_other

    def _is_seated_gesture(self, now: Posture) -> bool:
        entry = self.choice.entry
        is_a_persons = entry.clip.body.plan == Plan.HUMANOID and not entry.is_own
        return is_a_persons and (now, entry.measures.start) == (Posture.STANDING, Posture.SEATED)


@dataclass(frozen=True)
class Arrival:
    """How the body comes into a step."""

    posture: Posture | None = None
    speed: float = 0.0  # hip heights a second
    after: Choice | None = None  # the example that brought it there


def plan_step(chooser: Chooser, request: Request, arrival: Arrival, speed: float | None, frames: int) -> list[Planned]:
    """`speed` is that of a given path."""
    planned: list[Planned] = []
    posture, listed = arrival.posture, [(part, *each) for part in request.parts for each in enumerate(part.actions)]
    for part, number, match in listed:
        match = _without(match, part.excluded, chooser.library)
        match = _in_posture(match, posture, chooser.library)
        if planned and (_is_there(match, posture) or _stays_fallen(planned[-1], match)):
            continue
        if match.action.name == TAKE_OFF and [each.choice.action.signal for each in planned] == ["wings beating"]:
            planned = []  # "flaps its wings and takes off" does not fly first
        coming = planned[-1].speed_at_the_end if planned else arrival.speed
        if match.action.name in STOPS and coming > WALKING and speed is None and (stop := _stop(chooser, coming)):
            planned += stop  # it is under way already
            continue
        source = _source_to_keep(planned[-1].choice if planned else arrival.after, match)
        match = _on_the_run(match, chooser.library) if coming > RUNNING else match
        aims = replace(
            _share_out(part, number, chooser), start=posture, is_cartoon=request.is_cartoon, tempo=part.tempo
        )
        is_exact = match.is_known and speed is None and bool(aims.speed or aims.direction or aims.turn)
        aims = replace(aims, source=source, is_exact=is_exact)
        aims = aims if speed is None else replace(aims, speed=speed if speed > 0.1 else None, turn=None)
        if (gait := match.action.gait) and (aims.speed or speed is not None) and match.can_be(chooser.library, gait):
            match = Match.exactly(chooser.library, gait, match.phrase)  # only a cycle can be given a speed
        if not (choice := chooser.choose(match, _with_a_plain_turn(aims), frames // len(listed))):
            return []
        step, action = Planned(match, choice, aims, part), choice.action
        if step.keeps_posture:
            planned.append(step)
            continue
        travels = choice.measures.travels and not action.isolated
        is_halted = not (travels or choice.entry.clip.is_free or action.end == "down")
        if coming > WALKING and is_halted and speed is None and frames >= ROOM_TO_STOP:
            planned += _stop(chooser, coming) or _slow_down(chooser, coming, action)
        if action.isolated:  # it is laid over a standing idle, whatever the rest of its clip does
            planned += plan_transitions(
                chooser, posture or Posture.STANDING, Posture.STANDING, source or choice.entry.clip.body
            )
            planned.append(replace(step, aims=replace(aims, start=Posture.STANDING)))
            posture = Posture.STANDING
            continue
        if posture is None and action.is_transition and is_posture(Posture.STANDING, action.start):
            posture = Posture.STANDING  # one lies down from standing, though the example may start half way
        if posture is not None and not (action.travel and posture <= Posture.CROUCHED):  # a gait rises as it goes
            planned += plan_transitions(chooser, posture, choice.measures.start, source or choice.entry.clip.body)
        if action.name == LANDING and posture is None and (flight := chooser.named("fly", Aims(direction=0.0), 0)):
            planned.append(Planned(Match.exactly(chooser.library, "fly"), flight, Aims()))
        planned.append(step)
        posture = choice.measures.end
        if action.is_transition and is_posture(Posture.STANDING, action.end):
            planned, posture = (
                planned + plan_transitions(chooser, posture, Posture.STANDING, choice.entry.clip.body),
                Posture.STANDING,
            )
    if planned and (planned[-1].choice.action.is_transition or planned[-1].choice.action.name == LANDING):
        planned[-1] = replace(planned[-1], aims=replace(planned[-1].aims, is_held=True, is_passing=False))
    return planned


def _is_there(match: Match, posture: Posture | None) -> bool:
    """In "lies down and goes to sleep", the second finds the body lying already."""
    action = match.action
    return posture is not None and action.is_transition and action.end == posture.name.lower()


def _stays_fallen(last: Planned, match: Match) -> bool:
    """A body that falls and lies still keeps the pose of its fall."""
    return last.choice.action.end == "down" and match.action.start == match.action.end == "lying"


def _in_posture(match: Match, posture: Posture | None, library: Library) -> Match:
    """One who lies down and rests, or sits and waits, does not get up for it."""
    is_idle = match.action.name in ("idle", "fidget") and not re.search(r"\bst(?:an|oo)d", match.phrase.lower())
    name = IDLES.get(posture or Posture.STANDING)
    return Match.exactly(library, name, match.phrase) if is_idle and name and match.can_be(library, name) else match


def _source_to_keep(before: Choice | None, match: Match) -> Body | None:
    """Every artist has their own way to lie, sit or hold a gun, so one who has begun should go on."""
    if before is None:
        return None
    is_posed = before.measures.end != Posture.STANDING or before.action.bones == match.action.bones == "arms"
    return before.entry.clip.body if is_posed else None


def plan_transitions(chooser: Chooser, start: Posture, end: Posture, source: Body) -> list[Planned]:
    """The one or two transitions that lead from one posture to the other, if the library has them."""

    def step(first: Posture, last: Posture) -> list[Planned]:
        aims = Aims(start=first, end=last, source=source, is_passing=True)
        for name in TRANSITIONS:
            choice = chooser.named(name, aims, TRANSITION_FRAMES)
            if choice and (choice.measures.start, choice.measures.end) == (first, last):
                return [Planned(Match.exactly(chooser.library, name), choice, aims)]
        return []

    if start == end:
        return []
    ways = ((step(start, by), step(by, end)) for by in Posture if by not in (start, end))
    return step(start, end) or next((first + second for first, second in ways if first and second), [])


def _with_a_plain_turn(aims: Aims) -> Aims:
    """Every example is so far from a turn of 5° that one to the wrong side would seem as near."""
    return replace(aims, turn=float(np.copysign(max(abs(aims.turn), PLAIN_TURN), aims.turn))) if aims.turn else aims


def _stop(chooser: Chooser, speed: float) -> list[Planned]:
    name, aims = STOPS[speed > RUNNING], Aims(direction=0.0)
    choice = chooser.named(name, aims, 3 * TRANSITION_FRAMES)
    return [Planned(Match.exactly(chooser.library, name), choice, Aims(is_braking=True))] if choice else []


def _slow_down(chooser: Chooser, speed: float, action: Traits) -> list[Planned]:
    """An animal has no clip of stopping, so it walks the last steps from a run to a rest."""
    choice = chooser.named("walk", Aims(direction=0.0), 0) if speed > RUNNING and action.start else None
    return [Planned(Match.exactly(chooser.library, "walk"), choice, Aims(is_braking=True))] if choice else []


def _on_the_run(match: Match, library: Library) -> Match:
    """A body that runs into a jump makes the kind that travels."""
    if match.action.kind != "event" or match.action.travel or match.action.signal != "airborne":
        return match
    travels = [
        each.kind == "event" and each.signal == match.action.signal and bool(each.travel) for each in library.actions
    ]
    return replace(
        match, likeness=np.where(travels & np.isfinite(match.likeness), match.likeness.max() + 1, match.likeness)
    )


def _without(match: Match, excluded: Match | None, library: Library) -> Match:
    """Nor any other action that shows the same sign."""
    if excluded is None or not excluded.is_known or match.action == excluded.action:
        return match
    signal = excluded.action.signal
    is_out = [each == excluded.action or (bool(signal) and each.signal == signal) for each in library.actions]
    return replace(match, likeness=np.where(is_out, -np.inf, match.likeness))


def _share_out(request: Request, number: int, chooser: Chooser) -> Aims:
    """A reading does not say which of two actions a measure is for, so it goes to the one that can have it."""
    own = request.actions[number].action
    aims = Aims.of(request.reading, own, chooser.rng)
    if request.gestures:
        gesture = request.gestures[0]
        is_the_gestures = gesture.action.signal == "head turned" and not request.reading.turn_side
        aims = replace(aims, turn=None) if is_the_gestures and own.signal != "turning" else aims
        return replace(aims, side=0, count=None if gesture.action.signal else aims.count, amount=0)
    if len(request.actions) == 1:
        return aims
    other = request.actions[0 if number else 1].action
    can_turn = own.signal == "turning" or (bool(own.travel) and other.signal != "turning")
    return replace(
        aims,
        turn=aims.turn if can_turn else None,
        direction=aims.direction if own.travel or not other.travel else None,
        side=aims.side if own.signal and other.signal != "turning" else 0,
        count=aims.count if own.kind == "event" and (own.signal or not other.signal) else None,
    )
