"""Keeps the feet off the floor between two cycles, too.

An engine blends rotations. Half way between a leg that reaches forward and one that reaches sideways, the leg hangs
straighter than either, and so lower: a runner's feet would scrape the floor all through the flight.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anatomy.leg_ik import place_ankles
from ...cleanup.collider import Collider
from ...core.arrays import UP
from .postures import blend_halfway
from .transitions import Draft

CLEARANCE, HIGHEST_LIFT = 0.045, 0.1  # hip heights
SPREAD_SECONDS = 0.04
ROUNDS = 2


def clear_blends(collider: Collider, cycles: Sequence[Draft]) -> list[Draft]:
    """The cycles go round the compass in order, and share their footwork."""
    body, footwork, motions = collider.body, cycles[0].footwork, [cycle.motion for cycle in cycles]
    is_up = ~footwork.down
    for _ in range(ROUNDS * bool(footwork.in_flight.any())):
        pairs = zip(motions, [*motions[1:], motions[0]], strict=True)
        lacks = CLEARANCE - np.array([collider.clearances(blend_halfway(body, *pair)) for pair in pairs])
        lacks = np.clip(np.maximum(lacks, np.roll(lacks, 1, axis=0)), 0, HIGHEST_LIFT) * is_up * footwork.in_flight
        lifts = [footwork.cover(lack, SPREAD_SECONDS) * is_up for lack in lacks]
        motions = [
            place_ankles(body, motion, motion.tips[:, body.ankles] + lift[..., None] * UP)
            for motion, lift in zip(motions, lifts, strict=True)
        ]
    return [replace(cycle, motion=motion) for cycle, motion in zip(cycles, motions, strict=True)]
