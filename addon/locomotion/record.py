"""What an action of a set stores about itself. A plain custom property, so that it can be read without the add-on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from bpy.types import Action, Object, PropertyGroup

from ..arrays import Floats
from ..rig.actions import own_action
from ..stored import FORMAT_VERSION

PROPERTY = "rigmate_locomotion"


@dataclass(frozen=True, eq=False)
class ClipRecord:
    set_id: str
    name: str
    notes: dict[str, Any]  # as in `SetClip`
    seconds: float
    has_root: bool  # the rig, when the set was made
    travel: Floats  # (F, 4, 4) the change from rest of a root bone that would carry it, in armature space

    def store_in(self, action: Action) -> None:
        fields = {name: value for name, value in vars(self).items() if name not in ("notes", "travel")}
        travel = self.travel.ravel().tolist()
        action[PROPERTY] = {"format_version": FORMAT_VERSION, **fields, **self.notes, "travel": travel}

    @classmethod
    def of(cls, action: Action) -> Self | None:
        try:
            data = action[PROPERTY].to_dict()
            if data["format_version"] > FORMAT_VERSION or not data["travel"]:
                return None
            notes = {"kind": str(data["kind"]), "loop": bool(data["loop"])}
            numbers = {name: float(data[name]) for name in ("speed", "direction", "turn")}
            travel = np.array(data["travel"], dtype=float).reshape(-1, 4, 4)
            names = str(data["set_id"]), str(data["name"])
            return cls(*names, notes | numbers, float(data["seconds"]), bool(data["has_root"]), travel)
        except (AttributeError, KeyError, TypeError, ValueError):  # not of a set, or damaged
            return None


def find_set(rig: Object) -> list[PropertyGroup]:
    """The takes of the set that the rig plays a clip of; or else of its latest."""
    sets: dict[str, list[PropertyGroup]] = {}
    for entry in rig.rigmate_takes:
        if entry.action and (set_id := _set_of(entry.action)):
            sets.setdefault(set_id, []).append(entry)
    playing = own_action(rig)[0]
    return sets.get(_set_of(playing) if playing else "") or next(reversed(sets.values()), [])


def _set_of(action: Action) -> str:
    """Quick enough for drawing."""
    try:
        return str(action[PROPERTY]["set_id"])
    except (KeyError, TypeError):
        return ""
