"""Makes up the bones of objects that stand on a base."""

import math

import numpy as np

from ...anatomy.kinds import Kind
from ...core.arrays import UP, unit
from .labelled import Bone, Dice, LabelledRig, curve, divide, xyz


def make_machine(rig: LabelledRig, dice: Dice) -> None:
    """A lamp, a robot arm, a turret, a plant or a pendant."""
    rig.is_fixed = True
    if dice.chance(0.3):
        way = xyz(0, dice.choice([1, 1, 1, -1]), 0)
        points = curve(
            (0, 0, 0), way, divide(1, dice.randint(2, 12), dice), (0, 0, dice.uniform(0, 0.8) * dice.chance(0.5))
        )
        words = dice.words("stem|trunk|base tentacle|root rope|cord|base branch")
    else:
        count, pitch = dice.randint(2, 6), dice.uniform(-0.7, 0.5)
        line = [np.zeros(3), xyz(0, dice.log_uniform(0.04, 0.3), 0)]
        for place in range(count):
            step = dice.uniform(0.3, 0.6) if place < 2 else dice.uniform(0.05, 0.25)
            line.append(line[-1] + step * xyz(0, math.cos(pitch), math.sin(pitch)))
            pitch = min(pitch + dice.uniform(0, 1.8 if place < 2 else 0.7) * dice.chance(0.85), math.pi)
        points = np.array(line) + np.outer([0, 0, *[dice.gauss(0, 0.04) * dice.chance(0.2)] * count], [1, 0, 0])
        words = dice.words(
            "base arm|link|base shoulder upper_arm forearm wrist|shoulder arm elbow hand|axis|base arm head"
        )
    chain = rig.add(Kind.TRUNK, words, None, points)
    _finish(rig, dice, chain, grips=0.5)


def make_robot_arm(rig: LabelledRig, dice: Dice) -> None:
    """As its maker describes it: a joint for each motor, some of them in one place or off to a side."""
    rig.is_fixed = True
    pitch, aside = (
        dice.choice([0, 0, math.pi / 2, dice.uniform(-0.6, 1.2)]),
        dice.uniform(0.04, 0.14) * dice.chance(0.4),
    )
    steps = [dice.log_uniform(0.02, 0.2) * UP for _ in range(dice.randint(1, 3))]
    for place in range(dice.randint(3, 6)):
        span = dice.uniform(0.25, 0.5) if place < 2 else dice.log_uniform(0.02, 0.15)
        step = span * xyz(0, math.cos(pitch), math.sin(pitch))
        if aside and dice.chance(0.6):
            steps.append(xyz(aside * (-1) ** place, 0, 0))
        share = dice.choice([0.01, dice.uniform(0.2, 0.8)])
        steps += [share * step, (1 - share) * step] if dice.chance(0.3) else [step]
        pitch = min(pitch + dice.choice([0, 0, math.pi / 2, dice.uniform(0, 1.6)]), math.pi)
    words = dice.words("link|base link|joint|axis|base shoulder upper_arm forearm wrist|base turret arm wrist")
    _finish(rig, dice, rig.add(Kind.TRUNK, words, None, np.cumsum([np.zeros(3), *steps], axis=0)), grips=0.7)


def make_lever(rig: LabelledRig, dice: Dice) -> None:
    """Or a fan, a lid or a door: one part, for which the root is the base."""
    rig.is_fixed = True
    points = curve((0, 0, 0), dice.choice([UP, UP, xyz(0, 0, -1)]), [dice.log_uniform(0.05, 1)])
    (base,) = rig.add(Kind.TRUNK, dice.words("root|root|base|armature|main|bone"), None, points)
    hinge = dice.choice([base.tip, dice.random() * UP, dice.vector(0.3) * [1, 0, 1] + dice.random() * UP])
    points = curve(hinge, dice.choice([UP, xyz(0, 0, 1), dice.vector()]), [dice.uniform(0.3, 1)])
    rig.add(Kind.HEAD, dice.words("lever|fan|lid|door|bone|top|arm"), base, points)


def _finish(rig: LabelledRig, dice: Dice, chain: list[Bone], grips: float) -> None:
    """With a gripper by that chance, and perhaps with small parts."""
    end, way = chain[-1], unit(chain[-1].vector)
    end.kind = Kind.HEAD
    if dice.chance(grips):
        lengths, opening = divide(dice.log_uniform(0.06, 0.3), dice.randint(1, 3), dice), dice.uniform(0, 0.9)
        for turn in (0, 1)[: dice.choice([1, 1, 2])]:
            out = xyz(1.0, 0, 0) + turn * np.cross(way, [1, 0, 0])
            points = curve(end.tip + dice.uniform(0, 0.04) * out, way + opening * out, lengths, -1.4 * opening * out)
            rig.add_pair(Kind.DETAIL, dice.words("finger|gripper|jaw|claw|leaf"), end, points)
    for _ in range(dice.choice([0, 0, 0, 1, 3])):
        holder = dice.choice(chain)
        points = curve(
            holder.head, dice.vector() + xyz(0, 1, 0), divide(dice.uniform(0.05, 0.3), dice.randint(1, 2), dice)
        )
        rig.add(Kind.DETAIL, dice.words("piston|cable|branch|spring"), holder, points)
