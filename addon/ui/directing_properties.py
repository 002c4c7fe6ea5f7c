# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""A rig's pins and looks. They are saved with the rig, so each character has its own."""

from typing import Any
from uuid import uuid4

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from ..generate.corrections import OVERRIDABLE, record_format

SAVED = {"update": record_format, **OVERRIDABLE}


def _can_be_a_target(entry: PropertyGroup, candidate: Object) -> bool:
    return bool(candidate.users_scene) and candidate != entry.id_data


def _push_end(entry: PropertyGroup, _context: Context) -> None:
    if entry.frame_end < entry.frame_start:
        entry.frame_end = entry.frame_start


def _push_start(entry: PropertyGroup, _context: Context) -> None:
    if entry.frame_start > entry.frame_end:
        entry.frame_start = entry.frame_end


class RigmateTarget(PropertyGroup):
    """A pin, or without its bone a look."""

    enabled: BoolProperty(name="Enabled", description="Use this in the next run", default=True, **SAVED)
    bone: StringProperty(name="Bone", description="The bone to hold, or a control that steers it", **SAVED)
    target: PointerProperty(
        name="Target",
        description="An object, which may move. Without one, the target is a place in the world",
        type=Object,
        poll=_can_be_a_target,
        override=OVERRIDABLE["override"],
    )
    subtarget: StringProperty(name="Target Bone", description="A bone of the target, if that is a rig", **SAVED)
    location: FloatVectorProperty(name="Location", description="In the world", subtype="TRANSLATION", **SAVED)
    offset: FloatVectorProperty(
        name="Offset", description="From the target's origin, along its own axes", subtype="TRANSLATION", **SAVED
    )
    frame_start: IntProperty(name="Start", description="The first frame", update=_push_end, **OVERRIDABLE)
    frame_end: IntProperty(name="End", description="The last frame", update=_push_start, **OVERRIDABLE)

    @classmethod
    def register(cls) -> None:
        Object.rigmate_pins = CollectionProperty(type=cls, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})
        Object.rigmate_looks = CollectionProperty(type=cls, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})
        Object.rigmate_active_pin = IntProperty(name="Pin", description="Its fields are shown below", **SAVED)
        Object.rigmate_active_look = IntProperty(name="Look", description="Its fields are shown below", **SAVED)

    @classmethod
    def unregister(cls) -> None:
        del Object.rigmate_pins, Object.rigmate_looks, Object.rigmate_active_pin, Object.rigmate_active_look


# For each kind, the names of its list and of the index into that.
LISTS = {"PIN": ("rigmate_pins", "rigmate_active_pin"), "LOOK": ("rigmate_looks", "rigmate_active_look")}


def active_entry(rig: Object, kind: str) -> PropertyGroup | None:
    entries, index = (getattr(rig, name) for name in LISTS[kind])
    return entries[index] if 0 <= index < len(entries) else None


def add_entry(rig: Object, kind: str, fields: dict[str, Any]) -> None:
    """It becomes the active one."""
    entries = getattr(rig, LISTS[kind][0])
    entry = entries.add()
    entry.name = uuid4().hex  # a library override tells its entries apart by name
    for name, value in fields.items():
        setattr(entry, name, value)
    setattr(rig, LISTS[kind][1], len(entries) - 1)


CLASSES = (RigmateTarget,)
