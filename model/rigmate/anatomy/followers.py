"""Decides what each joint outside the body moves with."""

from ..core.arrays import Bools, Floats, length
from ..core.skeleton import ancestors_of
from .body import Part
from .core_bones import CoreBones
from .pruning import SAME_PLACE
from .tree import NO_PARENT


def find_leaders(core: CoreBones) -> dict[int, int]:
    """The joint to which each joint is fixed, leaders first. Connected joints keep their own parents."""
    skeleton = core.skeleton
    adopted = {joint: parent for joint, parent in core.tree.parents.items() if parent != NO_PARENT}
    leaders: list[int] = skeleton.parents.tolist()
    for joint, leader in (adopted | _attach_loose_joints(core) | core.reading.accessories).items():
        if skeleton.can_translate[joint] and joint not in (leader, *ancestors_of(leaders, leader)):
            leaders[joint] = leader

    followers: dict[int, list[int]] = {}
    for joint, leader in enumerate(leaders):
        followers.setdefault(leader, []).append(joint)
    pairs = [(root, NO_PARENT) for root in followers[NO_PARENT]]
    for leader, _ in pairs:
        pairs += [(joint, leader) for joint in followers.get(leader, [])]
    return dict(pairs)


def find_copies(core: CoreBones) -> dict[int, int]:
    """Bones that double a core bone, for IK, FK or the skin, and the core joint that each doubles."""
    tree, originals = core.tree, [joint for joint in core.bone_of if core.tree.bone_length(joint)]
    heads, tips = tree.heads[originals], tree.tips[originals]

    def at(points: Floats, point: Floats) -> Bools:
        return length(points - point) < SAME_PLACE * tree.size

    palms = [core.palm_of(chain) for chain in core.body.chains if chain.part == Part.HAND]
    copies = {joint: wrist for wrist, *others in filter(None, palms) for joint in others}
    for joint in core.hosts:
        if joint in core.bone_of or core.excluded[joint]:
            continue
        head, tip = tree.heads[joint], tree.tips[joint]
        same = (at(heads, head) & at(tips, tip)) | (at(heads, tip) & at(tips, head))
        if not same.any() and (above := copies.get(int(core.skeleton.parents[joint]))) is not None:
            same = at(heads, head) & [tree.parents[original] == above for original in originals]
        if same.any():
            copies[joint] = originals[int(same.argmax())]
    return copies


def _attach_loose_joints(core: CoreBones) -> dict[int, int]:
    """Off the body, an IK target goes with the hand or foot that it sits on, and a bone with skin with what is near."""
    skeleton, tree = core.skeleton, core.tree
    ends = core.joints_of(*(b for c in core.body.chains if c.part in (Part.HAND, Part.FOOT) for b in c.bones))
    members = list(tree.parents)
    roots = skeleton.ancestors(core.hips)
    loose: dict[int, int] = {}
    for joint in skeleton.order:
        parent = int(skeleton.parents[joint])
        if joint in core.hosts or joint in roots or joint in core.reading.accessories:
            continue
        has_skin = tree.weights[joint] > 0
        if not (has_skin or core.excluded[joint]) and ends and not (parent != NO_PARENT and tree.weights[parent] > 0):
            gaps = length(tree.heads[ends] - tree.heads[joint])
            if gaps.min() < 0.01 * tree.size:
                loose[joint] = ends[int(gaps.argmin())]
        elif (has_skin or core.excluded[joint]) and loose.keys().isdisjoint(skeleton.ancestors(joint)):
            gaps = tree.gaps(members, tree.heads[joint])
            if gaps.min() < 0.15 * tree.size:
                loose[joint] = members[int(gaps.argmin())]
    return loose
