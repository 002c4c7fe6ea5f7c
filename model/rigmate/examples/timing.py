"""Shares a step's frames out among its actions."""

import numpy as np

from .fitting import BRAKING, find_change, measure_repeat, trim
from .moves import HOLD
from .planning import Planned

CYCLE_FRAMES = 60  # the time that a cycle claims, where it shares a step
EVENT_FRAMES = (30, 75)  # the least that an event claims, and the most that it claims for the waiting at its ends
AFTERMATH = 24  # spare frames that go to a closing event, so that the clip does not end on its landing
HURRIED = 2.0  # times its own tempo, beyond which an action no longer looks like itself


def claim_time(planned: Planned) -> float:
    """The frames that it would like."""
    choice, aims = planned.choice, planned.aims
    if aims.is_braking:
        return BRAKING
    if aims.is_passing:
        clip = choice.entry.clip
        return len(clip.features[find_change(clip.features.astype(float), clip.body)])
    if aims.count and aims.count > 1:
        return aims.count * measure_repeat(choice.entry.clip, choice.action)
    if choice.loops:
        return CYCLE_FRAMES
    clip = choice.entry.clip
    needed = len(trim(clip.features.astype(float), clip.body, choice.action, EVENT_FRAMES[1]))
    return max(needed, EVENT_FRAMES[0]) / aims.tempo + HOLD * aims.is_held


def share_time(planned: list[Planned], start: int, stop: int) -> list[int]:
    """The frames at which they begin, and the end. Spare time goes to the first cycle, or else to the last of all."""
    claims = np.array(list(map(claim_time, planned)), float)
    if planned and (spare := stop - start - claims.sum()) > 0:
        closing = min(spare / 2, AFTERMATH) * (not planned[-1].choice.loops)
        claims[-1] += closing
        claims[next((at for at, each in enumerate(planned) if each.choice.loops and not each.aims.is_braking), -1)] += (
            spare - closing
        )
    return (start + np.cumsum([0, *claims]) / max(claims.sum(), 1) * (stop - start)).round().astype(int).tolist()
