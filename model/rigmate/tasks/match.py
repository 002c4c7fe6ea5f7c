"""Which of a source rig's joints each joint of a target rig follows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.roles import Role, find_roles
from ..anatomy.tree import NO_PARENT
from ..anatomy.understand import understand
from ..core.arrays import Bools
from ..core.errors import InputError
from ..core.parsing import is_index
from ..core.skeleton import Skeleton
from ..models.builtin.activations import compare_bones
from ..retargeting.matching import NO_MATCH, Matching

BoneMap = Mapping[int, int | None]
"""From joints of the target to joints of the source, or to nothing."""

NOT_BY_NAME = (Role.ROOT, Role.CONTROL, Role.POLE, Role.EXCLUDED)


@dataclass(frozen=True)
class Pair:
    target: int
    source: int | None
    by: Literal["anatomy", "features", "name"] | None


def match(
    source: Skeleton,
    target: Skeleton,
    *,
    source_corrections: Corrections = NO_CORRECTIONS,
    corrections: Corrections = NO_CORRECTIONS,
    features_only: bool = False,
) -> list[Pair]:
    """What direct transfer would follow, for each bone of the target's body and each further joint that has a match.

    With `features_only`, each bone's likest in the built-in model's inner features, whatever the anatomy says.
    """
    theirs, ours = understand(source, source_corrections), understand(target, corrections)
    if features_only:
        bones, is_anatomical = compare_bones(theirs.body, ours.body).argmax(axis=1), np.zeros(len(ours.body), bool)
    else:
        bones, is_anatomical = (
            build_matching(theirs, ours, {}).bones,
            Matching.by_anatomy(theirs.body, ours.body).bones >= 0,
        )
    pairs = [
        Pair(segment.joints[0], theirs.core.segments[bone].joints[0], "anatomy" if is_sure else "features")
        if bone != NO_MATCH and theirs.core.segments[bone].joints
        else Pair(segment.joints[0], None, None)
        for segment, bone, is_sure in zip(ours.core.segments, bones, is_anatomical, strict=True)
        if segment.joints
    ]
    if not features_only:
        fingers = _match_fingers(theirs, ours)
        further = match_extra_joints(theirs, ours, {}).items()
        pairs += [Pair(own, other, "anatomy" if own in fingers else "name") for own, other in further]
    return pairs


def check_bone_map(bone_map: BoneMap, source: Skeleton, target: Skeleton) -> None:
    for own, other in bone_map.items():
        if not (is_index(own, len(target)) and (other is None or is_index(other, len(source)))):
            raise InputError(
                f"The bone map pairs {own!r} with {other!r}, but the target's joints are 0 to {len(target) - 1} "
                f"and the source's are 0 to {len(source) - 1}."
            )


def build_matching(source: Binding, target: Binding, bone_map: BoneMap) -> Matching:
    pairs, is_free = {}, find_free_joints(target)
    for own, other in bone_map.items():
        if own not in target.core.bone_of and not is_free[own]:
            name = target.skeleton.names[own]
            raise InputError(f"{name!r} cannot follow a bone of its own: it is posed with the bones around it.")
        if own in target.core.bone_of:
            if other is not None and other not in source.core.hosts:
                names = target.skeleton.names[own], source.skeleton.names[other]
                raise InputError(f"{names[0]!r} cannot follow {names[1]!r}, which is no part of the source's body.")
            pairs[target.core.bone_of[own]] = (
                NO_MATCH if other is None else source.core.bone_of[source.core.hosts[other]]
            )
    matching = Matching.by_anatomy(source.body, target.body)
    return matching.complete(lambda: compare_bones(source.body, target.body)).override(pairs)


def match_extra_joints(source: Binding, target: Binding, bone_map: BoneMap) -> dict[int, int]:
    """For joints that the body does not turn: fingers by their places; a jaw or an ear by its name and role."""
    named = {
        (_strip_namespace(name), role): joint
        for joint, (name, role) in enumerate(zip(source.skeleton.names, find_roles(source), strict=True))
        if _strip_namespace(name) and role not in NOT_BY_NAME and not source.is_driven[joint]
    }
    own_keys = zip(map(_strip_namespace, target.skeleton.names), find_roles(target), strict=True)
    by_name = {joint: named[key] for joint, key in enumerate(own_keys) if key in named}
    found = {
        **{j: k for j, k in by_name.items() if _have_one_host(source, k, target, j)},
        **_match_fingers(source, target),
    }
    is_free = find_free_joints(target)
    return {own: other for own, other in sorted({**found, **bone_map}.items()) if other is not None and is_free[own]}


def find_free_joints(binding: Binding) -> Bools:
    """Those that can turn without moving the body."""
    bears = binding.is_driven.copy()
    for joint, leader in reversed(binding.leaders.items()):
        if leader != NO_PARENT:
            bears[leader] |= bears[joint]
    return ~bears & ~binding.core.excluded & (binding.links != NO_PARENT)


def _strip_namespace(name: str) -> str:
    return name.rpartition(":")[2].casefold()


def _have_one_host(source: Binding, other: int, target: Binding, own: int) -> bool:
    """On numbered bones, an equal name is often chance."""
    places = []
    for core, joint in ((source.core, other), (target.core, own)):
        chain = core.chain_of[core.bone_of[core.hosts[joint]]] if joint in core.hosts else None
        places.append(chain and (chain.part, chain.side, chain.rank))
    return places[0] == places[1]


def _match_fingers(source: Binding, target: Binding) -> dict[int, int]:
    pairs: dict[int, int] = {}
    theirs = {source.arm_of(hand): hand for hand in source.hands}
    for hand in target.hands:
        if other := theirs.get(target.arm_of(hand)):
            places = np.linspace(0, len(other.fingers) - 1, len(hand.fingers)).round().astype(int)
            for finger, place in zip(hand.fingers, places, strict=True):
                pairs.update(zip(finger.joints, other.fingers[place].joints, strict=False))
            if hand.thumb and other.thumb:
                pairs.update(zip(hand.thumb.joints[::-1], other.thumb.joints[::-1], strict=False))
    return pairs
