"""Lifts a flier off the floor as it takes off, and sets it down as it lands. The stored clips do both on the spot."""

from collections.abc import Sequence

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..cleanup.collider import Collider
from ..cleanup.floor import lift_limbs
from ..core.arrays import UP, smoothstep
from ..models.features import FPS
from .arrangement import Move
from .moves import LANDING, TAKE_OFF

CLIMBING = 50  # frames, at most
HEADROOM = 0.5  # under the lowest wingbeat, as a share of the wings' span


def clear_the_floor(body: Body, motion: BodyMotion, moves: Sequence[Move]) -> BodyMotion:
    """A take that only flies has no floor, and stays where its rig is."""
    changes = [move for move in moves if move.choice.action.name in (TAKE_OFF, LANDING)]
    if not changes or not body.legs:
        return motion
    frames, aloft = np.arange(len(motion)), np.full(len(motion), float(changes[0].choice.action.name == LANDING))
    for move in changes:
        if move.choice.action.name == TAKE_OFF:
            start, stop, goal = move.start, min(move.start + CLIMBING, len(motion)), 1
        else:  # it comes down on its way in, and is there as the clip ends
            stop, goal = min(move.start + len(move.choice.entry.clip), move.stop), 0
            start = max(0, stop - CLIMBING)
        aloft += smoothstep((frames - start) / (stop - start)) * (goal - aloft)
    collider = Collider.of_body(body)
    height = max(collider.depths(motion).max(), 0) + HEADROOM * np.ptp(body.tips[:, 0])
    raised = motion.translate((height * aloft)[:, None] * UP)
    return lift_limbs(collider, raised, np.zeros((len(motion), len(body.legs)), bool), FPS)
