"""How far from the floor a take is: a flier's wings must clear it, and a climber must not be set back on it."""

from collections.abc import Sequence

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..cleanup.collider import Collider
from ..cleanup.floor import lift_limbs
from ..core.arrays import UP, Bools, smoothstep
from ..models.features import FPS
from .arrangement import Move
from .moves import LANDING, TAKE_OFF

CLIMBING = 50  # frames, at most
HEADROOM = 0.5  # under the lowest wingbeat, as a share of the wings' span


def find_raised_frames(moves: Sequence[Move], frames: int) -> Bools:
    """From the first climb on, since a gesture after it is made up there."""
    return np.arange(frames) >= min((move.start for move in moves if move.choice.is_raised), default=frames)


def clear_the_floor(body: Body, motion: BodyMotion, moves: Sequence[Move]) -> BodyMotion:
    """Lifts a flier as it takes off, and sets it down as it lands. The stored clips do both on the spot."""
    changes = [move for move in moves if move.choice.action.name in (TAKE_OFF, LANDING)]
    if not body.legs or not (changes or _only_flies(moves)):
        return motion
    collider = Collider.of_body(body)
    height = max(collider.depths(motion).max(), 0) + HEADROOM * np.ptp(body.tips[:, 0])
    if not changes:
        return motion.translate(height * UP)
    frames, aloft = np.arange(len(motion)), np.full(len(motion), float(changes[0].choice.action.name == LANDING))
    for move in changes:
        if move.choice.action.name == TAKE_OFF:
            start, stop, goal = move.start, min(move.start + CLIMBING, len(motion)), 1
        else:  # it comes down on its way in, and is there as the clip ends
            stop, goal = min(move.start + len(move.choice.entry.clip), move.stop), 0
            start = max(0, stop - CLIMBING)
        aloft += smoothstep((frames - start) / (stop - start)) * (goal - aloft)
    raised = motion.translate((height * aloft)[:, None] * UP)
    return lift_limbs(collider, raised, np.zeros((len(motion), len(body.legs)), bool), FPS)


def _only_flies(moves: Sequence[Move]) -> bool:
    clips = [move.choice.entry.clip for move in moves if not (move.is_gesture or move.choice.entry.is_own)]
    return bool(clips) and all(clip.is_free and clip.morphology == "avian" for clip in clips)
