"""The paths of a body's landmarks through a clip, from which everything else is measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import grey_opening

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats, length, unit
from .. import features
from ..features import FPS, PATH, PATH_UNITS, ROTATION, ROTATION_UNIT, UNTURNED

SIDES = (1, -1)
SIDE_NAMES = {1: "left", -1: "right"}
RAISED, LONGEST_FLIGHT = 0.14, 25  # hip heights of a low step; frames of a jump


class MissingPartError(LookupError):
    """The body lacks what a measure needs."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """In the heading's frame and the body's unit. An axis of length 2 is the left side, then the right."""

    body: Body
    features: Floats

    @cached_property
    def tips(self) -> Floats:
        return features.decode_tips(self.body, self.features)

    @cached_property
    def rates(self) -> Floats:
        """(F, 3): sideways and forward speed, and the rate of turning, each for a second."""
        return self.features[:, 0, PATH] * PATH_UNITS * FPS

    @cached_property
    def heights(self) -> Floats:
        """(F, 2): of the hips and of the chest, as shares of their heights in the neutral stance."""
        now, built = self.tips[:, [0, self.chest], 1], self.body.tips[[0, self.chest], 1]
        if not self.chest and self.body.plan == Plan.FOUR_LEGS:  # a trunk of one piece ends at the shoulders
            now[:, 1] = np.mean([self._head_of(leg.upper[0])[:, 1] for leg in self.body.legs[2:]], axis=0)
            built[1] = self.body.heads[self.body.legs[2].upper[0], 1]
        return 1 + (now - built) / np.maximum(built, 0.3)

    @property
    def chest(self) -> int:
        return (self.body.bones_of(Part.SPINE) or (0,))[-1]

    @property
    def is_upright(self) -> bool:
        return self.body.plan == Plan.HUMANOID

    def last_of(self, part: Part, side: int = 0) -> int:
        if not (bones := self.body.bones_of(part, side)):
            raise MissingPartError
        return bones[-1]

    def axes(self, bone: int) -> tuple[Floats, Floats]:
        """Where the bone's left and up point, each (F, 3)."""
        columns = self.features[:, bone, ROTATION] * ROTATION_UNIT + UNTURNED
        return unit(columns[:, :3]), unit(columns[:, 3:])

    @cached_property
    def gaze(self) -> Floats:
        """(F, 2): the head's yaw to the left and its pitch up, in degrees."""
        ahead = np.cross(*self.axes(self.last_of(Part.HEAD)))
        return np.degrees([np.arctan2(ahead[:, 0], ahead[:, 2]), np.arcsin(ahead[:, 1].clip(-1, 1))]).T

    @cached_property
    def wrists(self) -> Floats:
        """(F, 2, 3)"""
        return self.tips[:, [self.last_of(Part.ARM, side) for side in SIDES]]

    @cached_property
    def arm_length(self) -> float:
        self.last_of(Part.ARM, 1)
        return float(length(self.body.vectors[list(self.body.bones_of(Part.ARM, 1))]).sum()) + 1e-6

    @cached_property
    def reaches(self) -> Floats:
        """(F, 2, 3): from each shoulder to its wrist, in arm lengths."""
        wrists = self.wrists
        shoulders = [self._head_of(self.body.bones_of(Part.ARM, side)[0]) for side in SIDES]
        return (wrists - np.stack(shoulders, axis=1)) / self.arm_length

    @cached_property
    def arm_directions(self) -> Floats:
        """(F, 2, 2, 3): of each side's upper arm and forearm against the chest, as outward, up and forward."""
        wrists, (left, up) = self.wrists, self.axes(self.chest)
        elbows = self.tips[:, [self.body.bones_of(Part.ARM, side)[0] for side in SIDES]]
        bones = unit(np.stack([elbows - wrists + self.arm_length * self.reaches, wrists - elbows], axis=2))
        return bones @ np.stack([left, up, np.cross(left, up)], -1)[:, None] * [[[side, 1, 1]] for side in SIDES]

    def _head_of(self, bone: int) -> Floats:
        left, up = self.axes(bone)
        return self.tips[:, bone] - np.stack([left, up, np.cross(left, up)], -1) @ self.body.vectors[bone]

    @cached_property
    def clearances(self) -> Floats:
        """(F, legs): how far each foot is off the floor."""
        if not self.body.legs:
            raise MissingPartError
        return self.body.measure_clearances(self.tips)

    @cached_property
    def levels(self) -> Floats:
        """(F,): how far above the floor whatever bears the body must be, such as a stair. A jump does not count."""
        return grey_opening(self.tips[..., 1].min(axis=1) - self.body.tips[:, 1].min(), LONGEST_FLIGHT, mode="nearest")

    @cached_property
    def stride_velocity(self) -> Floats:
        """Sideways and forward. A gait that is played in place goes as fast as its lowest foot slides back."""
        own = self.rates[:-1, :2].mean(axis=0)
        if not self.body.legs or length(own) > 0.1:
            return own
        slides = np.diff(self.tips[:, self.body.ankles][..., [0, 2]], axis=0)
        return -FPS * np.median(slides[range(len(slides)), self.clearances[1:].argmin(axis=1)], axis=0)

    @cached_property
    def excursion(self) -> float:
        """How far any bone's tip gets from where it began."""
        return float(length(self.tips - self.tips[0]).max())

    @cached_property
    def activity(self) -> Floats:
        """(F,): the mean speed of the bones about the hips, and some of the hips' own."""
        about_hips = length(np.gradient(self.tips, axis=0)).mean(axis=1) * FPS
        return about_hips + 0.2 * length(self.rates)
