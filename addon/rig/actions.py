"""Writing curves into a new action, and handing it to a rig."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from hashlib import blake2b
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ..arrays import Floats
from ..curves.keys import GENERATED, KEY, LINEAR, SELECTION, Gap, read_field
from .channels import Curve

HAS_SLOTS = bpy.app.version >= (4, 4)


def held_curves(rig: Object, frame: float) -> list[Curve]:
    """The present value of everything that the active action animates."""
    curves = []
    for curve in active_curves(rig):
        value = value_of(rig, curve)
        value = curve.evaluate(frame) if value is None else value
        curves.append(
            Curve(curve.group.name if curve.group else "", curve.data_path, curve.array_index, np.array([value]))
        )
    return curves


def value_of(rig: Object, curve: FCurve) -> float | None:
    """Of the property that it animates. None for an enum, or for something that is no more."""
    try:
        value = rig.path_resolve(curve.data_path)
        return float(value[curve.array_index] if hasattr(value, "__len__") else value)
    except (ValueError, TypeError, IndexError):
        return None


def active_curves(rig: Object) -> list[FCurve]:
    owner = active_owner(rig)
    return [curve for curve in owner.fcurves if curve.is_valid and not curve.mute] if owner else []


def own_action(rig: Object) -> tuple[Action | None, int]:
    """The active action and its slot's handle; in tweak mode, those that are set aside."""
    if (animation := rig.animation_data) is None:
        return None, 0
    suffix = "_tweak_storage" if animation.use_tweak_mode else ""
    return getattr(animation, f"action{suffix}"), getattr(animation, f"action_slot_handle{suffix}", 0)


def played_actions(rig: Object) -> list[tuple[Action, int]]:
    """With their slots' handles: the active one, and those of its NLA strips."""
    tracks = rig.animation_data.nla_tracks if rig.animation_data else ()
    strips = [(strip.action, getattr(strip, "action_slot_handle", 0)) for track in tracks for strip in track.strips]
    return [(action, handle) for action, handle in (own_action(rig), *strips) if action]


def action_digest(action: Action) -> str:
    """Changes with whatever the animator does to an action, but for selecting keys and renaming bones."""
    slots = list(action.slots) if HAS_SLOTS else [None]
    frame_range = action.use_frame_range and (action.frame_start, action.frame_end, action.use_cyclic)
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    properties = sorted(action.keys()), action.rigmate_prompt  # Blender 5 stores an add-on's apart from the user's
    settings = action.name, frame_range, markers, properties, bool(action.asset_data), len(slots)
    digest = blake2b(repr(settings).encode(), digest_size=8)
    for curve in (curve for slot in slots if (owner := owner_in(action, slot)) for curve in owner.fcurves):
        flags = [(each.lock, each.mute) for each in (curve, curve.group) if each]
        digest.update(repr((flags, curve.extrapolation, [each.type for each in curve.modifiers])).encode())
        for name in (name for name in KEY.names or () if name not in SELECTION):
            digest.update(read_field(curve, name).tobytes())
    return digest.hexdigest()


def keyed_range(rig: Object) -> Gap | None:
    ranges = [(each[0].co.x, each[-1].co.x) for curve in active_curves(rig) if (each := curve.keyframe_points)]
    return (min(start for start, _ in ranges), max(end for _, end in ranges)) if ranges else None


def active_owner(rig: Object) -> Any:
    animation = rig.animation_data
    return animation and animation.action and owner_in(animation.action, getattr(animation, "action_slot", None))


def owner_in(action: Action, slot: Any) -> Any:
    """What holds `fcurves` and `groups`, if anything: a channelbag since Blender 4.4, the action itself before."""
    if not HAS_SLOTS:
        return action
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return next((bag for bag in bags if bag.slot == slot), None)


def owner_at(action: Action, slot: int) -> Any:
    return owner_in(action, action.slots[slot] if HAS_SLOTS else None)


def owner_with(action: Action, slot_handle: int) -> Any:
    slots = action.slots if HAS_SLOTS else ()
    return owner_in(action, next((slot for slot in slots if slot.handle == slot_handle), None))


def slot_number(rig: Object) -> int:
    """The rig's place among those that its action animates. It is the same in a copy of the action."""
    animation = rig.animation_data
    return list(animation.action.slots).index(animation.action_slot) if HAS_SLOTS else 0


def empty_action(rig: Object, name: str) -> Action:
    action = bpy.data.actions.new(name)
    if HAS_SLOTS:
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbag(action.slots.new("OBJECT", rig.name), ensure=True)
    else:
        action.id_root = "OBJECT"
    return action


def mark_as_cycle(action: Action, first: float, last: float) -> None:
    """Exporters and the NLA read this. The last frame is the first one again."""
    action.use_frame_range = action.use_cyclic = True
    action.frame_range = first, last


@contextmanager
def new_action(rig: Object, name: str, curves: Iterable[Curve], first_frame: int) -> Iterator[Action]:
    """Make the rig play a new action. If that or the `with` block fails, the file is left as it was.

    Of two curves for one channel, the first is written. The caller sees to it that the previous action has a user.
    """
    curves, action = list(curves), empty_action(rig, name)
    with _in_place_of_the_active(rig, action, 0, is_layered=True):
        _write_curves(owner_at(action, 0), curves, first_frame)
        yield action


@contextmanager
def copied_action(rig: Object, suffix: str) -> Iterator[Action]:
    """Likewise, for a copy of the active one."""
    original = rig.animation_data.action
    action = original.copy()
    action.name, action.use_fake_user = f"{original.name.partition(suffix)[0]}{suffix}", False
    with _in_place_of_the_active(rig, action, slot_number(rig), is_layered=False):
        yield action


def play(rig: Object, action: Action, slot_handle: int) -> None:
    """Make an action that exists the active one. A slot's handle outlasts its name and its place."""
    handles = [slot.handle for slot in action.slots] if HAS_SLOTS else []
    slot = handles.index(slot_handle) if slot_handle in handles else None
    _assign(rig, action, slot, is_layered=False, undo=ExitStack())


def push_down(rig: Object) -> None:
    """As the NLA editor's button does, which needs that editor."""
    animation = rig.animation_data
    action, track = animation.action, animation.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    if HAS_SLOTS:
        strip.action_slot = animation.action_slot
    strip.blend_type, strip.extrapolation = animation.action_blend_type, animation.action_extrapolation
    if animation.action_influence < 1:
        strip.influence, strip.use_animated_influence = animation.action_influence, True
    animation.action = None


@contextmanager
def _in_place_of_the_active(rig: Object, action: Action, slot: int, is_layered: bool) -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(bpy.data.actions.remove, action)
        _assign(rig, action, slot, is_layered, undo)
        yield
        undo.pop_all()


def _assign(rig: Object, action: Action, slot: int | None, is_layered: bool, undo: ExitStack) -> None:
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
    if is_layered and animation.nla_tracks and animation.action_extrapolation == "HOLD":
        change("action_extrapolation", "HOLD_FORWARD")  # or the first pose would hide the strips before it
    if HAS_SLOTS and animation.action_slot:
        undo.callback(setattr, animation, "action_slot", animation.action_slot)
    change("action", action)
    if HAS_SLOTS and slot is not None:
        animation.action_slot = action.slots[slot]  # Blender may leave it empty, and the rig still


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
    for flag in SELECTION:
        points.foreach_set(flag, np.zeros(len(keys), dtype=bool))  # new keys are born selected
    curve.update()
