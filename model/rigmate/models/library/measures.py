"""What a stretch of motion does, in a few numbers."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats, length
from ..features import FPS, POSITION
from .postures import Posture, find_postures
from .signals import find_bouts
from .tracks import Tracks

TRAVELLING = 0.25  # hip heights a second
BUSIER = 1.3
TALLEST_ADULT = 2.05  # hip heights


@dataclass(frozen=True)
class Measures:
    """Left is positive."""

    speed: float  # hip heights a second
    direction: float  # of travel against the facing, in degrees
    turn: float  # degrees
    start: Posture
    end: Posture
    count: int  # bouts of the action's signal
    side: int  # on which they all are; without any, that of a much busier arm; else 0
    strength: float  # of the strongest; 0 without any
    activity: float

    @classmethod
    def of(cls, body: Body, window: Floats, signal: str | None = None) -> "Measures":
        tracks = Tracks(body, window)
        (sideways, forward, turn), postures = tracks.rates.mean(axis=0), find_postures(tracks)
        bouts = find_bouts(tracks, signal) or []
        sides = {bout.side for bout in bouts}
        return cls(
            speed=float(np.hypot(sideways, forward)),
            direction=float(np.degrees(np.arctan2(sideways, forward))),
            turn=float(np.degrees(turn) * len(window) / FPS),
            start=Posture(postures[0]),
            end=Posture(postures[-1]),
            count=len(bouts),
            side=sides.pop() if len(sides) == 1 else 0 if bouts else _find_busier_arm(body, window),
            strength=max((bout.strength for bout in bouts), default=0.0),
            activity=float(tracks.activity.mean()),
        )

    @property
    def travels(self) -> bool:
        return self.speed > TRAVELLING

    def mirror(self) -> "Measures":
        return replace(self, direction=-self.direction, turn=-self.turn, side=-self.side)


def _find_busier_arm(body: Body, window: Floats) -> int:
    arms = [list(body.bones_of(Part.ARM, side)) for side in (1, -1)]
    if not all(arms) or body.plan != Plan.HUMANOID:
        return 0
    left, right = (float(length(window[:, arm[-1], POSITION].astype(float).std(axis=0))) + 0.2 for arm in arms)
    return (left > BUSIER * right) - (right > BUSIER * left)


def angle_between(one: float | Floats, other: float) -> Floats:
    """In degrees, from 0 to 180."""
    return np.abs((np.subtract(one, other) + 180) % 360 - 180)


def measure_build(body: Body) -> Floats:
    """How large the body is for its legs, how folded they are, and how large its head is, as logarithms."""
    if not body.legs:  # then how upright it is
        return np.array([np.ptp(np.concatenate([body.heads, body.tips])[:, 1]) * 0.4, 0, 0])
    thighs = body.vectors[list(body.legs[0].upper)]
    straightness = length(thighs.sum(axis=0)) / length(thighs).sum()
    head = length(body.vectors[list(body.bones_of(Part.HEAD))]).sum() * (body.plan == Plan.HUMANOID)
    return np.log([np.ptp(body.tips[:, 1:], axis=0).max() + 1e-3, straightness + 1e-3, 1 + head])


def has_an_adults_build(body: Body) -> bool:
    return body.plan == Plan.HUMANOID and not is_blocky(body) and bool(np.ptp(body.tips[:, 1]) < TALLEST_ADULT)


def is_blocky(body: Body) -> bool:
    return any(len(leg.upper) == 1 for leg in body.legs) if body.legs else len(body) < 5
