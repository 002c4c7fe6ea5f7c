"""Bends the trunk and shifts the hips to bring points near their goals: damped least squares, within limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, cross, length, unit
from ..core.rotations import about_y, inverse, rotate
from ..models.features import heading_of
from .bending import measure_overreach, turn_bones
from .goals import Goal, list_moving_bones

ROUNDS, NEAR_ENOUGH = 30, 2e-4
LONGEST_PULL, WIDEST_STEP, DAMPING = 0.2, 0.3, 2e-4  # in one round: hip heights, radians
# How readily each part turns, and how far at most, in degrees. The bones of a trunk, a neck or a tail share both.
BENDS = {
    Part.HIPS: (0.7, 55),
    Part.SPINE: (1.0, 55),
    Part.COLLAR: (2.0, 20),
    Part.NECK: (6.0, 90),
    Part.HEAD: (4.0, 50),
    Part.TAIL: (30.0, 240),
}
LIMB_BEND = 30.0, 150
ANIMAL_TRUNK = 0.3  # of those, as it stands on legs at both ends
AXIS_GIVES = np.array([1.0, 0.6, 0.3])  # a body bows more readily than it twists, and that than it bends sideways
HIPS_GIVES = np.array([0.02, 0.035, 0.02])
WIDEST_SHIFT, LOWEST_HIPS, HIGHEST_RISE = 0.35, 0.4, 0.3
BALANCE = 0.2  # of the way that a person's chest leans out, their hips go back


@dataclass(frozen=True, eq=False)
class Pull:
    """The goal's point must come to within `slack` (F,) of its place; or else right there."""

    goal: Goal
    slack: Floats | None = None
    left: Floats | float = 0.0  # how much nearer it will have to come, once the goal holds fully


@dataclass(eq=False)
class Leaner:
    """The `kept` (B,) bones keep their rotations in the world. Legs that are `bearing` (F, legs) hold the hips down."""

    body: Body
    motion: BodyMotion
    kept: Bools
    bearing: Floats
    is_fixed: bool

    def __post_init__(self) -> None:
        self._gives, self._limits = _list_bends(self.body, self.is_fixed)
        self._turns, self._shift = np.zeros(self.motion.tips.shape), np.zeros(self.motion.hips.shape)
        facing = about_y(heading_of(self.motion.rotations[:, 0]))
        self._axes = facing * AXIS_GIVES @ inverse(facing)

    def lean(self, pulls: Sequence[Pull]) -> BodyMotion:
        leant = self.motion
        for _ in range(ROUNDS):
            before = leant
            for pull in pulls:
                if self._pull(pull, leant):
                    leant = self._pose()
            if np.abs(leant.tips - before.tips).max() < NEAR_ENOUGH:
                break
        return leant

    def _pull(self, pull: Pull, leant: BodyMotion) -> bool:
        """Whether there was anything to do."""
        body, chain, point = self.body, list_moving_bones(self.body, pull.goal.bone), pull.goal.locate(leant)
        way, slides = pull.goal.points - point, HIPS_GIVES * (not self.is_fixed)
        misses = np.clip(length(way) - (0 if pull.slack is None else pull.slack), 0, LONGEST_PULL) * (
            pull.goal.weights > 0
        )
        if misses.max() < NEAR_ENOUGH:
            return False
        spokes = point[:, None] - body.locate_heads(leant, chain)
        gives = self._gives[chain] * np.maximum(1 - (length(self._turns[:, chain]) / self._limits[chain]) ** 4, 0.02)
        levers = cross(spokes[:, :, None], np.eye(3))  # the torque of a force along each axis
        swings = gives[..., None, None] * (levers @ self._axes[:, None])
        softness = (swings @ inverse(levers)).sum(axis=1) + np.diag(slides + DAMPING)
        if pull.slack is None:
            force = np.linalg.solve(softness, (unit(way) * misses[:, None])[..., None])[..., 0]
        else:  # it only has to come nearer, by whatever way is easiest
            force = unit(way) * (misses / (unit(way) * rotate(softness, unit(way))).sum(axis=1).clip(0.02))[:, None]
        steps = np.einsum("fcij,fi->fcj", swings, force)
        share = 1 / np.maximum(length(steps).max(axis=1) / WIDEST_STEP, 1)[:, None]
        above = leant.rotations[:, chain[1:]] @ inverse(self.motion.rotations[:, chain[1:]])
        steps[:, :-1] = rotate(inverse(above), steps[:, :-1])
        self._turns[:, chain] = _limit(self._turns[:, chain] + share[..., None] * steps, self._limits[chain])
        shift = self._shift + share * slides * force
        lowest = np.minimum(
            0, LOWEST_HIPS * body.tips[0, 1] - self.motion.hips[:, 1] + self.motion.tips[..., 1].min(axis=1)
        )
        self._shift = (
            _limit(shift * HORIZONTAL, WIDEST_SHIFT) + np.clip(shift[:, 1], lowest, HIGHEST_RISE)[:, None] * UP
        )
        return True

    def _pose(self) -> BodyMotion:
        body, motion = self.body, self.motion
        rotations = turn_bones(body, motion.rotations, self._turns)
        rotations[:, self.kept] = motion.rotations[:, self.kept]
        leant = body.forward_kinematics(rotations, motion.hips)
        chest = (0, *body.bones_of(Part.SPINE))[-1]
        is_standing = body.plan == Plan.HUMANOID and not self.is_fixed
        leant = leant.translate(self._shift - BALANCE * is_standing * (leant.tips - motion.tips)[:, chest] * HORIZONTAL)
        if not body.legs:
            return leant
        dips = (measure_overreach(body, leant, motion.tips[:, body.ankles]) * self.bearing).max(axis=1)[:, None] * UP
        self._shift -= dips
        return leant.translate(-dips)


def _list_bends(body: Body, is_fixed: bool) -> tuple[Floats, Floats]:
    gives, limits = np.full(len(body), LIMB_BEND[0]), np.full(len(body), np.radians(LIMB_BEND[1]))
    for chain in (chain for chain in body.chains if chain.part in BENDS):
        give, degrees = BENDS[Part.TAIL if chain.part == Part.SPINE and not body.legs else chain.part]
        share = (ANIMAL_TRUNK if chain.part <= Part.SPINE and len(body.legs) > 2 else 1.0) / len(chain.bones)
        gives[list(chain.bones)], limits[list(chain.bones)] = give * share, np.radians(degrees) * share
    gives[0] *= not is_fixed
    return gives, limits


def _limit(vectors: Floats, most: Floats | float) -> Floats:
    return vectors * np.minimum(1, most / (length(vectors) + 1e-12))[..., None]
