"""The eight functional groups that bodies of any build have in common."""

from enum import IntEnum

import numpy as np

from ..core.arrays import Ints
from .body import Body, Chain, Part

NO_GROUP = -1
IN_LEGS, IN_ARMS = (Part.LEG, Part.FOOT), (Part.COLLAR, Part.ARM, Part.HAND)


class Group(IntEnum):
    """A fore limb is a front leg; or, on a body that has none, an arm, a wing or a fin."""

    HIPS = 0
    SPINE = 1
    HEAD = 2
    TAIL = 3
    LEFT_HIND = 4
    RIGHT_HIND = 5
    LEFT_FORE = 6
    RIGHT_FORE = 7


ON_THE_MIDLINE = {
    Part.HIPS: Group.HIPS,
    Part.SPINE: Group.SPINE,
    Part.NECK: Group.HEAD,
    Part.HEAD: Group.HEAD,
    Part.TAIL: Group.TAIL,
}


def groups_of(body: Body) -> Ints:
    """(B,). Middle legs and further arms are in none."""
    groups = np.empty(len(body), int)
    for chain in body.chains:
        groups[list(chain.bones)] = _group_of(body, chain)
    return groups


def limbs_of(body: Body) -> list[list[int]]:
    """The bones of each whole leg and arm, and of the trunk, the head and the tail."""
    owners = {
        Part.HIPS: Part.SPINE,
        Part.NECK: Part.HEAD,
        Part.FOOT: Part.LEG,
        Part.COLLAR: Part.ARM,
        Part.HAND: Part.ARM,
    }
    limbs: dict[tuple[Part, int, int], list[int]] = {}
    for chain in body.chains:
        limbs.setdefault((owners.get(chain.part, chain.part), chain.side, chain.rank), []).extend(chain.bones)
    return list(limbs.values())


def _group_of(body: Body, chain: Chain) -> int:
    if chain.part in ON_THE_MIDLINE:
        return ON_THE_MIDLINE[chain.part]
    front = max((each.rank for each in body.chains if each.part == Part.LEG), default=0)
    if chain.part in IN_LEGS and chain.rank == 0:
        return Group.LEFT_HIND if chain.side > 0 else Group.RIGHT_HIND
    if chain.rank == front and (chain.part in IN_LEGS) == bool(front):
        return Group.LEFT_FORE if chain.side > 0 else Group.RIGHT_FORE
    return NO_GROUP
