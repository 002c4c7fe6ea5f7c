"""Writing channels into a new action, and handing it to a rig."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ..arrays import Floats
from .channels import Channel

HAS_SLOTS = bpy.app.version >= (4, 4)
ROUNDING_NOISE = 1e-7  # the reply has eight decimals, so a bone that only follows its parent trembles in the last
LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value
GENERATED = bpy.types.Keyframe.bl_rna.properties["type"].enum_items["GENERATED"].value


@contextmanager
def new_action(rig: Object, name: str, channels: Iterable[Channel], first_frame: int) -> Iterator[Action]:
    """Make the rig play a new action. If that or the `with` block fails, the file is left as it was."""
    action = bpy.data.actions.new(name)
    try:
        _write_channels(_curve_owner(action, rig), channels, first_frame)
        with _assigned(rig, action):
            yield action
    except BaseException:
        bpy.data.actions.remove(action)
        raise


@contextmanager
def _assigned(rig: Object, action: Action) -> Iterator[None]:
    was_animated = rig.animation_data is not None
    animation = rig.animation_data or rig.animation_data_create()
    previous, previous_slot = animation.action, animation.action_slot if HAS_SLOTS else None
    try:
        animation.action = action
        if HAS_SLOTS:
            animation.action_slot = action.slots[0]  # Blender may leave it empty, and the rig still
        yield
    except BaseException:
        animation.action = previous
        if previous_slot:
            animation.action_slot = previous_slot
        if not was_animated:
            rig.animation_data_clear()
        raise
    if previous:
        previous.use_fake_user = True  # or saving the file would drop it


def _curve_owner(action: Action, rig: Object) -> Any:
    """What holds `fcurves` and `groups`: a channelbag since Blender 4.4, the action itself before."""
    if not HAS_SLOTS:
        action.id_root = "OBJECT"
        return action
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    return strip.channelbag(action.slots.new("OBJECT", rig.name), ensure=True)


def _write_channels(owner: Any, channels: Iterable[Channel], first_frame: int) -> None:
    for channel in channels:
        group = owner.groups.get(channel.bone_name) or owner.groups.new(channel.bone_name)
        frames = first_frame + np.arange(len(channel.values))
        for index, values in enumerate(channel.values.T):
            curve = owner.fcurves.new(channel.data_path, index=index)
            curve.group = group
            keys = np.column_stack([frames, values])
            is_constant = len(keys) > 2 and np.ptp(values) < ROUNDING_NOISE
            _write_keys(curve, keys[[0, -1]] if is_constant else keys)


def _write_keys(curve: FCurve, keys: Floats) -> None:
    points = curve.keyframe_points
    points.add(len(keys))
    points.foreach_set("co", keys.astype(np.float32).ravel())
    points.foreach_set("interpolation", np.full(len(keys), LINEAR, dtype=np.int32))
    points.foreach_set("type", np.full(len(keys), GENERATED, dtype=np.int32))
    for flag in ("select_control_point", "select_left_handle", "select_right_handle"):
        points.foreach_set(flag, np.zeros(len(keys), dtype=bool))  # new keys are born selected
    curve.update()
