"""Requests that stand in for what a prompt leaves out. Nobody asked for those of an empty one, so none is checked."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..models.language.reading import Reading
from ..models.library.measures import TRAVELLING
from ..models.library.postures import Posture
from ..models.library.request import Match, Request
from ..models.library.suitability import BORROWED, measure_misfits
from .choice import Chooser
from .moves import IDLES

WALKS = ("walk", "sidestep")
GAITS = (*WALKS, "jog", "run")
EVERYDAY = 3.0  # the least weight of an action that may be drawn


def request_anything(chooser: Chooser) -> Request | None:
    """A common action of this kind of body."""
    library = chooser.library
    own = [
        library.actions[at] for at in np.unique(library.action_of[measure_misfits(library, chooser.body) < BORROWED])
    ]
    least = min(EVERYDAY, max((each.weight for each in own), default=0))
    if not (common := [each for each in own if each.weight >= least and not each.is_transition]):
        return None
    weights = np.array([each.weight for each in common])
    return _request(chooser, common[chooser.rng.choice(len(common), p=weights / weights.sum())].name)


def request_gait(chooser: Chooser, velocity: Floats, may_run: bool = True) -> Request | None:
    """The one that goes at that velocity, sideways and forward."""
    if not (request := _request(chooser, "walk")):
        return None
    names = GAITS if may_run else WALKS
    likeness = np.where([each.name in names for each in chooser.library.actions], 0, -np.inf)
    reading = Reading(direction=_round_direction(velocity), speed=float(np.hypot(*velocity)))
    return Request(reading, (replace(request.actions[0], likeness=likeness),))


def aim_gait(request: Request, velocity: Floats) -> Request:
    """A gait whose prompt names no direction goes backward or sideways, if its keys do."""
    is_open = request.reading.direction is None and not request.clauses
    is_a_gait = all(each.action.travel == "forward" and each.action.kind == "cycle" for each in request.actions)
    if is_open and is_a_gait and np.hypot(*velocity) > TRAVELLING and (direction := _round_direction(velocity)):
        return replace(request, reading=replace(request.reading, direction=direction))
    return request


def request_idle(chooser: Chooser, posture: Posture) -> Request | None:
    return None if posture == Posture.ON_THE_GROUND else _request(chooser, IDLES.get(posture, "idle"))


def _round_direction(velocity: Floats) -> float:
    return 90.0 * round(np.degrees(np.arctan2(*velocity)) / 90)


def _request(chooser: Chooser, name: str) -> Request | None:
    if name not in chooser.library.numbers:
        return None
    return Request(Reading(), (replace(Match.exactly(chooser.library, name), is_known=False),))
