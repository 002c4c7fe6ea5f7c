"""How the animator directs a clip, in Blender's terms. It holds no reference to Blender data."""

from dataclasses import dataclass, replace
from typing import Any, Self

from bpy.types import ID, Object, PropertyGroup

from ..errors import RigError
from ..rig.selection import object_with

TRAVEL = ("speed", "direction", "turn")


@dataclass(frozen=True)
class Chosen:
    """An object or a collection in one of the panel's fields."""

    uid: int
    name: str

    @classmethod
    def of(cls, chosen: ID) -> Self:
        return cls(chosen.session_uid, chosen.name)

    def find(self, field: str) -> Object:
        if (found := object_with(self.uid)) is None:  # the field keeps a deleted object alive
            raise RigError(f"'{self.name}' has been deleted. Take it out of {field}, or choose another object.")
        return found


@dataclass(frozen=True)
class Target:
    """A pin's or a look's place, over a range of the scene's frames."""

    frame_start: int
    frame_end: int
    point: tuple[float, ...]  # in the space of the object or of its bone, or else in the world
    holder: Chosen | None = None
    subtarget: str = ""
    bone: str | None = None  # that is pinned; a look has none

    @classmethod
    def of(cls, entry: PropertyGroup, bone: str | None) -> Self:
        if entry.target is None:
            return cls(entry.frame_start, entry.frame_end, entry.location[:], bone=bone)
        return cls(entry.frame_start, entry.frame_end, entry.offset[:], Chosen.of(entry.target), entry.subtarget, bone)

    @property
    def label(self) -> str:
        if self.bone is not None:
            return f"The pin on '{self.bone}'"
        return f"The look at '{self.holder.name}'" if self.holder else "The look"

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"frame_start": self.frame_start, "frame_end": self.frame_end}
        if self.holder:
            settings |= {"target": self.holder.name, "subtarget": self.subtarget, "offset": list(self.point)}
        else:
            settings["location"] = list(self.point)
        return settings if self.bone is None else {"bone": self.bone, **settings}


@dataclass(frozen=True)
class Directing:
    """None leaves a number to the prompt."""

    speed: float | None = None  # in the world, a second
    direction: float | None = None  # radians, left positive
    turn: float | None = None
    pins: tuple[Target, ...] = ()
    looks: tuple[Target, ...] = ()
    ground: tuple[Chosen, ...] = ()
    ground_collection: Chosen | None = None
    seat: Chosen | None = None

    def __bool__(self) -> bool:
        return self != Directing()

    @property
    def has_ground(self) -> bool:
        return bool(self.ground or self.ground_collection)

    @property
    def steering(self) -> list[str]:
        """The names of the fields that say where the body goes, as keys and a path also do."""
        return [name.title() for name in (*TRAVEL, "seat") if getattr(self, name) is not None]

    def with_targets_of(self, rig: Object) -> Self:
        pins = tuple(Target.of(each, each.bone) for each in rig.rigmate_pins if each.enabled)
        return replace(
            self, pins=pins, looks=tuple(Target.of(each, None) for each in rig.rigmate_looks if each.enabled)
        )

    def without_steering(self) -> Self:
        return replace(self, speed=None, direction=None, turn=None, seat=None)

    @property
    def settings(self) -> dict[str, Any]:
        """What a take remembers. Named as in the panel."""
        lists = {
            "pins": [each.settings for each in self.pins],
            "looks": [each.settings for each in self.looks],
            "ground": [each.name for each in self.ground],
        }
        settings: dict[str, Any] = {name: each for name in TRAVEL if (each := getattr(self, name)) is not None}
        settings |= {name: each.name for name in ("ground_collection", "seat") if (each := getattr(self, name))}
        return settings | {name: each for name, each in lists.items() if each}
