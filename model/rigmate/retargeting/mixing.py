"""Takes some parts of a body from a second motion."""

import math
from collections.abc import Collection

import numpy as np

from ..anatomy.body import Body, BodyMotion, Part
from ..anatomy.groups import IN_ARMS, IN_LEGS
from ..anatomy.leg_ik import place_ankles
from ..cleanup import loops
from ..core.arrays import Bools
from ..core.errors import InputError
from ..core.rotations import inverse
from .source_clip import is_cycle

BOTH = (-1, 0, 1)
PARTS: dict[str, tuple[tuple[Part, ...], tuple[int, ...]]] = {
    "head": ((Part.NECK, Part.HEAD), BOTH),
    "spine": ((Part.SPINE,), BOTH),
    "tail": ((Part.TAIL,), BOTH),
    "arms": (IN_ARMS, BOTH),
    "left_arm": (IN_ARMS, (1,)),
    "right_arm": (IN_ARMS, (-1,)),
    "legs": (IN_LEGS, BOTH),
}


def check_parts(names: Collection[str]) -> None:
    if isinstance(names, str) or not names or not set(names) <= PARTS.keys():
        raise InputError(f"The parts to mix must be one or more of {', '.join(PARTS)}, not {names!r:.200}.")


def bones_in(body: Body, names: Collection[str]) -> Bools:
    """The hips go with the legs that carry them."""
    chosen = np.zeros(len(body), bool)
    for name in names:
        parts, sides = PARTS[name]
        bones = [bone for chain in body.chains if chain.part in parts and chain.side in sides for bone in chain.bones]
        if not bones:
            raise InputError(f"The target has no {name.replace('_', ' ')} to take from the second clip.")
        chosen[bones] = True
    chosen[0] = "legs" in names
    return chosen


def mix_motions(body: Body, first: BodyMotion, second: BodyMotion, pace: float, chosen: Bools) -> BodyMotion:
    """As long as the first. `pace` is the second's frames for one of the first's."""
    second = _fit_to_length(first, second, pace)
    base, other, is_other = (second, first, ~chosen) if chosen[0] else (first, second, chosen)
    rotations = base.rotations.copy()
    for bone, parent in enumerate(body.parents[1:], 1):
        own = (other if is_other[bone] else base).rotations
        rotations[:, bone] = rotations[:, parent] @ inverse(own[:, parent]) @ own[:, bone]
    return place_ankles(body, body.forward_kinematics(rotations, base.hips), base.tips[:, body.ankles])


def _fit_to_length(first: BodyMotion, second: BodyMotion, pace: float) -> BodyMotion:
    """A cycle repeats, and beside another cycle a whole number of times. Any other clip holds its last pose."""
    times, period = pace * np.arange(len(first)), len(second) - 1
    if not is_cycle(second):
        return second.at(np.minimum(times, period))
    if is_cycle(first):
        times = np.linspace(0, period * max(1, round(times[-1] / period)), len(first))
    margin = math.ceil(times[-1])
    return loops.extend_loop(second, margin).at(times + margin)
