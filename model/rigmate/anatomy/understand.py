"""From a skeleton to its canonical body."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ..core.arrays import Bools, length
from ..core.rotations import about_y
from ..core.skeleton import Skeleton
from .binding import Binding
from .body import Body, Chain, Part
from .body_layout import Layout, lay_out
from .cloth import remove_cloth
from .core_bones import CoreBones
from .corrections import NO_CORRECTIONS, Corrections
from .facing import vote_on_facing
from .joint_runs import JointRun
from .limbs import find_limbs
from .neutral_pose import neutral_rotations
from .pruning import prune
from .reparenting import join_pieces
from .segments import cut_into_segments
from .symmetry import find_body_axis
from .tree import NO_PARENT, Tree
from .trunk import has_fixed_base, path_to_far_end

USUAL_FACING = 0.7  # the head start of +Z, which glTF prescribes and Blender's habit (-Y) comes to
CONVINCING = 0.5  # a facing that wins by less is reported as a guess
SOLE_THICKNESS = 0.2  # a floor further below the feet than this, in hip heights, is not where they rest
REMEMBERED_RIGS = 8


@dataclass(frozen=True)
class _Rig:
    """Equal to another that has the same content. Each request brings its own copy of a skeleton."""

    skeleton: Skeleton = field(compare=False)
    corrections: Corrections = field(compare=False)
    content: tuple[object, ...]


def understand(skeleton: Skeleton, corrections: Corrections = NO_CORRECTIONS) -> Binding:
    """The last few bindings are kept and shared, so their arrays must not be changed."""
    corrections.check(skeleton)
    arrays = skeleton.parents, skeleton.positions, skeleton.tips, skeleton.weights, skeleton.can_translate
    corrected = corrections.yaw, corrections.hips, tuple(corrections.excluded), corrections.fixed
    content = (skeleton.names, skeleton.floor, *(each.tobytes() for each in arrays), *corrected)
    return _bind(_Rig(skeleton, corrections, content))


@lru_cache(REMEMBERED_RIGS)
def _bind(rig: _Rig) -> Binding:
    skeleton, corrections = rig.skeleton, rig.corrections
    tree, yaw, is_sure = _face_forward(skeleton, corrections, _find_hidden_joints(skeleton, corrections))
    limbs = find_limbs(tree, corrections.hips)
    fixed = has_fixed_base(tree, limbs) if corrections.fixed is None else corrections.fixed
    segments, at_rest = _build_body(tree, lay_out(tree, limbs, corrections.hips, fixed))

    turns = neutral_rotations(at_rest)
    tips = at_rest.forward_kinematics(turns[None], at_rest.heads[:1]).tips[0]
    heads = tips - np.einsum("bij,bj->bi", turns, at_rest.vectors)
    lowest = tips[at_rest.soles or slice(None), 1].min()
    unit = body_unit(replace(at_rest, heads=heads, tips=tips), tree.size)
    under_hips = np.array([heads[0, 0], lowest, heads[0, 2]])
    body = replace(at_rest, heads=(heads - under_hips) / unit, tips=(tips - under_hips) / unit)

    floor = float(at_rest.tips[at_rest.soles or slice(None), 1].min())
    if body.legs and skeleton.floor is not None and not -1e-3 < (floor - skeleton.floor) / unit < SOLE_THICKNESS:
        floor = skeleton.floor + max(0.0, floor - tree.floor)
    facing = about_y(yaw)
    segments = [JointRun(segment.joints, segment.points @ facing.T) for segment in segments]
    return Binding(
        core=CoreBones(skeleton, tree.rotate(facing), body, tuple(segments), corrections.left_out(skeleton)),
        facing=facing,
        origin=facing @ np.array([under_hips[0], floor, under_hips[2]]),
        unit=unit,
        to_neutral=turns,
        is_fixed=fixed,
        facing_is_sure=is_sure or fixed,
    )


def body_unit(body: Body, size: float) -> float:
    """The hips' height; for sprawling, short-legged and legless bodies, a length that serves as well."""
    if not body.legs:
        return 0.4 * size
    leg = body.legs[0]
    span = length(body.tips[leg.upper[-1]] - body.heads[leg.upper[0]])
    return float(max(body.heads[0, 1] - body.tips[body.soles, 1].min(), 0.75 * span, 0.12 * size))


def _find_hidden_joints(skeleton: Skeleton, corrections: Corrections) -> Bools:
    """The excluded joints; but limbs are found in pairs, so one stays in the body for the sake of its twin."""
    left_out = corrections.left_out(skeleton)
    if not left_out.any():
        return left_out
    whole, unseen = understand(skeleton, replace(corrections, excluded=())).core, left_out.copy()
    for chain in (chain for chain in whole.body.chains if chain.part in (Part.LEG, Part.ARM)):
        own, twin = (whole.joints_of(*whole.bones_of_limb(each)) for each in (chain, replace(chain, side=-chain.side)))
        if left_out[own].sum() > left_out[twin].sum():
            unseen[whole.tree.descendants(own[0])] = False
    return unseen


def _face_forward(skeleton: Skeleton, corrections: Corrections, unseen: Bools) -> tuple[Tree, float, bool]:
    """The rig as one tree, turned to face +Z; the yaw that it had; and whether that is more than a guess."""
    tree = prune(skeleton, unseen, corrections.hips)
    yaw = find_body_axis(tree) if corrections.yaw is None else corrections.yaw
    tree = remove_cloth(join_pieces(tree.rotate(about_y(-yaw)), corrections.hips), corrections.hips)
    if corrections.yaw is not None:
        return tree, yaw, True
    limbs = find_limbs(tree, corrections.hips)
    if has_fixed_base(tree, limbs):  # it faces the way that it reaches
        base, *_, end = 2 * path_to_far_end(tree, limbs.trunk[0])
        votes = 5 * (tree.tips[end, 2] - tree.heads[base, 2]) / tree.size
    else:
        votes = vote_on_facing(tree, limbs)
    votes += USUAL_FACING * np.cos(yaw)
    if votes < 0:
        tree, yaw = tree.rotate(about_y(np.pi)), yaw + np.pi
    return tree, yaw, bool(abs(votes) > CONVINCING)


def _build_body(tree: Tree, layout: Layout) -> tuple[list[JointRun], Body]:
    """The rig joints behind each of the body's bones, and the body in the rig's own pose and units."""
    segments: list[JointRun] = []
    chains, parents = [], []
    owners: dict[int, int] = {}
    hips = layout.runs[0].run.joints[0]
    for labelled in layout.runs:
        first = len(segments)
        for segment in cut_into_segments(labelled, layout.plan, tree.size):
            towards_hips = tree.path(segment.joints[0], hips)
            parents.append(next((owners[joint] for joint in towards_hips if joint in owners), NO_PARENT))
            owners |= dict.fromkeys(segment.joints, len(segments))
            segments.append(segment)
        chains.append(Chain(labelled.part, tuple(range(first, len(segments))), labelled.side, labelled.rank))
    heads, tips = (np.array([segment.points[end] for segment in segments]) for end in (0, -1))
    return segments, Body(layout.plan, tuple(chains), np.array(parents, np.int64), heads, tips)
