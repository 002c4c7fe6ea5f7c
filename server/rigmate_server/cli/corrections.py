"""Corrections as they are typed on the command line, or saved in a .blend file."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from rigmate import Corrections, Skeleton
from rigmate.anatomy.corrections import Declared
from rigmate.core.errors import InputError
from rigmate.core.limits import MAX_COORDINATE
from rigmate.formats.rig_file import BVH_SUFFIXES

AXES = {"+z": 0.0, "+x": 90.0, "-z": 180.0, "-x": -90.0}
UP_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "-x": (-1, 0, 0), "-y": (0, -1, 0), "-z": (0, 0, -1)}

Direction = tuple[float, ...]


@dataclass(frozen=True)
class NamedCorrections:
    """With bones by name, and the facing in degrees from +z towards +x.

    `up` is one of the file's own axes, as typed; or a direction in Rigmate's world, as saved.
    """

    degrees: float | None = None
    hips: str | None = None
    excluded: list[str] = field(default_factory=list)
    fixed: bool | None = None
    limbs: dict[str, str] = field(default_factory=dict)
    up: str | Direction | None = None
    floor: float | None = None

    @classmethod
    def parse(
        cls,
        facing: str | None = None,
        hips: str | None = None,
        excluded: list[str] | None = None,
        fixed: bool | None = None,
        limbs: Iterable[str] | None = None,
        up: str | None = None,
        floor: float | None = None,
    ) -> "NamedCorrections":
        if floor is not None and not abs(floor) <= MAX_COORDINATE:
            raise InputError(f"--floor must be a finite number of a usable size, not {floor:g}.")
        degrees = None if facing is None else _parse_facing(facing)
        return cls(degrees, hips, excluded or [], fixed, _parse_limbs(limbs or ()), parse_up(up), floor)

    @classmethod
    def from_indices(cls, corrections: Corrections, skeleton: Skeleton) -> "NamedCorrections":
        return cls(
            None if corrections.yaw is None else math.degrees(corrections.yaw),
            None if corrections.hips is None else skeleton.names[corrections.hips],
            [skeleton.names[joint] for joint in corrections.excluded],
            corrections.fixed,
            {skeleton.names[joint]: kind for joint, kind in corrections.limbs.items()},
            None if corrections.up is None else tuple(corrections.up),
            corrections.floor,
        )

    def override(self, saved: "NamedCorrections") -> "NamedCorrections":
        """These, with the saved ones wherever these say nothing."""
        return NamedCorrections(
            saved.degrees if self.degrees is None else self.degrees,
            saved.hips if self.hips is None else self.hips,
            self.excluded or saved.excluded,
            saved.fixed if self.fixed is None else self.fixed,
            saved.limbs | self.limbs,
            self.up or saved.up,
            saved.floor if self.floor is None else self.floor,
        )

    def to_journal(self) -> dict[str, object]:
        """Later kinds only where they are given, or the clips of an earlier journal would all count as changed."""
        later = {name: value for name in ("limbs", "up", "floor") if (value := getattr(self, name)) not in (None, {})}
        return {name: getattr(self, name) for name in ("degrees", "hips", "excluded", "fixed")} | later

    def to_corrections(self, skeleton: Skeleton, file: Path) -> Corrections:
        yaw = None if self.degrees is None else math.radians(self.degrees)
        corrections = Corrections(
            forward=None if yaw is None else (math.sin(yaw), 0, math.cos(yaw)),
            hips=None if self.hips is None else find_joints(self.hips, skeleton)[0],
            excluded=[joint for name in self.excluded for joint in find_joints(name, skeleton)],
            fixed=self.fixed,
            limbs={joint: kind for name, kind in self.limbs.items() for joint in find_joints(name, skeleton)},
            up=up_in_world(self.up, file) if isinstance(self.up, str) else self.up,
            floor=self.floor,
        )
        corrections.check(skeleton)
        return corrections


def parse_up(up: str | None) -> str | None:
    if up is not None and (up.lower() not in UP_AXES and up.lower() not in ("+x", "+y", "+z")):
        raise InputError(f"The up axis must be one of {', '.join(UP_AXES)}, not {up!r}.")
    return up and up.lower().removeprefix("+")


def is_read_upright(file: Path) -> bool:
    """A BVH file's up axis is that of its frames too, so its reader takes the axis, and writes in it again."""
    return file.name.lower().endswith(BVH_SUFFIXES)


def up_in_world(axis: str, file: Path) -> Direction:
    x, y, z = UP_AXES["y" if is_read_upright(file) else axis]
    return (x, z, -y) if file.suffix.lower() == ".blend" else (x, y, z)


def _parse_limbs(declarations: Iterable[str]) -> dict[str, str]:
    limbs: dict[str, str] = {}
    for declaration in declarations:
        name, _, kind = declaration.rpartition("=")  # a bone's name may contain a =
        if not name or (kind := kind.strip().lower()) not in list(Declared):
            raise InputError(f"--limb takes BONE=KIND, with one of {', '.join(Declared)}; not {declaration!r}.")
        if limbs.setdefault(name, kind) != kind:
            raise InputError(f"{name!r} cannot be declared both {limbs[name]} and {kind}.")
    return limbs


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
