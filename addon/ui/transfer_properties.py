# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""What the Transfer and Learn sub-panels save: with the scene, with a rig and with an action."""

from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Object, PropertyGroup, Scene

from ..generate.corrections import OVERRIDABLE
from ..transfers.learning import is_chosen
from .settings import SAVED

# Files store an item's place in its list, so new ones go last.
METHODS = (
    ("AUTO", "Automatic", "Try the next two, and keep the one that is closer to the source and slides less"),
    ("DIRECT", "Direct", "Each limb follows its match. Best between similar bodies, and it heeds the bone map"),
    ("PARTS", "Part Tokens", "A network reads the motion part by part, and plays it on this rig"),
    ("PROMPT", "Same Prompt", "Generate anew from the prompt that made the source's action"),
)
PARTS = tuple(
    (name.upper().replace(" ", "_"), name, text)
    for name, text in (
        ("Head", "With the neck"),
        ("Spine", ""),
        ("Tail", ""),
        ("Legs", "All of them, with the hips and their travel"),
        ("Left Arm", "Or wing, or fin"),
        ("Right Arm", "Or wing, or fin"),
    )
)


def _is_armature(_owner: PropertyGroup, candidate: Object) -> bool:
    return bool(candidate.type == "ARMATURE" and candidate.users_scene)


RIG = {"type": Object, "poll": _is_armature, "update": SAVED["update"]}
ACTION = {"type": Action, "update": SAVED["update"]}


class RigmateTransfer(PropertyGroup):
    source: PointerProperty(name="Source", description="The rig to take the motion from", **RIG)
    action: PointerProperty(name="Action", description="If empty, the one that the source rig plays", **ACTION)
    method: EnumProperty(name="Method", description="How the motion is carried over", items=METHODS, **SAVED)
    use_mix: BoolProperty(name="Mix", description="Take some parts from a second action", **SAVED)
    mix_source: PointerProperty(name="Rig", description="The second action's rig, if it is another", **RIG)
    mix_action: PointerProperty(name="Action", description="The second action", **ACTION)
    mix_parts: EnumProperty(
        name="Parts", description="They follow the second action", items=PARTS, **SAVED | {"options": {"ENUM_FLAG"}}
    )
    phases: IntProperty(name="Count", description="How many phases. 0 for as many as stand out", min=0, max=26, **SAVED)
    model_name: StringProperty(name="Name", description="What to call the new model. If empty, as the rig", **SAVED)
    active_pair: IntProperty(name="Bone", options=set())
    active_action: IntProperty(name="Action", options=set())


class RigmatePair(PropertyGroup):
    """Its name is the target's bone."""

    source: StringProperty(name="Follows", description="If empty, the bone moves with its parent", **OVERRIDABLE)
    found: StringProperty(**OVERRIDABLE)
    by: StringProperty(**OVERRIDABLE)


def _choose(action: Action, value: bool) -> None:
    action["rigmate_learned"] = value


def register_properties() -> None:
    Scene.rigmate_transfer = PointerProperty(type=RigmateTransfer)
    Object.rigmate_bone_map = CollectionProperty(type=RigmatePair, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})
    Object.rigmate_mapped_source = PointerProperty(type=Object, override=OVERRIDABLE["override"])
    Object.rigmate_mapped_bones = StringProperty(**OVERRIDABLE)
    Action.rigmate_learn = BoolProperty(
        name="Learn", description="Learn from this action", get=is_chosen, set=_choose, options=set()
    )
    Action.rigmate_prompt = StringProperty(
        name="Prompt", description="The words that are to ask for this action. If empty, its name", options=set()
    )


def unregister_properties() -> None:
    del Scene.rigmate_transfer, Object.rigmate_bone_map, Object.rigmate_mapped_source, Object.rigmate_mapped_bones
    del Action.rigmate_learn, Action.rigmate_prompt


CLASSES = (RigmateTransfer, RigmatePair)
