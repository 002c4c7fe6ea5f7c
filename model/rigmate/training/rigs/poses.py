"""Changes a labelled rig's rest pose and proportions, or takes a limb away."""

import numpy as np

from ...anatomy.kinds import FORELIMBS, LIMBS, Kind
from ...core.arrays import UP, Floats, cross, unit
from ...core.motion import Motion
from ...core.rotations import about_y, from_vectors, inverse, rotation_between, to_quaternions
from .labelled import Bone, Dice, LabelledRig, transform

ACROSS, ORIGIN = np.array([1.0, 0, 0]), np.zeros(3)


def stride(rig: LabelledRig, dice: Dice) -> None:
    """Caught in a step, a run or a dance."""
    vigour = dice.uniform(0.3, 1.1)
    for limb in rig.limbs(*LIMBS):
        upper, *lower = _long_bones(limb)
        if upper.kind == Kind.LEG:
            axis = ACROSS if abs(unit(limb[-1].tip - upper.head)[1]) > 0.6 else UP / 2
            _turn(rig, upper, dice.uniform(-0.8, 0.6) * vigour * axis + dice.vector(0.06))
            for bone in lower[:1]:
                _turn(rig, bone, dice.uniform(0, 1.3) * dice.chance(0.6) * vigour * axis)
        else:
            for bone in (upper, *lower[:1]):
                _turn(rig, bone, dice.vector(vigour * (0.6 if upper.kind == Kind.ARM else 0.2)))
    for kind, spread in ((Kind.TRUNK, 0.06), (Kind.HEAD, 0.2), (Kind.TAIL, 0.25)):
        if bones := [bone for bone in rig.of_kind(kind) if bone.holder]:
            _turn(rig, dice.choice(bones), dice.vector(spread * vigour))


def lift_legs(rig: LabelledRig, dice: Dice) -> None:
    """Some pairs rest in the air: spread out if they sprawl, and else tucked up."""
    legs = rig.left_limbs(Kind.LEG)
    for leg in dice.sample(legs, dice.randint(1, max(len(legs) - 1, 1))) if legs else []:
        upper, *lower = _long_bones(leg)
        way = unit(leg[-1].tip - upper.head)
        if abs(way[1]) < 0.85:
            turns = [(upper, dice.uniform(0.25, 1) * unit(cross(way, UP)))]
        else:
            swing = dice.uniform(0.3, 1.2) * dice.choice([-1, -1, 1])
            turns = [(upper, swing * ACROSS), *((bone, -swing * dice.uniform(0, 1.3) * ACROSS) for bone in lower[:1])]
        for bone, turn in turns:
            _turn(rig, bone, turn)
            if bone.twin:
                _turn(rig, bone.twin, turn * [1, -1, -1])


def reshape(rig: LabelledRig, dice: Dice) -> None:
    transform(rig.bones, np.diag(np.exp(dice.vector(0.15))), ORIGIN)
    for limb in rig.left_limbs(*FORELIMBS):
        upper, scale, fall = _long_bones(limb)[0], dice.uniform(0.7, 1.25), dice.gauss(0, 0.4)
        for bone, side in ((upper, 1), (upper.twin, -1)):
            if bone:
                transform(rig.branch(bone), scale * from_vectors(np.array([0, 0, -side * fall])), bone.head)


def stretch_parts(rig: LabelledRig, dice: Dice) -> None:
    """Another length of legs and tail, and another size and carriage of the head."""
    scale = dice.lognormvariate(0, 0.25)
    for first, *_ in rig.limbs(Kind.LEG):
        transform(rig.branch(first), np.diag([1, scale, 1]), first.head)
    for bone in (chain[0] for chain in rig.limbs(Kind.TAIL, Kind.HEAD) if chain[0].holder):
        turn = from_vectors(dice.gauss(0, 0.25) * ACROSS)
        transform(rig.branch(bone), dice.lognormvariate(0, 0.3) * turn, bone.head)


def merge_bones(rig: LabelledRig, dice: Dice) -> None:
    """A plainer rig of the same body, with fewer bones in its chains and perhaps no details."""
    if dice.chance(0.5) and len(rig.of_kind(Kind.DETAIL)) < len(rig.bones) - 2:
        rig.remove(rig.of_kind(Kind.DETAIL))
    share, seen = dice.uniform(0.15, 0.7), set()
    for bone in rig.of_kind(Kind.TRUNK, Kind.TAIL, *LIMBS):
        seen.add(bone)
        if bone.twin not in seen and dice.chance(share):
            for each in filter(None, (bone, bone.twin)):
                holder = each.holder
                if holder and holder is each.parent and holder.kind == each.kind and holder.holder:
                    holder.tip, holder.weight = each.tip, holder.weight + each.weight
                    rig.remove([each])


def remove_arm(rig: LabelledRig, dice: Dice) -> None:
    if arms := rig.limbs(*FORELIMBS):
        rig.remove(rig.branch(dice.choice(arms)[0]))


def remove_hand(rig: LabelledRig, dice: Dice) -> None:
    if arms := [arm for arm in rig.limbs(Kind.ARM) if len(arm) > 2]:
        rig.remove(rig.branch(dice.choice(arms)[-1]))


def remove_leg(rig: LabelledRig, dice: Dice) -> None:
    """Or only its end."""
    if legs := rig.limbs(Kind.LEG):
        leg = dice.choice(legs)
        rig.remove(rig.branch(leg[0] if dice.chance(0.5) else leg[-1]) if len(leg) > 1 else [])


def turn_whole(rig: LabelledRig, turn: Floats) -> None:
    transform(rig.bones, turn, ORIGIN)
    rig.axes = turn @ rig.axes


def turn_upside_down(rig: LabelledRig, dice: Dice) -> None:
    turn_whole(rig, about_y(np.pi * dice.chance(0.5)).round() @ np.diag([1.0, -1, -1]))


def lay_along_own_axes(rig: LabelledRig, dice: Dice) -> None:
    """As in many captures: each bone rests along one axis, or against it on the right, and only a clip stands it up."""
    axis, right = dice.choice([ACROSS, ACROSS, UP]), dice.choice([-1, -1, 1])
    turns: dict[Bone | None, Floats] = {None: np.eye(3)}
    heads: dict[Bone | None, Floats] = {None: ORIGIN}
    for bone in (ordered := [bone for bone in rig.bones if bone.parent is None]):
        children = [each for each in rig.bones if each.parent is bone]
        ordered += children
        onward = children[0].head - bone.head if len(children) == 1 else bone.vector
        turns[bone] = rotation_between(onward, right * axis if bone.kind in LIMBS and bone.tip[0] < 0 else axis)
        heads[bone] = heads[bone.parent] + turns[bone.parent] @ (bone.head - (bone.parent.head if bone.parent else 0))
    rotations = to_quaternions(inverse(np.array([[turns[bone] for bone in rig.bones]])))
    rig.poses = Motion(30, rotations, np.array([[bone.head for bone in rig.bones]]))
    for bone in rig.bones:
        bone.head, bone.tip = heads[bone], heads[bone] + turns[bone] @ bone.vector


def _long_bones(limb: list[Bone]) -> list[Bone]:
    """Without a collar bone or a pelvis bone."""
    return limb[1:] if len(limb) > 3 and limb[0].length < 0.75 * limb[1].length else limb


def _turn(rig: LabelledRig, bone: Bone, vector: Floats) -> None:
    transform(rig.branch(bone), from_vectors(vector), bone.head)
