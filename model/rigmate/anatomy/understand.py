"""From a skeleton to its canonical body."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ..core.arrays import UP, Floats, length, unit
from ..core.rest_poses import is_no_pose
from ..core.rotations import about_y
from ..core.skeleton import Skeleton
from .binding import Binding
from .body import Body, Chain
from .body_layout import Layout, lay_out
from .core_bones import CoreBones
from .corrections import NO_CORRECTIONS, Corrections
from .doubts import Topic
from .joint_runs import JointRun
from .neutral_pose import neutral_rotations
from .orientation import Up, View, find_up
from .pruning import prune
from .reading import Reading, read
from .segments import cut_into_segments
from .stance import Stance, find_floor, find_kept_up
from .tree import NO_PARENT, Tree

SOLE_THICKNESS = 0.2  # a floor further below the feet than this, in hip heights, is not where they rest
GIVEN_SOLE_THICKNESS = 0.03  # an animator who sets the floor means it
REMEMBERED_RIGS = 8


@dataclass(frozen=True)
class _Rig:
    """Equal to another that has the same content. Each request brings its own copy of a skeleton."""

    stance: Stance = field(compare=False)
    corrections: Corrections = field(compare=False)
    kept_up: tuple[float, ...]
    floor: float | None
    content: tuple[object, ...]


def understand(skeleton: Skeleton, corrections: Corrections = NO_CORRECTIONS) -> Binding:
    """From its rest pose or, if that is no pose of the body, from one of its others.

    The last few bindings are kept and shared, so their arrays must not be changed.
    """
    corrections.check(skeleton)
    if (poses := skeleton.poses) is None or not len(poses):
        return _understand_at(Stance.at_rest(skeleton), skeleton, corrections)
    if not is_no_pose(skeleton, poses):
        at_rest = _understand_at(Stance.at_rest(skeleton), skeleton, corrections)
        if all(doubt.topic != Topic.POSE for doubt in at_rest.doubts):
            return at_rest
    return _understand_at(Stance.among(skeleton, poses), skeleton, corrections)


def _understand_at(stance: Stance, skeleton: Skeleton, corrections: Corrections) -> Binding:
    posed, turns = stance.skeleton, np.zeros(0) if stance.turns is None else stance.turns
    arrays = [posed.parents, posed.positions, posed.tips, posed.weights, posed.can_translate, turns]
    arrays += posed.hulls, posed.can_swing
    content = (posed.names, posed.aliases, *(each.tobytes() for each in arrays), repr(corrections))
    floor = find_floor(skeleton, stance) if corrections.floor is None else corrections.floor
    return _bind(_Rig(stance, corrections, tuple(find_kept_up(skeleton, stance)), floor, content))


@lru_cache(REMEMBERED_RIGS)
def _bind(rig: _Rig) -> Binding:
    stance, reading = _stand_and_read(rig.stance, rig.corrections, np.array(rig.kept_up))
    stance = replace(stance, skeleton=stance.skeleton.replace(floor=rig.floor))
    skeleton, tree = stance.skeleton, reading.tree
    segments, at_rest = _build_body(tree, lay_out(reading))

    turns = neutral_rotations(at_rest)
    tips = at_rest.forward_kinematics(turns[None], at_rest.heads[:1]).tips[0]
    heads = tips - np.einsum("bij,bj->bi", turns, at_rest.vectors)
    lowest = tips[at_rest.soles or slice(None), 1].min()
    scale = body_unit(replace(at_rest, heads=heads, tips=tips), tree.size)
    under_hips = np.array([heads[0, 0], lowest, heads[0, 2]])
    body = replace(at_rest, heads=(heads - under_hips) / scale, tips=(tips - under_hips) / scale)

    floor = float(at_rest.tips[at_rest.soles or slice(None), 1].min())
    is_given = rig.corrections.floor is not None
    sole = GIVEN_SOLE_THICKNESS if is_given else SOLE_THICKNESS
    if rig.floor is not None and (body.legs or is_given) and not -1e-3 < (floor - rig.floor) / scale < sole:
        floor = rig.floor + min(max(0.0, floor - tree.floor), SOLE_THICKNESS * scale)
    facing = about_y(reading.yaw)
    segments = [JointRun(segment.joints, segment.points @ facing.T) for segment in segments]
    excluded = rig.corrections.left_out(skeleton)
    return Binding(
        core=CoreBones(skeleton, tree.rotate(facing), body, tuple(segments), excluded, reading),
        stance=stance,
        facing=facing,
        origin=facing @ np.array([under_hips[0], floor, under_hips[2]]),
        unit=scale,
        to_neutral=turns,
    )


def body_unit(body: Body, size: float) -> float:
    """The hips' height; for sprawling, short-legged and legless bodies, a length that serves as well."""
    if not body.legs:
        return 0.4 * size
    leg = body.legs[0]
    span = length(body.tips[leg.upper[-1]] - body.heads[leg.upper[0]])
    return float(max(body.heads[0, 1] - body.tips[body.soles, 1].min(), 0.75 * span, 0.12 * size))


def _stand_and_read(stance: Stance, corrections: Corrections, kept_up: Floats) -> tuple[Stance, Reading]:
    def prune_at(stance: Stance) -> Tree:
        left_out = corrections.left_out(stance.skeleton)
        return prune(stance.skeleton, left_out, [joint for joint in corrections.named_joints if not left_out[joint]])

    view = View.of(tree := prune_at(stance))
    up = find_up(tree, view, kept_up) if corrections.up is None else Up(unit(np.array(corrections.up, float)), 1, True)
    if not np.allclose(up.direction, UP):
        stance = stance.stand_up(up.direction)
        view = View.of(prune_at(stance))
    return stance, read(stance.skeleton, view, corrections, up)


def _build_body(tree: Tree, layout: Layout) -> tuple[list[JointRun], Body]:
    """The rig joints behind each of the body's bones, and the body in the rig's own pose and units."""
    segments: list[JointRun] = []
    chains, parents = [], []
    owners: dict[int, int] = {}
    hips = layout.runs[0].run.joints[0]
    for labelled in layout.runs:
        first = len(segments)
        for segment in cut_into_segments(labelled, layout.plan, tree.size):
            towards_hips = [] if labelled.holder is None else tree.path(labelled.holder, hips)
            holder = next((owners[joint] for joint in towards_hips if joint in owners), NO_PARENT)
            parents.append(len(segments) - 1 if len(segments) > first or labelled.holder is None else holder)
            segments.append(segment.without_missing_joints())
            owners |= dict.fromkeys(segments[-1].joints, len(segments) - 1)
        chains.append(Chain(labelled.part, tuple(range(first, len(segments))), labelled.side, labelled.rank))
    heads, tips = (np.array([segment.points[end] for segment in segments]) for end in (0, -1))
    return segments, Body(layout.plan, tuple(chains), np.array(parents, np.int64), heads, tips)
