"""The tree of joints that the server sees: the bones that deform, hung from one another as they move."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats
from ..errors import RigError
from .graph import chain, reach
from .links import Effect
from .pairing import Pairing
from .rig_graph import RigGraph
from .targets import gazes, ik_holders


@dataclass(frozen=True, eq=False)
class Body:
    """J joints, in armature space.

    bones         (J) the bone that each joint is
    parents       (J) the parent joint, None for a root
    pivots, tips  (J, 3) head and tail, or the reverse for a bone that points at its parent, as in some tails
    weights       (J) skin weight, where known
    """

    bones: list[int]
    parents: list[int | None]
    pivots: Floats
    tips: Floats
    can_translate: list[bool]
    weights: list[float | None]
    pairing: Pairing

    @classmethod
    def of(cls, rig: Object, graph: RigGraph, weights: list[float | None]) -> Self:
        rest = graph.rest
        deforming = _deforming(rig, graph, weights)
        pairing = Pairing.of(graph, deforming)
        # What no control steers, the server must not try to animate.
        bones = sorted(set(pairing.paired.values()))
        if not bones:
            raise RigError(f"'{rig.name}' has no control that moves a deforming bone.")
        parents, flipped = (dict(enumerate(rest.parents)), set()) if graph.is_plain else _tree(graph, pairing, bones)
        joints = {bone: joint for joint, bone in enumerate(bones)}
        is_flipped = np.array([[bone in flipped] for bone in bones])
        movable = {
            pairing.paired[number]
            for number, bone in enumerate(rig.pose.bones)
            if number in pairing.paired and not (rest.connected[number] or all(bone.lock_location))
        }
        return cls(
            bones=bones,
            parents=[None if (parent := parents[bone]) is None else joints[parent] for bone in bones],
            pivots=np.where(is_flipped, rest.tails[bones], rest.heads[bones]),
            tips=np.where(is_flipped, rest.heads[bones], rest.tails[bones]),
            can_translate=[bone in movable and not (rest.connected[bone] or bone in flipped) for bone in bones],
            weights=_with_carried_weights(graph, pairing, bones, weights),
            pairing=pairing,
        )

    def joint_of(self, bone: int) -> int | None:
        """The joint that a bone is, or that it controls."""
        bone = bone if bone in self.bones else self.pairing.paired.get(bone, -1)
        return self.bones.index(bone) if bone in self.bones else None

    def carrying_joint(self, rig: Object, graph: RigGraph, bone: int) -> int | None:
        """The joint that a bone is, or that it moves with."""
        # A tweak that may only roll does not swing with its joint, but with the control that holds it.
        for holder in graph.holders(bone):
            x, _, z = rig.pose.bones[holder].lock_rotation
            if holder in self.bones or (holder in self.pairing.paired and not (x and z)):
                bone = holder
                break
        carrier = _carrier(graph, self.pairing, self.bones, bone)
        return None if carrier is None else self.bones.index(carrier)

    def ancestry(self, joint: int | None) -> list[int]:
        """The joint, its parent, and so on."""
        return list(chain(joint, self.parents.__getitem__))


def _deforming(rig: Object, graph: RigGraph, weights: list[float | None]) -> list[int]:
    """The bones that make up the body. Deform is on for every new bone, so the flag alone does not tell."""
    rest, everything = graph.rest, range(len(weights))
    if graph.is_plain:
        return list(everything)

    def with_ancestors(bones: Iterable[int], among: Container[int]) -> set[int]:
        return set(reach(bones, lambda bone: [p for p in [rest.parents[bone]] if p is not None and p in among]))

    flagged = {number for number, bone in enumerate(rig.pose.bones) if bone.bone.use_deform} or set(everything)
    handles = {
        link.target
        for link in graph.all_links
        if link.takes & (Effect.REACH | Effect.POLE)
        or (Effect.ROTATION in link.takes and link.can_override and link.owner in flagged)
    }
    named = {bone for bone in flagged if rest.names[bone].startswith("DEF-")}
    skinned = {bone for bone in everything if weights[bone]} or flagged - handles
    # A foot may be its own leg's IK target.
    deforming = (flagged - handles) | (flagged & with_ancestors(skinned, everything))
    deforming -= {*ik_holders(graph, weights), *(b for gaze in gazes(graph) for b in gaze.handles if not weights[b])}
    deforming |= named
    # Where bones are posed directly, hips or a neck without skin are still a part of the body.
    deforming |= with_ancestors(deforming & graph.controls, graph.controls - handles)
    return sorted(deforming - graph.automatic) or sorted(flagged)


def _tree(graph: RigGraph, pairing: Pairing, bones: list[int]) -> tuple[dict[int, int | None], set[int]]:
    """Each bone's parent, and the bones that hang by their tails.

    Control rigs break the deforming bones into pieces. Each piece is hung from whatever carries its controls.
    """
    rest, is_joint = graph.rest, set(bones)
    inner = is_joint - {pairing.root}
    parents = {bone: rest.parents[bone] if rest.parents[bone] in inner else None for bone in bones}
    connected_parents = {bone: rest.parents[bone] for bone in bones if rest.connected[bone]}
    flipped: set[int] = set()
    for top in [bone for bone in bones if parents[bone] is None and bone != pairing.root]:
        attachment, parent = top, None
        for holder in graph.holders(top):
            carrier = holder if holder in is_joint else pairing.paired.get(holder)
            if carrier is not None and top not in chain(carrier, parents.__getitem__):
                parent = carrier
                break
            if carrier is not None and top in chain(carrier, connected_parents.get):
                attachment = carrier
        if parent in (None, pairing.root) or attachment == top:
            parents[top] = pairing.root if parent is None else parent
            continue
        for bone in list(chain(attachment, parents.__getitem__)):
            parents[bone], parent = parent, bone
            flipped.add(bone)
    return parents, flipped


def _carrier(graph: RigGraph, pairing: Pairing, bones: list[int], bone: int) -> int | None:
    """The nearest of `bones` that a bone hangs from, in effect, or that its control rides on."""
    carriers = (each if each in bones else pairing.paired.get(each) for each in graph.holders(bone))
    return next((each for each in carriers if each is not None), None)


def _with_carried_weights(
    graph: RigGraph, pairing: Pairing, bones: list[int], weights: list[float | None]
) -> list[float | None]:
    """The skin of a bone that is left out counts for the joint that carries it."""
    extra: defaultdict[int | None, float] = defaultdict(float)
    for bone in set(range(len(weights))) - set(bones):
        if weight := weights[bone]:
            extra[_carrier(graph, pairing, bones, bone)] += weight
    return [None if (weight := weights[bone]) is None else weight + extra[bone] for bone in bones]
