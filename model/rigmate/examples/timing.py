"""Shares a step's frames out among its actions."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..models.features import FPS
from .fitting import BRAKING, find_change, measure_repeat, trim
from .hurrying import measure_needs
from .moves import HOLD
from .planning import Planned

CYCLE_FRAMES, STRIDE_FRAMES = 60, 30  # the time that a cycle claims where it shares a step, and the time that it needs
EVENT_FRAMES = (30, 75)  # the least that an event claims, and the most that it claims for the waiting at its ends
AFTERMATH = 24  # spare frames that go to a closing event, so that the clip does not end on its landing
HURRIED = 2.0  # times its own tempo, beyond which an action no longer looks like itself


def claim_time(planned: Planned) -> float:
    """The frames that it would like."""
    choice, aims = planned.choice, planned.aims
    if aims.is_braking:
        return BRAKING
    if aims.is_passing:
        return len(_find_core(planned, 0))
    if aims.count and aims.count > 1:
        return aims.count * measure_repeat(choice.entry.clip, choice.action)
    if choice.loops:
        return CYCLE_FRAMES
    return max(len(_find_core(planned, EVENT_FRAMES[1])), EVENT_FRAMES[0]) / aims.tempo + HOLD * aims.is_held


def need_time(planned: Planned) -> float:
    """The frames in which it keeps its pace, though it loses its pauses."""
    choice, aims = planned.choice, planned.aims
    if aims.is_braking or (aims.count and aims.count > 1):
        return claim_time(planned)
    if choice.loops or choice.is_an_excerpt:
        return STRIDE_FRAMES
    return float(measure_needs(_find_core(planned, 0), choice.entry.clip.body).sum()) / aims.tempo


def _find_core(planned: Planned, frames: int) -> Floats:
    """Its example, with no more of the waiting at the ends than makes up so many frames."""
    clip = planned.choice.entry.clip
    event = clip.features.astype(float)
    if planned.aims.is_passing:
        return event[find_change(event, clip.body)]
    return trim(event, clip.body, planned.choice.action, frames)


def share_time(planned: list[Planned], start: int, stop: int) -> list[int]:
    """The frames at which they begin, and the end. Spare time goes to the first cycle, or else to the last of all."""
    claims = np.array(list(map(claim_time, planned)), float)
    if planned and (spare := stop - start - claims.sum()) > 0:
        closing = min(spare / 2, AFTERMATH) * (not planned[-1].choice.loops)
        claims[-1] += closing
        claims[next((at for at, each in enumerate(planned) if each.choice.loops and not each.aims.is_braking), -1)] += (
            spare - closing
        )
    elif len(planned) > 1:  # what only waits gives way first
        needs = np.minimum(list(map(need_time, planned)), claims)
        claims = needs + (claims - needs) * max(stop - start - needs.sum(), 0) / max((claims - needs).sum(), 1)
    return (start + np.cumsum([0, *claims]) / max(claims.sum(), 1) * (stop - start)).round().astype(int).tolist()


def fit_to_time(planned: list[Planned], frames: int, may_leave_out: bool) -> tuple[list[Planned], list[str]]:
    """The first actions that there is time for, and a warning if that is not all, or they are still hurried."""
    if not _is_hurried(planned, frames):
        return planned, []
    kept, asked = planned, [number + 1 for number, each in enumerate(planned) if each.request]
    for end in asked[-2::-1] if may_leave_out else ():
        if not _is_hurried(kept := planned[:end], frames):
            break
    seconds = np.ceil(sum(map(claim_time, planned)) / FPS)
    phrases = ", ".join(dict.fromkeys(repr(each.match.phrase[:60]) for each in planned[len(kept) :] if each.request))
    fault = f"There is no time for {phrases}, so the take leaves it out" if phrases else "The motion is hurried"
    return kept, [f"{fault}. Give it about {seconds:.0f} s."]


def _is_hurried(planned: list[Planned], frames: int) -> bool:
    """A cycle alone is cut, not hurried, and repeats are left out where there is no time for them."""
    once = [replace(each, aims=replace(each.aims, count=None)) for each in planned]
    is_cut = all(each.choice.loops or each.choice.is_an_excerpt for each in planned) and len(planned) < 2
    return not is_cut and sum(map(need_time, once)) > HURRIED * frames
