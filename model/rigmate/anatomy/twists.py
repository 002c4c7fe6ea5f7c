"""Twist bones, which keep a limb's skin from wringing at the shoulder, the hip and the wrist."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, length, unit
from ..core.rotations import from_vectors, inverse, to_quaternions
from .body import Part
from .core_bones import CoreBones
from .name_hints import ACCESSORIES, CONTROLS, Hint

OFF_AXIS = 0.1  # of the bone's length


@dataclass(frozen=True)
class Twist:
    """A joint that turns about `axis` by a share of the twist between its bone and another."""

    joint: int
    bone: int
    towards: int
    share: float
    axis: Floats


def find_twists(core: CoreBones) -> list[Twist]:
    """A thigh or upper arm twists against the trunk; a shin or forearm with its foot or hand."""
    twists = []
    for chain in core.body.chains:
        if chain.part in (Part.LEG, Part.ARM):
            limb = core.bones_of_limb(chain)
            upper, lower = chain.bones[0], chain.bones[-1]
            if upper != lower:
                twists += _find_bone_twists(core, upper, towards=int(core.body.parents[upper]), is_upper=True)
            if lower != limb[-1]:
                twists += _find_bone_twists(core, lower, towards=lower + 1, is_upper=False)
    return twists


def apply_twist(twist: Twist, bone_rotations: Floats) -> Floats:
    """(F, 3, 3): the joint's rotation."""
    own = bone_rotations[:, twist.bone]
    relative = to_quaternions(inverse(own) @ bone_rotations[:, twist.towards])
    sine, cosine = relative[:, :3] @ twist.axis, relative[:, 3]
    # Swung right round, a limb has no twist to speak of: the angle spins there, so it is faded out.
    angles = 2 * np.arctan(sine / np.where(cosine, cosine, 1e-30))
    sure = np.clip(4 * np.abs(cosine) - 0.2, 0, 1)
    return own @ from_vectors((twist.share * angles * sure)[:, None] * twist.axis)


def _find_bone_twists(core: CoreBones, bone: int, towards: int, is_upper: bool) -> list[Twist]:
    segment, tree = core.segments[bone], core.tree
    if len(segment) != 1 or not len(core.segments[bone + 1]) or segment.length < 1e-3 * tree.size:
        return []
    (owner,), axis = segment.joints, unit(segment.chord)

    def place(point: Floats) -> float:
        return float(np.clip((point - segment.points[0]) @ axis / segment.length, 0, 1))

    def share(point: Floats) -> float:
        return 1 - place(point) if is_upper else place(point)

    between = tree.path(owner, core.segments[bone + 1].joints[0])[1:-1]
    in_line = [owner, *(joint for joint in between if place(tree.heads[joint]) < 0.95)]
    twists = []
    if len(in_line) > 1:  # each turns about its own bone, so that the limb's end stays put
        ends = [*tree.heads[in_line[1:]], segment.points[-1]]
        for joint, end in zip(in_line, ends, strict=True):
            head = tree.heads[joint]
            twists.append(Twist(joint, bone, towards, share(end if is_upper else head), unit(end - head)))
    for joint in _find_side_branches(core, bone):
        if _is_twist_bone(core, joint, bone):
            twists.append(Twist(joint, bone, towards, share(tree.heads[joint]), axis))
    return twists


def _find_side_branches(core: CoreBones, bone: int) -> list[int]:
    """The limb's side branches that lie nearest to this bone. 3ds Max hangs the forearm's from the upper arm."""
    tree, chain = core.tree, core.chain_of[bone]
    limb = core.joints_of(*chain.bones)
    line = tree.path(limb[0], core.joints_of(*core.bones_of_limb(chain))[-1])
    starts, ends = (np.array([core.segments[each].points[end] for each in chain.bones]) for end in (0, -1))

    def nearest(joint: int) -> int:
        middle = (tree.heads[joint] + tree.tips[joint]) / 2
        detours = length(starts - middle) + length(ends - middle) - length(ends - starts)
        is_host = np.array(chain.bones) == core.bone_of[core.hosts[joint]]
        return chain.bones[int((detours - 0.01 * tree.size * is_host).argmin())]

    return [
        joint for joint, host in core.hosts.items() if host in limb and joint not in line and nearest(joint) == bone
    ]


def _is_twist_bone(core: CoreBones, joint: int, bone: int) -> bool:
    """Named so; or skinned, on the bone's axis, and either along it or away from its ends."""
    tree, segment = core.tree, core.segments[bone]
    if core.excluded[joint] or tree.hints[joint] & (ACCESSORIES | CONTROLS):
        return False
    if Hint.TWIST in tree.hints[joint]:
        return True
    axis, offset = unit(segment.chord), (tree.heads[joint] - segment.points[0]) / segment.length
    place = offset @ axis
    runs_along = unit(tree.tips[joint] - tree.heads[joint]) @ axis > 0.98
    on_axis = length(offset - place * axis) < OFF_AXIS and -0.05 < place < 0.9
    return bool(joint in tree.parents and on_axis and (runs_along or place > 0.1))
