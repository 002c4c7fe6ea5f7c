"""The habits of riggers and the losses of exporters, which change a rig but not its body."""

import numpy as np

from ...anatomy.kinds import LIMBS, Kind
from ...core.arrays import UP, unit
from .labelled import NO_TIP, Bone, Dice, LabelledRig, curve, divide, transform, xyz

ROOTS = "root|root|master|armature|main|reference|base|bone"


def add_root(rig: LabelledRig, dice: Dice) -> Bone:
    """On the floor, or at the body's top bone."""
    top = next(bone for bone in rig.bones if bone.parent is None)
    at_top = dice.chance(0.2) and not rig.is_fixed
    place = top.head if at_top else np.zeros(3)
    root = _add_helper(rig, dice.words(ROOTS), None, curve(place, dice.choice([UP, xyz(0, 0, -1)]), [0.2]), 0.85, dice)
    root.weight *= not (at_top or rig.is_fixed)
    for bone in rig.bones[:-1]:
        bone.parent = bone.parent or root
    return root


def add_centre(rig: LabelledRig, dice: Dice) -> None:
    """A bone from which the pelvis and the spine both hang, or the front and the rear of an animal."""
    tops = [bone for bone in rig.of_kind(Kind.TRUNK) if bone.holder is None]
    line = tops[:1]
    while line and (onward := [bone for bone in rig.held_by(line[-1]) if bone.kind == Kind.TRUNK]):
        line.append(onward[0])
    if len(line) < 2 or rig.is_fixed:
        return
    place, above = dice.choice([1, 1, dice.randint(1, len(line) - 1)]), line[0].parent
    holder = line[place]
    if dice.chance(0.6):
        (holder,) = rig.add(Kind.TRUNK, dice.words("cog|hip|body|root|centre"), None, curve(holder.head, UP, [0.05]))
        line[place].parent = line[place].holder = holder
    holder.parent, holder.holder = above, None
    for bone in line[place - 1 :: -1]:
        bone.parent, bone.holder, bone.head, bone.tip, holder = holder, holder, bone.tip, bone.head, bone


def start_at_the_tail(rig: LabelledRig, dice: Dice) -> None:
    """The first bones of the tail are the first of the spine."""
    for tail in rig.limbs(Kind.TAIL)[:1]:
        hips, turned = tail[0].holder, tail[: dice.choice([1, 1, 2, len(tail)])]
        if hips and not hips.holder and not rig.is_fixed:
            for bone, before in zip(turned, [hips, *turned], strict=False):
                bone.head, bone.tip = bone.tip, bone.head
                bone.parent, before.parent, before.holder, bone.holder = before.parent, bone, bone, None


def add_twist_bones(rig: LabelledRig, dice: Dice) -> None:
    """In the limb's line, or beside it."""
    is_in_line, is_named = dice.chance(0.55), dice.chance(0.6)
    for limb in rig.limbs(Kind.LEG, Kind.ARM):
        longest = sorted(limb, key=lambda bone: -round(bone.length, 4))
        for bone in longest[: 2 if len(limb) < 5 or len(rig.bones) % 2 else 3] if len(limb) > 2 else []:
            name, middle, held = f"{'twist_' * is_named}{bone.name}.001", bone.head + bone.vector / 2, rig.held_by(bone)
            twist = Bone(name, bone.kind if is_in_line else Kind.DETAIL, middle, bone.tip, bone.weight or 1, bone, bone)
            rig.bones.append(twist)
            if is_in_line:
                bone.tip = middle
                for child in held:
                    child.holder, child.parent = twist, twist if child.parent is bone else child.parent


def add_end_markers(rig: LabelledRig, dice: Dice) -> None:
    """At the tips; or along one axis, where an exporter knew no better."""
    parents, word = {bone.parent for bone in rig.bones}, dice.words("end|end|nub|tip|leaf")
    axis, weight = dice.choice([UP, -UP, np.array([0.0, 0, 1])]) if dice.chance(0.2) else None, float(dice.chance(0.15))
    for bone in [bone for bone in rig.bones if bone not in parents]:
        place = bone.tip if axis is None else bone.head + bone.length * axis
        kind = (
            Kind.DETAIL
            if bone.kind in (Kind.HEAD, Kind.TRUNK) or (rig.held_by(bone) and bone.kind in LIMBS)
            else bone.kind
        )
        holder = None if kind == Kind.HELPER else bone
        rig.bones.append(
            Bone(f"{bone.name}_{word}", kind, place, 1.3 * place - 0.3 * bone.head, weight * bone.weight, bone, holder)
        )


def hang_paws_from_targets(rig: LabelledRig, dice: Dice) -> None:
    """Feet, or hands too, hang from the root, with or without an IK target between."""
    root = next((bone for bone in rig.of_kind(Kind.HELPER) if bone.parent is None), None)
    root = root or (add_root(rig, dice) if dice.chance(0.85) else None)
    has_targets, count, gap = dice.chance(0.65), dice.choice([1, 1, 2]), dice.uniform(0.1, 0.7) * dice.chance(0.3)
    only, shift = dice.choice([0, 0, 0, 1, -1]), dice.vector(0.3) * [0, 1, 1]
    for limb in rig.limbs(*([Kind.LEG, Kind.ARM] if dice.chance(0.25) else [Kind.LEG])):
        if len(limb) > 1 and only * limb[0].head[2] >= 0:
            paw = limb[max(len(limb) - count, min(2, len(limb) - 1))]
            paw.parent = root
            if has_targets:
                points = curve(paw.head, (0, 0, -1), [0.08])
                paw.parent = _add_helper(rig, f"{dice.words('ik|target|ctrl')}_{paw.name}", root, points, 1, dice)
            if paw.holder and gap:  # the leg may stop short of its paw
                paw.holder.tip = paw.holder.tip - gap * (paw.holder.vector - paw.holder.length * shift)


def add_controls(rig: LabelledRig, dice: Dice) -> None:
    """Targets, poles and copies of the limbs. They have no skin, but a rig without a mesh does not show that."""
    root = next((bone for bone in rig.of_kind(Kind.HELPER) if bone.parent is None), None)
    has_copies, lead = dice.chance(0.2), dice.uniform(0.15, 0.6)
    for limb in rig.limbs(Kind.LEG, Kind.ARM):
        end, middle = limb[min(2, len(limb) - 1)], limb[min(1, len(limb) - 1)]
        _add_helper(rig, f"ik_{end.name}", root, curve(end.head, (0, 0, -1), [0.08]), 1, dice)
        ahead = np.array([0, 0, lead if end.kind == Kind.LEG else -lead])
        _add_helper(rig, f"pole_{middle.name}", root, curve(middle.head + ahead, ahead, [0.06]), 1, dice)
        parent = limb[0].parent
        for bone in limb[:3] if has_copies else []:
            parent = _add_helper(rig, f"ik_chain_{bone.name}", parent, np.array([bone.head, bone.tip]), 1, dice)


def add_helper_under_floor(rig: LabelledRig, dice: Dice) -> None:
    root = add_root(rig, dice)
    root.head = np.array([0, -dice.log_uniform(0.1, 1.5), 0])
    root.tip, root.weight = root.head + dice.uniform(0.05, 0.4) * UP, float(dice.chance(0.8))


def add_far_helpers(rig: LabelledRig, dice: Dice) -> None:
    roots = [bone for bone in rig.bones if bone.parent is None]
    for _ in range(dice.randint(1, 3)):
        place = unit(dice.vector() * [dice.chance(0.5), 1, 1]) * dice.log_uniform(1.2, 12)
        parent = dice.choice([None, roots[0]])
        _add_helper(
            rig, dice.words("camera|aim|light|locator|neutral_bone|fx"), parent, curve(place, UP, [0.15]), 0.2, dice
        )


def add_scenery(rig: LabelledRig, dice: Dice) -> None:
    """A rope, a door or a tool that lies beside the character, in the same armature."""
    if not rig.is_fixed:
        place = unit(dice.vector() * [1, 0, 1]) * dice.uniform(0.9, 3) + dice.random() * dice.chance(0.5) * UP
        way = dice.choice([UP, dice.vector(), dice.vector() * [1, 0, 1], place * [1, 0, -1]])
        points = curve(place, way, divide(dice.log_uniform(0.3, 6), round(dice.log_uniform(1, 32)), dice))
        for bone in rig.add(Kind.HELPER, dice.words("rope|chain|prop|door|bone"), None, points):
            bone.holder = None


def keep_deform_bones(rig: LabelledRig, dice: Dice) -> None:
    """As from a control rig: the chains stay whole, but what joined them is gone."""
    _drop_helpers(rig)
    is_thorough = dice.chance(0.7)
    for bone in rig.bones:
        if (holder := bone.holder) and (is_thorough or dice.chance(0.7)):
            starts_a_chain = bone.kind != holder.kind or np.abs(bone.head - holder.tip).max() > 1e-4
            is_on_a_collar = bone.kind == Kind.ARM and holder.holder and holder.holder.kind == Kind.TRUNK
            is_on_the_spine = bone.kind in (Kind.TRUNK, Kind.HEAD) or (bone.kind == Kind.TAIL and dice.chance(0.5))
            if (starts_a_chain or is_on_a_collar) and not is_on_the_spine:
                bone.parent = None
    if dice.chance(0.5):
        add_root(rig, dice)


def flatten(rig: LabelledRig, dice: Dice) -> None:
    _drop_helpers(rig)
    for bone in rig.bones:
        bone.parent = None
    if dice.chance(0.25):
        add_root(rig, dice)


def add_neighbour(rig: LabelledRig, dice: Dice) -> None:
    """A second character in the same armature."""
    other = rig.copy()
    transform(other.bones, np.eye(3), np.zeros(3), np.array([dice.choice([-1, 1]) * dice.uniform(1, 2), 0, 0]))
    rig.bones += other.bones


def take_tips_from_skin(rig: LabelledRig, dice: Dice) -> None:
    """As in a glTF file, where only a last bone has one, at the far end of what it moves."""
    parents, spread = {bone.parent for bone in rig.bones}, dice.uniform(0.02, 0.2)
    for bone in rig.bones:
        if bone in parents or not bone.weight > 0:
            bone.tip = NO_TIP
        else:
            girth = 0.06 if bone.kind in (Kind.TRUNK, Kind.HEAD) else 0.015
            miss = dice.vector(spread * (bone.length + 2 * girth)) * [1 if abs(bone.tip[0]) > 1e-3 else 0.1, 1, 1]
            bone.tip = bone.tip + miss + dice.random() * girth * unit(bone.vector)


def _drop_helpers(rig: LabelledRig) -> None:
    holders = {bone.holder for bone in rig.bones}
    rig.remove(bone for bone in rig.bones if bone.kind == Kind.HELPER or (bone.weight == 0 and bone not in holders))
    for bone in rig.bones:
        bone.weight = bone.weight or 1.0


def _add_helper(rig: LabelledRig, name: str, parent: Bone | None, ends: np.ndarray, bare: float, dice: Dice) -> Bone:
    """`bare` is the chance that it has no skin."""
    rig.bones.append(Bone(name, Kind.HELPER, ends[0], ends[1], 0.0 if dice.chance(bare) else 0.5, parent))
    return rig.bones[-1]
