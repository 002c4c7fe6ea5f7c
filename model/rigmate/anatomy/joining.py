"""Makes one body of a rig whose parts hang from helper roots, or from nothing."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Bools, Floats, length
from .tree import NO_PARENT, Tree


def joined(tree: Tree, weightless: Bools) -> Tree:
    """One tree, without the helper bones above the body. The rig must face along Z."""
    pieces = _pieces(tree, weightless)
    parents = {joint: tree.parents[joint] for piece in pieces for joint in tree.descendants(piece)}
    trunk, *strays = sorted(pieces, key=lambda piece: -sum(map(tree.bone_length, tree.descendants(piece))))
    parents[trunk] = NO_PARENT
    body = tree.descendants(trunk)
    middle = tree.heads[trunk][0]
    for stray in sorted(strays, key=lambda piece: -tree.heads[piece][1]):  # legs before the feet that need them
        end = _end_that_reaches(tree, body, stray)
        axial = [joint for joint in body if abs(tree.heads[joint][0] - middle) < 0.02 * tree.size]
        parents[stray] = axial[int(_gaps(tree, axial, tree.heads[stray]).argmin())] if end is None else end
        body += tree.descendants(stray)
    return replace(tree, parents=parents)


def _pieces(tree: Tree, weightless: Bools) -> list[int]:
    """The topmost joints that are not helpers. A weightless holder of an IK foot is a helper too."""
    pieces, open_joints = [], list(tree.children[NO_PARENT])
    while open_joints:
        joint = open_joints.pop(0)
        if _is_helper(tree, joint, bool(weightless[joint])):
            open_joints += tree.children[joint]
        else:
            pieces.append(joint)
    return pieces


def _is_helper(tree: Tree, joint: int, weightless: bool) -> bool:
    children = tree.children[joint]
    if not children:
        return False
    if weightless and len(children) == 1:
        return True
    below = tree.points(tree.descendants(joint)[1:])[:, 1]
    main = max(children, key=lambda child: (len(tree.descendants(child)), tree.reach[child]))
    rise = tree.heads[main][1] - tree.heads[joint][1]
    on_floor = tree.heads[joint][1] - below.min() < 0.3 * rise or tree.heads[joint][1] < below.min() + 0.02 * tree.size
    # A lamp's base is on the floor too, but nothing else of a lamp comes back down to it.
    return bool(on_floor and (weightless or (rise > 0 and below.min() < tree.heads[main][1] - 0.5 * rise)))


def _end_that_reaches(tree: Tree, body: list[int], stray: int) -> int | None:
    """The last bone of the limb that the stray continues, as an IK foot continues a shin."""
    ends = [joint for joint in body if not tree.children[joint]]
    gaps = length(tree.tips[ends] - tree.heads[stray])
    end = ends[int(gaps.argmin())]
    span = tree.distance(end, stray)
    socket = tree.parents[end]
    is_small = socket != NO_PARENT and tree.reach[stray] < 1.5 * (span + tree.distance(end, socket))
    hangs_below = tree.heads[stray][1] < tree.heads[end][1] and tree.heads[stray][1] < tree.floor + 0.2 * tree.size
    return end if is_small and gaps.min() <= (1.0 if hangs_below else 0.3) * span else None


def _gaps(tree: Tree, joints: list[int], point: Floats) -> Floats:
    """Distances from a point to the joints' bones."""
    heads, bones = tree.heads[joints], tree.tips[joints] - tree.heads[joints]
    along = ((point - heads) * bones).sum(1) / np.maximum((bones * bones).sum(1), 1e-30)
    return length(heads + np.clip(along, 0, 1)[:, None] * bones - point)
