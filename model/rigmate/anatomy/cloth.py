"""Tells skirts, capes and long hair from limbs, where names do not."""

import numpy as np

from .body import Part, Plan
from .body_layout import lay_out
from .joint_runs import JointRun
from .limbs import find_limbs
from .tree import NO_PARENT, Tree


def remove_cloth(tree: Tree, hips: int | None) -> Tree:
    """Drops the chains that hang like cloth, but only if a whole humanoid is left without them."""
    hanging = [start for start in _find_free_chains(tree) if _hangs_like_cloth(tree, start)]
    middle = tree.heads[tree.children[NO_PARENT][0], 0]
    holders = {tree.parents[start] for start in hanging if abs(tree.heads[start, 0] - middle) > 0.01 * tree.size}
    cloth = [start for start in hanging if tree.parents[start] in holders]  # one alone, in the middle, is a tail
    if not cloth or (bare := tree.without(cloth)).floor > tree.floor + 0.05 * tree.size:
        return tree
    if hips is not None and hips not in bare.parents:
        return tree
    layout = lay_out(bare, find_limbs(bare, hips), hips)
    return bare if layout.plan == Plan.HUMANOID and any(each.part == Part.ARM for each in layout.runs) else tree


def _find_free_chains(tree: Tree) -> list[int]:
    """The first joint of each branch that ends without branching again."""
    starts = []
    for joint in (joint for joint in tree.parents if not tree.children[joint]):
        while (parent := tree.parents[joint]) != NO_PARENT and len(tree.children[parent]) == 1:
            joint = parent
        if parent != NO_PARENT:
            starts.append(joint)
    return starts


def _hangs_like_cloth(tree: Tree, start: int) -> bool:
    """Even links in a smooth line; a leg has a foot, and an arm a shorter hand."""
    joints = tree.descendants(start)
    run = JointRun(joints, np.concatenate([tree.heads[joints], tree.tips[joints[-1:]]])).drop_empty_bones()
    if len(run) < 3 or run.length < 0.12 * tree.size or run.descent < 0.7:
        return False
    links = run.lengths[:-1] if len(run) > 3 else run.lengths  # the last tip may be a guess
    return bool(links.max() < 1.6 * links.min() and run.alignments.min() > np.cos(np.radians(25)))
