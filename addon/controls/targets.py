"""Bones that others reach for or look at, and that are no part of the body although Deform may be on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from ..arrays import length
from .links import Effect
from .pairing import SAME_PLACE
from .rig_graph import RigGraph


@dataclass(frozen=True)
class Gaze:
    looker: int  # such as an eye
    handles: list[int]  # its target, and the bones above that which hold only targets


def gazes(graph: RigGraph) -> Iterator[Gaze]:
    """A target at its owner's tail is the next link of a chain, and not something to look at."""
    rest = graph.rest
    found = [
        Gaze(link.owner, _apart_from(graph, link.target, link.owner))
        for link in graph.all_links
        if link.takes is Effect.AIM
        and length(rest.heads[link.target] - rest.tails[link.owner]) > SAME_PLACE * rest.size
    ]
    handles = {bone for gaze in found for bone in gaze.handles}
    busy = {parent for bone, parent in enumerate(rest.parents) if bone not in handles}
    busy |= {link.target for link in graph.all_links if link.takes is not Effect.AIM and link.owner not in handles}
    return (gaze for gaze in found if gaze.handles and busy.isdisjoint(gaze.handles))


def ik_holders(graph: RigGraph, weights: list[float | None]) -> Iterator[int]:
    """IK controls that carry a foot or a hand, as opposed to a foot that is its own leg's target."""
    rest = graph.rest
    for link in graph.all_links:
        if link.takes is Effect.REACH and not weights[link.target]:
            if any(weights):
                yield from (bone for bone in _apart_from(graph, link.target, link.owner) if not weights[bone])
                continue
            children = [bone for bone, parent in enumerate(rest.parents) if parent == link.target]
            if (length(rest.heads[children] - rest.heads[link.target]) < SAME_PLACE * rest.size).any():
                yield link.target


def _apart_from(graph: RigGraph, bone: int, other: int) -> list[int]:
    """The bone and what it hangs from, short of whatever holds the other too."""
    shared = set(graph.holders(other))
    return list(takewhile(lambda each: each not in shared, graph.holders(bone)))
