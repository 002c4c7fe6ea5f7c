"""The animator's corrections, which are saved with the rig.

Hips and excluded bones are marks on the pose bones and not lists of names, so they survive renaming.
"""

from math import pi

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, PoseBone

from ..stored import FORMAT_VERSION
from .bone_marks import remember_marks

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
OVERRIDABLE = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}


def record_format(owner: Object | PoseBone, _context: Context) -> None:
    owner.id_data.rigmate_format_version = FORMAT_VERSION


def _record_mark(bone: PoseBone, context: Context) -> None:
    record_format(bone, context)
    remember_marks(bone.id_data)


def register_properties() -> None:
    """Not in a group: Blender 5.0 does not save one on a library override."""
    correction = {"update": record_format, **OVERRIDABLE}
    Object.rigmate_format_version = IntProperty(**OVERRIDABLE)
    Object.rigmate_facing = EnumProperty(
        name="Facing",
        description="The axis of the armature object along which the rest pose faces",
        items=FACINGS,
        **correction,
    )
    Object.rigmate_facing_turn = FloatProperty(
        name="Turn",
        description="How far to its left of that axis the rest pose faces",
        subtype="ANGLE",
        min=-pi,
        max=pi,
        step=100,
        **correction,
    )
    Object.rigmate_base = EnumProperty(
        name="Base", description="Whether the rig is fixed in place", items=BASES, **correction
    )
    Object.rigmate_marked_bones = StringProperty(**OVERRIDABLE)
    mark = {"update": _record_mark, **OVERRIDABLE}
    PoseBone.rigmate_hips = BoolProperty(name="Hips", description="Rigmate takes this bone for the hips", **mark)
    PoseBone.rigmate_excluded = BoolProperty(
        name="Excluded", description="Rigmate leaves this bone and those below it alone", **mark
    )


def unregister_properties() -> None:
    del Object.rigmate_format_version, Object.rigmate_facing, Object.rigmate_facing_turn, Object.rigmate_base
    del Object.rigmate_marked_bones, PoseBone.rigmate_hips, PoseBone.rigmate_excluded
