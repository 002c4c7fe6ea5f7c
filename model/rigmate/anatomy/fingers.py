"""Finds the fingers, which the model does not see, and poses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import compress

import numpy as np

from ..core.arrays import Floats, cross, length, project_off, unit
from ..core.rotations import from_vectors, rotation_between, to_vectors
from .body import Chain, Part
from .core_bones import CoreBones
from .joint_runs import JointRun
from .kinds import Kind
from .name_hints import Hint


class Fingers(StrEnum):
    AUTO = "auto"  # as the action has them
    REST = "rest"
    RELAXED = "relaxed"
    FIST = "fist"


class Shape(StrEnum):
    """What a hand can be doing. Its fingers are a blend of these."""

    RELAXED = "relaxed"
    OPEN = "open"
    LOOSE = "loose"  # closed without force, as a runner's
    FIST = "fist"
    GRIP = "grip"
    TRIGGER = "trigger"
    PINCH = "pinch"
    POINT = "point"
    THUMB_UP = "thumb up"


Bends = Mapping[int, Sequence[float]]  # degrees from straight at each joint, by the finger's number of bones
Aims = tuple[tuple[float, float, float], ...]  # where a thumb's three bones point, in the hand's axes
Curls = Mapping[int, Floats]  # each joint's turn against its parent: (3, 3), or (F, 3, 3)

STRAIGHT: Bends = {1: [4], 2: [3, 4], 3: [2, 5, 3]}
AT_EASE: Bends = {1: [30], 2: [22, 32], 3: [18, 28, 14]}
HOOKED: Bends = {1: [45], 2: [25, 65], 3: [18, 52, 32]}
CURLED: Bends = {1: [70], 2: [50, 72], 3: [44, 62, 32]}
WRAPPED: Bends = {1: [90], 2: [65, 88], 3: [58, 76, 42]}
CLENCHED: Bends = {1: [120], 2: [90, 110], 3: [85, 100, 55]}

BESIDE: Aims = ((0.7, 0.6, 0.35), (0.9, 0.3, 0.25), (0.95, 0.05, 0.25))
APART: Aims = ((0.65, 0.72, 0.25), (0.7, 0.7, 0.12), (0.68, 0.73, 0.03))
UPRIGHT: Aims = ((0.5, 0.82, 0.28), (0.25, 0.95, 0.15), (0.0, 1.0, 0.05))
OPPOSED: Aims = ((0.6, 0.45, 0.65), (0.8, 0.1, 0.6), (0.85, -0.35, 0.35))
ACROSS: Aims = ((0.6, 0.4, 0.7), (0.75, -0.15, 0.65), (0.45, -0.85, 0.25))
STEEP = 0.3  # the cosine of a knuckle's bend, beyond which its bone no longer shows where the hinge is


@dataclass(frozen=True)
class HandPose:
    index: Bends
    others: Bends
    thumb: Aims
    # Long or short, the thumb ends here: from a knuckle, in the hand's axes and in lengths of that finger's first bone.
    thumb_end: tuple[float, float, float] | None = None
    thumb_on: float = 0.0  # which finger that is, from 0 for the index to 1
    fan: float = 0.0  # each finger bends more than the one before: the last this much more than the first
    spread: float = 0.0  # degrees that are added between the first finger and the last
    straightens: bool = True  # if not, a hand that was built bent only gets what is missing


POSES = {
    Shape.RELAXED: HandPose(AT_EASE, AT_EASE, BESIDE, fan=0.5, straightens=False),
    Shape.OPEN: HandPose(STRAIGHT, STRAIGHT, APART, fan=0.5, spread=14),
    Shape.LOOSE: HandPose(CURLED, WRAPPED, OPPOSED, (0.45, 0.4, 1.15), fan=0.1, straightens=False),
    Shape.FIST: HandPose(CLENCHED, CLENCHED, ACROSS, (-0.4, 0, 1.3), 1 / 3, straightens=False),
    Shape.GRIP: HandPose(WRAPPED, WRAPPED, ACROSS, (-0.15, 0.1, 1.55), fan=0.15),
    Shape.TRIGGER: HandPose(HOOKED, WRAPPED, OPPOSED, (0.0, 0.1, 1.4)),
    Shape.PINCH: HandPose(CURLED, CURLED, OPPOSED, (0.15, 0.05, 1.6), fan=0.1),
    Shape.POINT: HandPose(STRAIGHT, CLENCHED, ACROSS, (-0.3, 0.1, 1.3), 1 / 3),
    Shape.THUMB_UP: HandPose(CLENCHED, CLENCHED, UPRIGHT, straightens=False),
}


@dataclass(frozen=True)
class Hand:
    """In the skeleton's space, at rest."""

    fingers: list[JointRun]  # from the thumb's side
    thumb: JointRun | None
    axes: Floats  # rows: along the fingers, towards the thumb's side, out of the palm
    _vectors: dict[Shape, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def joints(self) -> list[int]:
        return [joint for digit in (*self.fingers, self.thumb) if digit for joint in digit.joints]

    def curls(self, pose: Fingers) -> Curls:
        """With no action to go by, automatic fingers are relaxed."""
        if pose == Fingers.REST:
            return {}
        shape = Shape.FIST if pose == Fingers.FIST else Shape.RELAXED
        return dict(zip(self.joints, self._turn_joints(POSES[shape]), strict=True))

    def blend(self, weights: Floats) -> Curls:
        """From (F, shapes), in the order of `Shape`."""
        used = weights.any(axis=0)
        vectors = np.stack([self._vectors_of(shape) for shape in compress(Shape, used)], axis=1)
        return dict(zip(self.joints, from_vectors(weights[:, used] @ vectors), strict=True))

    def measure_bends(self, bones: Floats) -> Floats:
        """Radians from straight at each joint of a finger whose bones are (..., N, 3), against the resting hand."""
        along, _, palm = self.axes
        return np.diff(np.unwrap(np.arctan2(bones @ palm, bones @ along)), prepend=0)

    def _vectors_of(self, shape: Shape) -> Floats:
        if shape not in self._vectors:
            self._vectors[shape] = to_vectors(self._turn_joints(POSES[shape]))
        return self._vectors[shape]

    def _turn_joints(self, pose: HandPose) -> Floats:
        """(joints, 3, 3)"""
        fingers = [self._turn_finger(pose, number) for number in range(len(self.fingers))]
        return np.concatenate([*fingers, self._turn_thumb(pose, self.thumb)] if self.thumb else fingers)

    def _turn_finger(self, pose: HandPose, number: int) -> Floats:
        finger, (along, thumbwards, palm) = self.fingers[number], self.axes
        place = number / max(len(self.fingers) - 1, 1) - 0.5
        wanted = (1 + pose.fan * place) * np.radians((pose.others if number else pose.index)[len(finger)])
        missing, first = wanted - self.measure_bends(finger.vectors), unit(finger.vectors[0])
        if not pose.straightens:
            missing = np.maximum(missing, 0)
        elif first @ along < STEEP:
            first = along
        turns = from_vectors(missing[:, None] * unit(cross(first, palm)))
        if pose.spread and len(self.fingers) > 1:
            turns[0] = from_vectors(np.radians(pose.spread) * place * cross(thumbwards, along)) @ turns[0]
        return turns

    def _turn_thumb(self, pose: HandPose, thumb: JointRun) -> Floats:
        turns, carried = [], np.eye(3)
        aims = unit(np.array(pose.thumb)[-len(thumb) :] @ self.axes)
        if pose.thumb_end:
            finger = self.fingers[int(len(self.fingers) * pose.thumb_on)]
            end = finger.points[0] + finger.lengths[0] * np.array(pose.thumb_end) @ self.axes
            aims = aims @ rotation_between(thumb.lengths @ aims, end - thumb.points[0]).T
        for bone, aim in zip(thumb.vectors, aims, strict=True):
            turns.append(rotation_between(bone, carried.T @ aim))
            carried = carried @ turns[-1]
        return np.array(turns)


def find_hands(core: CoreBones, forward: Floats) -> list[Hand]:
    arms = [chain for chain in core.body.chains if chain.part == Part.ARM and core.kind_of_arm(chain) == Kind.ARM]
    return [hand for arm in arms if (hand := _find_hand(core, arm, forward))]


def _find_hand(core: CoreBones, arm: Chain, forward: Floats) -> Hand | None:
    tree, palm = core.tree, core.palm_of(arm)
    holders = palm or core.joints_of(arm.bones[-1])[-1:]
    digits = _find_digits(core, holders)
    if len(digits) < 2 and not any(Hint.FINGER in tree.hints[digit.joints[0]] for digit in digits):
        return None  # one chain may be a mitten, but just as well the rest of the hand
    origin = tree.heads[holders[0]]
    if not palm:  # the fingers hang from the forearm
        origin = min((digit.points[0] for digit in digits), key=lambda point: float(length(point - origin)))
    thumb = _find_thumb(core, digits, origin)
    reach = max(float(length(digit.points[0] - origin)) + digit.length for digit in digits)
    fingers = [_trim_palm(digit, origin, reach) for digit in digits if digit is not thumb]

    knuckles = np.array([finger.points[0] for finger in fingers])
    along = unit(unit(knuckles.mean(axis=0) - origin) + 1e-3 * unit(fingers[0].chord))
    thumbwards = forward if thumb is None else thumb.points[1:].mean(axis=0) - knuckles.mean(axis=0)
    if len(fingers) > 1:  # the knuckles lie in the palm's plane, which a thumb need not
        row = np.linalg.svd(project_off(knuckles - knuckles.mean(axis=0), along))[2][0]
        thumbwards = row * np.sign(row @ thumbwards)
    thumbwards = unit(project_off(thumbwards, along))
    if not thumbwards.any():
        return None
    axes = np.array([along, thumbwards, arm.side * cross(along, thumbwards)])
    return Hand(sorted(fingers, key=lambda finger: -finger.points[0] @ thumbwards), thumb and thumb[-3:], axes)


def _find_digits(core: CoreBones, holders: list[int]) -> list[JointRun]:
    """From each end, back to where it meets another."""
    tree, digits = core.tree, []
    for end in (joint for holder in holders for joint in tree.descendants(holder)[1:] if not tree.children[joint]):
        joints = [end]
        while (parent := tree.parents[joints[0]]) not in holders and len(tree.children[parent]) == 1:
            joints.insert(0, parent)
        digit = JointRun.through(tree, joints)
        if len(digit) in (2, 3) and not digit.lengths[-1] and Hint.END not in tree.hints[end]:
            tip = digit.points[-1] + 0.8 * digit.vectors[-2]  # the last bone's tip is unknown
            digit = JointRun(joints, np.array([*digit.points[:-1], tip]))
        if digit.length > 1e-3 * tree.size and Hint.TWIST not in tree.hints[joints[0]]:
            digits.append(digit.drop_empty_bones())
    longest = max((digit.length for digit in digits), default=0)
    return [digit for digit in digits if digit.length > 0.25 * longest]


def _find_thumb(core: CoreBones, digits: list[JointRun], wrist: Floats) -> JointRun | None:
    """The digit so named, or the one whose tip stands furthest from the others', if it is also the shortest reach."""
    if len(digits) < 2:
        return None
    if named := [digit for digit in digits if Hint.THUMB in core.tree.hints[digit.joints[-1]]]:
        return named[0]
    tips = np.array([digit.points[-1] for digit in digits])
    apart, reach = length(tips[:, None] - tips).sum(axis=1), length(tips - wrist)
    odd = int((apart - 1e-3 * reach).argmax())
    return digits[odd] if reach[odd] < 0.9 * np.delete(reach, odd).mean() else None


def _trim_palm(digit: JointRun, wrist: Floats, reach: float) -> JointRun:
    while len(digit) > 1 and length(digit.points[0] - wrist) < 0.3 * reach:
        digit = digit[1:]
    return digit[:3]
