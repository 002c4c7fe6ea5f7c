"""Sets aside the joints that cannot be part of the body."""

import numpy as np

from ..core.arrays import Bools, Floats, length, unit
from ..core.skeleton import Skeleton
from .corrections import Corrections
from .names import CONTROLS, DRESSING, Hint, read_hints
from .tree import NO_PARENT, Tree

SAME_PLACE = 1e-3  # of the rig's size


def skinned_tree(skeleton: Skeleton, corrections: Corrections) -> Tree:
    """Drops controls, end markers, cloth, hair and props, unless a part of the body hangs from them."""
    hints = read_hints(skeleton.names)
    skinned = _skinned(skeleton, hints, corrections)
    parents = _past_stand_ins(skeleton, skinned)
    kept: set[int] = set()
    for joint in np.flatnonzero(skinned).tolist():
        while joint != NO_PARENT and joint not in kept:
            kept.add(joint)
            joint = parents[joint]

    total = np.nansum(skeleton.weights / len(skeleton)) or 1.0  # divided first, so that huge weights cannot overflow
    shares = skeleton.weights / len(skeleton) / total
    kept_parents = {joint: parents[joint] for joint in skeleton.order if joint in kept}
    tree = Tree(kept_parents, hints, shares, skeleton.positions, skeleton.tips.copy())
    _fill_in_tips(tree, skeleton)
    return tree


def _skinned(skeleton: Skeleton, hints: tuple[Hint, ...], corrections: Corrections) -> Bools:
    def hinted(any_of: Hint) -> Bools:
        return np.array([bool(hint & any_of) for hint in hints])

    # Where weights are unknown, all but the obvious controls count as skinned.
    named_controls = ~hinted(Hint.DEFORM) if hinted(Hint.DEFORM).sum() > 8 else hinted(CONTROLS)
    controls = np.where(np.isnan(skeleton.weights), named_controls, skeleton.weights == 0)
    allowed = ~corrections.left_out(skeleton)
    skinned = allowed & ~controls & ~hinted(DRESSING)
    points = np.concatenate([skeleton.positions[skinned], skeleton.tips[skinned]])
    if skinned.sum() < 2 or (np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max() < 1e-3 * skeleton.size:
        skinned = allowed
    if corrections.hips is not None:
        skinned[corrections.hips] = True
    return skinned


def _past_stand_ins(skeleton: Skeleton, skinned: Bools) -> list[int]:
    """Control rigs hang limbs from weightless copies of the skinned bones. Hang them from the skinned ones."""
    parents: list[int] = skeleton.parents.tolist()

    def lineage(joint: int) -> list[int]:
        line = [joint]
        while parents[line[-1]] != NO_PARENT:
            line.append(parents[line[-1]])
        return line

    directions = unit(skeleton.tips - skeleton.positions)
    stems = [name.partition("-")[2] or name for name in skeleton.names]  # ORG-spine and DEF-spine
    for copy in skeleton.order:
        if skinned[copy] or not skeleton.children[copy]:
            continue
        in_place = length(skeleton.positions - skeleton.positions[copy]) < SAME_PLACE * skeleton.size
        for original in np.flatnonzero(skinned & in_place).tolist():
            alike = directions[original] @ directions[copy] > 0.999 or stems[original] == stems[copy] != ""
            if alike:
                above_original = lineage(original)
                for child in skeleton.children[copy]:
                    if child not in above_original:
                        parents[child] = original
                break
    return parents


def _fill_in_tips(tree: Tree, skeleton: Skeleton) -> None:
    for joint in range(len(skeleton)):
        if np.isnan(tree.tips[joint, 0]):
            children = tree.children.get(joint) or list(skeleton.children[joint])
            if not tree.children.get(joint):  # an end marker tells where a bone ends; a lock of hair does not
                children = [c for c in children if not (tree.hints[c] & DRESSING and tree.weights[c])]
            tree.tips[joint] = _likely_tip(tree.heads[joint], tree.heads[children or [joint]])
        if tree.children.get(joint) == []:
            tree.tips[joint] = _without_prop(tree, joint)


def _likely_tip(head: Floats, children: Floats) -> Floats:
    """Among the children; but at the last of them if they lie in a row, as twist bones do."""
    last = children[length(children - head).argmax()]
    off_axis = length(np.cross(children - head, unit(last - head)))
    return last if off_axis.max() <= 0.05 * length(last - head) else children.mean(axis=0)


def _without_prop(tree: Tree, leaf: int) -> Floats:
    """A last bone that is longer than the three before it, and sits on a short one, is shaped by what it holds."""
    spans = length(np.diff(tree.heads[tree.ancestors(leaf)[:4]], axis=0))
    head, tip, extent = tree.heads[leaf], tree.tips[leaf], tree.bone_length(leaf)
    if len(spans) == 3 and extent > max(0.8 * spans.sum(), 4 * spans[0]):
        return head + (tip - head) * spans.mean() / 2 / extent
    return tip
