"""The In-between and Edit sub-panels, with Promote and Clear."""

import numpy as np
from bpy.types import Context, Operator, Panel

from ..controls.pose_check import format_names
from ..edit.inbetweens import clear, promote
from ..errors import RigmateError
from ..rig.nla import StripTime
from ..rig.selection import active_rig, animatable_rig
from ..state import Level, state
from . import gap_prompts
from .key_selection import frames_to_draw, shown_curves
from .operators import RIGMATE_OT_edit, RIGMATE_OT_inbetween
from .reports import enable_unless, obstacle_to_generating, report
from .transfer import RIGMATE_OT_mark_phases
from .widgets import SubPanel, draw_text


class RIGMATE_OT_promote(Operator):
    """Make the selected generated keys, or else those at the playhead, your own. The next run holds their pose"""

    bl_idname = "rigmate.promote"
    bl_label = "Promote"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, obstacle_to_generating(context))

    def execute(self, context: Context) -> set[str]:
        try:
            rig = animatable_rig(context.active_object)
            count = promote(rig, shown_curves(context, rig), StripTime.of(rig).in_action(context.scene.frame_current))
        except RigmateError as error:
            return report(self, Level.ERROR, str(error))
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return report(self, Level.INFO, f"Promoted {count} {'key' if count == 1 else 'keys'}.")


class RIGMATE_OT_clear_inbetweens(Operator):
    """Remove all in-betweens from the current action, and give your keys their handles and interpolation back"""

    bl_idname = "rigmate.clear_inbetweens"
    bl_label = "Clear"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, obstacle_to_generating(context))

    def execute(self, context: Context) -> set[str]:
        try:
            locked, own_keys = clear(animatable_rig(context.active_object))
        except RigmateError as error:
            return report(self, Level.ERROR, str(error))
        if locked:
            names = format_names(locked)
            text = f"The locked curves of {names} kept their in-betweens. Unlock them and press Clear again."
            return report(self, Level.WARNING, text)
        left = f" {own_keys} {'key of yours stays' if own_keys == 1 else 'keys of yours stay'}, being new or changed."
        return report(self, Level.INFO, f"Cleared the in-betweens.{left * bool(own_keys)}")


LISTED_FRAMES = 12


class RIGMATE_PT_inbetween(SubPanel, Panel):
    bl_label = "In-between"
    bl_order = 4

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.enabled = state.job is None
        draw_text(layout, context, *selection_text(context))
        layout.prop(context.scene.rigmate, "inbetween_prompt", text="", placeholder="Prompt (optional)")
        if rig := active_rig(context):
            gap_prompts.draw_gap_prompts(layout, context, rig, frames_to_draw(context, rig))
        buttons = layout.column(align=True)
        buttons.operator(RIGMATE_OT_inbetween.bl_idname, icon="IPO_BEZIER")
        row = buttons.row(align=True)
        row.operator(RIGMATE_OT_promote.bl_idname)
        row.operator(RIGMATE_OT_clear_inbetweens.bl_idname)


def selection_text(context: Context) -> tuple[str, str]:
    """And its icon. Frames are numbered as the timeline shows them."""
    try:
        rig = animatable_rig(context.active_object)
        frames = sorted(StripTime.of(rig).in_scene(np.array(frames_to_draw(context, rig))))
    except RigmateError:
        frames = []
    names = [f"{round(frame, 2):g}" for frame in frames]
    if len(names) < 2:
        return f"Select keys on two or more frames{f', not only {names[0]}' if names else ''}.", "INFO"
    if len(names) > LISTED_FRAMES:
        return f"{len(names)} frames, from {names[0]} to {names[-1]}", "KEYFRAME_HLT"
    return f"Frames {', '.join(names)}", "KEYFRAME_HLT"


class RIGMATE_PT_edit(SubPanel, Panel):
    bl_label = "Edit"
    bl_order = 5

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.rigmate
        layout.enabled = state.job is None
        layout.prop(settings, "edit_prompt", text="", placeholder="New prompt (optional)")
        layout.prop(settings, "edit_part")
        column = layout.column(align=True)
        if settings.edit_part == "ALL":
            column.prop(settings, "only_selected")
        column.prop(settings, "use_edit_range")
        if settings.use_edit_range:
            row = column.row(align=True)
            row.prop(settings, "edit_start")
            row.prop(settings, "edit_end")
        column.prop(settings, "use_variation")
        if settings.use_variation:
            column.prop(settings, "strength")
        layout.operator(RIGMATE_OT_edit.bl_idname, text="Edit a Copy", icon="DUPLICATE")
        row = layout.row(align=True)
        row.operator(RIGMATE_OT_mark_phases.bl_idname, icon="MARKER")
        row.prop(context.scene.rigmate_transfer, "phases")


CLASSES = (*gap_prompts.CLASSES, RIGMATE_OT_promote, RIGMATE_OT_clear_inbetweens, RIGMATE_PT_inbetween, RIGMATE_PT_edit)
