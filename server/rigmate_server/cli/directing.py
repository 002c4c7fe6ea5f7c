"""Pins, looks, ground and a seat, as they are typed on the command line."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rigmate import Ground, LookAt, Pin, Seat, Skeleton
from rigmate.core.constraints import Constraints
from rigmate.core.errors import InputError
from rigmate.formats.gltf.ground import load_ground

from .corrections import find_joints

FRAMES = re.compile(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?")


@dataclass(frozen=True)
class Target:
    position: list[float]
    frames: tuple[int, int] | None  # None for the whole clip

    @classmethod
    def parse(cls, text: str, option: str) -> "Target":
        place, has_frames, frames = text.partition("@")
        if has_frames and not (found := FRAMES.fullmatch(frames)):
            raise InputError(f"{option} takes frames such as @30-70, not @{frames}.")
        span = (int(found[1]), int(found[2] or found[1])) if has_frames and found else None
        return cls(parse_typed_numbers(place, 3, f"{option} takes a place such as 0.3,0.9,-1"), span)


@dataclass(frozen=True)
class NamedTargets:
    """With bones by name."""

    pins: Sequence[tuple[str, Target]] = ()
    looks: Sequence[Target] = ()
    ground: Ground | None = None
    seat: Seat | None = None
    files: Sequence[Path] = ()  # that the ground was read from

    @classmethod
    def parse(
        cls, pins: Iterable[str], looks: Iterable[str], ground: Path | None, seat: str | None, folders: Iterable[Path]
    ) -> "NamedTargets":
        surface, files = load_ground(ground, folders) if ground else (None, [])
        return cls(
            list(map(_parse_pin, pins)),
            [Target.parse(each, "--look-at") for each in looks],
            surface,
            None if seat is None else _parse_seat(seat),
            [ground, *files] if ground else [],
        )

    def add_to(self, constraints: Constraints, skeleton: Skeleton, frames: int) -> Constraints:
        whole = 0, frames - 1
        pins = [Pin(find_joints(name, skeleton)[0], each.position, each.frames or whole) for name, each in self.pins]
        looks = [LookAt(each.position, each.frames or whole) for each in self.looks]
        constraints = replace(constraints, pins=pins, look_at=looks, ground=self.ground, seat=self.seat)
        constraints.check(len(skeleton), frames)
        return constraints


def _parse_pin(text: str) -> tuple[str, Target]:
    bone, _, target = text.rpartition("=")
    if not bone:
        raise InputError(f"--pin takes a bone and a place, such as hand.L=0.3,0.9,0.4@30-70, not {text!r}.")
    return bone, Target.parse(target, "--pin")


def _parse_seat(text: str) -> Seat:
    place, has_facing, facing = text.partition("@")
    position = parse_typed_numbers(place, 3, "--seat takes a place such as 0,0.45,2")
    if not has_facing:
        return Seat(position)
    yaw = math.radians(parse_typed_numbers(facing, 1, "--seat takes degrees after the @")[0])
    return Seat(position, (math.sin(yaw), 0, math.cos(yaw)))


def parse_typed_numbers(text: str, count: int, usage: str) -> list[float]:
    try:
        numbers = list(map(float, text.split(",")))
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"{usage}, not {text!r}.")
    return numbers
