"""Finds the fingers, which the model does not see, and poses them."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..core.arrays import Floats, cross, length, project_off, unit
from ..core.rotations import from_vectors, rotation_between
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


# Degrees from straight at each joint, from the knuckle outwards, by the finger's number of bones.
BENDS = {
    Fingers.RELAXED: {1: [30], 2: [22, 32], 3: [18, 28, 14]},
    Fingers.FIST: {1: [120], 2: [90, 110], 3: [85, 100, 55]},
}
FAN = 0.5  # at ease, each finger bends more than the one before: the last this much more than the first
# Where a thumb's bones point: along the fingers, towards the thumb's side, and out of the palm.
THUMB_AIMS = {
    Fingers.RELAXED: np.array([[0.7, 0.6, 0.35], [0.9, 0.3, 0.25], [0.95, 0.05, 0.25]]),
    Fingers.FIST: np.array([[0.6, 0.4, 0.7], [0.75, -0.15, 0.65], [0.45, -0.85, 0.25]]),
}


@dataclass(frozen=True)
class Hand:
    """In the skeleton's space, at rest."""

    fingers: list[JointRun]  # from the thumb's side
    thumb: JointRun | None
    axes: Floats  # rows: along the fingers, towards the thumb's side, out of the palm

    @property
    def joints(self) -> list[int]:
        return [joint for digit in (*self.fingers, self.thumb) if digit for joint in digit.joints]

    def curls(self, pose: Fingers) -> dict[int, Floats]:
        """Each joint's turn against its parent. A hand that was built bent only gets what is missing."""
        if pose == Fingers.REST:
            return {}
        curls = self._thumb_curls(pose)
        along, _, palm = self.axes
        for number, finger in enumerate(self.fingers):
            fan = 1 + FAN * (number / max(len(self.fingers) - 1, 1) - 0.5) * (pose == Fingers.RELAXED)
            built = np.diff(np.unwrap(np.arctan2(finger.vectors @ palm, finger.vectors @ along)), prepend=0)
            missing = np.maximum(fan * np.radians(BENDS[pose][len(finger)]) - built, 0)
            hinge = unit(cross(finger.vectors[0], palm))
            curls |= dict(zip(finger.joints, from_vectors(missing[:, None] * hinge), strict=True))
        return curls

    def _thumb_curls(self, pose: Fingers) -> dict[int, Floats]:
        if self.thumb is None:
            return {}
        curls, carried = {}, np.eye(3)
        aims = unit(THUMB_AIMS[pose][-len(self.thumb) :] @ self.axes)
        if pose == Fingers.FIST:  # long or short, it ends on the closed fingers
            finger = self.fingers[len(self.fingers) // 3]
            resting_place = finger.points[0] + finger.lengths[0] * np.array([-0.4, 0, 1.3]) @ self.axes
            aims = aims @ rotation_between(self.thumb.lengths @ aims, resting_place - self.thumb.points[0]).T
        for joint, bone, aim in zip(self.thumb.joints, self.thumb.vectors, aims, strict=True):
            curls[joint] = rotation_between(bone, carried.T @ aim)
            carried = carried @ curls[joint]
        return curls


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
