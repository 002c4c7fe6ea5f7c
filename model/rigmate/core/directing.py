"""Numbers and places that direct a clip. Lengths are in the skeleton's units, and angles in degrees, left positive."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import limits
from .arrays import HORIZONTAL, Floats, Ints, freeze, length
from .errors import InputError
from .parsing import is_index, parse_numbers


@dataclass(frozen=True)
class Travel:
    """None leaves a number to the prompt."""

    speed: float | None = None  # a second
    direction: float | None = None  # against the facing: 90 strafes left, and 180 backs away
    turn: float | None = None  # the whole clip's change of facing

    def __bool__(self) -> bool:
        return (self.speed, self.direction, self.turn) != (None, None, None)

    def check(self) -> None:
        if self.speed is not None and not 0 <= self.speed <= limits.MAX_COORDINATE:
            raise InputError(f"speed must be 0 or more, and of a usable size, not {self.speed:g}.")
        for name, value, most in (("direction", self.direction, 360), ("turn", self.turn, limits.MAX_TURN)):
            if value is not None and not abs(value) <= most:
                raise InputError(f"{name} must be from {-most:g} to {most:g} degrees, not {value:g}.")


class _Target:
    """A place over `frames`, a first and a last. `position` is one point, or one for each of those frames."""

    def __init__(self, position: ArrayLike, frames: Sequence[int], name: str) -> None:
        self.position, self.frames, self._name = parse_numbers(position, f"The position of {name}"), tuple(frames), name

    @property
    def track(self) -> Floats:
        """(frames, 3)"""
        return np.broadcast_to(self.position, (self.frames[1] - self.frames[0] + 1, 3))

    def until(self, frames: int) -> Self:
        """In a clip of so many frames, in which it begins."""
        other, (first, last) = copy(self), self.frames
        other.frames, other.position = (first, min(last, frames - 1)), self.track[: frames - first]
        return other

    def check(self, frames: int) -> None:
        is_range = len(self.frames) == 2 and all(is_index(each, frames) for each in self.frames)
        if not is_range or self.frames[0] > self.frames[1]:
            raise InputError(f"The frames of {self._name} must be a first and a last, from 0 to {frames - 1}.")
        count = self.frames[1] - self.frames[0] + 1
        if self.position.shape not in ((3,), (count, 3)):
            raise InputError(f"The position of {self._name} must be [x, y, z], or one for each of its {count} frames.")


class Pin(_Target):
    """Holds a joint at a place."""

    def __init__(self, joint: int, position: ArrayLike, frames: Sequence[int]) -> None:
        super().__init__(position, frames, f"the pin on joint {joint}")
        self.joint = joint


class LookAt(_Target):
    """Turns the head towards a place."""

    def __init__(self, position: ArrayLike, frames: Sequence[int]) -> None:
        super().__init__(position, frames, "a look")


class Ground:
    """The surfaces that the feet land on."""

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        self.vertices = parse_numbers(vertices, "The ground's vertices")
        corners = parse_numbers(triangles, "The ground's triangles")
        if self.vertices.shape[1:] != (3,) or corners.shape[1:] != (3,) or not len(corners):
            raise InputError("The ground needs vertices, each [x, y, z], and triangles of three vertex numbers each.")
        if len(corners) > (most := limits.MAX_GROUND_TRIANGLES):
            raise InputError(f"The ground has {len(corners):,} triangles; the limit is {most:,}.")
        if ((corners < 0) | (corners >= len(self.vertices)) | (corners % 1 != 0)).any():
            raise InputError(f"The ground's triangles must name vertices from 0 to {len(self.vertices) - 1}.")
        self.triangles: Ints = freeze(corners, np.int64)


class Seat:
    """The middle of the surface to sit on, and the way to face there. None faces where the body comes from."""

    def __init__(self, position: ArrayLike, facing: ArrayLike | None = None) -> None:
        self.position = parse_numbers(position, "The seat's position")
        self.facing = None if facing is None else parse_numbers(facing, "The seat's facing")
        if any(each is not None and each.shape != (3,) for each in (self.position, self.facing)):
            raise InputError("The seat's position and facing must each be [x, y, z].")
        if self.facing is not None and length(self.facing * HORIZONTAL) <= 1e-3 * length(self.facing):
            raise InputError("The seat's facing must point along the floor, not straight up or down.")


def check_targets(pins: Sequence[Pin], looks: Sequence[LookAt], joints: int, frames: int) -> None:
    if max(len(pins), len(looks)) > limits.MAX_TARGETS:
        raise InputError(f"A clip can have at most {limits.MAX_TARGETS} pins, and as many looks.")
    for target in (*pins, *looks):
        target.check(frames)
    for pin in pins:
        if not is_index(pin.joint, joints):
            raise InputError(f"A pin is on joint {pin.joint}, which the skeleton does not have.")
        _refuse_overlap([each for each in pins if each.joint == pin.joint], f"Joint {pin.joint} has two pins")
    _refuse_overlap(looks, "There are two looks")


def _refuse_overlap(targets: Sequence[_Target], fault: str) -> None:
    """One may begin on the frame that another ends on."""
    spans = sorted(target.frames for target in targets)
    for (_, last), (first, _) in pairwise(spans):
        if first < last:
            raise InputError(f"{fault} on frame {first}. End one before the other begins.")
