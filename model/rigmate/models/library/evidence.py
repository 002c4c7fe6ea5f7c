"""Whether a stretch of motion shows an action. The same test picks training clips, and checks a finished take."""

import numpy as np

from ...anatomy.body import Body
from ...core.arrays import Floats
from ..features import FPS
from .measures import Measures, angle_between
from .postures import is_posture
from .signals import find_bouts
from .tracks import Tracks
from .traits import Traits

BEARINGS = {"forward": 0.0, "backward": 180.0, "sideways": 90.0}
OFF_COURSE = 35.0  # degrees
NEARBY = 0.7  # hip heights


def find_fault(body: Body, window: Floats, action: Traits, least: float = 1.0) -> str | None:
    """What is missing, in words that follow "it". A signal must reach `least`."""
    found = Measures.of(body, window)
    if body.legs and not is_posture(found.start, action.start):
        return f"does not start {action.start}"
    if body.legs and not is_posture(found.end, action.end):
        return f"does not end {action.end}"
    if action.is_transition and body.legs and found.start == found.end:
        return "ends as it starts"
    if action.travel and action.kind == "cycle" and found.speed < 0.1:
        return "does not travel"
    if action.travel in BEARINGS and angle_between(np.abs(found.direction), BEARINGS[action.travel]) > OFF_COURSE:
        return f"does not go {action.travel}"
    if action.stays and found.speed * len(window) / FPS > NEARBY * max(1, np.ptp(body.tips[:, 2])):
        return "does not stay in place"
    if find_bouts(Tracks(body, window), action.signal, least) == []:
        return f"shows no sign of {action.name!r}"
    return None
