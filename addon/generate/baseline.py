"""The rig as it is without the take that it plays, so that leaving the take gives it back."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Self

from bpy.types import FCurve, Object

from ..curves.data_paths import rename_bone
from ..curves.keys import Channel, read_field
from ..rig.properties import Values, overlay, read_values, rotation_modes, value_in, write_rotations, write_values
from ..rig.renames import RestPlaces, rest_places
from ..stored import FORMAT_VERSION

NLA_SETTINGS = ("action_extrapolation", "action_blend_type", "action_influence")
ROUNDING = 1e-4


@dataclass
class Baseline:
    """Saved with the rig, as of the last change of take.

    values          what the animator had set; None before the first take
    rotation_modes  those in which `values` are meant
    covered         by data path, rows of an index and the least and most that the playing takes give that channel
    shown           the name of the entry that was left playing
    nla             by the name of an entry, the settings that it had
    """

    bones: RestPlaces = field(default_factory=dict)
    values: Values | None = None
    rotation_modes: dict[str, str] = field(default_factory=dict)
    covered: dict[str, list[tuple[int, float, float]]] = field(default_factory=dict)
    shown: str = ""
    nla: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, rig: Object) -> Self:
        try:
            record = json.loads(rig.rigmate_baseline)
            return cls(**{each.name: record[each.name] for each in fields(cls)})
        except (KeyError, TypeError, ValueError):  # none yet, or damaged
            return cls()

    def store_in(self, rig: Object, take_curves: Iterable[FCurve]) -> None:
        self.bones, self.rotation_modes, self.covered = rest_places(rig), rotation_modes(rig), {}
        for curve in (each for each in take_curves if each.keyframe_points):
            values = read_field(curve, "co")[:, 1].tolist()
            self.covered.setdefault(curve.data_path, []).append((curve.array_index, min(values), max(values)))
        rig.rigmate_baseline = json.dumps({"format_version": FORMAT_VERSION, **vars(self)}, separators=(",", ":"))

    def follow(self, renames: dict[str, str]) -> None:
        for by_path in (self.values or {}, self.rotation_modes, self.covered) if renames else ():
            renamed: dict[str, Any] = {rename_bone(path, renames): value for path, value in by_path.items()}
            by_path.clear()
            by_path.update(renamed)

    def change_channels(self, rig: Object, outgoing: Collection[Channel], incoming: Collection[Channel]) -> None:
        """The rig has just been given another action. Whatever no action has set, the animator has."""
        write_rotations(rig, self.values or {}, self.rotation_modes, outgoing if self.values is not None else ())
        present = read_values(rig, {*self.covered, *(path for path, _ in (*outgoing, *incoming))})
        overwritten = {*outgoing, *self._leftovers(present)}
        self.values = present if self.values is None else overlay(present, self.values, overwritten)
        write_values(rig, self.values, overwritten - set(incoming))

    def _leftovers(self, present: Values) -> Iterator[Channel]:
        """A take that is muted, unlinked or deleted in another editor leaves its pose behind, until that is changed."""
        for path, ranges in self.covered.items():
            values = [value_in(present, (path, index)) for index, _, _ in ranges]
            if all(
                isinstance(value, int | float) and least - ROUNDING <= value <= most + ROUNDING
                for value, (_, least, most) in zip(values, ranges, strict=True)
            ):
                yield from ((path, index) for index, _, _ in ranges)


def nla_settings(rig: Object) -> dict[str, Any]:
    """Those of the active action. A rig without animation has Blender's defaults."""
    if animation := rig.animation_data:
        return {name: getattr(animation, name) for name in NLA_SETTINGS}
    return dict(zip(NLA_SETTINGS, ("HOLD", "REPLACE", 1.0), strict=True))


def set_nla_settings(rig: Object, settings: dict[str, Any]) -> None:
    for name in settings.keys() & NLA_SETTINGS:
        setattr(rig.animation_data, name, settings[name])
