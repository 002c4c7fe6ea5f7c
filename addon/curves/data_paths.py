"""Data paths, as an armature object's curves have them."""

import re
from collections.abc import Mapping

from bpy.types import ID, bpy_struct
from bpy.utils import escape_identifier, unescape_identifier

BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')


def bone_named_in(path: str) -> str:
    """Empty for a property of the object itself."""
    match = BONE_PATH.match(path)
    return unescape_identifier(match[1]) if match else ""


def bone_path(name: str) -> str:
    return f'pose.bones["{escape_identifier(name)}"]'


def without_bone(path: str) -> str:
    return BONE_PATH.sub("", path, count=1)


def rename_bone(path: str, new_names: Mapping[str, str]) -> str:
    name = bone_named_in(path)
    return bone_path(new_names[name]) + without_bone(path) if name and name in new_names else path


def custom_property_at(holder: ID, data_path: str) -> tuple[bpy_struct, str]:
    """Its owner and its name."""
    path, _, quoted = data_path.rpartition('["')
    return holder.path_resolve(path) if path else holder, unescape_identifier(quoted[:-2])
