"""Joins the clauses of a step, each read alone, into one request."""

from dataclasses import replace

from ..language.reading import Reading
from .request import Request


def are_one(first: Request, second: Request, both: Request, is_listed: bool) -> bool:
    """Whether two clauses are better taken as they read together. `is_listed`: the step has more of them."""
    if len(first.matches) > 1 or len(second.matches) > 1 or len(both.actions) > 1:
        return False
    one, other = first.actions[0], second.actions[0]
    if one.action == other.action:  # "turns left and turns right" is two turns
        return replace(first.reading, actions=()) == replace(second.reading, actions=())
    if both.gesture:  # a list names one thing after another
        return not is_listed
    is_new = both.actions[0].is_known and both.actions[0].action not in (one.action, other.action)
    return is_new or len(both.reading.actions) == 2


def join_clauses(clauses: list[Request]) -> Request:
    """What is not known is left out, unless that is all: a take that lacks a part can be used, unlike a wrong one."""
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
    if len(clauses) == 1:
        return replace(clauses[0], warnings=tuple(warnings))
    actions = tuple(match for clause in clauses for match in clause.actions)
    speed = next(filter(None, (clause.reading.speed for clause in clauses)), None)
    reading = Reading(tuple(match.phrase for match in actions), speed=speed)
    return Request(reading, actions, clauses=tuple(clauses), warnings=tuple(warnings))


def _without_unknown(clause: Request) -> Request:
    actions = tuple(match for match in clause.actions if match.is_known)
    if not actions and clause.gesture:
        return replace(clause, actions=(clause.gesture,), gesture=None)
    return replace(clause, actions=actions)
