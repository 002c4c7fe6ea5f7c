# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The buttons that correct how a rig is read, and that select what was found."""

from math import isfinite

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty
from bpy.types import Context, Object, Operator

from ..controls.pose_check import format_names
from ..errors import RigmateError
from ..generate.bone_marks import declare, declared_bones, names_without_joint
from ..generate.corrections import FARTHEST_FLOOR, LIMB_KINDS
from ..rig.selection import active_rig, animatable_rig, is_visible, select_only, selected_bones
from ..rig.space import Placement
from ..state import state
from .reports import refuse


class RigOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = active_rig(context)
        cls.poll_message_set("Select an armature, in Object or Pose Mode.")
        return rig is not None and rig.mode != "EDIT"


class RIGMATE_OT_set_hips(RigOperator):
    """Take the selected bone for the hips"""

    bl_idname = "rigmate.set_hips"
    bl_label = "Set Hips"

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        chosen = selected_bones(rig)
        if len(chosen) != 1:
            return refuse(self, "Select one bone, in Pose Mode.")
        if chosen[0].name in names_without_joint(rig):
            return refuse(self, _no_joint([chosen[0].name]))
        _unmark(rig, "rigmate_hips")
        chosen[0].rigmate_hips = True
        return {"FINISHED"}


class RIGMATE_OT_clear_hips(RigOperator):
    """Let Rigmate find the hips"""

    bl_idname = "rigmate.clear_hips"
    bl_label = "Clear Hips"

    def execute(self, context: Context) -> set[str]:
        _unmark(animatable_rig(context.active_object), "rigmate_hips")
        return {"FINISHED"}


class RIGMATE_OT_exclude(RigOperator):
    """Choose the bones that Rigmate leaves alone, each with everything below it"""

    bl_idname = "rigmate.exclude"
    bl_label = "Exclude Bones"

    action: EnumProperty(
        name="Action",
        items=(
            ("ADD", "Exclude", "Leave the selected bones alone, and everything below them"),
            ("REMOVE", "Include", "Animate the selected bones again"),
            ("CLEAR", "Clear", "Exclude nothing"),
        ),
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        if self.action == "CLEAR":
            _unmark(rig, "rigmate_excluded")
            return {"FINISHED"}
        if not (chosen := selected_bones(rig)):
            return refuse(self, "Select some bones, in Pose Mode.")
        meaningless = names_without_joint(rig) if self.action == "ADD" else set()
        if skipped := [bone.name for bone in chosen if bone.name in meaningless]:
            if len(skipped) == len(chosen):
                return refuse(self, _no_joint(skipped))
            self.report({"WARNING"}, _no_joint(skipped))
        for bone in chosen:
            if bone.name not in meaningless:
                bone.rigmate_excluded = self.action == "ADD"
        return {"FINISHED"}


class RIGMATE_OT_declare(RigOperator):
    """Say what the selected bones are. One bone alone stands for its chain from there on"""

    bl_idname = "rigmate.declare"
    bl_label = "Declare Limb"

    kind: EnumProperty(name="Kind", items=LIMB_KINDS, default="LEG")

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        if not (chosen := selected_bones(rig)):
            return refuse(self, "Select some bones, in Pose Mode.")
        if self.kind not in ("AUTO", "NONE"):
            if hips := [bone.name for bone in chosen if bone.rigmate_hips]:
                return refuse(self, f"{format_names(hips)} is marked as the hips. Clear that first.")
            if excluded := [b.name for b in chosen if any(each.rigmate_excluded for each in (b, *b.parent_recursive))]:
                return refuse(self, f"Include {format_names(excluded)} first: an excluded bone cannot be a limb.")
        names = [bone.name for bone in chosen]
        try:
            skipped = [] if self.kind == "AUTO" else sorted(names_without_joint(rig).intersection(names))
            if len(skipped) == len(names):
                return refuse(self, _no_joint(skipped))
            declare(rig, set(names).difference(skipped), self.kind)
        except RigmateError as error:
            return refuse(self, str(error))
        if skipped:
            self.report({"WARNING"}, _no_joint(skipped))
        return {"FINISHED"}


class RIGMATE_OT_clear_declared(RigOperator):
    """Take back all declarations, and let Rigmate find the limbs"""

    bl_idname = "rigmate.clear_declared"
    bl_label = "Clear Declared Limbs"

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        for bone in declared_bones(rig):
            rig.pose.bones[bone].rigmate_limb = "AUTO"
        return {"FINISHED"}


class RIGMATE_OT_set_floor(RigOperator):
    """Put the rig's floor at the height of the 3D cursor"""

    bl_idname = "rigmate.set_floor"
    bl_label = "Set Floor"

    height: FloatProperty(name="Height", description="In the world", subtype="DISTANCE", options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        if not self.properties.is_property_set("height"):
            self.height = context.scene.cursor.location.z
        context.view_layer.update()
        try:
            floor = Placement(rig).own_height(self.height)
        except RigmateError as error:
            return refuse(self, str(error))
        if not (isfinite(floor) and abs(floor) <= FARTHEST_FLOOR):
            return refuse(self, f"That floor is too far from '{rig.name}'.")
        rig.rigmate_floor = floor
        return {"FINISHED"}


class RIGMATE_OT_select_part(RigOperator):
    """Select the bones of this part, in Pose Mode"""

    bl_idname = "rigmate.select_part"
    bl_label = "Select Part"

    limb: IntProperty(
        name="Limb", description="Its place in the panel's list; -1 for the excluded bones", min=-1, options={"HIDDEN"}
    )

    def execute(self, context: Context) -> set[str]:
        rig, inspection = animatable_rig(context.active_object), state.inspection
        if self.limb < 0:
            names = {bone.name for bone in rig.pose.bones if bone.rigmate_excluded}
        elif inspection and inspection.is_about(rig) and self.limb < len(inspection.limbs):
            names = inspection.bones_of(inspection.limbs[self.limb].joints)
        else:
            return refuse(self, "Open the Rig panel first, and wait for it to list the limbs.")
        return _select(self, context, rig, names)


class RIGMATE_OT_select_declared(RigOperator):
    """Select the bones that are declared to be this, in Pose Mode"""

    bl_idname = "rigmate.select_declared"
    bl_label = "Select Declared Bones"

    kind: EnumProperty(name="Kind", items=LIMB_KINDS[1:], options={"HIDDEN"})

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        return _select(self, context, rig, {bone.name for bone in rig.pose.bones if bone.rigmate_limb == self.kind})


class RIGMATE_OT_select_doubt(RigOperator):
    """Select the bones that Rigmate is unsure of, in Pose Mode. Correct them in the Rig panel"""

    bl_idname = "rigmate.select_doubt"
    bl_label = "Select Doubtful Bones"

    doubt: IntProperty(name="Doubt", description="Its place in the panel's list", min=0, options={"HIDDEN"})

    def execute(self, context: Context) -> set[str]:
        rig, inspection = animatable_rig(context.active_object), state.inspection
        if not (inspection and inspection.is_about(rig) and self.doubt < len(inspection.doubts)):
            return refuse(self, "The panel lists no such doubt.")
        return _select(self, context, rig, inspection.bones_of(inspection.doubts[self.doubt].joints))


class RIGMATE_OT_reinspect(Operator):
    """Read the rig again, after changing its skin, its constraints or its keys"""

    bl_idname = "rigmate.reinspect"
    bl_label = "Refresh"

    def execute(self, context: Context) -> set[str]:
        state.inspection = None
        return {"FINISHED"}


def _select(operator: Operator, context: Context, rig: Object, names: set[str]) -> set[str]:
    if not rig.visible_get():
        return refuse(operator, f"'{rig.name}' is hidden.")
    context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    select_only(rig, {name for name in names if is_visible(rig.pose.bones[name])})
    return {"FINISHED"}


def _no_joint(names: list[str]) -> str:
    advice = "Select a control that lies on one, such as an FK control."
    return f"No bone of the body goes with {format_names(names)}. {advice}"


def _unmark(rig: Object, mark: str) -> None:
    for bone in rig.pose.bones:
        if getattr(bone, mark):
            setattr(bone, mark, False)


CLASSES = (
    RIGMATE_OT_set_hips,
    RIGMATE_OT_clear_hips,
    RIGMATE_OT_exclude,
    RIGMATE_OT_declare,
    RIGMATE_OT_clear_declared,
    RIGMATE_OT_set_floor,
    RIGMATE_OT_select_part,
    RIGMATE_OT_select_declared,
    RIGMATE_OT_select_doubt,
    RIGMATE_OT_reinspect,
)
