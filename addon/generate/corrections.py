"""The animator's corrections, which are saved with the rig.

Hips, limbs and excluded bones are marks on the pose bones and not lists of names, so they survive renaming.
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
UP_AXES = (
    ("AUTO", "Automatic", "Rigmate works it out"),
    ("POS_Z", "+Z", ""),
    ("NEG_Z", "-Z", ""),
    ("POS_Y", "+Y", ""),
    ("NEG_Y", "-Y", ""),
    ("POS_X", "+X", ""),
    ("NEG_X", "-X", ""),
)
LIMB_KINDS = (
    ("AUTO", "Automatic", "Take the declaration back, so that Rigmate works it out"),
    ("LEG", "Leg", "It carries the body"),
    ("ARM", "Arm", ""),
    ("WING", "Wing", ""),
    ("FIN", "Fin", ""),
    ("TAIL", "Tail", ""),
    ("NECK", "Neck", ""),
    ("HEAD", "Head", ""),
    ("NONE", "Nothing", "It is no limb, and follows its parent"),
)
OVERRIDABLE = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}
FARTHEST_FLOOR = 1e6


def record_format(owner: Object | PoseBone, _context: Context) -> None:
    owner.id_data.rigmate_format_version = FORMAT_VERSION


def _record_mark(bone: PoseBone, context: Context) -> None:
    record_format(bone, context)
    remember_marks(bone.id_data)


def _use_floor(rig: Object, _context: Context) -> None:
    rig.rigmate_use_floor = True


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
    Object.rigmate_up = EnumProperty(
        name="Up",
        description="The axis of the armature object along which the rest pose is upright",
        items=UP_AXES,
        **correction,
    )
    Object.rigmate_use_floor = BoolProperty(
        name="Own Floor", description="Give the floor's height, and do not leave it to Rigmate", **correction
    )
    Object.rigmate_floor = FloatProperty(
        name="Floor",
        description="The floor's height above the armature object's origin. It moves and scales with the object",
        subtype="DISTANCE",
        min=-FARTHEST_FLOOR,
        max=FARTHEST_FLOOR,
        update=_use_floor,
        **OVERRIDABLE,
    )
    Object.rigmate_marked_bones = StringProperty(**OVERRIDABLE)
    mark = {"update": _record_mark, **OVERRIDABLE}
    PoseBone.rigmate_hips = BoolProperty(name="Hips", description="Rigmate takes this bone for the hips", **mark)
    PoseBone.rigmate_excluded = BoolProperty(
        name="Excluded", description="Rigmate leaves this bone and those below it alone", **mark
    )
    PoseBone.rigmate_limb = EnumProperty(
        name="Limb", description="What Rigmate takes this bone's chain for", items=LIMB_KINDS, **mark
    )


def unregister_properties() -> None:
    del Object.rigmate_format_version, Object.rigmate_facing, Object.rigmate_facing_turn, Object.rigmate_base
    del Object.rigmate_marked_bones, PoseBone.rigmate_hips, PoseBone.rigmate_excluded
    del Object.rigmate_up, Object.rigmate_use_floor, Object.rigmate_floor, PoseBone.rigmate_limb
