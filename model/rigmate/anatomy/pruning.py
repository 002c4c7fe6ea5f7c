"""Sets aside the joints that cannot be part of the body."""

from itertools import pairwise

import numpy as np

from ..core.arrays import Bools, Floats, cross, length, unit
from ..core.skeleton import Skeleton, ancestors_of
from .name_hints import ACCESSORIES, CONTROLS, Hint, read_hints, read_stems
from .tree import NO_PARENT, Tree

SAME_PLACE = 1e-3  # of the rig's size


def prune(skeleton: Skeleton, unseen: Bools, needed: list[int]) -> Tree:
    """Drops the controls and end markers, which move no skin, unless a joint that does hangs from them."""
    names = [alias or name for alias, name in zip(skeleton.aliases, skeleton.names, strict=True)]
    hints = read_hints(names)
    skeleton = _drop_false_tips(skeleton)
    skinned = _find_skinned(skeleton, hints, ~unseen)
    skinned[needed] = True
    parents = _reparent_to_skinned(skeleton, skinned)
    kept: set[int] = set()
    for joint in np.flatnonzero(skinned).tolist():
        while joint != NO_PARENT and joint not in kept:
            kept.add(joint)
            joint = parents[joint]

    total = np.nansum(skeleton.weights / len(skeleton)) or 1.0  # divided first, so that huge weights cannot overflow
    shares = skeleton.weights / len(skeleton) / total
    kept_parents = {joint: parents[joint] for joint in skeleton.order if joint in kept}
    tree = Tree(kept_parents, hints, read_stems(names), shares, skeleton.positions, skeleton.tips.copy())
    _fill_in_tips(tree, skeleton)
    return tree


def _drop_false_tips(skeleton: Skeleton) -> Skeleton:
    """Importers invent tails, along whatever axis the file had. They show by not pointing at their only children."""
    links = np.array([(joint, *below) for joint, below in enumerate(skeleton.children) if len(below) == 1], int)
    upper, lower = links.reshape(-1, 2).T
    bones, onward = (
        skeleton.tips[upper] - skeleton.positions[upper],
        skeleton.positions[lower] - skeleton.positions[upper],
    )
    tells = (length(onward) > 0.02 * skeleton.size) & ~np.isnan(bones[:, 0]) & (skeleton.weights[upper] != 0)
    is_astray = (unit(bones) * unit(onward)).sum(axis=1)[tells] < 0.5
    if is_astray.sum() < max(3, 0.35 * len(is_astray)) or not np.ptp(skeleton.positions, axis=0).any():
        return skeleton
    return Skeleton(skeleton.names, skeleton.parents, skeleton.positions, None, skeleton.weights)


def _find_skinned(skeleton: Skeleton, hints: tuple[Hint, ...], allowed: Bools) -> Bools:
    def has_hint(any_of: Hint) -> Bools:
        return np.array([bool(hint & any_of) for hint in hints])

    # Where weights are unknown, all but the obvious controls count as skinned.
    marks_its_deform_bones = min(has_hint(Hint.DEFORM).sum(), has_hint(CONTROLS).sum()) > 8
    named_controls = ~has_hint(Hint.DEFORM) if marks_its_deform_bones else has_hint(CONTROLS)
    controls = np.where(np.isnan(skeleton.weights), named_controls, skeleton.weights == 0)
    skinned = allowed & ~controls
    points = np.concatenate([skeleton.positions[skinned], skeleton.tips[skinned]])
    if skinned.sum() < 2 or (np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max() < 1e-3 * skeleton.size:
        skinned = allowed
    return skinned


def _reparent_to_skinned(skeleton: Skeleton, skinned: Bools) -> list[int]:
    """Control rigs hang limbs from weightless copies of the skinned bones. Hang them from the skinned ones."""
    parents: list[int] = skeleton.parents.tolist()

    def lineage(joint: int) -> list[int]:
        return [joint, *ancestors_of(parents, joint)]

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
                children = [c for c in children if not (tree.hints[c] & ACCESSORIES and tree.weights[c])]
            tree.tips[joint] = _likely_tip(tree.heads[joint], tree.heads[children or [joint]])
        match tree.children.get(joint):
            case []:
                tree.tips[joint] = _shorten_prop_tip(tree, joint)
            case [child] if tree.bone_length(joint) > 1.3 * tree.distance(joint, child) and _points_at(
                tree, joint, child
            ):
                tree.tips[joint] = tree.heads[child]  # it would reach through the floor


def _points_at(tree: Tree, joint: int, other: int) -> bool:
    return bool(unit(tree.tips[joint] - tree.heads[joint]) @ unit(tree.heads[other] - tree.heads[joint]) > 0.99)


def _likely_tip(head: Floats, children: Floats) -> Floats:
    """Among the children; but at the last of them if they lie in a row, as twist bones do."""
    if len(children) == 1:
        return children[0]
    last = children[length(children - head).argmax()]
    off_axis = length(cross(children - head, unit(last - head)))
    return last if off_axis.max() <= 0.05 * length(last - head) else children.mean(axis=0)


def _shorten_prop_tip(tree: Tree, leaf: int) -> Floats:
    """A last bone that is longer than the three before it, and sits on a short one, is shaped by what it holds."""
    spans = [tree.distance(*pair) for pair in pairwise(tree.ancestors(leaf)[:4])]
    head, tip, extent = tree.heads[leaf], tree.tips[leaf], tree.bone_length(leaf)
    if len(spans) == 3 and extent > max(0.8 * sum(spans), 4 * spans[0]):
        return head + (tip - head) * sum(spans) / 6 / extent
    return tip
