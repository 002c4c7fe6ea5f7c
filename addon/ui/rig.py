# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Rig sub-panel: how the server reads the rig, and the means to correct it."""

from collections.abc import Callable
from contextlib import suppress
from math import degrees

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, Operator, Panel, UILayout

from ..client.messages import Limb
from ..controls.pose_check import format_names
from ..errors import RigmateError
from ..generate.bone_marks import names_without_joint
from ..generate.corrections import FACINGS
from ..generate.inspection import Inspection, inspection_key
from ..rig.selection import animatable_rig, is_visible, select_only, selected_bones
from ..state import state
from .connection import server_address
from .reports import refuse
from .widgets import TICK_SECONDS, SubPanel, draw_text, redraw_sidebars


def active_rig(context: Context) -> Object | None:
    try:
        return animatable_rig(context.active_object)
    except RigmateError:
        return None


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
        if not rig.visible_get():
            return refuse(self, f"'{rig.name}' is hidden.")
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
    advice = "Select a control that lies on one, such as an FK control."
    return f"No bone of the body goes with {format_names(names)}. {advice}"


def _unmark(rig: Object, mark: str) -> None:
    for bone in rig.pose.bones:
        if getattr(bone, mark):
            setattr(bone, mark, False)


AXIS_LABELS = {name: label for name, label, _ in FACINGS}


class RIGMATE_PT_rig(SubPanel, Panel):
    bl_label = "Rig"
    bl_order = 9

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_rig(context) is not None

    def draw_header_preset(self, context: Context) -> None:
        self.layout.operator(RIGMATE_OT_reinspect.bl_idname, text="", icon="FILE_REFRESH", emboss=False)

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, active_rig(context)
        if rig and rig.mode != "EDIT":
            _draw_corrections(layout.column(), rig)
        draw_inspected(layout, context, _draw_understanding)


def draw_inspected(layout: UILayout, context: Context, draw: Callable[[UILayout, Context, Inspection], None]) -> None:
    """Calls `draw` once the server has read the active rig, and until then says what is being waited for."""
    if (rig := active_rig(context)) is None or rig.mode == "EDIT":
        draw_text(layout, context, "Leave Edit Mode to see how the rig is read.", "INFO")
        return
    try:
        if _is_out_of_date(context, rig) and not bpy.app.timers.is_registered(keep_inspection_current):
            bpy.app.timers.register(keep_inspection_current, first_interval=TICK_SECONDS)
        if state.inspection and state.inspection.is_about(rig) and state.inspection.understanding.done():
            draw(layout, context, state.inspection)
        else:
            draw_text(layout, context, "Reading the rig", "TIME")
    except RigmateError as error:
        draw_text(layout, context, str(error), "ERROR")


def keep_inspection_current() -> float | None:
    """A timer, since reading a rig is too slow for a redraw. It ends once the answer is in."""
    context, rig = bpy.context, active_rig(bpy.context)
    if state.inspection and not state.inspection.understanding.done():
        return TICK_SECONDS
    with suppress(RigmateError):  # a faulty address, which the panel shows
        if rig and rig.mode != "EDIT" and _is_out_of_date(context, rig):
            state.inspection = Inspection(rig, server_address(context), earlier=state.inspection)
            return TICK_SECONDS
    redraw_sidebars()
    return None


def _is_out_of_date(context: Context, rig: Object) -> bool:
    inspection = state.inspection
    return (
        inspection is None
        or inspection.is_worth_retrying
        or inspection.question != inspection_key(rig, server_address(context))
    )


def _draw_corrections(layout: UILayout, rig: Object) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(rig, "rigmate_facing")
    if rig.rigmate_facing != "AUTO":
        layout.prop(rig, "rigmate_facing_turn")
    layout.prop(rig, "rigmate_base")

    hips = next((bone.name for bone in rig.pose.bones if bone.rigmate_hips), None)
    row = _labelled_row(layout, "Hips")
    row.operator(RIGMATE_OT_set_hips.bl_idname, text=hips or "Use Selected", icon="BONE_DATA", translate=not hips)
    if hips:
        row.operator(RIGMATE_OT_clear_hips.bl_idname, text="", icon="X")

    count = sum(bone.rigmate_excluded for bone in rig.pose.bones)
    row = _labelled_row(layout, "Excluded")
    if count:
        row.operator(RIGMATE_OT_select_part.bl_idname, text=str(count), icon="RESTRICT_SELECT_OFF").limb = -1
    row.operator(RIGMATE_OT_exclude.bl_idname, text="" if count else "Add Selected", icon="ADD").action = "ADD"
    if count:
        row.operator(RIGMATE_OT_exclude.bl_idname, text="", icon="REMOVE").action = "REMOVE"
        row.operator(RIGMATE_OT_exclude.bl_idname, text="", icon="X").action = "CLEAR"


def _draw_understanding(layout: UILayout, context: Context, inspection: Inspection) -> None:
    understanding, (axis, turn) = inspection.understanding.result(), inspection.facing()
    box = layout.box()
    draw_text(box, context, understanding.summary, "ARMATURE_DATA")
    facing = AXIS_LABELS[axis] + (f", turned {degrees(turn):.0f}°" if round(degrees(turn)) else "")
    facts = {"Faces": facing, "Hips": inspection.name_of(understanding.hips)}
    if understanding.root is not None:
        facts["Root"] = inspection.name_of(understanding.root)
    column = box.column(align=True)
    for label, fact in facts.items():
        _labelled_row(column, label).label(text=fact, translate=False)
    _draw_limbs(box.column(align=True), understanding.limbs)
    for warning in understanding.warnings:
        draw_text(box, context, warning, "ERROR")


def _draw_limbs(layout: UILayout, limbs: list[Limb]) -> None:
    """The middle of the body in one row, and then its left and right limbs side by side."""
    middle, sides = layout.row(align=True), layout.row(align=True)
    places = {"left": sides.column(align=True), "right": sides.column(align=True)}
    for number, limb in enumerate(limbs):
        label = f"{limb.side or ''} {limb.kind}".strip().title()
        places.get(limb.side or "", middle).operator(RIGMATE_OT_select_part.bl_idname, text=label).limb = number


def _labelled_row(layout: UILayout, label: str) -> UILayout:
    """As a split property is laid out."""
    split = layout.split(factor=0.4)
    heading = split.row()
    heading.alignment = "RIGHT"
    heading.label(text=label)
    return split.row(align=True)


CLASSES = (
    RIGMATE_OT_set_hips,
    RIGMATE_OT_clear_hips,
    RIGMATE_OT_exclude,
    RIGMATE_OT_select_part,
    RIGMATE_OT_reinspect,
    RIGMATE_PT_rig,
)
