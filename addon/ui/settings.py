# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The panel's fields, which are saved with the scene."""

from collections.abc import Callable
from math import radians

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Context, Object, PropertyGroup

from ..batch.takes import MOST_TAKES
from ..stored import FORMAT_VERSION
from .rig_properties import CLIP_LENGTH, show_take, shown_take

# Files store an item's place in its list, so new ones go last.
ROOT_MOTIONS = (
    ("HIPS", "Hips", "The hips travel, and a root bone stays where it is"),
    ("ROOT", "Root Bone", "The root bone travels over the floor, as game engines expect"),
    ("OBJECT", "Object", "The armature object travels over the floor"),
    ("IN_PLACE", "In Place", "Nothing travels, as on a treadmill"),
)
RIG_SCOPES = (
    ("SELECTED", "Selected", "The selected armatures, and those that move the selected meshes"),
    ("COLLECTION", "Collection", "Every armature in a collection and those inside it, hidden ones too"),
    ("SCENE", "Scene", "Every armature in the scene, hidden ones too"),
)
FINGERS = (
    ("AUTO", "Automatic", "A hand whose fingers are posed keeps them so, and a flat one changes with the action"),
    ("KEEP", "Keep Pose", "The fingers stay as they are now"),
    ("RELAXED", "Relaxed", "The fingers curl slightly"),
    ("FIST", "Fist", "The hands are closed"),
)
EDIT_PARTS = (
    ("ALL", "Whole Body", "Every bone, or only the selected ones"),
    ("LEGS", "Legs", "All the legs, in time with the rest"),
    ("HIND_LEGS", "Hind Legs", "The rear pair of an animal's legs"),
    ("FRONT_LEGS", "Front Legs", "The front pair of an animal's legs"),
    ("ARMS", "Arms", "All the arms, wings or fins"),
    ("LEFT_ARM", "Left Arm", "The character's own left arm, wing or fin"),
    ("RIGHT_ARM", "Right Arm", "The character's own right arm, wing or fin"),
    ("TAIL", "Tail", "The whole tail"),
    ("HEAD", "Head", "The neck and the head"),
)


def _record_format(settings: PropertyGroup, _context: Context) -> None:
    """Blender saves only properties that were set, so a default version would never reach the file."""
    settings.id_data.rigmate.format_version = FORMAT_VERSION


SAVED = {"options": set(), "update": _record_format}  # and not to be animated


def _can_be_followed(_settings: PropertyGroup, candidate: Object) -> bool:
    return bool(candidate.users_scene) and candidate != bpy.context.active_object


def _switch_on(switch: str) -> Callable[[PropertyGroup, Context], None]:
    """Setting a field also ticks its box."""
    return lambda settings, _context: setattr(settings, switch, True)


class RigmateGround(PropertyGroup):
    object: PointerProperty(name="Object", type=Object, update=_record_format)


class RigmateStep(PropertyGroup):
    prompt: StringProperty(name="Prompt", description="What the character does in this step", **SAVED)
    seconds: FloatProperty(
        name="Length",
        description="Length of this step in seconds",
        unit="TIME_ABSOLUTE",
        default=2.0,
        min=0.001,  # markers may be a frame apart
        soft_min=0.1,
        soft_max=10.0,
        max=120.0,
        step=10,
        **SAVED,
    )


class RigmateSettings(PropertyGroup):
    format_version: IntProperty(options={"HIDDEN"})
    # Not an enum: a file would store a place in a list that differs from server to server.
    model: StringProperty(name="Model", description="The model's name, or empty for the server's own", **SAVED)
    prompt: StringProperty(
        name="Prompt", description="What the character does", default="walks forward", update=_record_format
    )
    seconds: FloatProperty(
        name="Length",
        description="Length of the clip in seconds, from the current frame",
        **CLIP_LENGTH,
        options=set(),
        update=_record_format,
    )
    seed: IntProperty(
        name="Seed",
        description="The same seed gives the same take; another seed gives another",
        min=0,
        options=set(),
        update=_record_format,
    )
    takes: IntProperty(
        name="Takes",
        description="How many takes Generate makes, with seeds that count up from this one",
        default=1,
        min=1,
        max=MOST_TAKES,
        **SAVED,
    )
    # On the scene, so that choosing a take is an undo step. The rig's active action is all that is stored.
    shown_take: IntProperty(
        name="Take", description="The take that the rig plays", get=shown_take, set=show_take, options=set()
    )
    batch_rigs: EnumProperty(name="Rigs", description="Which rigs a batch animates", items=RIG_SCOPES, **SAVED)
    batch_collection: PointerProperty(
        name="Collection", description="Its armatures are animated", type=Collection, update=_record_format
    )
    root_motion: EnumProperty(
        name="Root Motion",
        description="What carries the character over the floor",
        items=ROOT_MOTIONS,
        options=set(),
        update=_record_format,
    )
    fingers: EnumProperty(
        name="Fingers", description="The pose of the fingers", items=FINGERS, options=set(), update=_record_format
    )
    arm_spacing: FloatProperty(
        name="Arm Spacing",
        description="Swing hanging arms away from the body, to keep them clear of a stocky one",
        subtype="ANGLE",
        min=radians(-30),
        max=radians(60),
        step=100,
        options=set(),
        update=_record_format,
    )
    overlap: FloatProperty(
        name="Overlap",
        description="How far tails, ears, hair and other loose chains lag behind the body. At 0 they do not",
        subtype="FACTOR",
        default=1.0,
        min=0.0,
        max=2.0,
        precision=2,
        **SAVED,
    )
    loop: BoolProperty(name="Loop", description="End in the first pose, at the same speed. Not for Extend", **SAVED)
    follow: PointerProperty(
        name="Follow",
        description="A curve to go along, or any other object to go to",
        type=Object,
        poll=_can_be_followed,
        update=_record_format,
    )
    own_pace: BoolProperty(
        name="Own Pace", description="Take as long as the way needs at a natural speed, whatever the length", **SAVED
    )
    use_directing: BoolProperty(
        name="Directing", description="Use this panel's fields, and the rig's pins and looks", default=True, **SAVED
    )
    use_speed: BoolProperty(name="Speed", description="Travel at this speed, and not at the prompt's", **SAVED)
    speed: FloatProperty(
        name="Speed",
        description="Speed of travel in the world",
        unit="VELOCITY",
        default=1.4,
        min=0.0,
        soft_max=20.0,
        step=10,
        options=set(),
        update=_switch_on("use_speed"),
    )
    use_direction: BoolProperty(name="Direction", description="Travel this way, and not the prompt's", **SAVED)
    direction: FloatProperty(
        name="Direction",
        description="Direction of travel against the facing: 90° strafes left, -90° right, and 180° backs away",
        subtype="ANGLE",
        min=radians(-360),
        max=radians(360),
        soft_min=radians(-180),
        soft_max=radians(180),
        step=1500,
        options=set(),
        update=_switch_on("use_direction"),
    )
    use_turn: BoolProperty(name="Turn", description="Turn by this much, and not by the prompt's amount", **SAVED)
    turn: FloatProperty(
        name="Turn",
        description="The whole clip's change of facing. Left is positive",
        subtype="ANGLE",
        min=radians(-3600),
        max=radians(3600),
        step=1500,
        options=set(),
        update=_switch_on("use_turn"),
    )
    use_ground: BoolProperty(name="Ground", description="Put the feet on the chosen meshes", default=True, **SAVED)
    ground_collection: PointerProperty(
        name="Ground",
        description="A collection of meshes to walk on, hidden ones too",
        type=Collection,
        update=_switch_on("use_ground"),
    )
    ground: CollectionProperty(type=RigmateGround)
    active_ground: IntProperty(name="Ground", description="An object to walk on", **SAVED)
    seat: PointerProperty(
        name="Seat",
        description="A chair to sit on, or an empty on the seat whose -Y is the way to face",
        type=Object,
        poll=_can_be_followed,
        update=_record_format,
    )
    reduce_keys: BoolProperty(
        name="Reduce Keys",
        description="Write a few Bezier keys that can be edited, and not one on every frame",
        **SAVED,
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far reducing keys may move either end of any deforming bone",
        subtype="DISTANCE",
        default=0.01,
        min=1e-6,
        soft_max=0.1,
        step=0.1,
        precision=3,
        **SAVED,
    )
    use_sequence: BoolProperty(
        name="Sequence", description="Generate these steps one after another, in place of the prompt", **SAVED
    )
    steps: CollectionProperty(type=RigmateStep)
    active_step: IntProperty(name="Step", description="The step that the buttons act on", **SAVED)
    inbetween_prompt: StringProperty(name="Prompt", description="What happens between the keys, if you wish", **SAVED)
    edit_prompt: StringProperty(
        name="Prompt", description="What the remade part does. If empty, the prompt that made the action", **SAVED
    )
    edit_part: EnumProperty(name="Part", description="The other bones keep their curves", items=EDIT_PARTS, **SAVED)
    only_selected: BoolProperty(name="Only Selected Bones", description="The others keep their curves", **SAVED)
    use_edit_range: BoolProperty(name="Only Some Frames", description="The others stay as they are", **SAVED)
    edit_start: IntProperty(name="Start", description="The last frame that stays", default=1, **SAVED)
    edit_end: IntProperty(name="End", description="The first frame that stays again", default=30, **SAVED)
    use_variation: BoolProperty(name="Variation", description="Stay like the present motion, on its path", **SAVED)
    strength: FloatProperty(
        name="Strength",
        description="How far the variation may depart from the present motion",
        subtype="FACTOR",
        default=0.5,
        min=0.0,
        max=1.0,
        **SAVED,
    )


CLASSES = (RigmateGround, RigmateStep, RigmateSettings)
