"""From the Directing panel's fields and a script's arguments to `Directing`, and from a take back to the fields."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty
from bpy.types import ID, Context, Object, PropertyGroup

from ..errors import RigmateError
from ..generate.directing import TRAVEL, Chosen, Directing
from .arguments import FROM_THE_PANEL, Arguments
from .directing_properties import LISTS, add_entry

PLACE_ARGUMENTS = {
    "use_directing": BoolProperty(name="Directing", **FROM_THE_PANEL),
    "ground": StringProperty(name="Ground", **FROM_THE_PANEL),
}
TRAVEL_ARGUMENTS = {
    "speed": FloatProperty(name="Speed", unit="VELOCITY", **FROM_THE_PANEL),
    "direction": FloatProperty(name="Direction", subtype="ANGLE", **FROM_THE_PANEL),
    "turn": FloatProperty(name="Turn", subtype="ANGLE", **FROM_THE_PANEL),
}


def read_directing(context: Context, arguments: Arguments, rig: Object | None) -> Directing:
    """The panel's fields count while Directing is ticked, and an argument always does."""
    directing = _read_panel(context.scene.rigmate) if arguments.get("use_directing") else Directing()
    if rig and arguments.get("use_directing"):
        directing = directing.with_targets_of(rig)
    directing = replace(directing, **{name: arguments.get(name) for name in TRAVEL if arguments.is_given(name)})
    if arguments.is_given("seat"):
        directing = replace(directing, seat=_find(arguments.get("seat"), bpy.data.objects, "object", "to sit on"))
    if arguments.is_given("ground"):
        if (name := arguments.get("ground")) in bpy.data.collections:
            return replace(directing, ground=(), ground_collection=Chosen.of(bpy.data.collections[name]))
        chosen = _find(name, bpy.data.objects, "collection or object", "to walk on")
        return replace(directing, ground=(chosen,) if chosen else (), ground_collection=None)
    return directing


def _read_panel(panel: PropertyGroup) -> Directing:
    directing = Directing(**{name: getattr(panel, name) for name in TRAVEL if getattr(panel, f"use_{name}")})
    if panel.use_ground:
        ground = tuple(Chosen.of(each.object) for each in panel.ground if each.object)
        collection = Chosen.of(panel.ground_collection) if panel.ground_collection else None
        directing = replace(directing, ground=ground, ground_collection=collection)
    return replace(directing, seat=Chosen.of(panel.seat) if panel.seat else None)


def _find(name: str, among: Any, kind: str, purpose: str) -> Chosen | None:
    if name and name not in among:
        raise RigmateError(f"There is no {kind} named '{name}' {purpose}.")
    return Chosen.of(among[name]) if name else None


def fill_in_directing(panel: PropertyGroup, rig: Object, settings: dict[str, Any]) -> list[str]:
    """Returns the names that nothing has now. What the take did not use is switched off, and not deleted."""
    missing = []

    def find(name: str, among: Any = bpy.data.objects) -> ID | None:
        if name and name not in among:
            missing.append(name)
        return among.get(name)

    panel.use_directing = True
    for name in TRAVEL:
        if name in settings:
            setattr(panel, name, settings[name])
        setattr(panel, f"use_{name}", name in settings)
    panel.seat = find(settings.get("seat", ""))
    panel.use_ground = "ground" in settings or "ground_collection" in settings
    if panel.use_ground:
        panel.ground_collection = find(settings.get("ground_collection", ""), bpy.data.collections)
        set_ground(panel, filter(None, map(find, settings.get("ground", ()))))
    for kind, name in (("PIN", "pins"), ("LOOK", "looks")):
        entries = getattr(rig, LISTS[kind][0])
        for entry in entries:
            entry.enabled = False
        for stored in settings.get(name, ()):
            if (target := find(stored.get("target", ""))) or "target" not in stored:
                _enable_entry(rig, kind, {**stored, "target": target})
    return missing


def set_ground(panel: PropertyGroup, objects: Iterable[Object]) -> None:
    chosen = list(dict.fromkeys(objects))
    for entry in panel.ground:
        entry.object = None  # removing an entry does not give up its use of the object
    panel.ground.clear()
    for each in chosen:
        panel.ground.add().object = each


def _enable_entry(rig: Object, kind: str, fields: dict[str, Any]) -> None:
    """The one that has these fields, or else a new one."""

    def is_same(entry: PropertyGroup, name: str) -> bool:
        value = getattr(entry, name)
        return bool((list(value) if name in ("location", "offset") else value) == fields[name])

    entries = getattr(rig, LISTS[kind][0])
    if same := next((entry for entry in entries if all(is_same(entry, name) for name in fields)), None):
        same.enabled = True
    else:
        add_entry(rig, kind, fields)
