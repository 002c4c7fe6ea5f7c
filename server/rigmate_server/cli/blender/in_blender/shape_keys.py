"""Applying a mesh's modifiers to each of its shape keys, which Blender's exporter would drop."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Key, Mesh, Object
from numpy.typing import NDArray

from .errors import format_names

# A key that opens a mirror's seam changes the mesh's vertices. A little of it does not, and is scaled up afterwards.
KEY_VALUES = (1.0, 1 / 32, 1 / 1024)
STRIP_SETTINGS = ("action_slot", "action_frame_start", "action_frame_end", "scale", "repeat", "blend_type", "mute")

Points = NDArray[np.float32]  # (vertices * 3,)


def needs_baking(obj: Object) -> bool:
    has_keys = obj.type == "MESH" and obj.data.shape_keys is not None
    return has_keys and any(modifier.type != "ARMATURE" and modifier.show_viewport for modifier in obj.modifiers)


def bake_modifiers(obj: Object) -> list[str]:
    """Gives the object a new mesh, with the same shape keys and only its armature modifiers. Returns warnings."""
    keys, shown = obj.data.shape_keys, [modifier for modifier in obj.modifiers if modifier.show_viewport]
    wanted = [modifier for modifier in shown if modifier.type != "ARMATURE"]
    obj.data, obj.show_only_shape_key = obj.data.copy(), False
    _reset_keys(obj.data.shape_keys)
    for modifier in shown:
        modifier.show_viewport = modifier in wanted

    if (offsets := _measure_offsets(obj)) is None:  # some modifier makes other vertices for each shape
        for modifier in wanted:
            modifier.show_viewport = False
        for modifier in wanted:
            modifier.show_viewport = True
            modifier.show_viewport = _measure_offsets(obj) is not None
        offsets = _measure_offsets(obj)
    left_out = [modifier.name for modifier in wanted if not modifier.show_viewport]

    graph = bpy.context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph)
    old_mesh, working_copy, obj.data = keys.user, obj.data, mesh
    bpy.data.meshes.remove(working_copy)
    name = old_mesh.name
    if not (old_mesh.users or old_mesh.library or old_mesh.override_library):
        old_mesh.name = "Unmodified"  # to free the name
    mesh.name = name
    for custom in old_mesh.keys():  # noqa: SIM118 - it is no dict
        mesh[custom] = old_mesh[custom]
    for modifier in shown:
        modifier.show_viewport = modifier not in wanted
    _add_keys(obj, keys, offsets or [])
    cause = "no shape key can follow it. Apply it in Blender to keep it"
    return [f"{obj.name!r} is exported without the modifier {format_names(left_out)}: {cause}."] if left_out else []


def _reset_keys(keys: Key) -> None:
    keys.animation_data_clear()
    keys.use_relative = True
    for block in keys.key_blocks:
        block.slider_min, block.slider_max, block.mute = -10, 10, False
        block.value = 0


def _measure_offsets(obj: Object) -> list[Points] | None:
    """How each key but the basis moves the modified mesh; None if one of them changes its topology."""
    basis, corners = _evaluate(obj)
    offsets = []
    for block in obj.data.shape_keys.key_blocks[1:]:
        for value in KEY_VALUES:
            block.value = value
            points, own_corners = _evaluate(obj)
            block.value = 0
            if points.shape == basis.shape and np.array_equal(corners, own_corners):
                offsets.append((points - basis) / value)
                break
        else:
            return None
    return offsets


def _evaluate(obj: Object) -> tuple[Points, NDArray[np.int32]]:
    """The vertices' positions, and each face corner's vertex."""
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    corners = np.empty(len(mesh.loops), np.int32)
    mesh.loops.foreach_get("vertex_index", corners)
    return _read_points(mesh), corners


def _read_points(mesh: Mesh) -> Points:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    return points


def _add_keys(obj: Object, original: Key, offsets: list[Points]) -> None:
    basis = _read_points(obj.data)
    if obj.data.shape_keys:
        obj.shape_key_clear()
    for old, offset in zip(original.key_blocks, [np.zeros_like(basis), *offsets], strict=True):
        new = obj.shape_key_add(name=old.name, from_mix=False)
        new.data.foreach_set("co", basis + offset)
        new.slider_min, new.slider_max = -10, old.slider_max
        new.slider_min, new.value, new.mute = old.slider_min, old.value, old.mute
    if original.animation_data:
        _copy_animation(original.animation_data, obj.data.shape_keys.animation_data_create())


def _copy_animation(old: Any, new: Any) -> None:
    new.action = old.action
    if old.action and hasattr(old, "action_slot"):
        new.action_slot = old.action_slot
    for driver in old.drivers:
        new.drivers.from_existing(src_driver=driver)
    for old_track in old.nla_tracks:
        track = new.nla_tracks.new()
        track.name, track.mute = old_track.name, old_track.mute
        for old_strip in (strip for strip in old_track.strips if strip.action):
            strip = track.strips.new(old_strip.name, int(np.ceil(old_strip.frame_start)), old_strip.action)
            for setting in (setting for setting in STRIP_SETTINGS if hasattr(strip, setting)):
                setattr(strip, setting, getattr(old_strip, setting))
