"""Finds the hands that are keyed in one place on two keys in a row, and so must stay there between them."""

from itertools import pairwise

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import Part
from ...core.arrays import Bools, length
from ...core.directing import Pin
from .keyframes import Keyframes

SAME_PLACE, MOVED = 0.01, 0.03  # hip heights


def find_holds(binding: Binding, keyframes: Keyframes, may_return: Bools) -> list[Pin]:
    """Where a hand `may_return` (F,), as in a prompted wave or a cycle, only a body that moves around it holds it."""
    body, core, pins = binding.body, binding.core, []
    for arm in (chain for chain in body.chains if chain.part == Part.ARM and len(chain.bones) > 1):
        joints = core.joints_of(*body.bones_of(Part.HAND, arm.side, arm.rank)) or core.joints_of(*arm.bones)[-1:]
        if not joints or not (upper := core.joints_of(arm.bones[0])):
            continue
        wrist, shoulder = joints[0], upper[0]
        for one, other in pairwise(np.flatnonzero(keyframes.is_keyed[:, wrist])):
            (first, last), places = keyframes.frames[[one, other]].tolist(), keyframes.positions[[one, other]]
            moves = length(places[1] - places[0]) / binding.unit
            is_leant_on = keyframes.is_keyed[[one, other], shoulder].all() and moves[shoulder] > MOVED
            if (
                last - first > 1
                and moves[wrist] < SAME_PLACE
                and (is_leant_on or not may_return[first + 1 : last].any())
            ):
                pins.append(
                    Pin(wrist, np.linspace(places[0, wrist], places[1, wrist], last - first + 1), (first, last))
                )
    return pins
