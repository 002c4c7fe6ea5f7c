# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Directing panel's buttons."""

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import Context, Object, Operator, OperatorProperties

from ..arrays import Floats, transform
from ..controls.body import Body
from ..controls.rig_graph import RigGraph
from ..controls.steering import steered_joint
from ..errors import RigmateError
from ..generate.tracks import space_of
from ..rig.rest import RestPose
from ..rig.scratch_scene import bring_up_to_date
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..rig.skin import Skin, armature_of
from .arguments import with_arguments
from .directing_fields import set_ground
from .directing_properties import LISTS, active_entry, add_entry
from .reports import enable_unless, obstacle_to_generating, refuse

KINDS = (("PIN", "Pin", ""), ("LOOK", "Look", ""))
PLACES = (
    ("BONE", "Bone", "Move the target to where the bone is now"),
    ("CURSOR", "3D Cursor", "Move the target to the 3D cursor"),
)
TARGET_ARGUMENTS = {
    "target": StringProperty(name="Target", options={"SKIP_SAVE"}),
    "subtarget": StringProperty(name="Target Bone", options={"SKIP_SAVE"}),
    "location": FloatVectorProperty(name="Location", options={"SKIP_SAVE"}),
    "frame_start": IntProperty(name="Start", description="Defaults to the current frame", options={"SKIP_SAVE"}),
    "frame_end": IntProperty(name="End", description="Defaults to the scene's last frame", options={"SKIP_SAVE"}),
}


class RigOperator(Operator):
    """A subclass only says what to `change`."""

    bl_options = {"UNDO"}  # noqa: RUF012

    def change(self, context: Context, rig: Object) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, obstacle_to_generating(context))

    def execute(self, context: Context) -> set[str]:
        try:
            self.change(context, animatable_rig(context.active_object))
        except RigmateError as error:
            return refuse(self, str(error))
        return {"FINISHED"}


@with_arguments(TARGET_ARGUMENTS)
class RIGMATE_OT_add_pin(RigOperator):
    """Pin the active bone where it is now, from the current frame on"""

    bl_idname = "rigmate.add_pin"
    bl_label = "Pin Bone"

    bone: StringProperty(name="Bone", description="Defaults to the active bone", options={"SKIP_SAVE"})

    def change(self, context: Context, rig: Object) -> None:
        active = rig.data.edit_bones.active if rig.mode == "EDIT" else rig.data.bones.active
        if not (bone := self.bone or (active and active.name)):
            raise RigmateError("Select the bone to pin, in Pose Mode.")
        fields = {"bone": bone, "location": locate_joint(context, rig, bone)}
        add_entry(rig, "PIN", fields | _read_arguments(self, context))
        context.scene.rigmate.use_directing = True


@with_arguments(TARGET_ARGUMENTS)
class RIGMATE_OT_add_look(RigOperator):
    """Look at the other selected object, or else at the 3D cursor, from the current frame on"""

    bl_idname = "rigmate.add_look"
    bl_label = "Look At"

    def change(self, context: Context, rig: Object) -> None:
        others, is_placed = _selected_beside(context, rig), self.properties.is_property_set("location")
        fields = {"location": context.scene.cursor.location, "target": others[0] if others and not is_placed else None}
        add_entry(rig, "LOOK", fields | _read_arguments(self, context))
        context.scene.rigmate.use_directing = True


def _read_arguments(operator: Operator, context: Context) -> dict[str, Any]:
    scene, is_given = context.scene, operator.properties.is_property_set
    start = operator.frame_start if is_given("frame_start") else scene.frame_current
    end = operator.frame_end if is_given("frame_end") else max(scene.frame_end, start + scene.render.fps)
    if end < start:
        raise RigmateError(f"The last frame, {end}, is before the first, {start}.")
    fields = {"frame_start": start, "frame_end": end, "subtarget": operator.subtarget}
    if is_given("location"):
        fields["offset" if operator.target else "location"] = operator.location
    if is_given("target"):
        if operator.target and operator.target not in bpy.data.objects:
            raise RigmateError(f"There is no object named '{operator.target}'.")
        fields["target"] = bpy.data.objects.get(operator.target)
    return fields


def locate_joint(context: Context, rig: Object, name: str) -> Floats:
    """Where the joint that a bone steers is now, in Blender's world."""
    with out_of_edit_mode(rig):
        bring_up_to_date(context, rig)
        rest = RestPose.of(rig)
        graph = RigGraph(rig, rest)
        body = Body.of(rig, graph, Skin.of(rig).weights)
        joint = steered_joint(rig, graph, body, name)
        bone = body.bones[joint]
        return transform(space_of(rig, rest.names[bone]) @ rest.inverses[bone], body.pivots[joint])


def _selected_beside(context: Context, rig: Object | None) -> list[Object]:
    return [each for each in context.view_layer.objects.selected if rig is None or armature_of(each) != rig]


class RIGMATE_OT_place_target(RigOperator):
    """Move the chosen pin's or look's target"""

    bl_idname = "rigmate.place_target"
    bl_label = "Place Target"

    kind: EnumProperty(name="Kind", items=KINDS)
    place: EnumProperty(name="Place", items=PLACES)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return next(text for name, _, text in PLACES if name == properties.place)

    def change(self, context: Context, rig: Object) -> None:
        if (entry := active_entry(rig, self.kind)) is None:
            raise RigmateError(f"Choose a {self.kind.lower()} in the list.")
        cursor = np.array(context.scene.cursor.location)
        point = cursor if self.place == "CURSOR" else locate_joint(context, rig, entry.bone)
        if entry.target is None:
            entry.location = point
        else:
            bring_up_to_date(context, entry.target)
            entry.offset = transform(np.linalg.pinv(space_of(entry.target, entry.subtarget)), point)


class RIGMATE_OT_remove_target(RigOperator):
    """Remove the chosen entry from the list"""

    bl_idname = "rigmate.remove_target"
    bl_label = "Remove"

    kind: EnumProperty(name="Kind", items=KINDS)

    def change(self, context: Context, rig: Object) -> None:
        if (entry := active_entry(rig, self.kind)) is None:
            raise RigmateError(f"Choose a {self.kind.lower()} in the list.")
        entries, index = (getattr(rig, name) for name in LISTS[self.kind])
        target, entry.target = entry.target, None  # removing an entry does not give up its use of the object
        try:
            entries.remove(index)
        except TypeError:
            entry.target = target
            raise RigmateError("That entry comes from the rig's library. Untick it instead.") from None
        setattr(rig, LISTS[self.kind][1], max(min(index, len(entries) - 1), 0))


class RIGMATE_OT_add_ground(Operator):
    """Add the selected objects to the ground, other than the character's own"""

    bl_idname = "rigmate.add_ground"
    bl_label = "Add Selected"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        panel, rig = context.scene.rigmate, context.active_object and armature_of(context.active_object)
        if not (chosen := [each for each in _selected_beside(context, rig) if _may_have_faces(each)]):
            return refuse(self, "Select the meshes to walk on.")
        set_ground(panel, [*(entry.object for entry in panel.ground if entry.object), *chosen])
        panel.use_ground = panel.use_directing = True
        return {"FINISHED"}


def _may_have_faces(candidate: Object) -> bool:
    return candidate.type in ("MESH", "CURVE", "SURFACE", "FONT", "META") or candidate.instance_type == "COLLECTION"


class RIGMATE_OT_remove_ground(Operator):
    """Take the chosen object out of the ground"""

    bl_idname = "rigmate.remove_ground"
    bl_label = "Remove"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        panel = context.scene.rigmate
        if not 0 <= panel.active_ground < len(panel.ground):
            return refuse(self, "Choose an object in the list.")
        set_ground(
            panel, [each.object for n, each in enumerate(panel.ground) if each.object and n != panel.active_ground]
        )
        panel.active_ground = max(min(panel.active_ground, len(panel.ground) - 1), 0)
        return {"FINISHED"}


CLASSES = (
    RIGMATE_OT_add_pin,
    RIGMATE_OT_add_look,
    RIGMATE_OT_place_target,
    RIGMATE_OT_remove_target,
    RIGMATE_OT_add_ground,
    RIGMATE_OT_remove_ground,
)
