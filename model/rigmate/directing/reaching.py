"""Brings points of a body to their goals. A limb does what it comfortably can, and the trunk leans for the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..anatomy.body import Body, BodyMotion, Chain, Leg, Part, Plan
from ..anatomy.leg_ik import fold_arms, place_ankles
from ..cleanup.smoothing import envelope
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, cross, length, smoothstep, unit
from ..core.rotations import from_vectors, inverse, rotate, rotation_between, to_vectors
from .bending import STRAIGHTEST, turn_bones
from .goals import Goal, list_moving_bones
from .leaning import NEAR_ENOUGH, Leaner, Pull

COMFORTABLE, EASING = 0.975, 0.012  # of a limb's length: beyond this the trunk helps, and so gradually
ARM_ROUNDS, FOLD_FRAMES = 14, 20
STEP_HEIGHT = 0.1  # of a foot on its way to a goal
FURTHEST_WRIST = np.radians(50)
STEADY = {Part.ARM: 0.85, Part.HEAD: 0.4}  # of the trunk's lean: a free arm goes on hanging, and the head looks ahead


def reach(body: Body, motion: BodyMotion, goals: Sequence[Goal], down: Bools, is_fixed: bool = False) -> BodyMotion:
    """The feet that have no goal stay where they are. Those that are `down` (F, legs) hold the hips back."""
    limbs, bearing = [_find_limb(body, goal) for goal in goals], 1.0 * down
    for goal in goals:
        bearing[:, [goal.bone in (*leg.upper, *leg.foot) for leg in body.legs]] *= 1 - goal.weights[:, None]
    pulls = [_make_pull(body, motion, goal, limb) for goal, limb in zip(goals, limbs, strict=True)]
    bent = {bone for pull in pulls for bone in list_moving_bones(body, pull.goal.bone)}
    kept = body.in_legs(np.array([[bent.isdisjoint(leg.upper) for leg in body.legs]], bool))[0]
    leant, ankles = Leaner(body, motion, kept, bearing, is_fixed).lean(pulls), motion.tips[:, body.ankles].copy()
    leant = _steady(body, leant, motion, bent)
    for goal, limb, pull in zip(goals, limbs, pulls, strict=True):
        if limb and limb.part == Part.LEG:
            way, arc = goal.points - goal.locate(motion), (4 * goal.weights * (1 - goal.weights)) ** 0.75
            lift = arc * np.minimum(length(way * HORIZONTAL), STEP_HEIGHT)
            ankles[:, body.ankles.index(limb.bones[-1])] += goal.weights[:, None] * way + lift[:, None] * UP
        elif limb:
            leant = _reach_with_arm(body, leant, goal, limb, pull)
        elif own := [at for at, leg in enumerate(body.legs) if goal.bone in leg.upper]:
            leant = _fold_under(body, leant, motion, goal, body.legs[own[0]])
            ankles[:, own] = np.where(goal.weights[:, None, None] > 0, leant.tips[:, body.ankles], ankles)[:, own]
    return place_ankles(body, leant, ankles)


def _find_limb(body: Body, goal: Goal) -> Chain | None:
    """The arm or leg that folds to place the goal, if that is at its end."""
    chain = next(chain for chain in body.chains if goal.bone in chain.bones)
    if chain.part in (Part.HAND, Part.FOOT):
        chain = next((each for each in body.chains if body.parents[chain.bones[0]] in each.bones), chain)
    elif goal.bone != chain.bones[-1] or length(goal.offsets).mean() > 0.6 * length(body.vectors[goal.bone]):
        return None
    return chain if chain.part in (Part.ARM, Part.LEG) and len(chain.bones) > 1 else None


def _make_pull(body: Body, motion: BodyMotion, goal: Goal, limb: Chain | None) -> Pull:
    """For a limb, it is on the socket. The trunk takes as long over its lean as the limb does over its reach."""
    if limb is None:
        return Pull(replace(goal, points=goal.blend(motion)))
    parent, full = int(body.parents[limb.bones[0]]), length(body.vectors[list(limb.bones)]).sum()
    offsets, beyond = (
        body.heads[limb.bones[0]] - body.tips[parent],
        goal.locate(motion) - motion.tips[:, limb.bones[-1]],
    )
    socket = Goal(parent, np.tile(offsets, (len(motion), 1)), goal.points, goal.weights)
    if limb.part == Part.LEG or goal.is_keyed:  # it may be straight, and its end keeps its rotation
        socket = replace(socket, points=goal.points - beyond)
        away = length(socket.points - socket.locate(motion))
        excess = np.maximum(away - STRAIGHTEST * full, 0)
    else:
        away = length(socket.points - socket.locate(motion))
        excess = EASING * full * np.logaddexp(0, ((away - 0.5 * length(beyond)) / full - COMFORTABLE) / EASING)
    return Pull(socket, away - goal.weights * excess, (1 - goal.weights) * excess)


def _steady(body: Body, leant: BodyMotion, motion: BodyMotion, bent: set[int]) -> BodyMotion:
    """Turns a person's arms and head back, unless the goals depend on them."""
    turns = np.zeros(motion.tips.shape)
    for chain in (each for each in body.chains if each.part in STEADY and bent.isdisjoint(each.bones)):
        back = motion.rotations[:, chain.bones[0]] @ inverse(leant.rotations[:, chain.bones[0]])
        turns[:, chain.bones[0]] = STEADY[chain.part] * (body.plan == Plan.HUMANOID) * to_vectors(back)
    return body.forward_kinematics(turn_bones(body, leant.rotations, turns), leant.hips)


def _fold_under(body: Body, leant: BodyMotion, motion: BodyMotion, goal: Goal, leg: Leg) -> BodyMotion:
    """A knee takes its foot along. Where that would be lower than it stood, the shin swings back."""
    if goal.bone == leg.upper[-1]:
        return leant
    shin, floor = leg.upper[leg.upper.index(goal.bone) + 1], motion.tips[:, leg.soles, 1].min(axis=1)
    left = leant.rotations[:, 0, :, 0]
    spokes = leant.tips[:, leg.soles] - leant.tips[:, [goal.bone]]
    back, room = (spokes * unit(cross(UP, left))[:, None]).sum(axis=2), (leant.tips[:, goal.bone, 1] - floor)[:, None]
    wanted = np.arccos(np.clip(room / (np.hypot(back, spokes[..., 1]) + 1e-9), -1, 1))
    lacks = np.where(wanted > 0, wanted - np.arctan2(back, -spokes[..., 1]), 0) * (spokes[..., 1] < -room)
    turns = np.zeros(motion.tips.shape)
    angles = np.maximum(envelope(lacks.max(axis=1), FOLD_FRAMES) * smoothstep(5 * goal.weights), 0)
    turns[:, shin] = angles[:, None] * unit(left * HORIZONTAL)
    return body.forward_kinematics(turn_bones(body, leant.rotations, turns), leant.hips)


def _reach_with_arm(body: Body, motion: BodyMotion, goal: Goal, arm: Chain, pull: Pull) -> BodyMotion:
    """Eases by its joints' angles: on a straight line, a nearly straight elbow would snap."""
    # Until the trunk has leant all the way, the arm is no straighter than it will be then.
    nearer = goal.points - np.reshape(pull.left, (-1, 1)) * unit(goal.points - pull.goal.locate(motion))
    solved = _solve_arm(body, motion, replace(goal, points=nearer), arm)
    bones = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
    turns = solved.rotations[:, bones] @ inverse(motion.rotations[:, bones])
    own = np.concatenate([turns[:, :1], inverse(turns[:, :-1]) @ turns[:, 1:]], axis=1)
    vectors = np.zeros(motion.tips.shape)
    vectors[:, bones] = goal.weights[:, None, None] * to_vectors(own)
    return body.forward_kinematics(turn_bones(body, motion.rotations, vectors), motion.hips)


def _solve_arm(body: Body, motion: BodyMotion, goal: Goal, arm: Chain) -> BodyMotion:
    """The hand goes with the forearm, so where the wrist must be is found in a few rounds."""
    bones, hand = np.array([arm.bones]), list(body.bones_of(Part.HAND, arm.side, arm.rank))
    made = motion.rotations[:, bones]
    vectors = rotate(made, body.vectors[bones])
    shoulder = motion.tips[:, arm.bones[-1]] - vectors[:, 0].sum(axis=1)
    wanted, bent = np.where(goal.weights[:, None] > 0, goal.points, goal.locate(motion)), motion
    for number in range(ARM_ROUNDS):
        span = bent.tips[:, arm.bones[-1]] + (0.5 if number else 1) * (wanted - goal.locate(bent)) - shoulder
        folded = fold_arms(vectors, made[:, :, :1], body.vectors[bones], length(span)[:, None])
        turns = (rotation_between(folded.sum(axis=2), span[:, None])[:, :, None] @ rotation_between(vectors, folded))[
            :, 0
        ]
        rotations = motion.rotations.copy()
        rotations[:, arm.bones], rotations[:, hand] = turns @ made[:, 0], turns[:, -1:] @ rotations[:, hand]
        if hand and goal.is_keyed:
            rotations[:, hand] = motion.rotations[:, hand]
        elif hand:
            rotations[:, hand] = (
                _level(rotate(rotations[:, hand[0]], body.vectors[hand[0]]), span)[:, None] @ rotations[:, hand]
            )
        bent = body.forward_kinematics(rotations, motion.hips)
        if length(wanted - goal.locate(bent)).max() < NEAR_ENOUGH:
            break
    return bent


def _level(hand: Floats, span: Floats) -> Floats:
    """Turns up a hand that reaches out and down, or its fingers would go through what it rests on."""
    droop = np.clip(np.arcsin(-unit(hand)[:, 1].clip(-1, 1)), 0, FURTHEST_WRIST)
    angles = droop * smoothstep(length(unit(span) * HORIZONTAL) / 0.4)
    return from_vectors(angles[:, None] * unit(cross(span, UP)))
