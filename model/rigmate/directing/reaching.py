"""Brings points of a body to their goals. A limb does what it comfortably can, and the trunk leans for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anatomy.body import Body, BodyMotion, Chain, Part, Plan
from ..anatomy.leg_ik import fold_arms, place_ankles
from ..core.arrays import Bools, Floats, cross, length, unit
from ..core.rotations import inverse, rotate, rotation_between
from .bending import measure_overreach, turn_bones

ROUNDS, LONGEST_PULL, DAMPING, NEAR_ENOUGH = 30, 0.2, 2e-4, 2e-4
COMFORTABLE, EASING = 0.93, 0.04  # of a limb's length: beyond this the trunk helps, and so gradually
# How readily each part turns, and how far at most, in degrees. A chain's bones share both.
BENDS = {
    Part.HIPS: (0.5, 55),
    Part.SPINE: (1.0, 55),
    Part.COLLAR: (2.0, 20),
    Part.NECK: (6.0, 90),
    Part.HEAD: (4.0, 50),
    Part.TAIL: (30.0, 240),
    Part.ARM: (30.0, 170),
    Part.LEG: (30.0, 130),
}
ANIMAL_TRUNK = 0.15  # of those, as it stands on legs at both ends
HIPS_GIVE = np.array([0.04, 0.08, 0.04])
WIDEST_SHIFT, DEEPEST_CROUCH, HIGHEST_RISE = 0.35, 0.6, 0.3


@dataclass(frozen=True, eq=False)
class Goal:
    """A point of a bone, at `offsets` (F, 3) from its tip in the neutral stance, must be at `points` (F, 3)."""

    bone: int
    offsets: Floats
    points: Floats
    weights: Floats  # (F,): where this is 0, it may go anywhere

    @classmethod
    def of(cls, body: Body, motion: BodyMotion, bone: int, now: Floats, points: Floats, weights: Floats) -> "Goal":
        """For the point that is `now` there. One at the head of its bone is moved by the bone before."""
        head = motion.tips[:, bone] - rotate(motion.rotations[:, bone], body.vectors[bone])
        is_at_the_head = bone and length(now - head).mean() < 0.2 * length(body.vectors[bone])
        return cls(int(body.parents[bone]) if is_at_the_head else bone, now, points, weights).at(motion, now)

    def at(self, motion: BodyMotion, now: Floats) -> "Goal":
        """For the point of the same bone that is `now` there."""
        return replace(self, offsets=rotate(inverse(motion.rotations[:, self.bone]), now - motion.tips[:, self.bone]))

    def locate(self, motion: BodyMotion) -> Floats:
        return motion.tips[:, self.bone] + rotate(motion.rotations[:, self.bone], self.offsets)


def reach(body: Body, motion: BodyMotion, goals: Sequence[Goal], down: Bools, is_fixed: bool = False) -> BodyMotion:
    """The feet that are not pinned stay where they are. Those that are `down` (F, legs) hold the hips back."""
    limbs = [_find_limb(body, goal) for goal in goals]
    ankles, free = motion.tips[:, body.ankles].copy(), np.zeros(down.shape)
    for goal in goals:
        for number in (at for at, leg in enumerate(body.legs) if goal.bone in (*leg.upper, *leg.foot)):
            free[:, number] = np.maximum(free[:, number], goal.weights)
    pulls = [_Pull.of(body, motion, goal, limb) for goal, limb in zip(goals, limbs, strict=True)]
    leant = _lean(body, motion, pulls, down * (1 - free), is_fixed)
    for goal, limb in zip(goals, limbs, strict=True):
        if limb and limb.part == Part.LEG:
            number = body.ankles.index(limb.bones[-1])
            ankles[:, number] += goal.points - goal.locate(motion)
        elif limb:
            leant = _reach_with_arm(body, leant, goal, limb)
        else:  # a pinned knee takes its foot along
            own = [goal.bone in leg.upper for leg in body.legs]
            ankles[:, own] += goal.weights[:, None, None] * (leant.tips[:, body.ankles] - ankles)[:, own]
    return place_ankles(body, leant, ankles)


def list_moving_bones(body: Body, bone: int) -> list[int]:
    """From that one to the hips."""
    return [bone, *list_moving_bones(body, int(body.parents[bone]))] if bone else [0]


def _find_limb(body: Body, goal: Goal) -> Chain | None:
    """The arm or leg that folds to place the goal, if that is at its end."""
    chain = next(chain for chain in body.chains if goal.bone in chain.bones)
    if chain.part in (Part.HAND, Part.FOOT):
        chain = next((each for each in body.chains if body.parents[chain.bones[0]] in each.bones), chain)
    elif goal.bone != chain.bones[-1] or length(goal.offsets).mean() > 0.6 * length(body.vectors[goal.bone]):
        return None
    return chain if chain.part in (Part.ARM, Part.LEG) and len(chain.bones) > 1 else None


@dataclass(frozen=True, eq=False)
class _Pull:
    """The trunk must bring a point to within `slack` (F,) of its goal."""

    goal: Goal
    slack: Floats

    @classmethod
    def of(cls, body: Body, motion: BodyMotion, goal: Goal, limb: Chain | None) -> "_Pull":
        if limb is None:
            return cls(goal, np.where(goal.weights > 0, 0, np.inf))
        first, last = limb.bones[0], limb.bones[-1]
        parent, full = int(body.parents[first]), length(body.vectors[list(limb.bones)]).sum()
        offsets = np.tile(body.heads[first] - body.tips[parent], (len(motion), 1))
        socket = Goal(parent, offsets, goal.points - goal.locate(motion) + motion.tips[:, last], goal.weights)
        now = socket.locate(motion)
        easy = np.maximum(COMFORTABLE * full, np.minimum(length(motion.tips[:, last] - now), 0.995 * full))
        if limb.part == Part.ARM:  # the hand ends up pointing at its goal
            beyond = length(goal.locate(motion) - motion.tips[:, last])
            socket = Goal(
                parent, offsets, socket.points + goal.weights[:, None] * (goal.points - socket.points), goal.weights
            )
            easy = easy + goal.weights * (COMFORTABLE * full + 0.7 * beyond - easy)
        excess, soft = length(socket.points - now) - easy, EASING * full * goal.weights + 1e-9
        return cls(socket, excess + easy - soft * np.logaddexp(0, excess / soft))


def _lean(body: Body, motion: BodyMotion, pulls: Sequence[_Pull], bearing: Floats, is_fixed: bool) -> BodyMotion:
    """Damped least squares, one pull after the other, within the limits of each part. Feet keep their rotations."""
    gives, limits = _list_bends(body, is_fixed)
    turns, shift, leant = np.zeros((len(motion), len(body), 3)), np.zeros((len(motion), 3)), motion
    slide, ankles = HIPS_GIVE * (not is_fixed), motion.tips[:, body.ankles]
    bent = {bone for pull in pulls for bone in list_moving_bones(body, pull.goal.bone)}
    kept = [bone for leg in body.legs if bent.isdisjoint(leg.upper) for bone in (*leg.upper, *leg.foot)]
    for _ in range(ROUNDS):
        worst = 0.0
        for pull in pulls:
            chain, point = list_moving_bones(body, pull.goal.bone), pull.goal.locate(leant)
            way = pull.goal.points - point
            misses = np.clip(length(way) - pull.slack, 0, LONGEST_PULL)
            worst = max(worst, misses.max())
            spokes = point[:, None] - leant.tips[:, chain] + rotate(leant.rotations[:, chain], body.vectors[chain])
            own = gives[chain] * np.maximum(1 - (length(turns[:, chain]) / limits[chain]) ** 4, 0.02)
            swings = length(spokes)[..., None, None] ** 2 * np.eye(3) - spokes[..., None] * spokes[..., None, :]
            softness = np.einsum("fc,fcij->fij", own, swings) + np.diag(slide + DAMPING)
            if pull.slack[np.isfinite(pull.slack)].any():  # it only has to come nearer, by whatever way is easiest
                force = (
                    unit(way) * (misses / np.einsum("fi,fij,fj->f", unit(way), softness, unit(way)).clip(0.05))[:, None]
                )
            else:
                force = np.linalg.solve(softness, (unit(way) * misses[:, None])[..., None])[..., 0]
            steps = own[..., None] * cross(spokes, force[:, None])
            steps /= np.maximum(length(steps).max(axis=1) / 0.3, 1)[:, None, None]
            above = leant.rotations[:, chain[1:]] @ inverse(motion.rotations[:, chain[1:]])
            steps[:, :-1] = rotate(inverse(above), steps[:, :-1])
            turns[:, chain] = _limit(turns[:, chain] + steps, limits[chain])
            shift += _limit(slide * force, LONGEST_PULL)
            shift[:, 1] = np.clip(
                shift[:, 1], np.minimum(0, (1 - DEEPEST_CROUCH) * body.tips[0, 1] - motion.hips[:, 1]), HIGHEST_RISE
            )
            shift[:, [0, 2]] = _limit(shift[:, [0, 2]], WIDEST_SHIFT)

            rotations = turn_bones(body, motion.rotations, turns)
            rotations[:, kept] = motion.rotations[:, kept]
            leant = body.forward_kinematics(rotations, motion.hips + shift)
            if body.legs:
                shift[:, 1] -= (dips := (measure_overreach(body, leant, ankles) * bearing).max(axis=1))
                leant = leant.translate(dips[:, None] * [0, -1, 0])
        if worst < NEAR_ENOUGH:
            break
    return leant


def _list_bends(body: Body, is_fixed: bool) -> tuple[Floats, Floats]:
    gives, limits = np.zeros(len(body)), np.ones(len(body))
    for chain in body.chains:
        give, degrees = BENDS.get(chain.part, (2.0, 60))
        is_stiff = chain.part in (Part.HIPS, Part.SPINE) and len(body.legs) > 2
        is_supple = chain.part == Part.SPINE and body.plan == Plan.LEGLESS
        share = (ANIMAL_TRUNK if is_stiff else 1.0) / len(chain.bones)
        gives[list(chain.bones)] = give * share
        limits[list(chain.bones)] = np.radians(degrees) * (
            1 if is_supple or chain.part in (Part.ARM, Part.LEG) else max(share, 0.3 / len(chain.bones))
        )
    gives[0] *= not is_fixed
    return gives, limits


def _limit(vectors: Floats, most: Floats | float) -> Floats:
    return vectors * np.minimum(1, most / (length(vectors) + 1e-12))[..., None]


def _reach_with_arm(body: Body, motion: BodyMotion, goal: Goal, arm: Chain) -> BodyMotion:
    """The hand keeps its bend at the wrist, so where the wrist must be is found in a few rounds."""
    bones, hand = np.array([arm.bones]), list(body.bones_of(Part.HAND, arm.side, arm.rank))
    made = motion.rotations[:, bones]
    vectors = rotate(made, body.vectors[bones])
    shoulder = motion.tips[:, arm.bones[-1]] - vectors[:, 0].sum(axis=1)
    point, bent = goal.locate(motion), motion
    wanted = point + (goal.weights > 0)[:, None] * (goal.points - point) - shoulder
    # As an ease begins, the arm must be as it was, though the trunk leans for another pin.
    wanted += (1 - goal.weights)[:, None] * (point - shoulder - wanted) * (1 - goal.weights)[:, None] ** 7
    span = length(vectors[:, 0].sum(axis=1))
    for _ in range(4):
        span = np.maximum(span + length(wanted) - length(goal.locate(bent) - shoulder), 0)
        turns = rotation_between(vectors, fold_arms(vectors, made[:, :, :1], body.vectors[bones], span[:, None]))[:, 0]
        rotations = motion.rotations.copy()
        rotations[:, arm.bones], rotations[:, hand] = turns @ made[:, 0], turns[:, -1:] @ rotations[:, hand]
        bent = body.forward_kinematics(rotations, motion.hips)
        if np.abs(length(wanted) - length(goal.locate(bent) - shoulder)).max() < NEAR_ENOUGH:
            break
    swing = rotation_between(goal.locate(bent) - shoulder, wanted)
    rotations[:, [*arm.bones, *hand]] = swing[:, None] @ rotations[:, [*arm.bones, *hand]]
    return body.forward_kinematics(rotations, motion.hips)
