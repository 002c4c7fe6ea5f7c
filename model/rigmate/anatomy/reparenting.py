"""Makes one body of a rig whose parts hang from helper roots, or from nothing."""

from dataclasses import replace

import numpy as np

from ..core.arrays import length
from .symmetry import find_mirror_pairs
from .tree import NO_PARENT, Tree

SUBSTANTIAL = 0.05  # a bone with this share of the skin is never a mere helper


def join_pieces(tree: Tree, hips: int | None) -> Tree:
    """One tree, without the helper bones above the body or the pieces far from it. The rig must face along Z."""
    pieces = _find_pieces(tree, hips)
    trunk = max(pieces, key=lambda piece: (hips in tree.descendants(piece), _likeness_to_a_trunk(tree, piece)))
    body = tree.descendants(trunk)
    parents = {joint: tree.parents[joint] for joint in body} | {trunk: NO_PARENT}

    # Nearest first: a shoulder before its arm, and a leg before the foot that needs it.
    strays = sorted(set(pieces) - {trunk}, key=lambda piece: (tree.gaps(body, tree.heads[piece]).min(), piece))
    for stray in strays:
        if (holder := _find_parent(tree, body, stray)) is not None:
            members = tree.descendants(stray)
            parents |= {joint: tree.parents[joint] for joint in members} | {stray: holder}
            body += members
    return replace(tree, parents=parents)


def _find_pieces(tree: Tree, hips: int | None) -> list[int]:
    """The topmost joints that are not helpers. A weightless holder of an IK foot is a helper too."""
    pieces, open_joints = [], list(tree.children[NO_PARENT])
    while open_joints:
        joint = open_joints.pop(0)
        if joint != hips and _is_helper(tree, joint):
            open_joints += tree.children[joint]
        else:
            pieces.append(joint)
    return pieces


def _is_helper(tree: Tree, joint: int) -> bool:
    children, weightless = tree.children[joint], tree.weights[joint] == 0
    if not children or tree.weights[joint] > SUBSTANTIAL:
        return False
    if weightless and len(children) == 1:
        return True
    below = tree.points(tree.descendants(joint)[1:])[:, 1]
    main = max(children, key=lambda child: (len(tree.descendants(child)), tree.reach[child]))
    rise = tree.heads[main][1] - tree.heads[joint][1]
    on_floor = tree.heads[joint][1] - below.min() < 0.3 * rise or tree.heads[joint][1] < below.min() + 0.02 * tree.size
    if weightless:
        return bool(on_floor)
    # A lamp's base is on the floor too, but nothing else of a lamp comes back down to it.
    comes_down = any(low < tree.heads[main][1] - 0.5 * rise for low in below)
    return bool(
        on_floor and rise > 0 and comes_down and any(find_mirror_pairs(tree, j) for j in tree.descendants(joint))
    )


def _likeness_to_a_trunk(tree: Tree, piece: int) -> float:
    """A trunk is large, lies in the middle, and has limbs; a leg, a cape or a rope has only the first."""
    members = tree.descendants(piece)
    off_centre = abs(np.median(tree.heads[members, 0]) - np.median(tree.heads[list(tree.parents), 0]))
    pairs = sum(bool(find_mirror_pairs(tree, joint)) for joint in members)
    is_a_limb = not pairs and off_centre > 0.05 * tree.size
    return sum(map(tree.bone_length, members)) * (0.2 if is_a_limb else 1 + 2 * min(pairs, 2))


def _find_parent(tree: Tree, body: list[int], stray: int) -> int | None:
    if (end := _find_limb_end(tree, body, stray)) is not None:
        return end
    gaps = tree.gaps(body, tree.heads[stray])
    if len(body) > 4 and gaps.min() > np.ptp(tree.points(body), axis=0).max():  # fewer say little of its size
        return None
    # A limb belongs on the trunk. Only what sits right on a limb, as a finger or a sword does, belongs to that.
    axial = np.abs(tree.heads[body, 0] - tree.heads[body[0], 0]) < 0.02 * tree.size
    on_a_limb = gaps.min() < min(0.03 * tree.size, 0.25 * gaps[axial].min())
    # Where two bones meet, the one that starts there is the holder.
    to_heads = length(tree.heads[body] - tree.heads[stray])
    return body[int(np.where(axial | on_a_limb, gaps + 1e-3 * to_heads, np.inf).argmin())]


def _find_limb_end(tree: Tree, body: list[int], stray: int) -> int | None:
    """The last bone of the limb that the stray continues, as an IK foot continues a shin."""
    ends = [joint for joint in body if not tree.children[joint]]
    gaps = length(tree.tips[ends] - tree.heads[stray])
    end = ends[int(gaps.argmin())]
    span = tree.distance(end, stray)
    socket = tree.parents[end]
    is_sided = abs(tree.tips[end, 0] - tree.heads[body[0], 0]) > 0.01 * tree.size
    if gaps.min() < 0.2 * span and is_sided:
        return end
    is_small = socket != NO_PARENT and tree.reach[stray] < 1.5 * (span + tree.distance(end, socket))
    hangs_below = tree.heads[stray][1] < tree.heads[end][1] and tree.heads[stray][1] < tree.floor + 0.2 * tree.size
    return end if is_small and gaps.min() <= (1.0 if hangs_below and is_sided else 0.3) * span else None
