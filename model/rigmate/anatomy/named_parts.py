"""The parts of a rig that an edit can choose by name."""

from itertools import takewhile

from ..core.errors import InputError
from .binding import Binding
from .body import Body, Part
from .groups import IN_ARMS, IN_LEGS

PART_NAMES = ("legs", "hind legs", "front legs", "arms", "left arm", "right arm", "tail", "head")


def find_parts(binding: Binding) -> dict[str, tuple[int, ...]]:
    """Those that the rig has, each with the joints that move it. Fingers are not among them."""
    core, parts = binding.core, {}
    for name, bones in _list_bones(binding.body).items():
        own = {*core.joints_of(*bones), *(twist.joint for twist in binding.twists if twist.bone in bones)}
        own |= _find_sockets(binding, own)
        if joints := sorted(joint for joint in own if not core.excluded[joint]):
            parts[name] = tuple(map(int, joints))
    return parts


def find_joints_of_part(binding: Binding, name: str) -> tuple[int, ...]:
    if name not in PART_NAMES:
        raise InputError(f"part must be one of {', '.join(PART_NAMES)}, not {str(name)[:60]!r}.")
    if name not in (parts := find_parts(binding)):
        advice = f" It has: {', '.join(parts)}." if parts else ""
        raise InputError(f"This rig has no {name}.{advice}")
    return parts[name]


def _find_sockets(binding: Binding, joints: set[int]) -> set[int]:
    """The joints outside the body from which only those hang, such as a hip bone. An artist may swing a leg by it."""
    core = binding.core

    def list_between(joint: int) -> list[int]:
        return list(takewhile(lambda each: each not in core.bone_of, core.tree.ancestors(joint)[1:]))

    above_others = {each for joint in core.bone_of.keys() - joints for each in list_between(joint)}
    return {each for joint in joints & core.bone_of.keys() for each in list_between(joint)} - above_others


def _list_bones(body: Body) -> dict[str, list[int]]:
    """In the order of PART_NAMES. Wings and fins count as arms."""
    legs, arms = ([chain for chain in body.chains if chain.part in parts] for parts in (IN_LEGS, IN_ARMS))
    front = max((chain.rank for chain in legs), default=0)
    chains = (
        legs,
        [chain for chain in legs if front and chain.rank == 0],
        [chain for chain in legs if front and chain.rank == front],
        arms,
        [chain for chain in arms if chain.side > 0],
        [chain for chain in arms if chain.side < 0],
        [chain for chain in body.chains if chain.part == Part.TAIL],
        [chain for chain in body.chains if chain.part in (Part.NECK, Part.HEAD)],
    )
    return {name: [bone for chain in own for bone in chain.bones] for name, own in zip(PART_NAMES, chains, strict=True)}
