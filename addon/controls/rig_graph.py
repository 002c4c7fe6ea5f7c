"""A rig as a graph: which bones an animator poses, and what moves the others."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

from bpy.types import Object, PoseBone

from ..rig.rest import RestPose
from .graph import chain
from .links import Effect, Link, read_links

MECHANISM_PREFIXES = ("DEF-", "ORG-", "MCH-", "VIS_")
ADDING = Effect.EXTRA_ROTATION | Effect.PARENTING
POSITIONING = Effect.ROTATION | Effect.LOCATION | Effect.PARENTING | Effect.AIM | Effect.REACH


class RigGraph:
    """It refers to the rig's settings, so it must not outlive the operator that read it."""

    def __init__(self, rig: Object, rest: RestPose) -> None:
        self.rest = rest
        links, self.chains = read_links(rig, rest.parents)
        self.links: list[list[Link]] = [[] for _ in rest.names]
        for link in links:
            self.links[link.owner].append(link)
        self.chained = {bone for bones in self.chains.values() for bone in bones}
        # Their poses say little about their channels. Constraints that add to those do not get in the way.
        self.overridden = self.chained | {
            number for number, bone in enumerate(rig.pose.bones) if self._has_overriding_constraint(number, bone)
        }
        self.is_plain = not links
        self.controls = set(range(len(rest.names))) if self.is_plain else self._find_controls()
        # Twist and corrective bones, which the rig works out for itself.
        self.automatic = {
            bone
            for bone in self.controls.difference(rest.parents)
            if rig.pose.bones[bone].bone.use_deform and any(link.is_local for link in self.links[bone])
        }
        self.controls -= self.automatic

    def _find_controls(self) -> set[int]:
        """Prefixes mark mechanisms, except in a skeleton exported from a control rig: it has nothing else to pose."""
        names, parents = self.rest.names, self.rest.parents
        posable = {bone for bone in range(len(names)) if not self._is_overruled(bone)}
        controls = {bone for bone in posable if not names[bone].startswith(MECHANISM_PREFIXES)}
        inner = {bone for bone in controls if parents[bone] is not None}
        deformers = [bone for bone, name in enumerate(names) if name.startswith("DEF-")]
        free = [bone for bone in deformers if bone in posable and inner.isdisjoint(chain(bone, parents.__getitem__))]
        return posable if 2 * len(free) > len(deformers) else controls

    def _has_overriding_constraint(self, number: int, bone: PoseBone) -> bool:
        adding = {link.constraint for link in self.links[number] if link.takes & ADDING}
        return any(constraint.name not in adding for constraint in bone.constraints)

    def _is_overruled(self, bone: int) -> bool:
        """Is its own rotation replaced, in IK and in FK?"""
        copies = [link for link in self.links[bone] if Effect.ROTATION in link.takes and link.can_override]
        return len(copies) > 1 or any(link.switch is None for link in copies)

    def with_influences_of(self, rig: Object) -> Self:
        """The same graph, with the switches as they stand on a copy of the rig."""

        def updated(link: Link) -> Link:
            constraint = rig.pose.bones[link.owner].constraints[link.constraint]
            return replace(link, influence=constraint.influence * constraint.enabled)

        other = copy(self)
        other.links = [[updated(link) if link.setting else link for link in links] for links in self.links]
        return other

    @property
    def all_links(self) -> Iterator[Link]:
        return (link for links in self.links for link in links)

    def leader(self, bone: int, takes: Effect) -> int | None:
        """The bone that decides this one's rotation or location, as the switches now stand."""
        for link in reversed(self.links[bone]):
            if link.is_full and link.takes & (takes | Effect.PARENTING):
                return self.rest.parents[bone] if link.is_local and takes is Effect.LOCATION else link.target
        return self.rest.parents[bone] if takes is Effect.LOCATION or self.rest.inherits_rotation[bone] else None

    def holder(self, bone: int) -> int | None:
        """The bone that this one hangs from in effect, which is not its parent if it copies another's place."""
        for link in self.links[bone]:
            if link.can_override and not link.is_local and link.takes & (Effect.LOCATION | Effect.PARENTING):
                return link.target
        return self.rest.parents[bone]

    def holders(self, bone: int) -> Iterator[int]:
        """The bone itself, and then everything that it hangs from."""
        return chain(bone, self.holder)

    @cached_property
    def sources(self) -> list[list[int]]:
        """For each bone, those that position it, in IK or in FK."""
        return [self._sources(bone) for bone in range(len(self.links))]

    def _sources(self, bone: int) -> list[int]:
        links = [link for link in self.links[bone] if link.can_override and link.takes & POSITIONING]
        is_replaced = any(
            link.takes == Effect.ROTATION | Effect.LOCATION and not (link.is_local or link.switch) for link in links
        )
        parent = self.rest.parents[bone]
        return [link.target for link in links] + ([] if is_replaced or parent is None else [parent])

    def influences(self, bone: int) -> list[int]:
        """Every bone that has any direct effect on this one."""
        parent = self.rest.parents[bone]
        others = [*(link.target for link in self.links[bone]), *self._chain_owners.get(bone, ())]
        return others if parent is None else [*others, parent]

    @cached_property
    def _chain_owners(self) -> dict[int, list[int]]:
        return {bone: [owner for owner, bones in self.chains.items() if bone in bones] for bone in self.chained}

    def first_control(self, bone: int) -> int | None:
        return next((each for each in chain(bone, self.rest.parents.__getitem__) if each in self.controls), None)
