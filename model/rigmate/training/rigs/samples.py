"""Draws the labeller's training rigs: a body, what it wears, its pose, its rigging, and what a file kept of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...anatomy.kinds import LIMBS, Kind
from ...anatomy.labeller.features import Features
from ...anatomy.labeller.network import AXES
from ...anatomy.pruning import prune
from ...anatomy.tree import NO_PARENT, Tree
from ...core.arrays import Floats, Ints
from ...core.rotations import about_y, from_vectors
from . import extras, poses, rigging
from .bodies import make_body
from .labelled import NO_TIP, Bone, Dice, LabelledRig

Change = Callable[[LabelledRig, Dice], object]
NO_LABEL = -100
FROM_THE_CORPUS, UNPOSED = 0.36, 0.045
NAMED_CLOTH, RELINKED = 0.05, 0.6
MOST_JOINTS = 168
QUARTER_TURNS = Rotation.create_group("O").as_matrix().round()
Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])

# Each change with its chance, in the order in which they are made.
OF_MADE_UP_RIGS: dict[Change, float] = {
    extras.add_fingers: 0.4,
    extras.add_toes: 0.1,
    rigging.add_centre: 0.22,
    rigging.start_at_the_tail: 0.12,
    rigging.add_root: 0.45,
}
OF_THE_CORPUS: dict[Change, float] = {
    poses.reshape: 0.65,
    poses.stretch_parts: 0.5,
    extras.add_fingers: 0.08,
    rigging.add_root: 0.08,
}
OF_CREATURES: dict[Change, float] = {
    poses.merge_bones: 0.15,
    extras.add_face: 0.22,
    extras.add_ears: 0.2,
    extras.add_antlers: 0.12,
    extras.add_hair: 0.12,
    extras.add_cape: 0.09,
    extras.add_skirt: 0.1,
    extras.add_flesh: 0.28,
    extras.add_weapon: 0.16,
    extras.add_shield: 0.08,
    poses.lift_legs: 0.1,
    poses.stride: 0.17,
    poses.remove_arm: 0.09,
    poses.remove_hand: 0.05,
    poses.remove_leg: 0.04,
    rigging.add_twist_bones: 0.17,
    rigging.hang_paws_from_targets: 0.13,
    rigging.add_controls: 0.12,
    rigging.keep_deform_bones: 0.11,
}
OF_ALL: dict[Change, float] = {
    rigging.add_end_markers: 0.2,
    rigging.flatten: 0.22,
    rigging.add_helper_under_floor: 0.08,
    rigging.add_far_helpers: 0.07,
    rigging.add_scenery: 0.03,
    rigging.add_neighbour: 0.03,
}


@dataclass(frozen=True, eq=False)
class Sample:
    """
    kinds, holders  (N,) the holders as rows of the features
    up, forward     indices into `AXES`; NO_LABEL for a rig that is in no pose
    """

    features: Features
    kinds: Ints
    holders: Ints
    up: int
    forward: int
    is_fixed: bool


def draw_rig(corpus: Sequence[Sequence[LabelledRig]], dice: Dice) -> LabelledRig:
    """`corpus` holds the rigs of each family."""
    if corpus and dice.chance(FROM_THE_CORPUS):
        rig = dice.choice(dice.choice(corpus)).copy()
        _apply(OF_THE_CORPUS, rig, dice)
    else:
        rig = make_body(dice)
        _apply(OF_MADE_UP_RIGS if len(rig.bones) > 2 else {}, rig, dice)
        _weigh(rig, dice)
    if dice.chance(0.88):  # the others stay as plain as most rigs are
        _apply(OF_ALL if rig.is_fixed else OF_CREATURES | OF_ALL, rig, dice)
    tops = [bone for bone in rig.bones if bone.parent is None and bone.kind != Kind.HELPER]
    if dice.chance(UNPOSED) and rig.of_kind(*LIMBS) and len(tops) < 2:
        poses.lay_along_own_axes(rig, dice)
    if rig.is_fixed or rig.of_kind(Kind.TAIL, *LIMBS):  # without its names, a blob is as good as a plant
        _blur_names(rig, dice)
    if dice.chance(NAMED_CLOTH):
        extras.name_as_cloth(rig, dice)
    if dice.chance(0.3):
        for bone in rig.bones:
            bone.weight = math.nan
    if dice.chance(0.55):
        rigging.take_tips_from_skin(rig, dice)
    elif dice.chance(0.15):
        for bone in rig.bones:
            bone.tip = NO_TIP
    if dice.chance(0.2):  # placed by hand, without a mirror
        for bone in rig.bones:
            bone.head = bone.head + dice.vector(0.004)
    return rig


def draw_samples(corpus: Sequence[Sequence[LabelledRig]], dice: Dice) -> list[Sample]:
    """One rig as it stands, turned, and with its loose pieces joined. None if it is too large to be worth its time."""
    rig = draw_rig(corpus, dice)
    if len({tuple(bone.head) for bone in rig.bones}) < 2:
        return []
    tree = prune(rig.to_skeleton(), np.zeros(len(rig.bones), bool), [])
    if len(tree.parents) > MOST_JOINTS:
        return []
    turns = [np.eye(3)]
    if dice.chance(0.75):
        sideways, over = about_y(dice.choice([-1, 1]) * np.pi / 2), np.diag(dice.choice([(1, -1, -1), (-1, -1, 1)]))
        z_up = Z_UP @ about_y(dice.choice([0, 0, 0, 1, 2, 3]) * np.pi / 2)
        turns += dice.choices([about_y(np.pi), sideways, over, z_up, dice.choice(QUARTER_TURNS)], [3.5, 1, 2.5, 1.5, 2])
    samples = [_label(rig, tree, turn, dice) for turn in turns]
    if not _is_in_one_piece(rig) and dice.chance(RELINKED) and len((joined := _join(tree, samples[0])).parents) > 1:
        samples.append(_label(rig, joined, about_y(np.pi * dice.chance(0.35)), dice))
    return samples


def _is_in_one_piece(rig: LabelledRig) -> bool:
    return (
        sum(not bone.parent or bone.parent.kind == Kind.HELPER for bone in rig.bones if bone.kind != Kind.HELPER) == 1
    )


def _join(tree: Tree, sample: Sample) -> Tree:
    """As the reader shows it to the labeller for a second look: without helpers, and with each joint on its holder."""
    joints = sample.features.joints
    holders = {joint: joints[row] for joint, row in zip(joints, sample.holders, strict=True) if row != NO_LABEL}
    parents = {}
    for joint, holder in holders.items():
        parents[joint] = holder if holder != joint and holder in holders else NO_PARENT
    return replace(tree, parents=parents)


def _label(rig: LabelledRig, tree: Tree, turn: Floats, dice: Dice) -> Sample:
    tilt = from_vectors(dice.vector(0.12) * [1, 2, 0.4]) if dice.chance(0.15) else np.eye(3)
    features = Features.of((tree.mirror() if dice.chance(0.5) else tree).rotate(turn @ tilt))
    rows: dict[Bone | None, int] = {rig.bones[joint]: row for row, joint in enumerate(features.joints)}
    bones, holders = [rig.bones[joint] for joint in features.joints], []
    for bone in bones:
        holder = bone.holder
        while holder and holder not in rows:
            holder = holder.holder
        holders.append(NO_LABEL if bone.kind == Kind.HELPER else rows[holder or bone])
    up, forward = (NO_LABEL if rig.poses else int((AXES @ turn[:, axis]).argmax()) for axis in (1, 2))
    return Sample(features, np.array([bone.kind for bone in bones]), np.array(holders), up, forward, rig.is_fixed)


def _apply(changes: dict[Change, float], rig: LabelledRig, dice: Dice) -> None:
    for change, chance in changes.items():
        if dice.chance(chance):
            change(rig, dice)


def _weigh(rig: LabelledRig, dice: Dice) -> None:
    """A weight counts vertices, and a head has the most. Some bones of the body have none."""
    if dice.chance(0.8):
        for bone in rig.bones:
            bone.weight *= dice.lognormvariate(1.3 * (bone.kind == Kind.HEAD), 0.7) * (0.5 + 5 * bone.length)
            if bone.twin:
                bone.twin.weight = bone.weight
    holders = {bone.holder for bone in rig.bones if bone.kind != Kind.DETAIL}
    for bone in dice.sample(rig.bones, min(len(rig.bones), 3)) if dice.chance(0.2) else []:
        if bone.holder and bone in holders:
            bone.weight = (bone.twin or bone).weight = 0


def _blur_names(rig: LabelledRig, dice: Dice) -> None:
    """No names; names in an unknown language; some unknown or misleading words; or left and right swapped."""
    names = [bone.name for bone in rig.bones]
    if dice.chance(0.38):
        names = [f"Bone.{number:03}" if len(names) % 5 else "" for number in range(len(names))]
    elif dice.chance(0.45):
        share = 1 if dice.chance(0.25) else 0.15
        stems = sorted({name.rstrip(".LR0123456789") for name in names})
        others = {stem: f"zz{stem[::-1]}zz" for stem in stems if dice.chance(share)}
        others |= {stem: dice.choice(stems) for stem in stems if dice.chance(0.03)}
        names = [others.get(stem := name.rstrip(".LR0123456789"), stem) + name[len(stem) :] for name in names]
    if dice.chance(0.05):
        names = [name.replace(".L", ".*").replace(".R", ".L").replace(".*", ".R") for name in names]
    for bone, name in zip(rig.bones, names, strict=True):
        bone.name = name
