"""The canonical body that the model sees in place of a rig."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from ..core.arrays import Bools, Floats, Ints, accumulate_steps, length
from ..core.rotations import about_y, from_columns, rotate, to_columns

FEWEST_BONES = 3  # a smaller body is not trained on
SOLE_HEIGHT = 0.17  # in hip heights; a hock or a bird's ankle is higher than this, and never bears weight
MIRROR = np.array([-1.0, 1.0, 1.0])


def find_sole(heights: Floats) -> Bools:
    """Which of a foot's points it stands on, by their heights in the neutral stance."""
    return heights < float(heights.min()) + SOLE_HEIGHT


class Part(IntEnum):
    """What a bone is. Wings and fins count as arms."""

    HIPS = 0
    SPINE = 1
    NECK = 2
    HEAD = 3
    TAIL = 4
    LEG = 5
    FOOT = 6
    COLLAR = 7
    ARM = 8
    HAND = 9


class Plan(IntEnum):
    """How a body is built."""

    HUMANOID = 0  # two legs under an upright trunk
    TWO_LEGS = 1  # birds, theropods
    FOUR_LEGS = 2
    MANY_LEGS = 3
    LEGLESS = 4


@dataclass(frozen=True)
class Chain:
    """Consecutive bones of one part, from the hips outwards."""

    part: Part
    bones: tuple[int, ...]
    side: int = 0  # 1 is left, -1 right
    rank: int = 0  # which pair of its kind, counted from the rear


@dataclass(frozen=True)
class Leg:
    upper: tuple[int, ...]
    foot: tuple[int, ...]  # may be empty

    @property
    def soles(self) -> tuple[int, ...]:
        """The bones whose tips can touch the floor: the ankle's and the foot's."""
        return (self.upper[-1], *self.foot)


@dataclass(frozen=True, eq=False)
class Body:
    """B bones in a neutral stance: facing +Z, left at +X, the hips over the origin, the soles at y = 0.

    The unit is about one hip height. Parents come before children. Bone 0 is the hips, and has no length.

    parents      (B,)
    heads, tips  (B, 3)
    """

    plan: Plan
    chains: tuple[Chain, ...]
    parents: Ints
    heads: Floats
    tips: Floats

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def vectors(self) -> Floats:
        return self.tips - self.heads

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        uppers = [chain for chain in self.chains if chain.part == Part.LEG]
        return tuple(Leg(leg.bones, self.bones_of(Part.FOOT, leg.side, leg.rank)) for leg in uppers)

    @cached_property
    def ankles(self) -> list[int]:
        """For each leg, the bone whose tip is its ankle."""
        return [leg.upper[-1] for leg in self.legs]

    @cached_property
    def leg_spans(self) -> Floats:
        """(legs,): from socket to ankle."""
        return length(self.tips[self.ankles] - self.heads[[leg.upper[0] for leg in self.legs]])

    @cached_property
    def soles(self) -> list[int]:
        return [bone for leg in self.legs for bone in leg.soles]

    @cached_property
    def spans(self) -> Floats:
        """(B, 2): where each bone starts and ends along its chain, from 0 to 1."""
        spans = np.zeros((len(self), 2))
        for chain in self.chains:
            lengths = length(self.vectors[list(chain.bones)]) + 1e-9
            ends = np.cumsum(lengths)
            spans[list(chain.bones)] = np.stack([ends - lengths, ends], axis=1) / ends[-1]
        return spans

    def measure_clearances(self, tips: Floats) -> Floats:
        """(F, legs): how far each foot's lowest tip is above its neutral height. A hock that dips is no sole."""
        rises, feet = tips[..., 1] - self.tips[:, 1], (np.array(leg.soles) for leg in self.legs)
        return np.stack([rises[:, foot[find_sole(self.tips[foot, 1])]].min(axis=1) for foot in feet], axis=1)

    def bones_of(self, part: Part, side: int = 0, rank: int = 0) -> tuple[int, ...]:
        return next((c.bones for c in self.chains if (c.part, c.side, c.rank) == (part, side, rank)), ())

    def in_legs(self, legs: Bools) -> Bools:
        """From (F, legs) to (F, B)."""
        bones = np.zeros((len(legs), len(self)), bool)
        for number, leg in enumerate(self.legs):
            bones[:, [*leg.upper, *leg.foot]] = legs[:, [number]]
        return bones

    def forward_kinematics(self, rotations: Floats, hips: Floats) -> "BodyMotion":
        """Forward kinematics from rotations (F, B, 3, 3) and the hips' path (F, 3)."""
        heads = np.empty(rotations.shape[:-1])
        heads[:, 0] = hips
        offsets = rotate(rotations[:, self.parents], self.heads - self.heads[self.parents])
        for bone in range(1, len(self)):
            heads[:, bone] = heads[:, self.parents[bone]] + offsets[:, bone]
        return BodyMotion(rotations, heads + rotate(rotations, self.vectors))

    def locate_heads(self, motion: "BodyMotion", bones: int | list[int] | Ints) -> Floats:
        """(F, 3) for one bone, and (F, bones, 3) for several."""
        return motion.tips[:, bones] - rotate(motion.rotations[:, bones], self.vectors[bones])

    def veer(self, motion: "BodyMotion", angles: Floats) -> "BodyMotion":
        """Each frame turned about Y by its angle, together with the step that it takes."""
        turns = about_y(angles)
        hips = motion.hips[0] + accumulate_steps(rotate(turns[:-1], np.diff(motion.hips, axis=0)))
        return self.forward_kinematics(turns[:, None] @ motion.rotations, hips)

    def mirror(self) -> "Body":
        chains = tuple(replace(chain, side=-chain.side) for chain in self.chains)
        return replace(self, chains=chains, heads=self.heads * MIRROR, tips=self.tips * MIRROR)


@dataclass(frozen=True, eq=False)
class BodyMotion:
    """F poses of a body, in its space.

    rotations  (F, B, 3, 3) each bone's change from the neutral stance, in world axes
    tips       (F, B, 3)
    """

    rotations: Floats
    tips: Floats

    def __len__(self) -> int:
        return len(self.tips)

    @property
    def hips(self) -> Floats:
        return self.tips[:, 0]

    def __getitem__(self, frames: Ints | slice) -> "BodyMotion":
        return BodyMotion(self.rotations[frames], self.tips[frames])

    def at(self, frames: Floats | Ints, own_frames: Floats | None = None) -> "BodyMotion":
        """Resampled at fractional frames. Its poses lie at 0, 1, 2 and so on, or at `own_frames`."""
        if len(self) == 1:
            return self[np.zeros(len(frames), int)]
        known = np.arange(len(self)) if own_frames is None else own_frames
        # An animator's keys may snap, and must not overshoot.
        spline = CubicSpline if own_frames is None else PchipInterpolator
        columns = spline(known, to_columns(self.rotations))(frames)
        return BodyMotion(from_columns(columns), spline(known, self.tips)(frames))

    def translate(self, shift: Floats) -> "BodyMotion":
        """Shifted by one vector, or by one for each frame."""
        return BodyMotion(self.rotations, self.tips + shift[..., None, :])

    def rotate(self, turn: Floats) -> "BodyMotion":
        """About the origin, by one rotation or by one for each frame."""
        turn = turn[..., None, :, :]
        return BodyMotion(turn @ self.rotations, rotate(turn, self.tips))
