# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The animator's corrections, which are saved with the rig.

Hips and excluded bones are marks on the pose bones and not lists of names, so they survive renaming.
"""

from math import pi

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Context, PoseBone, PropertyGroup

from ..stored import FORMAT_VERSION
from .settings import record_format

# Files store an item's place in its list, so new ones go last.
FACINGS = (
    ("AUTO", "Automatic", "Rigmate works it out"),
    ("NEG_Y", "-Y", ""),
    ("POS_Y", "+Y", ""),
    ("POS_X", "+X", ""),
    ("NEG_X", "-X", ""),
    ("POS_Z", "+Z", ""),
    ("NEG_Z", "-Z", ""),
)
BASES = (
    ("AUTO", "Automatic", "Rigmate works it out"),
    ("FIXED", "Fixed", "The base stays where it is, as a lamp's or a tree's does"),
    ("FREE", "Free", "The whole body can move"),
)
ON_A_RIG = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}


class RigmateCorrections(PropertyGroup):
    format_version: IntProperty(options={"HIDDEN"}, override={"LIBRARY_OVERRIDABLE"})
    facing: EnumProperty(
        name="Facing",
        description="The axis of the armature object along which the rest pose faces",
        items=FACINGS,
        update=record_format,
        **ON_A_RIG,
    )
    facing_turn: FloatProperty(
        name="Turn",
        description="How far to its left of that axis the rest pose faces",
        subtype="ANGLE",
        min=-pi,
        max=pi,
        step=100,
        update=record_format,
        **ON_A_RIG,
    )
    base: EnumProperty(
        name="Base", description="Whether the rig is fixed in place", items=BASES, update=record_format, **ON_A_RIG
    )


def _record_format(bone: PoseBone, _context: Context) -> None:
    bone.id_data.rigmate.format_version = FORMAT_VERSION


def register_properties() -> None:
    bpy.types.Object.rigmate = PointerProperty(type=RigmateCorrections, **ON_A_RIG)
    PoseBone.rigmate_hips = BoolProperty(
        name="Hips", description="Rigmate takes this bone for the hips", update=_record_format, **ON_A_RIG
    )
    PoseBone.rigmate_excluded = BoolProperty(
        name="Excluded",
        description="Rigmate leaves this bone and those below it alone",
        update=_record_format,
        **ON_A_RIG,
    )


def unregister_properties() -> None:
    del bpy.types.Object.rigmate, PoseBone.rigmate_hips, PoseBone.rigmate_excluded
