"""The anatomical slots through which any body's bones enter the trunk."""

from itertools import accumulate

import numpy as np

from ...anatomy.body import Body, Part
from ...core.arrays import Floats

# For each part, the slots along it; for paired parts, in each pair from the rear. Further pairs use the last two again.
ALONG = {
    Part.HIPS: (1,),
    Part.SPINE: (3,),
    Part.NECK: (2,),
    Part.HEAD: (1,),
    Part.TAIL: (4,),
    Part.LEG: (3, 3, 2, 2),
    Part.FOOT: (2, 1, 1, 1),
    Part.COLLAR: (1,),
    Part.ARM: (3, 2),
    Part.HAND: (1,),
}
_CHAINS = {
    (part, side, rank): count
    for part, counts in ALONG.items()
    for side in ((1, -1) if part >= Part.LEG else (0,))
    for rank, count in enumerate(counts)
}
_FIRST = dict(zip(_CHAINS, accumulate(_CHAINS.values(), initial=0), strict=False))
SLOTS = sum(_CHAINS.values())
PERSON_SLOTS = tuple(
    _FIRST[part, side, rank] + place
    for (part, side, rank), count in _CHAINS.items()
    for place in range(count)
    if part != Part.TAIL and not rank
)


def assign_slots(body: Body) -> Floats:
    """(B, SLOTS). A chain's bones are spread evenly over its slots, and a bone between two has a share of each."""
    shares = np.zeros((len(body), SLOTS))
    for chain in body.chains:
        pairs = len(ALONG[chain.part])
        rank = chain.rank if chain.rank < pairs else max(0, pairs - 2 + chain.rank % 2)
        count, first = _CHAINS[chain.part, chain.side, rank], _FIRST[chain.part, chain.side, rank]
        places = np.linspace(0, count - 1, len(chain.bones))
        shares[list(chain.bones), first : first + count] = np.maximum(0, 1 - np.abs(places[:, None] - range(count)))
    return shares
