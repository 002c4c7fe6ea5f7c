"""The report of how a rig was understood, which `inspect` returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..core.rotations import to_quaternions
from .binding import Binding
from .body import FEWEST_BONES, Chain, Part, Plan
from .doubts import Doubt
from .loose_chains import find_loose_chains
from .named_parts import find_parts
from .roles import Role, find_roles, role_of_chain
from .tree import NO_PARENT

Side = Literal["left", "right"] | None
SIDES: dict[int, Side] = {1: "left", -1: "right", 0: None}
BUILDS = {
    Plan.HUMANOID: "An upright body",
    Plan.TWO_LEGS: "A level body",
    Plan.FOUR_LEGS: "A body",
    Plan.MANY_LEGS: "A body",
    Plan.LEGLESS: "A legless body",
}


@dataclass(frozen=True)
class JointRole:
    role: Role
    side: Side
    animated: bool  # false where the joint only stays rigid with its own parent


@dataclass(frozen=True)
class Limb:
    kind: Role  # spine, neck, head, tail, leg, arm, wing or fin
    side: Side
    joints: tuple[int, ...]
    bears_weight: bool


@dataclass(frozen=True)
class NamedPart:
    """What an edit of that `part` makes anew."""

    name: str
    joints: tuple[int, ...]


@dataclass(frozen=True)
class Pose:
    """Like one frame of a motion."""

    rotations: tuple[tuple[float, ...], ...]
    positions: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Understanding:
    """In the skeleton's space and order."""

    plan: str  # humanoid, two_legs, four_legs, many_legs, legless or fixed
    summary: str
    forward: tuple[float, ...]
    floor: float
    scale: float  # about one hip height
    hips: int
    root: int | None  # the helper bone above the body that can carry root motion
    joints: tuple[JointRole, ...]
    limbs: tuple[Limb, ...]
    warnings: tuple[str, ...]
    up: tuple[float, ...]  # in the rest pose; `forward` and `floor` are those of the rig once it is stood up
    doubts: tuple[Doubt, ...]  # the warnings that a correction would settle, with the joints that they are about
    stance: Pose | None  # how the rig stands, if not in its rest pose
    parts: tuple[NamedPart, ...]


def describe(binding: Binding) -> Understanding:
    skeleton, limbs = binding.skeleton, tuple(_list_limbs(binding))
    roles = find_roles(binding)
    loose = {joint for chain in find_loose_chains(binding) for joint in chain.run.joints}
    roots = [joint for joint in skeleton.order if roles[joint] == Role.ROOT and skeleton.can_translate[joint]]
    return Understanding(
        plan="fixed" if binding.is_fixed else binding.body.plan.name.lower(),
        summary=_summarise(binding, limbs),
        forward=tuple((binding.facing[:, 2].round(9) + 0.0).tolist()),
        floor=float(binding.origin[1]) if skeleton.floor is None else skeleton.floor,
        scale=binding.unit,
        hips=binding.core.hips,
        root=roots[0] if roots else None,
        joints=tuple(
            JointRole(role, _side(binding, joint), joint in loose or _is_animated(binding, joint))
            for joint, role in enumerate(roles)
        ),
        limbs=limbs,
        warnings=tuple(_list_warnings(binding)),
        up=tuple(binding.stance.up.tolist()),
        doubts=binding.doubts,
        stance=_describe_stance(binding),
        parts=tuple(NamedPart(*each) for each in find_parts(binding).items()),
    )


def _describe_stance(binding: Binding) -> Pose | None:
    if (turns := binding.stance.turns) is None:
        return None
    arrays = to_quaternions(turns[None])[0], binding.skeleton.positions
    return Pose(*(tuple(map(tuple, each.tolist())) for each in arrays))


def _list_limbs(binding: Binding) -> Iterator[Limb]:
    core = binding.core
    for chain in core.body.chains:
        if chain.part in (Part.HIPS, Part.FOOT, Part.COLLAR, Part.HAND):
            continue
        joints = core.joints_of(*(core.bones_of_limb(chain) if chain.side else chain.bones))
        if joints:
            yield Limb(role_of_chain(binding, chain), SIDES[chain.side], tuple(joints), chain.part == Part.LEG)


def _summarise(binding: Binding, limbs: tuple[Limb, ...]) -> str:
    if binding.is_fixed:
        return "An object on a fixed base."
    counts = Counter(limb.kind for limb in limbs)
    parts = [f"{n} {kind}{'s' * (n > 1)}" for kind in (Role.LEG, Role.ARM, Role.WING, Role.FIN) if (n := counts[kind])]
    parts += [f"a {kind}" for kind in (Role.HEAD, Role.TAIL) if counts[kind]]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
    return f"{BUILDS[binding.body.plan]} with {listed or 'no limbs'}."


def _side(binding: Binding, joint: int) -> Side:
    """A limb's own; elsewhere, by where the bone lies."""
    core = binding.core
    host = core.hosts.get(binding.copies.get(joint, joint))
    chain: Chain | None = None if host is None else core.chain_of[core.bone_of[host]]
    if chain and (chain.side or joint == host):
        return SIDES[chain.side]
    offset = ((core.tree.heads[joint] + core.tree.tips[joint]) / 2 - binding.origin) @ binding.facing[:, 0]
    return SIDES[int(np.sign(offset)) * bool(abs(offset) > 0.005 * core.tree.size)]


def _is_animated(binding: Binding, joint: int) -> bool:
    if binding.stance.is_posed[joint]:
        return True
    if binding.is_fixed and joint in (binding.carrier, binding.core.hips):
        return False
    leader = binding.leaders[joint]
    is_adopted = leader not in (NO_PARENT, binding.skeleton.parents[joint])
    return joint in binding.turning or joint == binding.carrier or is_adopted


def _list_warnings(binding: Binding) -> Iterator[str]:
    if len(binding.body) < FEWEST_BONES:
        yield "No spine or limbs were found in this rig, so the model has little to go on."
    yield from (doubt.message for doubt in binding.doubts)
    if not (binding.can_travel or binding.is_fixed):
        yield "Neither the hips nor any bone above them can translate, so the rig stays where it is."
