"""The rig as it is without the take that it plays, so that leaving the take gives it back."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from bpy.types import Object

from ..curves.data_paths import rename_bone
from ..curves.keys import Channel
from ..rig.properties import Values, overlay, read_values, write_values
from ..rig.renames import RestPlaces, rest_places
from ..stored import FORMAT_VERSION

NLA_SETTINGS = ("action_extrapolation", "action_blend_type", "action_influence")


@dataclass
class Baseline:
    """Saved with the rig, as of the last change of take."""

    bones: RestPlaces = field(default_factory=dict)
    values: Values | None = None  # None before the first take
    nla: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the entry in the list that had these settings

    @classmethod
    def of(cls, rig: Object) -> Self:
        try:
            record = json.loads(rig.rigmate_baseline)
            return cls(dict(record["bones"]), dict(record["values"]), dict(record["nla"]))
        except (KeyError, TypeError, ValueError):  # none yet, or damaged
            return cls()

    def store_in(self, rig: Object) -> None:
        self.bones = rest_places(rig)
        rig.rigmate_baseline = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, separators=(",", ":"))

    def follow(self, renames: dict[str, str]) -> None:
        if self.values and renames:
            self.values = {rename_bone(path, renames): value for path, value in self.values.items()}

    def change_channels(self, rig: Object, outgoing: Collection[Channel], incoming: Collection[Channel]) -> None:
        """The rig has just been given another action. Whatever the last one did not animate, the animator has set."""
        present = read_values(rig, {path for path, _ in (*outgoing, *incoming)})
        self.values = present if self.values is None else overlay(present, self.values, outgoing)
        write_values(rig, self.values, set(outgoing) - set(incoming))


def nla_settings(rig: Object) -> dict[str, Any]:
    """Those of the active action. A rig without animation has Blender's defaults."""
    if animation := rig.animation_data:
        return {name: getattr(animation, name) for name in NLA_SETTINGS}
    return dict(zip(NLA_SETTINGS, ("HOLD", "REPLACE", 1.0), strict=True))


def set_nla_settings(rig: Object, settings: dict[str, Any]) -> None:
    for name in settings.keys() & NLA_SETTINGS:
        setattr(rig.animation_data, name, settings[name])
