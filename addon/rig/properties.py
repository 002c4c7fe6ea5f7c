"""The values of a rig's animatable properties, by data path.

An action overwrites them, and Blender does not put them back when the action goes.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from bpy.types import Object
from bpy.utils import escape_identifier

from ..curves.data_paths import bone_path, custom_property_at, without_bone
from ..curves.keys import Channel

Values = dict[str, Any]  # a number, a string or a list of numbers; transforms at rest are left out

AT_REST = {
    "location": [0, 0, 0],
    "rotation_quaternion": [1, 0, 0, 0],
    "rotation_euler": [0, 0, 0],
    "rotation_axis_angle": [0, 0, 1, 0],
    "scale": [1, 1, 1],
}


def read_values(rig: Object, paths: Iterable[str]) -> Values:
    """Of these, and of every transform and numeric custom property, which may be keyed later."""
    values = {}
    for path in {*_usual_paths(rig), *paths}:
        with suppress(ValueError, TypeError):  # a curve may outlive its property
            value = rig.path_resolve(path)
            values[path] = value if isinstance(value, str | int | float) else [float(each) for each in value]
    return {path: values[path] for path in sorted(values) if values[path] != _at_rest(path)}


def overlay(values: Values, others: Values, channels: Iterable[Channel]) -> Values:
    """`values`, with these channels taken from `others` where it has them."""
    merged = dict(values)
    for path, index in channels:
        own, other = (each.get(path, _at_rest(path)) for each in (merged, others))
        if isinstance(own, list) and isinstance(other, list) and len(own) == len(other) > index:
            merged[path] = [*own[:index], other[index], *own[index + 1 :]]
        elif other is not None:
            merged[path] = other
    return {path: value for path, value in merged.items() if value != _at_rest(path)}


def write_values(rig: Object, values: Values, channels: Iterable[Channel]) -> None:
    for path, index in channels:
        if (value := values.get(path, _at_rest(path))) is None:
            continue
        with suppress(AttributeError, IndexError, KeyError, TypeError, ValueError):  # gone, or of another type now
            if isinstance(value, list):
                array = rig.path_resolve(path)
                array[index] = type(array[index])(value[index])
            elif path.endswith('"]'):
                owner, name = custom_property_at(rig, path)
                owner[name] = type(owner[name])(value)
            else:
                holder, _, name = path.rpartition(".")
                setattr(rig.path_resolve(holder) if holder else rig, name, value)
    rig.update_tag()


def value_in(values: Values, channel: Channel) -> Any:
    value = values.get(channel[0], _at_rest(channel[0]))
    return value[channel[1]] if isinstance(value, list) and channel[1] < len(value) else value


def rotation_modes(rig: Object) -> dict[str, str]:
    """By the path of their owner, where that is not the default for bones."""
    return {path: owner.rotation_mode for path, owner in _owners(rig) if owner.rotation_mode != "QUATERNION"}


def write_rotations(rig: Object, values: Values, modes: dict[str, str], channels: Collection[Channel]) -> None:
    """Where the rotation mode has changed since `values` were read, so that Blender converts them."""
    for path, owner in _owners(rig):
        if (mode := owner.rotation_mode) != modes.get(path, "QUATERNION"):
            prefix = f"{path}.rotation_".removeprefix(".")
            if rotation := [channel for channel in channels if channel[0].startswith(prefix)]:
                owner.rotation_mode = modes.get(path, "QUATERNION")
                write_values(rig, values, rotation)
                owner.rotation_mode = mode


def _owners(rig: Object) -> list[tuple[str, Any]]:
    return [("", rig), *((bone_path(bone.name), bone) for bone in rig.pose.bones)]


def _at_rest(path: str) -> list[int] | None:
    return AT_REST.get(without_bone(path).removeprefix("."))


def _usual_paths(rig: Object) -> Iterator[str]:
    for prefix, owner in _owners(rig):
        yield from (f"{prefix}.{name}".removeprefix(".") for name in AT_REST)
        for name, value in owner.items():
            if isinstance(value, int | float) and not name.startswith("rigmate"):
                yield f'{prefix}["{escape_identifier(name)}"]'
