"""Bones that others reach for or look at, and that are no part of the body although Deform may be on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from ..arrays import length
from .links import Takes
from .pairing import SAME_PLACE
from .wiring import Wiring


@dataclass(frozen=True)
class Gaze:
    looker: int  # such as an eye
    handles: list[int]  # its target, and the bones above that which hold only targets


def gazes(wiring: Wiring) -> Iterator[Gaze]:
    """A target at its owner's tail is the next link of a chain, and not something to look at."""
    rest = wiring.rest
    found = [
        Gaze(link.owner, _apart_from(wiring, link.target, link.owner))
        for link in wiring.all_links
        if link.takes is Takes.AIM and length(rest.heads[link.target] - rest.tails[link.owner]) > SAME_PLACE * rest.size
    ]
    handles = {bone for gaze in found for bone in gaze.handles}
    busy = {parent for bone, parent in enumerate(rest.parents) if bone not in handles}
    busy |= {link.target for link in wiring.all_links if link.takes is not Takes.AIM and link.owner not in handles}
    return (gaze for gaze in found if gaze.handles and busy.isdisjoint(gaze.handles))


def ik_holders(wiring: Wiring, weights: list[float | None]) -> Iterator[int]:
    """IK controls that carry a foot or a hand, as opposed to a foot that is its own leg's target."""
    rest = wiring.rest
    for link in wiring.all_links:
        if link.takes is Takes.REACH and not weights[link.target]:
            if any(weights):
                yield from (bone for bone in _apart_from(wiring, link.target, link.owner) if not weights[bone])
                continue
            children = [bone for bone, parent in enumerate(rest.parents) if parent == link.target]
            if (length(rest.heads[children] - rest.heads[link.target]) < SAME_PLACE * rest.size).any():
                yield link.target


def _apart_from(wiring: Wiring, bone: int, other: int) -> list[int]:
    """The bone and what it hangs from, short of whatever holds the other too."""
    shared = set(wiring.holders(other))
    return list(takewhile(lambda each: each not in shared, wiring.holders(bone)))
