"""What one action of a request must measure."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body
from ..models.language.reading import Reading
from ..models.library.evidence import BEARINGS
from ..models.library.postures import Posture
from ..models.library.signals import SIDED
from ..models.library.traits import Traits

USUAL_TURN, SLIGHT_TURN = 90.0, 45.0  # degrees


@dataclass(frozen=True)
class Aims:
    """None, or a side of 0, leaves a measure open. Left is positive, and angles are in degrees."""

    side: int = 0
    count: int | None = None
    turn: float | None = None
    direction: float | None = None
    speed: float | None = None  # hip heights a second
    amount: int = 0
    start: Posture | None = None
    end: Posture | None = None
    is_cartoon: bool = False
    is_braking: bool = False  # only the last steps before it stops are wanted
    source: Body | None = None  # whose clips are preferred
    tempo: float = 1.0
    is_passing: bool = False  # it only leads to the next action, so it does not wait at its ends
    is_held: bool = False  # its last posture must be seen for a moment
    is_exact: bool = False  # its speed, direction or turn was asked for

    @classmethod
    def of(cls, reading: Reading, action: Traits, rng: Generator, is_gesture: bool = False) -> "Aims":
        """A "left" belongs to whatever in the action has a side: "steps left" and "looks left" are worded alike."""
        lateral = reading.side or reading.turn_side or int(np.sign(np.sin(np.radians(reading.direction or 0)).round(3)))
        either = lateral or int(rng.choice([1, -1]))
        if is_gesture:
            side = reading.side or lateral * (action.signal == "head turned")
            return cls(side=side, count=reading.count, amount=reading.amount)
        side, direction, turn_side, turn = reading.side, reading.direction, reading.turn_side, reading.turn
        usual = SLIGHT_TURN if reading.amount < 0 else USUAL_TURN
        if action.signal == "turning":
            side, direction, turn_side, turn = 0, None, turn_side or either, turn or usual
        elif action.travel == "sideways":
            direction = direction or either * BEARINGS["sideways"]
            side, turn_side = 0, turn_side * (turn is not None)
        elif action.signal == "head turned" or (action.signal in SIDED and not (direction or turn)):
            side, direction, turn_side, turn = lateral, None, 0, None
        is_gait = bool(action.travel) and action.kind == "cycle"
        count = None if is_gait else reading.count
        if turn is not None or turn_side:
            turn = (turn_side or either) * (usual if turn is None else turn)
            if action.signal == "turning" or (is_gait and abs(turn) == 360):  # "turns around twice", "circles twice"
                turn, count = turn * (reading.count or 1), None
        if direction == 0 and not (action.travel or action.signal == "airborne"):
            direction = None  # "punches forward" goes nowhere
        return cls(side * (not action.travel), count, turn, direction, reading.speed, reading.amount)
