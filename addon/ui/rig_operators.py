# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Rig panel's buttons."""

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, Operator

from ..controls.readback import listed
from ..errors import RigmateError
from ..rig.selection import animatable_rig, is_visible, select_only, selected_bones
from ..state import state
from ..takes.marks import names_without_joint


def active_rig(context: Context) -> Object | None:
    try:
        return animatable_rig(context.active_object)
    except RigmateError:
        return None


class OnTheRig(Operator):
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = active_rig(context)
        cls.poll_message_set("Select an armature, in Object or Pose Mode.")
        return rig is not None and rig.mode != "EDIT"

    def refuse(self, message: str) -> set[str]:
        self.report({"ERROR"}, message)
        return {"CANCELLED"}


class RIGMATE_OT_set_hips(OnTheRig):
    """Take the selected bone for the hips"""

    bl_idname = "rigmate.set_hips"
    bl_label = "Set Hips"

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        chosen = selected_bones(rig)
        if len(chosen) != 1:
            return self.refuse("Select one bone, in Pose Mode.")
        if chosen[0].name in names_without_joint(rig):
            return self.refuse(_no_joint([chosen[0].name]))
        _unmark(rig, "rigmate_hips")
        chosen[0].rigmate_hips = True
        return {"FINISHED"}


class RIGMATE_OT_clear_hips(OnTheRig):
    """Let Rigmate find the hips"""

    bl_idname = "rigmate.clear_hips"
    bl_label = "Clear Hips"

    def execute(self, context: Context) -> set[str]:
        _unmark(animatable_rig(context.active_object), "rigmate_hips")
        return {"FINISHED"}


class RIGMATE_OT_exclude(OnTheRig):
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
            return self.refuse("Select some bones, in Pose Mode.")
        meaningless = names_without_joint(rig) if self.action == "ADD" else set()
        if skipped := [bone.name for bone in chosen if bone.name in meaningless]:
            if len(skipped) == len(chosen):
                return self.refuse(_no_joint(skipped))
            self.report({"WARNING"}, _no_joint(skipped))
        for bone in chosen:
            if bone.name not in meaningless:
                bone.rigmate_excluded = self.action == "ADD"
        return {"FINISHED"}


class RIGMATE_OT_select_part(OnTheRig):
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
            return self.refuse("Open the Rig panel first, and wait for it to list the limbs.")
        if not rig.visible_get():
            return self.refuse(f"'{rig.name}' is hidden.")
        context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="POSE")
        select_only(rig, {name for name in names if is_visible(rig.pose.bones[name])})
        return {"FINISHED"}


class RIGMATE_OT_reinspect(Operator):
    """Read the rig again, after changing its skin or its constraints"""

    bl_idname = "rigmate.reinspect"
    bl_label = "Refresh"

    def execute(self, context: Context) -> set[str]:
        state.inspection = None
        return {"FINISHED"}


def _no_joint(names: list[str]) -> str:
    return f"No bone of the body goes with {listed(names)}. Select a control that lies on one, such as an FK control."


def _unmark(rig: Object, mark: str) -> None:
    for bone in rig.pose.bones:
        if getattr(bone, mark):
            setattr(bone, mark, False)
