"""Corrections as they are typed on the command line, or saved in a .blend file."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches

from rigmate import Corrections, Skeleton
from rigmate.core.errors import InputError

AXES = {"+z": 0.0, "+x": 90.0, "-z": 180.0, "-x": -90.0}


@dataclass(frozen=True)
class NamedCorrections:
    """With bones by name, and the facing in degrees from +z towards +x. Batch journals store these fields."""

    degrees: float | None = None
    hips: str | None = None
    excluded: list[str] = field(default_factory=list)
    fixed: bool | None = None

    @classmethod
    def parse(
        cls, facing: str | None, hips: str | None, excluded: list[str] | None, fixed: bool | None
    ) -> "NamedCorrections":
        return cls(None if facing is None else _parse_facing(facing), hips, excluded or [], fixed)

    @classmethod
    def from_indices(cls, corrections: Corrections, skeleton: Skeleton) -> "NamedCorrections":
        return cls(
            None if corrections.yaw is None else math.degrees(corrections.yaw),
            None if corrections.hips is None else skeleton.names[corrections.hips],
            [skeleton.names[joint] for joint in corrections.excluded],
            corrections.fixed,
        )

    def override(self, saved: "NamedCorrections") -> "NamedCorrections":
        """These, with the saved ones wherever these say nothing."""
        return NamedCorrections(
            saved.degrees if self.degrees is None else self.degrees,
            saved.hips if self.hips is None else self.hips,
            self.excluded or saved.excluded,
            saved.fixed if self.fixed is None else self.fixed,
        )

    def to_corrections(self, skeleton: Skeleton) -> Corrections:
        yaw = None if self.degrees is None else math.radians(self.degrees)
        corrections = Corrections(
            forward=None if yaw is None else (math.sin(yaw), 0, math.cos(yaw)),
            hips=None if self.hips is None else find_joints(self.hips, skeleton)[0],
            excluded=[joint for name in self.excluded for joint in find_joints(name, skeleton)],
            fixed=self.fixed,
        )
        corrections.check(skeleton)
        return corrections


def _parse_facing(facing: str) -> float:
    for axis, degrees in AXES.items():
        if facing.lower() in (axis, axis.removeprefix("+")):
            return degrees
    with suppress(ValueError):
        if math.isfinite(float(facing)):
            return float(facing)
    raise InputError(f"--facing must be one of {', '.join(AXES)} (Y is up) or a number of degrees, not {facing!r}.")


def find_joints(name: str, skeleton: Skeleton) -> list[int]:
    if joints := [joint for joint, each in enumerate(skeleton.names) if each == name]:
        return joints
    near = [each for each in skeleton.names if name.casefold() in each.casefold()] or get_close_matches(
        name, skeleton.names
    )
    raise InputError(f"The rig has no bone named {name!r}." + (f" Did you mean {near[0]!r}?" if near else ""))
