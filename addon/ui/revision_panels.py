"""The In-between and Edit sub-panels."""

import numpy as np
from bpy.types import Context, Panel

from ..errors import RigmateError
from ..rig.layers import Clock
from ..rig.selection import animatable_rig
from ..state import state
from .key_choice import frames_to_draw
from .key_operators import RIGMATE_OT_clear_inbetweens, RIGMATE_OT_promote
from .operators import RIGMATE_OT_edit, RIGMATE_OT_inbetween
from .sub_panel import SubPanel
from .text import draw_text
from .transfer_operators import RIGMATE_OT_mark_phases

LISTED_FRAMES = 12


class RIGMATE_PT_inbetween(SubPanel, Panel):
    bl_label = "In-between"
    bl_order = 4

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.enabled = state.generation is None
        draw_text(layout, context, *selection_text(context))
        layout.prop(context.scene.rigmate, "inbetween_prompt", text="", placeholder="Prompt (optional)")
        buttons = layout.column(align=True)
        buttons.operator(RIGMATE_OT_inbetween.bl_idname, icon="IPO_BEZIER")
        row = buttons.row(align=True)
        row.operator(RIGMATE_OT_promote.bl_idname)
        row.operator(RIGMATE_OT_clear_inbetweens.bl_idname)


def selection_text(context: Context) -> tuple[str, str]:
    """And its icon. Frames are numbered as the timeline shows them."""
    try:
        rig = animatable_rig(context.active_object)
        frames = sorted(Clock.of(rig).in_scene(np.array(frames_to_draw(context, rig))))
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
        layout.enabled = state.generation is None
        layout.prop(settings, "edit_prompt", text="", placeholder="New prompt (optional)")
        column = layout.column(align=True)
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
