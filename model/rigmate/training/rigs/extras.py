"""Adds the bones that are not limbs but may look like them: faces, fingers, hair, cloth and weapons."""

import math

import numpy as np

from ...anatomy.kinds import Kind
from ...core.arrays import UP, Floats, cross, project_off, unit
from .labelled import SUFFIXES, Bone, Dice, LabelledRig, curve, divide, xyz


def add_fingers(rig: LabelledRig, dice: Dice) -> None:
    for *arm, hand in rig.left_limbs(Kind.ARM):
        if arm and not rig.held_by(hand):
            span = min(hand.length, 0.08) * dice.uniform(0.5, 1.2)
            _add_digits(rig, dice, hand, span, dice.words("thumb index middle ring pinky|finger_a finger_b finger_c"))


def add_toes(rig: LabelledRig, dice: Dice) -> None:
    words = dice.words("toe_a toe_b toe_c|toe_a toe_b toe_c toe_d|claw_a claw_b claw_c|f_index f_middle f_ring f_pinky")
    for *leg, foot in rig.left_limbs(Kind.LEG):
        if len(leg) > 1 and not rig.held_by(foot):
            _add_digits(rig, dice, foot, min(foot.length, 0.06) * dice.uniform(0.5, 1.2), words)


def _add_digits(rig: LabelledRig, dice: Dice, holder: Bone, span: float, words: str) -> None:
    way = unit(holder.vector)
    across = unit(cross(way, UP) + xyz(1e-3, 0, 0.1 * (abs(way[1]) > 0.8)))
    names, count, has_palms = words.split(), dice.choice([1, 2, 3, 3]), dice.chance(0.3)
    names = names[: dice.randint(2 if holder.kind == Kind.ARM else 3, 5)]
    for name, place in zip(names, np.linspace(1, -1, len(names)), strict=True):
        is_thumb = name == "thumb"
        start = holder.head + (0.3 if is_thumb else 1) * holder.vector + 0.35 * span * place * across
        points = curve(start, way + (1 if is_thumb else 0.2) * place * across, divide(span, count, dice))
        if has_palms and not is_thumb:
            points, name = np.vstack([start - 0.75 * holder.vector, points]), f"palm_{name} {name}"
        rig.add_pair(Kind.DETAIL, name, holder, points)


def add_face(rig: LabelledRig, dice: Dice) -> None:
    """A jaw and eyes; or, now and then, short chains all over the face."""
    for head in rig.of_kind(Kind.HEAD):
        middle, size = _measure_head(head)
        holder = head
        if dice.chance(0.25):
            (holder,) = rig.add(Kind.DETAIL, "face", head, curve(head.head, dice.choice([UP, head.vector]), [size]))
        parts = [
            ("jaw", (0, -0.4, 0), (0, -0.4, 1)),
            ("nose", (0, 0, 0.6), (0, 0, 1)),
            ("tongue", (0, -0.3, 0.2), (0, 0, 1)),
        ]
        for words, place, way in parts:
            if dice.chance(0.55):
                lengths = divide(size * dice.uniform(0.5, 1.6), dice.choice([1, 1, 2, 3]), dice)
                rig.add(Kind.DETAIL, words, holder, curve(middle + size * np.array(place), way, lengths))
        if dice.chance(0.7):
            eye = middle + size * xyz(dice.uniform(0.2, 0.6), 0.2, 0.5)
            rig.add_pair(Kind.DETAIL, "eye", holder, curve(eye, (0.1, 0, 1), [0.25 * size]))
        if dice.chance(0.35):
            _add_face_lines(rig, dice, holder, middle, size * dice.uniform(0.8, 1.5))


def _add_face_lines(rig: LabelledRig, dice: Dice, holder: Bone, middle: Floats, size: float) -> None:
    """Chains that wander over the head's surface, some of them from the brow to the chin."""
    radii = size * xyz(dice.uniform(0.5, 1), dice.uniform(0.7, 1.1), dice.uniform(0.9, 1.4))
    for _ in range(dice.randint(3, 16)):
        outs, way = [unit(dice.vector() + xyz(0, 0.3, 0.7))], dice.vector() - UP
        for _ in range(dice.randint(1, 4) if dice.chance(0.75) else dice.randint(5, 13)):
            way = unit(project_off(unit(way) + dice.vector(0.5), outs[-1]))
            outs.append(unit(outs[-1] + dice.uniform(0.15, 0.7) * way))
        points = radii * outs
        points[:, 0] = np.abs(points[:, 0])
        rig.add_pair(Kind.DETAIL, dice.words("lip|brow|cheek|lid|temple|forehead|chin"), holder, middle + points)


def add_ears(rig: LabelledRig, dice: Dice) -> None:
    """Or antennae, or mandibles."""
    for head in rig.of_kind(Kind.HEAD):
        middle, size = _measure_head(head)
        way = (dice.uniform(0.1, 1.2), dice.uniform(-1, 1.5), dice.gauss(0, 0.5))
        lengths = divide(dice.log_uniform(0.04, 0.4), dice.randint(1, 4), dice)
        points = curve(middle + size * xyz(0.5, 0.5, -0.2), way, lengths, dice.vector(0.3))
        rig.add_pair(Kind.DETAIL, dice.words("ear|ear|antenna|feeler|flap"), head, points)


def add_antlers(rig: LabelledRig, dice: Dice) -> None:
    """Or one horn, a crest or a trunk."""
    for head in rig.of_kind(Kind.HEAD):
        middle, size = _measure_head(head)
        lengths, words = (
            divide(dice.log_uniform(0.1, 0.5), dice.randint(1, 5), dice),
            dice.words("antler|horn|rack|tine"),
        )
        if dice.chance(0.3):
            start, way = dice.choice([(middle + size * UP, xyz(0, 1, dice.gauss(0, 0.6))), (head.tip, xyz(0, -1, 0.6))])
            rig.add(Kind.DETAIL, dice.words("horn|crest|nose|trunk"), head, curve(start, way, lengths))
            continue
        way = xyz(dice.uniform(0.2, 1.2), 1, dice.gauss(0, 0.5))
        points = curve(middle + size * xyz(0.3, 0.7, 0), way, lengths, dice.vector(0.4))
        for beam in rig.add_pair(Kind.DETAIL, words, head, points)[:-1]:
            if dice.chance(0.5):
                rig.add_pair(Kind.DETAIL, f"{words}_b", beam, curve(beam.tip, dice.vector() + UP, [0.08]))


def add_hair(rig: LabelledRig, dice: Dice) -> None:
    """Buns, pigtails, a ponytail or many locks."""
    for head in rig.of_kind(Kind.HEAD):
        middle, size = _measure_head(head)
        words = dice.words("hair|hair|bun|braid|lock|strand|ponytail|tail|sec")
        for number in range(dice.choice([1, 1, 1, 2, 3, 6])):
            is_paired, span = dice.chance(0.65), dice.log_uniform(0.06, 0.7)
            out = unit(xyz(dice.uniform(0.3, 1) * is_paired, dice.uniform(0, 0.8), dice.uniform(-1, 0.4 * is_paired)))
            fall = dice.uniform(0, 3)
            points = curve(
                middle + size * out, out - fall * UP, divide(span, dice.randint(1, 6), dice), -0.4 * fall * UP
            )
            (rig.add_pair if is_paired else rig.add)(Kind.ACCESSORY, f"{words}_{'abcdef'[number]}", head, points)


def add_cape(rig: LabelledRig, dice: Dice) -> None:
    trunk = rig.of_kind(Kind.TRUNK) or rig.bones[:1]
    holder = next((arm[0].holder for arm in rig.limbs(Kind.ARM) if arm[0].holder), dice.choice(trunk))
    top = holder.tip + xyz(0, -0.02, -0.05)
    lengths = divide(max(top[1], 0.2) * dice.uniform(0.3, 1.05), dice.randint(2, 6), dice, 0.1)
    words, flare = dice.words("cape|cloak|cloth|flap|mantle|scarf"), dice.uniform(0.05, 0.6)
    if dice.chance(0.3):
        (holder,) = rig.add(Kind.ACCESSORY, f"{words}_root", holder, [top, top - 0.03 * UP])
    columns = dice.randint(1, 5)
    for number, across in enumerate(np.linspace(1, -1, columns)[: columns // 2]):
        points = curve(top + xyz(0.1 * across, 0, 0), (0.2 * across, -1, -flare), lengths)
        rig.add_pair(Kind.ACCESSORY, f"{words}_{'ab'[number]}", holder, points)
    if columns % 2:
        rig.add(Kind.ACCESSORY, words, holder, curve(top, (0, -1, -flare), lengths))


def add_skirt(rig: LabelledRig, dice: Dice) -> None:
    for thigh, *_ in rig.left_limbs(Kind.LEG)[:1]:
        holder = thigh if dice.chance(0.25) else thigh.holder or thigh
        radius, flare = max(abs(thigh.head[0]), abs(thigh.tip[0])) * dice.uniform(1.2, 2), dice.uniform(0.1, 0.6)
        lengths = divide(thigh.head[1] * dice.uniform(0.15, 1.05), dice.randint(1, 5), dice, 0.1)
        words, panels = dice.words("skirt|skirt|dress|coat|panel|tasset"), dice.randint(0, 4)
        for out in (xyz(0, 0, way) for way in (-1, 1) if dice.chance(0.4 if panels else 0.8)):
            points = curve(thigh.head * [0, 1.03, 1] + radius * out, flare * out - UP, lengths)
            rig.add(Kind.ACCESSORY, words, thigh.holder or thigh, points)
        for number in range(panels):
            angle = math.pi * (number + dice.uniform(0.3, 0.7)) / panels
            out = xyz(math.sin(angle), 0, math.cos(angle))
            points = curve(thigh.head * [0, 1.03, 1] + radius * out, flare * out - UP, lengths)
            rig.add_pair(Kind.ACCESSORY, f"{words}_{'abcd'[number]}", holder, points)


def add_weapon(rig: LabelledRig, dice: Dice) -> None:
    """In a hand, or else on the back."""
    hands = [arm[-1] for arm in rig.limbs(Kind.ARM)]
    holder = dice.choice(hands if hands and dice.chance(0.85) else rig.of_kind(Kind.TRUNK, Kind.HEAD) or rig.bones)
    way = dice.choice([xyz(0.0, 0, 1), UP, -UP, dice.vector(), holder.vector])
    start = holder.head + dice.uniform(0.4, 1) * holder.vector + dice.vector(0.008)
    points = curve(start, way, divide(dice.log_uniform(0.08, 1.2), dice.choice([1, 1, 2, 3, 4, 5]), dice, 0.5))
    if len(points) > 2 and dice.chance(0.3):
        points[-1] = points[-2] + dice.vector(0.15)
    words = dice.words("weapon|sword|prop|axe|blade|hammer|item|bow|wand|attach")
    grip, *_ = rig.add(Kind.ACCESSORY, words, holder, points)
    if dice.chance(0.25):
        rig.add(Kind.ACCESSORY, f"{words}_b", grip, curve(start, -way, divide(0.3, dice.randint(1, 2), dice)))
    if dice.chance(0.2):
        grip.parent = next(bone for bone in rig.bones if bone.parent is None) if dice.chance(0.5) else None


def add_shield(rig: LabelledRig, dice: Dice) -> None:
    """Strapped to a forearm, or held in a hand."""
    if arms := [arm for arm in rig.limbs(Kind.ARM) if len(arm) > 1]:
        holder = dice.choice(dice.choice(arms)[-2:])
        out = unit(project_off(dice.vector(), unit(holder.vector)))
        start = holder.head + dice.uniform(0.3, 1) * holder.vector + dice.uniform(0.015, 0.08) * out
        points = curve(start, dice.choice([out, out, holder.vector, UP]), [dice.log_uniform(0.05, 0.35)])
        (shield,) = rig.add(Kind.ACCESSORY, dice.words("shield|shield|buckler|prop"), holder, points)
        shield.weight = dice.log_uniform(0.5, 6)


def name_as_cloth(rig: LabelledRig, dice: Dice) -> None:
    """By its shape, a sash is as good as a tail, and a cloak as a person's wings. Only its name tells."""
    kinds = [Kind.TAIL] * bool(rig.of_kind(Kind.LEG)) + [Kind.WING] * bool(rig.of_kind(Kind.ARM))
    word = dice.words("cloth|cape|coat|skirt|scarf|ribbon|robe|hair|braid")
    chains = rig.limbs(dice.choice(kinds)) if kinds else []
    for first, *_ in chains:
        branch = rig.branch(first)
        if first.holder and not any(bone.kind == Kind.TRUNK for bone in branch):
            side = SUFFIXES[int(np.sign(first.tip[0])) * (len(chains) > 1)]
            for number, bone in enumerate(branch):
                bone.name, bone.kind = f"{word}{number}{side}", Kind.ACCESSORY


def add_flesh(rig: LabelledRig, dice: Dice) -> None:
    """Short bones for the pelvis, breasts, a belly, muscles or armour."""
    trunk = rig.of_kind(Kind.TRUNK) or rig.bones[:1]
    for first, *_ in rig.left_limbs(Kind.LEG, Kind.ARM):
        if first.holder and dice.chance(0.4):
            start = first.head * [0, 1, 1] + dice.vector(0.02) * [0, 1, 1]
            words = dice.words("pelvis|hip|breast|shoulder|pad")
            rig.add_pair(Kind.DETAIL, words, first.holder, [start, first.head + dice.vector(0.035) + 0.04 * UP])
        if first.holder and dice.chance(0.2):
            start = first.head * [dice.uniform(0.3, 1.1), 1, 1] + dice.vector(0.04) * [0, 1, 1]
            points = curve(start, xyz(0, -dice.random(), 1) + dice.vector(0.3), [dice.log_uniform(0.04, 0.2)])
            rig.add_pair(Kind.DETAIL, dice.words("breast|chest|muscle|pad"), first.holder, points)
    for _ in range(dice.randint(0, 3)):
        holder, is_paired = dice.choice(trunk), dice.chance(0.6)
        out = dice.vector() * [is_paired, 1, 1]
        out[0] = abs(out[0])
        lengths = divide(dice.log_uniform(0.03, 0.2), dice.choice([1, 1, 1, 2]), dice)
        points = curve(holder.head + holder.vector / 2 + 0.04 * out, dice.choice([out, xyz(0, 0, 1)]), lengths)
        words = dice.words("breast|belly|chest|plate|pack|vent|gun|shell|saddle")
        (rig.add_pair if is_paired else rig.add)(Kind.DETAIL, words, holder, points)
    for limb in rig.left_limbs(Kind.LEG, Kind.ARM):
        if len(limb) > 2 and dice.chance(0.35):
            holder = dice.choice(limb[:-1])
            points = curve(holder.tip + dice.vector(0.015), dice.vector(), [dice.uniform(0.02, 0.07)])
            rig.add_pair(Kind.DETAIL, dice.words("heel|knee|elbow|pad|muscle|spike"), holder, points)


def _measure_head(head: Bone) -> tuple[Floats, float]:
    """Its middle and its radius."""
    return head.head + head.vector / 2, float(np.clip(head.length / 2, 0.04, 0.2))
