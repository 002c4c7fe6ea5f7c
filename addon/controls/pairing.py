"""Which deforming bone each control is paired with, from the rig's constraints and geometry.

A paired control keeps its rest offset from its bone. Several may share one bone: the first to act carries the
motion, and those after it, such as tweaks, are left with the remainder.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..arrays import length
from .graph import chain, reach
from .links import Effect
from .rig_graph import RigGraph

SAME_PLACE = 1e-3  # of the rig's size


@dataclass(frozen=True)
class Pairing:
    """All values are bones' numbers."""

    paired: dict[int, int]  # controls and the bones of IK chains
    aims: dict[int, int]  # a control that spans several bones, as a neck's does, and the control at its far end
    spreaders: set[int]  # controls whose rotation is shared along a chain, as a chest's is
    root: int | None  # the control that carries the whole rig

    @classmethod
    def of(cls, graph: RigGraph, deforming: list[int]) -> Self:
        if graph.is_plain:
            return cls({bone: bone for bone in deforming}, {}, set(), None)
        roots = _root_controls(graph, deforming)
        poles = {link.target for link in graph.all_links if link.takes is Effect.POLE}
        candidates = (graph.controls | graph.chained) - poles - set(roots)
        paired = _best_fits(graph, [bone for bone in deforming if bone not in roots], candidates)
        paired |= {bone: bone for bone in deforming if bone in graph.controls}
        paired |= dict(_switched_sockets(graph, paired))
        aims = dict(_aims(graph, paired))
        spreaders = dict(_spreaders(graph, paired))
        if roots:
            paired[roots[0]] = roots[0]
        return cls(paired | spreaders, aims, set(spreaders), roots[0] if roots else None)


class Fit(NamedTuple):
    """Compared field by field."""

    turns_it: bool
    ends_held: int
    holds_head: bool
    nearness: int
    bone: int


def _best_fits(graph: RigGraph, deforming: list[int], candidates: set[int]) -> dict[int, int]:
    rest, is_deforming = graph.rest, set(deforming)
    upstream = {bone: reach([bone], graph.sources.__getitem__) for bone in deforming}
    in_use = set().union(*upstream.values())
    held = _held_points(graph, in_use)
    at_head, at_tail = (
        length(rest.heads[None] - ends[deforming, None]) < SAME_PLACE * rest.size for ends in (rest.heads, rest.tails)
    )
    best: dict[int, Fit] = {}
    for row, bone in enumerate(deforming):
        heads, tails = (set(np.flatnonzero(near[row]).tolist()) for near in (at_head, at_tail))
        turners = _turners(graph, bone, is_deforming, candidates)
        for control in candidates.intersection(upstream[bone]):
            holds_head, holds_tail = (not ends.isdisjoint(held[control]) for ends in (heads, tails))
            fit = Fit(control in turners, holds_head + holds_tail, holds_head, -upstream[bone][control], bone)
            if fit.turns_it or fit.ends_held:
                best[control] = max(fit, best.get(control, fit))
    return {control: fit.bone for control, fit in best.items()}


def _held_points(graph: RigGraph, in_use: set[int]) -> defaultdict[int, set[int]]:
    """For each bone, those whose heads it holds rigidly: itself, and its children down to the next control."""
    held = defaultdict(set)
    for bone in in_use:
        held[bone].add(bone)
        for child in chain(bone, graph.rest.parents.__getitem__):
            parent = graph.rest.parents[child]
            if parent is None or parent not in graph.sources[child] or (child != bone and child in graph.controls):
                break
            held[parent].add(bone)
    return held


def _turners(graph: RigGraph, deformer: int, deforming: set[int], posable: set[int]) -> dict[int, int]:
    """The bones whose rotation it takes unchanged, up to the first control."""

    def turned_by(bone: int) -> list[int]:
        links = [link for link in graph.links[bone] if link.can_override]
        copied = [link.target for link in links if Effect.ROTATION in link.takes]
        if bone != deformer and (bone in graph.controls or bone in deforming):
            return []
        is_steered = bone in posable or any(link.takes is Effect.AIM for link in links)
        parent = graph.rest.parents[bone]
        return copied or ([] if is_steered or parent is None else [parent])

    return reach([deformer], turned_by)


def _root_controls(graph: RigGraph, deforming: list[int]) -> list[int]:
    """The root control, followed by any that stand with it and not with the body."""
    rest = graph.rest
    targets = {graph.first_control(link.target) for link in graph.all_links if link.takes is Effect.REACH}
    lines = [[each for each in graph.holders(bone) if each in graph.controls][::-1] for bone in deforming]
    lines = [line for line in lines if line and not targets.intersection(line[:3])] or lines
    loads = Counter(control for line in lines for control in line)
    if not loads:
        return []
    top = max((line[0] for line in lines if line), key=loads.__getitem__)
    heaviest = max((line for line in lines if line[:1] == [top]), key=lambda line: [loads[each] for each in line])
    trunk = [control for control in heaviest if loads[control] >= loads[top] - (top in deforming)]
    if len(trunk) == 1:  # it may be the torso of a rig that has no root
        is_at_origin = length(rest.heads[top]) < SAME_PLACE * rest.size
        return trunk if is_at_origin and top not in deforming else []
    to_top, to_body = (length(rest.heads[trunk[:-1]] - rest.heads[end]) for end in (top, trunk[-1]))
    return [control for control, stands in zip(trunk, to_top <= to_body, strict=False) if stands]


def _switched_sockets(graph: RigGraph, paired: dict[int, int]) -> Iterator[tuple[int, int]]:
    """A toe control may hang from the foot in FK and from the IK control in IK. Those two must then move as one."""
    for link in graph.all_links:
        is_socket = len(graph.links[link.owner]) == 1 and link.owner not in graph.controls
        parent, control = graph.rest.parents[link.owner], graph.first_control(link.target)
        if link.switch and is_socket and Effect.ROTATION in link.takes and parent is not None and control is not None:
            follower = next((each for each in graph.holders(parent) if each in paired), None)
            if follower is not None and link.target not in graph.chained:
                yield control, paired[follower]


def _aims(graph: RigGraph, paired: dict[int, int]) -> Iterator[tuple[int, int]]:
    rest = graph.rest
    children = defaultdict(list)
    for control in graph.controls.intersection(paired):
        if (parent := rest.parents[control]) is not None:
            children[graph.first_control(parent)].append(control)
    for control in graph.controls.intersection(paired):
        spans_its_own = length(rest.heads[control] - rest.heads[paired[control]]) < SAME_PLACE * rest.size
        for child in children[control] if spans_its_own and paired[control] != control else ():
            is_at_tail = length(rest.heads[child] - rest.tails[control]) < SAME_PLACE * rest.size
            if is_at_tail and length(rest.heads[child] - rest.tails[paired[control]]) > SAME_PLACE * rest.size:
                yield control, child


def _spreaders(graph: RigGraph, paired: dict[int, int]) -> Iterator[tuple[int, int]]:
    """Where the shares along a chain add up to the whole, the control turns as the chain's last bone does."""
    shares = defaultdict(list)
    for link in graph.all_links:
        if Effect.ROTATION in link.takes and link.is_local and link.target in graph.controls - paired.keys():
            shares[link.target].append(link)
    for control, links in shares.items():
        lines = [list(chain(link.owner, graph.rest.parents.__getitem__)) for link in links]
        line = max(lines, key=len)
        if all(link.owner in line for link in links) and abs(sum(link.influence for link in links) - 1) < 0.01:
            for child in (each for each in paired if graph.rest.parents[each] == line[0]):
                yield control, paired[child]
