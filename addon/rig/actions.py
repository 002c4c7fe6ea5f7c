"""Writing curves into a new action, and handing it to a rig."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ..arrays import Floats
from .channels import Curve

HAS_SLOTS = bpy.app.version >= (4, 4)
LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value
GENERATED = bpy.types.Keyframe.bl_rna.properties["type"].enum_items["GENERATED"].value


def held_curves(rig: Object, frame: float) -> list[Curve]:
    """The present value of everything that the active action animates."""
    curves = []
    for curve in _active_curves(rig):
        try:
            value = rig.path_resolve(curve.data_path)
            value = float(value[curve.array_index] if hasattr(value, "__len__") else value)
        except (ValueError, TypeError, IndexError):  # an enum, or something that is no more
            value = curve.evaluate(frame)
        curves.append(
            Curve(curve.group.name if curve.group else "", curve.data_path, curve.array_index, np.array([value]))
        )
    return curves


def _active_curves(rig: Object) -> list[FCurve]:
    animation = rig.animation_data
    if not (animation and animation.action):
        return []
    owners = [animation.action]
    if HAS_SLOTS:
        bags = (bag for layer in animation.action.layers for strip in layer.strips for bag in strip.channelbags)
        owners = [bag for bag in bags if bag.slot == animation.action_slot]
    return [curve for owner in owners for curve in owner.fcurves if curve.is_valid and not curve.mute]


@contextmanager
def new_action(rig: Object, name: str, curves: Iterable[Curve], first_frame: int) -> Iterator[Action]:
    """Make the rig play a new action. If that or the `with` block fails, the file is left as it was.

    Of two curves for one channel, the first is written.
    """
    with ExitStack() as undo:
        action = bpy.data.actions.new(name)
        undo.callback(bpy.data.actions.remove, action)
        _write_curves(_curve_owner(action, rig), curves, first_frame)
        previous = _assign(rig, action, undo)
        yield action
        undo.pop_all()
    if previous and not previous.library:
        previous.use_fake_user = True  # or saving the file would drop it


def _assign(rig: Object, action: Action, undo: ExitStack) -> Action | None:
    """Returns the action that it replaces."""
    if rig.override_library and rig.override_library.is_system_override:
        rig.override_library.is_system_override = False  # or reopening the file would reset it
        undo.callback(setattr, rig.override_library, "is_system_override", True)
    if rig.animation_data is None:
        rig.animation_data_create()
        undo.callback(rig.animation_data_clear)
    animation = rig.animation_data

    def change(attribute: str, value: object) -> None:
        undo.callback(setattr, animation, attribute, getattr(animation, attribute))
        setattr(animation, attribute, value)

    if animation.use_tweak_mode:
        change("use_tweak_mode", False)  # the active action is the strip's until then
    if animation.nla_tracks and animation.action_extrapolation == "HOLD":
        change("action_extrapolation", "HOLD_FORWARD")  # or the first pose would hide the strips before it
    previous = animation.action
    if HAS_SLOTS and animation.action_slot:
        undo.callback(setattr, animation, "action_slot", animation.action_slot)
    change("action", action)
    if HAS_SLOTS:
        animation.action_slot = action.slots[0]  # Blender may leave it empty, and the rig still
    return previous


def _curve_owner(action: Action, rig: Object) -> Any:
    """What holds `fcurves` and `groups`: a channelbag since Blender 4.4, the action itself before."""
    if not HAS_SLOTS:
        action.id_root = "OBJECT"
        return action
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    return strip.channelbag(action.slots.new("OBJECT", rig.name), ensure=True)


def _write_curves(owner: Any, curves: Iterable[Curve], first_frame: int) -> None:
    written = set()
    for curve in curves:
        if (curve.data_path, curve.index) in written:
            continue
        written.add((curve.data_path, curve.index))
        fcurve = owner.fcurves.new(curve.data_path, index=curve.index)
        if curve.group:
            fcurve.group = owner.groups.get(curve.group) or owner.groups.new(curve.group)
        keys = np.column_stack([first_frame + np.arange(len(curve.values)), curve.values])
        _write_keys(fcurve, keys[[0, -1]] if len(keys) > 2 and np.ptp(curve.values) == 0 else keys)


def _write_keys(curve: FCurve, keys: Floats) -> None:
    points = curve.keyframe_points
    points.add(len(keys))
    points.foreach_set("co", keys.astype(np.float32).ravel())
    points.foreach_set("interpolation", np.full(len(keys), LINEAR, dtype=np.int32))
    points.foreach_set("type", np.full(len(keys), GENERATED, dtype=np.int32))
    for flag in ("select_control_point", "select_left_handle", "select_right_handle"):
        points.foreach_set(flag, np.zeros(len(keys), dtype=bool))  # new keys are born selected
    curve.update()
