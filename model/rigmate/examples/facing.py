"""Turns a take that is free to face any way, so that its strike goes straight ahead."""

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import HORIZONTAL
from ..core.rotations import about_y
from ..models import features
from ..models.library.signals import STRIKING, find_bouts
from ..models.library.tracks import Tracks
from .arrangement import Move


def aim_ahead(body: Body, motion: BodyMotion, move: Move) -> BodyMotion:
    """A take starts with its hips facing forward, but a boxer's hips are turned well away from the target."""
    signal = move.choice.action.signal
    if signal not in STRIKING or move.aims.turn or move.aims.direction or move.choice.entry.is_own:
        return motion
    bouts = find_bouts(Tracks(body, features.encode(body, motion[: move.stop])), signal)
    if not bouts or not (bout := max(bouts, key=lambda each: each.strength)).side:
        return motion
    limb = body.bones_of(STRIKING[signal], bout.side)
    sideways, _, forward = motion.tips[bout.peak, limb[-1]] - motion.tips[bout.peak, body.parents[limb[0]]]
    start = motion.hips[0] * HORIZONTAL
    return motion.translate(-start).rotate(about_y(-np.arctan2(sideways, forward))).translate(start)
