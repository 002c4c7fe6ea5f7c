"""Makes up the main bones of creatures, in far more builds than the corpus has."""

import math
from collections.abc import Callable

import numpy as np

from ...anatomy.kinds import Kind
from ...core.arrays import Floats
from ...core.rotations import from_vectors
from .labelled import Bone, Dice, LabelledRig, curve, divide, transform, xyz
from .machines import make_lever, make_machine, make_robot_arm

SPINES = "hips spine|pelvis spine|spine|body|root spine|hips abdomen chest|torso|cog back|base body|main body"
HIND_LEGS = "thigh shin foot toe|leg|upper_leg lower_leg foot|hip knee ankle ball|back_leg|hind|rear_leg knee paw"
FORE_LEGS = (
    "front_leg|upper_arm forearm hand finger|shoulder elbow wrist paw|arm|front_thigh front_shin front_foot|fore"
)
ARMS = "upper_arm forearm hand|arm|arm elbow wrist|arm forearm palm|shoulder elbow wrist"
WINGS = "wing|wing|wing|shoulder wing|upper_arm forearm hand finger|arm wing"


def make_body(dice: Dice) -> LabelledRig:
    rig = LabelledRig()
    dice.choices(list(BUILDS), list(BUILDS.values()))[0](rig, dice)
    return rig


def _person(rig: LabelledRig, dice: Dice) -> None:
    height = dice.uniform(0.48, 0.58) if dice.chance(0.55) else dice.uniform(0.14, 0.65)
    spine = _upper_body(rig, dice, None, xyz(0, height, 0), 1 - height, is_armed=dice.chance(0.93))
    width = dice.log_uniform(0.04, 0.075) if dice.chance(0.6) else dice.log_uniform(0.04, 0.2)
    socket = xyz(width, height * dice.uniform(0.9, 1.02), dice.gauss(0, 0.008))
    holder = spine[1] if len(spine) > 2 and dice.chance(0.07) else spine[0]
    _leg(rig, dice, holder, socket, HIND_LEGS, "hock" if dice.chance(0.15) else "plain", dice.gauss(0.02, 0.03))
    if dice.chance(0.18):
        _tail(rig, dice, spine[0], dice.log_uniform(0.08, 0.7))
    if dice.chance(0.1):
        _wing(rig, dice, spine[-1], spine[-1].tip + xyz(0.03, -0.04, -0.06), dice.log_uniform(0.15, 0.9), sweep=-0.5)


def _legless_person(rig: LabelledRig, dice: Dice) -> None:
    """A ghost, a mermaid, a naga or a bust."""
    hips, *_ = _upper_body(rig, dice, None, xyz(0, 0.5, 0), 0.5, is_armed=True)
    if dice.chance(0.75):
        count, is_naga = dice.randint(1, 10), dice.chance(0.4)
        lengths = divide(dice.uniform(0.8, 1.6) if is_naga else dice.uniform(0.2, 0.55), count, dice)
        points = curve(hips.head, (0, -1, dice.gauss(-0.1, 0.2)), lengths, (0, 0, dice.gauss(-0.4, 0.5)))
        for place in np.flatnonzero(points[:, 1] < 0.03):
            points[place] = (0, 0.03, points[place - 1, 2] - lengths[place - 1])
        end = rig.add(Kind.TAIL, dice.words("tail|tail|body"), hips, points)[-1]
        if dice.chance(0.35):
            way = end.vector / end.length + xyz(0.8, 0, 0)
            rig.add_pair(
                Kind.DETAIL, dice.words("fin|fluke"), end, curve(end.tip, way, divide(0.2, dice.randint(1, 2), dice))
            )


def _blob(rig: LabelledRig, dice: Dice) -> None:
    """A slime, a mushroom or a floating head: a few bones, which only names tell from a plant's."""
    count = dice.randint(2, 5)
    points = curve((0, 0, 0), (0, 1, dice.gauss(0, 0.1)), divide(1, count, dice, 0.5))
    chain = rig.add(Kind.TRUNK, dice.words("body|body|torso|hips spine"), None, points)
    chain[-1].kind = Kind.HEAD
    for number, bone in enumerate(chain[dice.choice([1, count - 1]) :]):
        bone.name = f"head{number or ''}"
    if dice.chance(0.25):
        chain[1].parent = None


def _bat(rig: LabelledRig, dice: Dice) -> None:
    """Spread flat in flight, or upright as if it hung on a wall. Its legs trail, and its fingers fan out."""
    span, reach = dice.uniform(0.12, 0.35), dice.uniform(0.3, 0.6)
    points = curve((0, 0.3, 0), (0, dice.gauss(0, 0.15), 1), divide(span, dice.randint(1, 4), dice))
    hips, *_, chest = 2 * rig.add(Kind.TRUNK, dice.words(SPINES), None, points)
    _neck_and_head(rig, dice, chest, dice.uniform(0.02, 0.07), dice.uniform(0, 0.6))
    _wing(rig, dice, chest, chest.tip + xyz(0.04, 0.01, -0.03), reach, dice.gauss(0.1, 0.2), has_fingers=0.8)
    way = (dice.uniform(0.1, 0.9), -dice.uniform(0.1, 1), -1)
    points = curve(hips.head + xyz(0.03, -0.01, 0), way, divide(dice.uniform(0.08, 0.25), dice.randint(1, 4), dice))
    rig.add_pair(Kind.LEG, dice.words(HIND_LEGS), hips, points)
    if dice.chance(0.4):
        _tail(rig, dice, hips, dice.uniform(0.05, 0.2))
    if dice.chance(0.3):
        transform(rig.bones, from_vectors(xyz(-dice.uniform(0.5, 1.3), 0, 0)), hips.head)


def _quadruped(rig: LabelledRig, dice: Dice) -> None:
    stance = dice.choices(["hock", "plain", "sprawl"], [5, 3, 2.5])[0]
    height = dice.log_uniform(0.06, 0.3) if stance == "sprawl" else dice.log_uniform(0.16, 0.75)
    span, slope = dice.uniform(0.28, 0.62), dice.gauss(0.03, 0.12 if dice.chance(0.8) else 0.45)
    lengths = divide(span * dice.uniform(0.95, 1.15), dice.randint(1, 6), dice)
    points = curve((0, height, -span / 2), (0, max(slope, -0.3), 1), lengths, (0, dice.gauss(0, 0.15), 0))
    points[:, 1] = np.maximum(points[:, 1], 0.6 * height)
    spine = rig.add(Kind.TRUNK, dice.words(SPINES), None, points)
    chest, width = spine[-1], dice.log_uniform(0.035, 0.2)
    drop, splay = dice.uniform(0.6, 1.0), dice.uniform(0.1, 0.4) if stance == "sprawl" else dice.gauss(0.01, 0.02)
    _leg(rig, dice, spine[0], np.array([width, height * drop, points[0, 2]]), HIND_LEGS, stance, splay)
    socket = np.array([width * dice.uniform(0.8, 1.3), points[-1, 1] * drop, points[-1, 2] - dice.uniform(0, 0.05)])
    _leg(rig, dice, chest, socket, FORE_LEGS, "sprawl" if stance == "sprawl" else "fore", splay)
    if dice.chance(0.07):
        _upper_body(rig, dice, chest, chest.tip, dice.uniform(0.35, 0.6), is_armed=True)
    elif dice.chance(0.95):
        _neck_and_head(
            rig, dice, chest, dice.log_uniform(0.04, 0.5), dice.uniform(-0.3, 0.4 if stance == "sprawl" else 1.3)
        )
    if dice.chance(0.82):
        _tail(rig, dice, spine[0], dice.log_uniform(0.06, 0.9))
    if dice.chance(0.13):
        _wing(rig, dice, chest, chest.tip + xyz(width / 2, 0.05, -0.08), dice.log_uniform(0.25, 1.2))


def _bird(rig: LabelledRig, dice: Dice) -> None:
    """Or a theropod, or a bat."""
    height, span = dice.log_uniform(0.12, 0.55), dice.uniform(0.15, 0.4)
    lengths = divide(span, dice.randint(1, 4), dice)
    spine = rig.add(
        Kind.TRUNK, dice.words(SPINES), None, curve((0, height, 0), (0, dice.uniform(-0.1, 1.3), 1), lengths)
    )
    chest, width, has_wings = spine[-1], dice.log_uniform(0.03, 0.13), dice.chance(0.68)
    if dice.chance(0.9) or not has_wings:
        socket = xyz(width, height * dice.uniform(0.7, 1), dice.gauss(0.02, 0.03))
        _leg(rig, dice, spine[0], socket, HIND_LEGS, dice.words("hock|hock|plain|fore"), dice.gauss(0.01, 0.02))
    _neck_and_head(rig, dice, chest, dice.log_uniform(0.04, 0.45), dice.uniform(0, 1.5))
    if has_wings:
        _wing(rig, dice, chest, chest.tip + xyz(width, 0, -0.04), dice.log_uniform(0.2, 1.1))
    elif dice.chance(0.85):
        lengths = divide(height * dice.uniform(0.2, 0.6), dice.randint(2, 4), dice)
        points = curve(
            chest.tip + xyz(width, -0.05, -0.03), (dice.uniform(0, 0.8), -1, 0), lengths, (0, 0.5, dice.random())
        )
        rig.add_pair(Kind.ARM, dice.words(f"{ARMS}|front_leg"), chest, points)
    if dice.chance(0.85):
        _tail(rig, dice, spine[0], dice.log_uniform(0.08, 0.4) if has_wings else dice.uniform(0.3, 0.9))


def _arthropod(rig: LabelledRig, dice: Dice) -> None:
    """Or a walking machine."""
    pairs = dice.choices([2, 3, 4, 5], [2, 5, 4, 0.7])[0]
    height, span = dice.log_uniform(0.07, 0.4), dice.log_uniform(0.1, 0.55)
    way = (0, 0, 1) if dice.chance(0.85) else (0, 1, 0)
    points = curve((0, height, -span / 2 * way[2]), way, divide(span, dice.randint(1, 3) if way[2] else 1, dice))
    spine = rig.add(Kind.TRUNK, dice.words("body|thorax|root body|spine|hips spine"), None, points)
    width, reach, fan = dice.log_uniform(0.02, 0.18), dice.uniform(0.1, 0.45), dice.uniform(0.3, 1.15)
    count, arch = dice.choices([1, 2, 3, 4, 5, 6], [1, 3, 5, 3, 2, 1])[0], dice.uniform(-0.01, 0.25)
    words, hub = dice.words("leg|leg|coxa femur tibia tarsus|upper_leg lower_leg foot|arm|limb|claw"), None
    if dice.chance(0.08):
        hub = rig.add_pair(Kind.DETAIL, "anchor", spine[0], [(0, height, 0), (width / 2, height, 0)])[0]
    for rank, place in enumerate(np.linspace(-1, 1, pairs)):
        socket = xyz(width, height * 0.9, 0.42 * span * place)
        angle, own = fan * place + dice.gauss(0, 0.1), reach * dice.uniform(0.85, 1.2)
        foot = np.array([width + own * math.cos(angle), 0, socket[2] + own * math.sin(angle)])
        holder = hub or spine[min(int((place + 1) / 2 * len(spine)), len(spine) - 1)]
        names = " ".join(f"{word}_{'abcde'[rank]}" for word in words.split())
        rig.add_pair(Kind.LEG, names, holder, _arch(socket, foot, arch, count, dice))
    front = xyz(0, height, span / 2)
    if dice.chance(0.8):
        start = front + xyz(0, dice.gauss(0.01, 0.03), 0)
        points = curve(start, (0, dice.gauss(0, 0.4), 1), [dice.uniform(0.06, 0.25)])
        rig.add(Kind.HEAD, dice.words("head|head|head|turret"), spine[-1], points)
    if dice.chance(0.7):
        _tail(rig, dice, spine[0], dice.log_uniform(0.12, 0.6), "tail|abdomen|abdomen|body")
    if dice.chance(0.22):
        for _ in range(dice.choice([1, 1, 2])):
            _wing(rig, dice, spine[-1], xyz(0.03, height + 0.06, dice.gauss(0, 0.04)), 0.4, dice.gauss(-1, 0.7), 2)
    elif dice.chance(0.22):
        lengths = divide(dice.uniform(0.25, 0.5), dice.randint(3, 4), dice)
        points = curve(front + xyz(width, 0, 0), (1, dice.uniform(0, 0.4), 0.6), lengths, (-1.3, 0, 0.8))
        hand = rig.add_pair(Kind.ARM, dice.words(f"{ARMS}|claw|pincer"), spine[-1], points)[-1]
        rig.add_pair(
            Kind.DETAIL, "claw", hand, curve(hand.head + hand.vector / 2, hand.vector + dice.vector(0.03), [0.06])
        )


def _swimmer(rig: LabelledRig, dice: Dice) -> None:
    """A fish, a whale or a snake. Its root may be anywhere along it."""
    is_snake = dice.chance(0.35)
    count = dice.randint(6, 32) if is_snake else dice.randint(3, 11)
    along = np.concatenate([[0], np.cumsum(divide(1, count, dice))])
    points = np.column_stack([0 * along, dice.gauss(0, 0.03) * np.sin(3 * along), 0.5 - along])
    if is_snake and dice.chance(0.3):
        points[:, 0] = dice.uniform(0.02, 0.1) * np.sin(dice.uniform(5, 14) * along)
    if is_snake and dice.chance(0.35):
        rearing = np.clip(dice.uniform(0.25, 0.5) - along[1:], 0, None)
        points[1:] += np.outer(rearing, [0, dice.uniform(0.7, 1), -dice.uniform(0.5, 1)])
        points[0] = points[1] + [0, 0, along[1]]
    root = dice.choice([1, 1, max(1, count // 3), max(1, count // 2)])
    words = dice.words("spine|body|tail|root spine")
    if root == 1 and dice.chance(0.5):
        spine = rig.add(Kind.HEAD, dice.words("head|head|root|spine"), None, points[:2])
    else:
        spine = rig.add(Kind.TRUNK, words, None, points[root::-1])
        spine[-1].kind, spine[-1].name = Kind.HEAD, dice.words("head|head|head|face|spine9")
    tail = rig.add(Kind.TAIL, dice.words(f"tail|{words}"), spine[0], points[root:])
    if is_snake:
        return
    chest = spine[max(len(spine) - 2, 0)]
    if dice.chance(0.8):
        lengths = divide(dice.log_uniform(0.08, 0.5), dice.randint(1, 4), dice)
        way = (1, dice.uniform(-1.3, 0.2), dice.uniform(-1.3, 0))
        start = points[1] + xyz(dice.uniform(0.02, 0.1), -dice.uniform(0, 0.07), -dice.uniform(0, 0.1))
        rig.add_pair(Kind.FIN, dice.words("fin|fin|flipper|arm|side_fin"), chest, curve(start, way, lengths))
    for holder, way in ((dice.choice(tail), (0, 1, -0.6)), (tail[-1], (0, 1, -1)), (tail[-1], (0, -1, -1))):
        if dice.chance(0.3):
            rig.add(Kind.DETAIL, "fin", holder, curve(holder.tip, way, divide(0.13, dice.randint(1, 2), dice)))
    for holder in (dice.choice(tail), tail[-1]):
        if dice.chance(0.25):
            way = (1, dice.uniform(-1, 0), -1)
            rig.add_pair(Kind.DETAIL, "fin", holder, curve(holder.tip, way, divide(0.08, dice.randint(1, 2), dice)))


def _upper_body(
    rig: LabelledRig, dice: Dice, holder: Bone | None, start: Floats, height: float, is_armed: bool
) -> list[Bone]:
    head = height * (dice.uniform(0.2, 0.3) if dice.chance(0.6) else dice.uniform(0.2, 0.62))
    neck = height * dice.uniform(0.05, 0.14) * dice.chance(0.85)
    lean = dice.gauss(0, 0.05) if dice.chance(0.85) else dice.uniform(0, 0.8)
    lengths = divide(height - head - neck, dice.choices(range(1, 8), [1.5, 2, 4, 5, 2, 1, 0.4])[0], dice, 0.35)
    points = curve(start, (0, 1, lean), lengths, (0, 0, dice.gauss(0, 0.15)))
    spine = rig.add(Kind.TRUNK, dice.words(SPINES), holder, points)
    top = chest = spine[-1]
    if neck:
        points = curve(
            chest.tip, (0, 1, lean + dice.gauss(0.1, 0.15)), divide(neck, dice.choice([1, 1, 1, 2, 2, 3]), dice)
        )
        top = (necks := rig.add(Kind.TRUNK, dice.words("neck|neck|neck|spine_b"), chest, points))[-1]
        chest = necks[0] if dice.chance(0.08) else chest
    way = (0, 1, dice.gauss(0.05, 0.12)) if dice.chance(0.85) else (0, dice.gauss(0, 0.3), 1)
    if dice.chance(0.97):
        rig.add(Kind.HEAD, dice.words("head|head|head|head|skull|spine_c"), top, curve(top.tip, way, [head]))
    for pair in range(is_armed * (1 + dice.chance(0.04))):
        shoulder = spine[-1].tip + xyz(
            height * dice.uniform(0.15, 0.42),
            -height * (dice.uniform(0.02, 0.15) + 0.2 * pair),
            0,
        )
        span = dice.uniform(0.33, 0.45) if dice.chance(0.65) else shoulder[1] * dice.uniform(0.25, 0.97)
        shares = dice.choices([[1.0], [0.5, 0.5], [0.44, 0.4, 0.16], [0.4, 0.36, 0.1, 0.14]], [1, 1.2, 10, 1])[0]
        fall = dice.choice([0, 0, dice.uniform(0.4, 1), dice.uniform(1, 1.5)])
        bend = (0, 0, dice.uniform(0, 0.3) if dice.chance(0.85) else dice.uniform(0.3, 1.5))
        lengths = [span * share * dice.uniform(0.85, 1.15) for share in shares]
        points, words = curve(shoulder, (math.cos(fall), -math.sin(fall), -0.05), lengths, bend), dice.words(ARMS)
        if dice.chance(0.72):
            points = np.vstack([shoulder * [dice.uniform(0, 0.4), 1, 1] + xyz(0, dice.gauss(0, 0.015), 0.01), points])
            words = f"{dice.words('shoulder|clavicle')} {words}"
        rig.add_pair(Kind.ARM, words, chest, points)
    return spine


def _leg(rig: LabelledRig, dice: Dice, holder: Bone, socket: Floats, choices: str, stance: str, splay: float) -> None:
    height, words = socket[1], dice.words(choices)
    ground = np.array([max(socket[0] + splay, 0.02), 0, socket[2] + dice.gauss(0, 0.08 * height)])
    if stance == "sprawl":
        ground[2] += dice.gauss(0, 0.4 * splay) + math.copysign(0.2 * splay, socket[2])
        points = _arch(socket, ground, dice.uniform(0, 0.5) * splay, dice.choice([1, 2, 2, 3, 3]), dice)
    else:
        # Each joint's share of the height, and its lead.
        joints = {"plain": [(0.54, 0.03)], "fore": [(0.68, -0.12), (0.3, -0.05)], "hock": [(0.66, 0.2), (0.33, -0.16)]}
        bend, ankle = dice.uniform(0, 1.6), dice.uniform(0.03, 0.16)
        bends = [(up * dice.uniform(0.9, 1.1), bend * lead) for up, lead in joints[stance]]
        bends = bends if dice.chance(0.8) else bends[: dice.randint(0, 1)]
        line = [ground + up * (socket - ground) + xyz(0, 0, lead * height) for up, lead in [(1, 0), *bends, (ankle, 0)]]
        points = np.array(line)
    if toes := dice.choices([0, 1, 2, 3], [2, 4, 5, 0.6])[0]:
        foot, out = height * dice.log_uniform(0.08, 0.4) + 0.02, dice.gauss(0.08, 0.12) + splay
        ends = np.linspace(1, 0.6, toes)[::-1, None] * [out * foot, 0, foot] + ground + xyz(0, 0.01 * height, 0)
        points = np.vstack([points, ends])
    else:
        points[-1, 1] *= dice.chance(0.4)
    if dice.chance(0.2):
        rise = dice.uniform(0, 0.3 if stance == "fore" else 0.08) * height
        points = np.vstack([socket * [dice.uniform(0, 0.5), 1, 1] + xyz(0, rise, dice.gauss(0, 0.02)), points])
        words = f"{dice.words('shoulder|scapula' if choices == FORE_LEGS else 'pelvis|hip')} {words}"
    rig.add_pair(Kind.LEG, words, holder, points)


def _arch(socket: Floats, foot: Floats, rise: float, count: int, dice: Dice) -> Floats:
    """A leg that goes out and up to its knee, and then down."""
    along = np.concatenate([[0], np.cumsum(divide(1, count, dice))])
    points = socket + np.outer(np.sin(along * np.pi / 2), foot - socket)
    points[:, 1] = socket[1] * (1 - along**2) + rise * np.sin(np.pi * along)
    return points


def _neck_and_head(rig: LabelledRig, dice: Dice, chest: Bone, span: float, pitch: float) -> None:
    if count := min(dice.choice([0, 1, 1, 2, 2, 3, 4, 6]), int(25 * span) + 1):
        way = (0, math.sin(pitch), math.cos(pitch))
        points = curve(chest.tip, way, divide(span, count, dice), (0, dice.gauss(0, 0.4), 0))
        chest = rig.add(Kind.TRUNK, dice.words("neck|neck|neck|spine_b"), chest, points)[-1]
    points = curve(
        chest.tip, (0, dice.gauss(-0.25, 0.45), 1) if dice.chance(0.88) else (0, 1, 0), [dice.uniform(0.08, 0.25)]
    )
    rig.add(Kind.HEAD, dice.words("head|head|head|head|skull|spine_c"), chest, points)


def _tail(rig: LabelledRig, dice: Dice, hips: Bone, span: float, choices: str = "tail|tail|tail|tail|spine_a") -> None:
    lengths = divide(span, dice.randint(1, min(2 + int(16 * span), 12)), dice)
    start = hips.head + xyz(0, dice.gauss(0, 0.02), -dice.uniform(0, 0.08) * dice.chance(0.7))
    bend = (dice.gauss(0, 0.5) * dice.chance(0.1), dice.gauss(0, 0.8), dice.uniform(0, 1.5) * dice.chance(0.2))
    points = curve(start, (0, dice.gauss(-0.2, 0.7), -1), lengths, bend)
    points[:, 1] = np.maximum(points[:, 1], 0.01 if dice.chance(0.9) else -1)
    rig.add(Kind.TAIL, dice.words(choices), hips, points)


def _wing(
    rig: LabelledRig,
    dice: Dice,
    chest: Bone,
    start: Floats,
    span: float,
    sweep: float = -0.1,
    most: int = 5,
    has_fingers: float = 0.45,
) -> None:
    count = dice.randint(1, most)
    if dice.chance(0.15):  # folded
        way, bend = (0.3, dice.uniform(-1, 0), -1.0), (-0.3, 0.0, 0.0)
        span /= 2
    else:
        way, bend = (
            (1, dice.gauss(0.2, 0.35), dice.gauss(sweep, 0.2)),
            (0, dice.gauss(-0.2, 0.4), dice.gauss(-0.2, 0.3)),
        )
    points = curve(start, way, divide(span, count, dice), bend)
    points[1:-1, 2] += dice.uniform(0, 0.08) * span * (-1) ** np.arange(1, count)
    wing = rig.add_pair(Kind.WING, dice.words(WINGS), chest, points)
    if count > 1 and dice.chance(has_fingers):
        words, links = dice.words("feather|wing_finger|finger|wing_b"), dice.randint(1, 3)
        for number in range(dice.randint(1, 5)):
            holder = dice.choice(wing[1:])
            ray = (dice.uniform(0, 0.8), -dice.random() * (sweep < -0.3), -1)
            lengths = divide(span * dice.uniform(0.15, 0.4), links, dice)
            rig.add_pair(Kind.DETAIL, f"{words}_{'abcde'[number]}", holder, curve(holder.head, ray, lengths))


BUILDS: dict[Callable[[LabelledRig, Dice], None], float] = {
    _person: 32,
    _quadruped: 25,
    _bird: 13,
    _arthropod: 13,
    _swimmer: 8,
    make_machine: 5,
    make_robot_arm: 3,
    make_lever: 1.2,
    _bat: 3,
    _legless_person: 3,
    _blob: 2.5,
}
