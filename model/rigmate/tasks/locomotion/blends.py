"""What the feet do between two cycles.

An engine blends rotations. Half way between a leg that reaches forward and one that reaches sideways, the leg hangs
straighter than either, and so lower: a runner's feet would scrape the floor all through the flight. A planted foot
slips for the same reason, and most at the ends of its stance, where the two legs differ most.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.leg_ik import shift_ankles
from ...anatomy.local_poses import blend_halfway
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, UP, Bools, Floats, length
from .planting import Footwork, drop_shins
from .transitions import Draft

CLEARANCE, HIGHEST_LIFT = 0.055, 0.1  # hip heights
LEAST_CLEARANCE = 0.015  # of a foot that swings while another is down
SPREAD_SECONDS = 0.04
ROUNDS = 2


def clear_blends(binding: Binding, collider: Collider, cycles: Sequence[Draft]) -> list[Draft]:
    """The cycles go round the compass in order, and share their footwork."""
    body, footwork, motions = collider.body, cycles[0].footwork, [cycle.motion for cycle in cycles]
    is_up = find_free_feet(collider, footwork)
    wanted = np.where(footwork.in_flight, CLEARANCE, LEAST_CLEARANCE)
    for _ in range(ROUNDS * bool(footwork.in_flight.any())):
        lacks = wanted - np.array(list(map(collider.clearances, _blend_neighbours(binding, motions))))
        lacks = np.clip(np.maximum(lacks, np.roll(lacks, 1, axis=0)), 0, HIGHEST_LIFT) * is_up
        lifts = [footwork.cover(lack, SPREAD_SECONDS) * is_up for lack in lacks]
        motions = [
            shift_ankles(body, motion, lift[..., None] * UP) for motion, lift in zip(motions, lifts, strict=True)
        ]
    return [replace(cycle, motion=motion) for cycle, motion in zip(cycles, motions, strict=True)]


def measure_slips(binding: Binding, collider: Collider, cycles: Sequence[Draft]) -> Floats:
    """(F - 1, legs): the speed of each planted foot, in the blend of two neighbours in which it is fastest."""
    footwork, blends = cycles[0].footwork, _blend_neighbours(binding, [cycle.motion for cycle in cycles])
    slides = length(np.array(list(map(drop_shins(collider).slides, blends))) * HORIZONTAL)
    return footwork.fps * slides.max(axis=0) * footwork.planted


def find_free_feet(collider: Collider, footwork: Footwork) -> Bools:
    """(F, legs). A leg of one bone cannot lift its foot."""
    return ~footwork.down & [len(leg.upper) > 1 for leg in collider.body.legs]


def _blend_neighbours(binding: Binding, motions: list[BodyMotion]) -> list[BodyMotion]:
    return [blend_on_rig(binding, *pair) for pair in zip(motions, [*motions[1:], motions[0]], strict=True)]


def blend_on_rig(binding: Binding, one: BodyMotion, other: BodyMotion) -> BodyMotion:
    """On the rig, whose feet may not hang from its legs."""
    return binding.to_body(blend_halfway(binding.skeleton, binding.to_rig(one, 1), binding.to_rig(other, 1)))
