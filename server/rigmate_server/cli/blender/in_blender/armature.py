"""An armature as JSON. The add-on's own code reads it, so that a file gives one skeleton wherever it is opened."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from addon.arrays import transform
from addon.client.messages.skeleton import Corrections
from addon.controls.rig_graph import RigGraph
from addon.generate.bone_marks import ignored_marks
from addon.generate.corrections import OVERRIDABLE, register_properties
from addon.generate.rig_snapshot import FacingError, RigSnapshot
from addon.rig.scratch_scene import bring_up_to_date
from addon.rig.skin import Skin
from addon.rig.space import Placement
from addon.stored import FORMAT_VERSION
from bpy.props import CollectionProperty, IntProperty, PointerProperty
from bpy.types import Action, Object, PropertyGroup, Scene

from .errors import format_names
from .scene import evaluate, scratch_scene


class ListedTake(PropertyGroup):
    """As much of an entry of the add-on's Takes list as tells which actions are the rig's."""

    action: PointerProperty(type=Action, override=OVERRIDABLE["override"])  # type: ignore[valid-type]
    slot_handle: IntProperty(**OVERRIDABLE)  # type: ignore[valid-type]


def register_saved_properties() -> None:
    register_properties()
    bpy.utils.register_class(ListedTake)
    Object.rigmate_takes = CollectionProperty(type=ListedTake, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})


def read_armature(rig: Object) -> dict[str, Any]:
    """The saved properties must be registered.

    skeleton, corrections  as in an HTTP request
    bones                  for every bone, joint or not: its head at rest, and the joint that it moves with
    world                  the object's matrix
    warnings               about saved corrections that cannot be used
    """
    bring_up_to_date(bpy.context, rig)
    with scratch_scene(rig) as scratch:
        world = np.array(evaluate(rig, scratch).matrix_world)
    is_newer = rig.rigmate_format_version > FORMAT_VERSION  # before reading, which may set it
    skin, warnings = Skin.of(rig), []
    try:
        snapshot = RigSnapshot.of(rig, skin, world)
    except FacingError:  # the add-on sends the animator to its panel; here --facing must still get its turn
        warnings.append("The saved facing was ignored: it points up or down.")
        rig.rigmate_facing = "AUTO"
        snapshot = RigSnapshot.of(rig, skin, world)
    if ignored := ignored_marks(rig, snapshot.body):
        warnings.append(
            f"The saved mark on {format_names(ignored)} was ignored: no deforming bone lies on that control."
        )
    skeleton = snapshot.skeleton
    if is_newer:
        skeleton = replace(skeleton, corrections=Corrections())
        warnings = ["The saved corrections are from a newer Rigmate, and were ignored."]
    return skeleton.to_json() | {"bones": _list_bones(rig, snapshot), "world": world.tolist(), "warnings": warnings}


def read_placement(rig: Object, scratch: Scene) -> Placement:
    return Placement(rig, np.array(evaluate(rig, scratch).matrix_world))  # its own is stale if the file hides it


def _list_bones(rig: Object, snapshot: RigSnapshot) -> dict[str, dict[str, Any]]:
    rest, graph = snapshot.rest, RigGraph(rig, snapshot.rest)
    heads = transform(snapshot.placement.to_server, rest.heads).tolist()
    return {
        name: {"head": heads[bone], "joint": snapshot.body.carrying_joint(rig, graph, bone)}
        for bone, name in enumerate(rest.names)
    }
