"""The chains that hang loosely from a body: its tail, ears, antennae, hair and cloth. In doubt, a chain is rigid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.arrays import UP, length, project_off, unit
from .binding import Binding
from .body import Part, Plan
from .joint_runs import JointRun
from .name_hints import Material, read_materials
from .roles import Role, find_roles
from .tree import NO_PARENT

REMEMBERED_RIGS = 8
MAY_BE_LOOSE = (Role.FACE, Role.HAIR, Role.CLOTH, Role.OTHER)
# In hip heights.
SHORTEST_BONE = 0.004
SHORTEST_CHAIN = 0.1  # a person's ear is shorter
SHORTEST_UNNAMED = 0.3
FEWEST_UNNAMED = 3  # a jaw, a horn or a scabbard seldom has so many bones
HANGING = 0.75  # the sine of a chain's slope
WIDEST_LOCK = 0.4  # a single bone whose skin is wider, against its length, carries a whole head of hair
SOFTNESS = {Material.EAR: 0.6, Material.CLOTH: 0.7}  # and 1 for the rest
ABDOMEN = 0.4  # the softness of what passes for an insect's tail


@dataclass(frozen=True, eq=False)
class LooseChain:
    """`run` goes from the body outwards, in the skeleton's space. Its first joint moves with `holder`."""

    run: JointRun
    holder: int
    softness: float


@lru_cache(REMEMBERED_RIGS)
def find_loose_chains(binding: Binding) -> tuple[LooseChain, ...]:
    """None hangs from another."""
    below: dict[int, list[int]] = {joint: [] for joint in (NO_PARENT, *binding.leaders)}
    for joint in binding.leaders:
        below[int(binding.links[joint])].append(joint)
    tails = list(_find_tail(binding, below))
    return (*tails, *_find_others(binding, below, {joint for tail in tails for joint in tail.run.joints}))


def _find_tail(binding: Binding, below: dict[int, list[int]]) -> Iterator[LooseChain]:
    """Without legs, a tail is what the body swims or crawls with. So is a part of one that carries limbs."""
    core, body = binding.core, binding.body
    joints = core.joints_of(*body.bones_of(Part.TAIL))
    if not (joints and body.legs):
        return
    bearing = {joint for joint in core.bone_of if joint not in joints} | {*core.tree.ancestors(core.hips)}
    for joint in reversed(binding.leaders):
        if not bearing.isdisjoint(below[joint]):
            bearing.add(joint)
    chain: list[int] = []
    for joint in reversed(joints):
        if joint in bearing or core.excluded[joint] or (chain and not _hangs_from(binding, chain[0], joint)):
            break
        chain.insert(0, joint)
    if chain and (run := _run_through(binding, chain)).length > SHORTEST_CHAIN * binding.unit:
        holder = int(binding.links[run.joints[0]])
        if holder != NO_PARENT:
            yield LooseChain(run, holder, ABDOMEN if body.plan == Plan.MANY_LEGS else 1.0)


def _find_others(binding: Binding, below: dict[int, list[int]], in_tail: set[int]) -> Iterator[LooseChain]:
    """Runs of skinned joints without a fork, that end free. Where hair forks, the joint above is the scalp's."""
    skeleton, roles, materials = binding.skeleton, find_roles(binding), read_materials(binding.skeleton.names)
    has_skin = skeleton.weights != 0
    for joint in reversed(binding.leaders):
        has_skin[joint] |= has_skin[below[joint]].any()
    is_free = [
        role in MAY_BE_LOOSE and material != Material.RIGID and joint not in binding.turning | binding.copies.keys()
        for joint, (role, material) in enumerate(zip(roles, materials, strict=True))
    ]
    for end in (joint for joint in binding.leaders if has_skin[joint] and not has_skin[below[joint]].any()):
        chain, holder = list[int](), end
        while holder != NO_PARENT and is_free[holder] and has_skin[below[holder]].sum() < 2:
            chain.insert(0, holder)
            holder = int(binding.links[holder])
        named = [place for place, joint in enumerate(chain) if materials[joint] != Material.UNKNOWN]
        chain = chain[named[0] :] if named else chain
        if not chain:
            continue
        line = _list_links(binding, chain[0])
        host = next((joint for joint in line if joint in binding.core.bone_of), None)
        if host is None or not in_tail.isdisjoint(line) or not len(run := _run_through(binding, chain)):
            continue
        between = line[: line.index(host)]
        if not skeleton.can_swing[chain + between].all():
            continue
        part = binding.core.chain_of[binding.core.bone_of[host]].part
        is_on_rigid = any(materials[joint] == Material.RIGID for joint in between)
        material = materials[chain[0]]
        if _is_long_enough(binding, run, material) if named else not is_on_rigid and _dangles(binding, run, part):
            yield LooseChain(run, int(binding.links[run.joints[0]]), SOFTNESS.get(material, 1.0))


def _is_long_enough(binding: Binding, run: JointRun, material: Material) -> bool:
    if length(run.chord) < SHORTEST_CHAIN * binding.unit:
        return False
    if len(run) > 1 or material not in (Material.HAIR, Material.CLOTH):
        return True
    hull = binding.skeleton.hulls[run.joints[0]]
    spokes = project_off(hull[~np.isnan(hull[:, 0])] - run.points[0], unit(run.chord))
    return bool(len(spokes) and length(spokes).max() < WIDEST_LOCK * run.length)


def _dangles(binding: Binding, run: JointRun, part: Part) -> bool:
    """Without a name, only a long chain of like bones that hangs from the trunk or the head is surely loose.

    Not on a body without legs: the open jaws of snakes and sharks look just so.
    """
    if not binding.body.legs or part not in (Part.HIPS, Part.SPINE, Part.NECK, Part.HEAD) or len(run) < FEWEST_UNNAMED:
        return False
    is_even = run.lengths.max() < 3 * np.median(run.lengths)
    return bool(is_even and run.length > SHORTEST_UNNAMED * binding.unit and -run.chord @ UP > HANGING * run.length)


def _run_through(binding: Binding, joints: list[int]) -> JointRun:
    """Without the bones that have no length. They go with the joint before."""
    run = JointRun.through(binding.core.tree, joints)
    is_long = run.lengths > SHORTEST_BONE * binding.unit
    return JointRun(np.array(joints)[is_long].tolist(), run.points[np.append(is_long, True)])


def _list_links(binding: Binding, joint: int) -> list[int]:
    """The joints that it moves with, the nearest first."""
    line = []
    while (joint := int(binding.links[joint])) != NO_PARENT:
        line.append(joint)
    return line


def _hangs_from(binding: Binding, joint: int, other: int) -> bool:
    return other in _list_links(binding, joint)
