"""Joins the clauses of a step, each read alone, into one request."""

import re
from dataclasses import replace
from itertools import pairwise

from ..language.reading import Reading
from ..language.short_forms import is_noun_phrase
from .combining import is_a_blow
from .request import Request

# With "in a roll" or "in a crouch", it is more than the end of the jump.
_LANDING = re.compile(r"(?:\w+ ){0,2}land(?:s|ing)?\b(?!.* in(?:to)? an? )", re.IGNORECASE)
_STAGES = {"shoot a bow": ("aim", "shoot")}  # they are part of it; on their own, they are done with a gun


def are_one(first: Request, second: Request, both: Request, is_listed: bool) -> bool:
    """Whether two clauses are better taken as they read together. `is_listed`: the step has more of them."""
    if len(first.matches) > 1 or len(second.matches) > 1 or len(both.actions) > 1:
        return False
    one, other = first.actions[0], second.actions[0]
    if one.action == other.action and is_a_blow(one):
        return False
    if one.action == other.action:  # "turns left and turns right" is two turns
        is_told_twice = one.action.kind == "event" and not one.action.signal and one.phrase != other.phrase
        is_told_twice &= not (first.reading.side or second.reading.side or first.reading.count or second.reading.count)
        return is_told_twice or replace(first.reading, actions=()) == replace(second.reading, actions=())
    if both.gestures:  # a list names one thing after another
        return not is_listed
    is_new = both.actions[0].is_known and both.actions[0].action not in (one.action, other.action)
    return is_new or len(both.reading.actions) == 2


def join_clauses(clauses: list[Request]) -> Request:
    """What is not known is left out, unless that is all: a take that lacks a part can be used, unlike a wrong one."""
    clauses = _without_landings(clauses)
    unused = [number for clause in clauses for number in clause.reading.out_of_range]
    warnings = [f"The number {number} is out of range, so the take leaves it out." for number in unused]
    if any(match.is_known for clause in clauses for match in clause.matches):
        warnings += [
            f"The model has not learned {match.phrase[:60]!r} for this kind of body, so the take leaves it out."
            + match.advice
            for clause in clauses
            for match in clause.matches
            if not match.is_known
        ]
        clauses = [known for known in map(_without_unknown, clauses) if known.actions]
    warnings += [
        f"The model may not have learned {match.phrase[:60]!r}, so the take shows {match.action.name!r} in its place."
        for clause in clauses
        for match in clause.matches
        if match.is_guess
    ]
    clauses = _on_one_idle(_without_restatements(clauses))
    if len(clauses) == 1:
        return replace(clauses[0], warnings=tuple(warnings))
    actions = tuple(match for clause in clauses for match in clause.actions)
    speed = next(filter(None, (clause.reading.speed for clause in clauses)), None)
    reading = Reading(tuple(match.phrase for match in actions), speed=speed)
    return Request(reading, actions, clauses=tuple(clauses), warnings=tuple(warnings))


def _without_landings(clauses: list[Request]) -> list[Request]:
    """A jump or a flip has its landing in it."""
    listed = [match for clause in clauses for match in clause.actions]
    landings = [
        match
        for before, match in pairwise(listed)
        if before.is_known and before.action.signal in ("airborne", "inverted") and _LANDING.match(match.phrase)
    ]
    kept = (replace(each, actions=tuple(one for one in each.actions if one not in landings)) for each in clauses)
    return [clause for clause in kept if clause.actions]


def _without_unknown(clause: Request) -> Request:
    actions = tuple(match for match in clause.actions if match.is_known)
    if not actions:
        return replace(clause, actions=clause.gestures[:1], gestures=clause.gestures[1:])
    return replace(clause, actions=actions)


def _on_one_idle(clauses: list[Request]) -> list[Request]:
    """In "idle, look around, tail swish", the rest says what the idle is like."""
    (base, *gestures), first = [match for clause in clauses for match in clause.matches], clauses[0]
    bones = {each.action.bones for each in gestures if each.action.kind == "cycle"} - {None}
    has_numbers = any(each.reading.count or each.reading.side for each in clauses)
    if len(clauses) < 2 or base.action.name != "idle" or len(bones) < len(gestures) or has_numbers:
        return clauses
    return [replace(first, actions=(base,), gestures=tuple(gestures))]


def _without_restatements(clauses: list[Request]) -> list[Request]:
    """A title such as "death animation" goes if a later clause says it again. And a body falls only once."""

    def is_restated(clause: Request, later: list[Request]) -> bool:
        if len(clause.matches) > 1 or not later:
            return False
        action = clause.actions[0].action
        is_title = clause is clauses[0] and is_noun_phrase(clause.actions[0].phrase) and len(later) > 1
        is_a_title_of = is_title and action == later[-1].actions[0].action
        return is_a_title_of or action.end == later[0].actions[0].action.end == "down"

    kept = [clause for at, clause in enumerate(clauses) if not is_restated(clause, clauses[at + 1 :])]
    return kept[:1] + [clause for before, clause in pairwise(kept) if not _adds_nothing(clause, before)]


def _adds_nothing(clause: Request, before: Request) -> bool:
    """In "carries a box and walks forward", the box is not dropped for a plain walk."""
    if len(clause.matches) == 1 and clause.actions[0].action.name in _STAGES.get(before.actions[-1].action.name, ()):
        return True
    gait, styled, said = clause.actions[0].action, before.actions[-1].action, clause.reading
    has_more = len(clause.matches) > 1 or said.direction or said.turn or said.turn_side or said.speed or said.pace
    is_same_way = gait.travel and gait.travel == styled.travel and styled.kind == "cycle"
    return bool(is_same_way and not has_more and gait.name in styled.name.split() and gait != styled)
