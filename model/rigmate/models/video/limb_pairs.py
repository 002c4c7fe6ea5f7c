"""The limbs that a picture may show the wrong way round."""

from collections import defaultdict

import numpy as np

from ...anatomy.body import Body, Part
from ...core.arrays import Bools, Ints

LIMBS = {Part.LEG: Part.LEG, Part.FOOT: Part.LEG, Part.ARM: Part.ARM, Part.HAND: Part.ARM}


def find_twins(body: Body) -> Ints:
    """(B,): the same bone on the other side, or else itself."""
    twins = np.arange(len(body))
    for chain in body.chains:
        if len(others := body.bones_of(chain.part, -chain.side, chain.rank)) == len(chain.bones):
            twins[list(chain.bones)] = others
    return twins


def find_pairs(body: Body) -> Bools:
    """(pairs, B): the bones of each left and right limb."""
    pairs: dict[tuple[Part, int], list[int]] = defaultdict(list)
    for chain in body.chains:
        if chain.part in LIMBS and chain.side:
            pairs[LIMBS[chain.part], chain.rank] += chain.bones
    return np.array([np.isin(range(len(body)), bones) for bones in pairs.values()], bool).reshape(-1, len(body))
