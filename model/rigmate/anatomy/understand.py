"""From a skeleton to its canonical body."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..core.arrays import Floats, length
from ..core.rotations import about_y
from ..core.skeleton import Skeleton
from .binding import Binding
from .body import Body, Chain, Part, Plan
from .facing import forwardness
from .joining import joined
from .layout import Layout, lay_out
from .limbs import Run, find_limbs
from .stance import neutral_rotations
from .symmetry import body_axis
from .tree import NO_PARENT, Tree, skinned_tree

USUAL_FACING = 0.4  # the head start of +Z, which glTF prescribes and Blender's habit (-Y) comes to
SOLE_THICKNESS = 0.2  # a floor further below the feet than this, in hip heights, is not where they rest


def understand(skeleton: Skeleton) -> Binding:
    tree, yaw = _facing_forward(skeleton)
    layout = lay_out(tree, find_limbs(tree))
    segments, at_rest = _body_at_rest(tree, layout)

    turns = neutral_rotations(at_rest)
    tips = at_rest.posed(turns[None], at_rest.heads[:1]).tips[0]
    heads = tips - np.einsum("bij,bj->bi", turns, at_rest.vectors)
    lowest = tips[at_rest.soles or slice(None), 1].min()
    unit = body_unit(replace(at_rest, heads=heads, tips=tips), tree.size)
    under_hips = np.array([heads[0, 0], lowest, heads[0, 2]])
    body = replace(at_rest, heads=(heads - under_hips) / unit, tips=(tips - under_hips) / unit)

    floor = float(at_rest.tips[at_rest.soles or slice(None), 1].min())
    if body.legs and skeleton.floor is not None and not -1e-3 < (floor - skeleton.floor) / unit < SOLE_THICKNESS:
        floor = skeleton.floor + max(0.0, floor - tree.floor)
    facing = about_y(yaw)
    return Binding(
        skeleton=skeleton,
        body=body,
        segments=tuple(Run(segment.joints, segment.points @ facing.T) for segment in segments),
        parents=tree.parents,
        facing=facing,
        origin=facing @ np.array([under_hips[0], floor, under_hips[2]]),
        unit=unit,
        to_neutral=turns,
    )


def body_unit(body: Body, size: float) -> float:
    """The hips' height; for sprawling, short-legged and legless bodies, a length that serves as well."""
    if not body.legs:
        return 0.4 * size
    leg = body.legs[0]
    span = length(body.tips[leg.upper[-1]] - body.heads[leg.upper[0]])
    return float(max(body.heads[0, 1] - body.tips[body.soles, 1].min(), 0.75 * span, 0.12 * size))


def _facing_forward(skeleton: Skeleton) -> tuple[Tree, float]:
    """The rig as one tree, turned to face +Z, and the yaw that it had."""
    tree = skinned_tree(skeleton)
    yaw = body_axis(tree)
    tree = joined(tree.turned(about_y(-yaw)), weightless=skeleton.weights == 0)
    if forwardness(tree, find_limbs(tree)) + USUAL_FACING * np.cos(yaw) < 0:
        return tree.turned(about_y(np.pi)), yaw + np.pi
    return tree, yaw


def _body_at_rest(tree: Tree, layout: Layout) -> tuple[list[Run], Body]:
    """The rig joints behind each of the body's bones, and the body in the rig's own pose and units."""
    segments: list[Run] = []
    chains, parents = [], []
    owners: dict[int, int] = {}
    hips = layout.runs[0].run.joints[0]
    for labelled in layout.runs:
        first = len(segments)
        for segment in _merged(labelled.run, _most_bones(labelled.part, layout.plan)):
            towards_hips = tree.path(segment.joints[0], hips)
            parents.append(next((owners[joint] for joint in towards_hips if joint in owners), NO_PARENT))
            owners |= dict.fromkeys(segment.joints, len(segments))
            segments.append(segment)
        chains.append(Chain(labelled.part, tuple(range(first, len(segments))), labelled.side, labelled.rank))
    heads, tips = (np.array([segment.points[end] for segment in segments]) for end in (0, -1))
    return segments, Body(layout.plan, tuple(chains), np.array(parents), heads, tips)


def _most_bones(part: Part, plan: Plan) -> int:
    """Each bone costs the network a column of tokens, so it gets no more than the motion needs."""
    special = {
        Plan.HUMANOID: {Part.SPINE: 2, Part.NECK: 1, Part.TAIL: 2, Part.LEG: 2, Part.FOOT: 2, Part.ARM: 2},
        Plan.MANY_LEGS: {Part.SPINE: 2, Part.NECK: 1, Part.TAIL: 2, Part.LEG: 2},
        Plan.LEGLESS: {Part.SPINE: 4, Part.TAIL: 7},
    }
    usual = {Part.SPINE: 3, Part.NECK: 2, Part.TAIL: 3, Part.LEG: 3, Part.ARM: 3}
    return (usual | special.get(plan, {})).get(part, 1)


def _merged(run: Run, most: int) -> list[Run]:
    """The run cut into at most so many stretches of about equal length."""
    if len(run) <= most:
        return [run[i : i + 1] for i in range(len(run))]
    along: Floats = np.concatenate([[0], np.cumsum(run.lengths)])
    cuts = [0]
    for stretch in range(1, most):
        choices = np.arange(cuts[-1] + 1, len(run) - (most - stretch) + 1)
        cuts.append(int(choices[np.abs(along[choices] - along[-1] * stretch / most).argmin()]))
    return [run[start:stop] for start, stop in pairwise([*cuts, len(run)])]
