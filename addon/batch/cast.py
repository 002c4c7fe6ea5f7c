"""Which rigs a batch animates, and what each is asked to do."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from zlib import crc32

from bpy.types import Collection, Context, Object

from ..errors import RigmateError
from ..rig.skin import armature_of
from ..takes.options import Options, later_seed


class Reach(Enum):
    """Named as the panel's property names them."""

    SELECTED = "SELECTED"
    COLLECTION = "COLLECTION"
    SCENE = "SCENE"


def rigs_within(context: Context, reach: Reach, collection: Collection | None) -> list[Object]:
    """By name, and never none. A selected mesh stands for its rig."""
    objects: Iterable[Object | None]
    if reach is Reach.SELECTED:
        objects = map(armature_of, context.view_layer.objects.selected)
        lack = "Select some armatures, or meshes that they move."
    elif reach is Reach.SCENE:
        objects, lack = context.scene.objects, "The scene has no armature."
    elif collection:
        objects, lack = collection.all_objects, f"'{collection.name}' has no armature."
    else:
        objects, lack = (), "Choose a collection."
    if not (rigs := {each for each in objects if each and each.type == "ARMATURE"}):
        raise RigmateError(lack)
    return sorted(rigs, key=lambda rig: rig.name_full)


def reason_to_skip(rig: Object) -> str | None:
    if (generated := _generated_from(rig.data)) and generated != rig and generated.users_collection:
        return f"It is the metarig of '{generated.name}'."
    return None


def _generated_from(armature: Object) -> Object | None:
    """Rigify may be switched off. Its properties are then custom ones, or from Blender 5.0 on hidden ones."""
    hidden = armature.bl_system_properties_get() if hasattr(armature, "bl_system_properties_get") else None
    target = (hidden or {}).get("rigify_target_rig") or armature.get("rigify_target_rig")
    return target if isinstance(target, Object) else None


def options_for(rig: Object, shared: Options) -> Options:
    """The seed goes by the rig's name, so that copies differ, and a rig's take does not depend on its company."""
    options = replace(
        shared,
        seconds=rig.rigmate_seconds if rig.rigmate_use_seconds else shared.seconds,
        seed=rig.rigmate_seed if rig.rigmate_use_seed else later_seed(shared.seed, crc32(rig.name.encode())),
        label=rig.name,
    )
    return replace(options, prompt=rig.rigmate_prompt, sequence=()) if rig.rigmate_prompt.strip() else options
