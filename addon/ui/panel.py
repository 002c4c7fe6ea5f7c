"""The Rigmate tab in the 3D View's sidebar."""

from bpy.types import Context, Panel, UILayout

from ..batch.group import JobGroup
from ..errors import ServerError
from ..generate.base_job import Job
from ..parts.hierarchy import may_be_a_part
from ..state import Level, state
from . import directing, overlay
from .connection import server_address
from .modal_job import can_receive_keys
from .models import draw_credits, draw_examples, draw_model_choice
from .operators import RIGMATE_OT_cancel, RIGMATE_OT_generate
from .parts import draw_parts_offer
from .prompts import RIGMATE_OT_new_seed
from .reports import obstacle_to_generating
from .rig import doubts_about_active_rig, draw_doubts
from .sequence import draw_steps
from .setup import draw_setup
from .widgets import SubPanel, draw_text, redraw_on_news

ICONS = {Level.INFO: "CHECKMARK", Level.WARNING: "ERROR", Level.ERROR: "CANCEL"}


class RIGMATE_PT_main(Panel):
    bl_label = "Rigmate"
    bl_category = "Rigmate"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw_header(self, context: Context) -> None:
        overlay.hide_in(context.area)  # until the Rig panel is drawn, which comes later, and only if it is open

    def draw(self, context: Context) -> None:
        layout = self.layout
        status, status_icon = _server_status(context)
        draw_setup(layout, context)
        draw_model_choice(layout, context)
        _draw_fields(layout.column(), context)
        draw_doubts(layout, context, doubts := doubts_about_active_rig(context))
        if state.job:
            draw_progress(layout, context, state.job)
        else:
            _draw_generate(layout, context)
        draw_credits(layout, context)
        for notice in state.notices:
            if notice.text not in (status, *(doubt.message for doubt in doubts)):
                draw_text(layout.box(), context, notice.text, ICONS[notice.level])
        draw_examples(layout, context)
        draw_text(layout, context, status, status_icon)


class RIGMATE_PT_options(SubPanel, Panel):
    bl_label = "Options"
    bl_order = 8

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.enabled = state.job is None
        settings = context.scene.rigmate
        for name in ("root_motion", "fingers", "arm_spacing", "overlap", "follow"):
            layout.prop(settings, name)
        if settings.follow:
            layout.prop(settings, "own_pace")
        layout.prop(settings, "loop")
        layout.prop(settings, "reduce_keys")
        if settings.reduce_keys:
            layout.prop(settings, "tolerance")


def _draw_fields(layout: UILayout, context: Context) -> None:
    layout.enabled = state.job is None
    settings = context.scene.rigmate
    if settings.use_sequence:
        draw_steps(layout, settings)
    else:
        layout.prop(settings, "prompt", text="", placeholder="What does it do?")
    layout.prop(settings, "use_sequence")
    numbers = layout.column(align=True)
    if not settings.use_sequence:
        length = numbers.row(align=True)
        length.active = not (settings.follow and settings.own_pace)
        length.prop(settings, "seconds")
    seed = numbers.row(align=True)
    seed.prop(settings, "seed")
    seed.operator(RIGMATE_OT_new_seed.bl_idname, text="", icon="FILE_REFRESH")
    numbers.prop(settings, "takes")


def _draw_generate(layout: UILayout, context: Context) -> None:
    buttons = layout.column(align=True)
    _tall_row(buttons).operator(RIGMATE_OT_generate.bl_idname, icon="ARMATURE_DATA")
    row = buttons.row(align=True)
    row.operator(RIGMATE_OT_generate.bl_idname, text="From Pose").start = "POSE"
    row.operator(RIGMATE_OT_generate.bl_idname, text="Extend").start = "END"
    if may_be_a_part(context.active_object):
        draw_parts_offer(layout, context)
    elif obstacle := obstacle_to_generating(context):
        draw_text(layout, context, obstacle, "INFO")


def draw_progress(layout: UILayout, context: Context, job: Job) -> None:
    progress, row = job.progress, _tall_row(layout)
    row.progress(factor=progress.share, text=progress.stage)
    row.operator(RIGMATE_OT_cancel.bl_idname, text="", icon="X")
    if job.is_answered and not can_receive_keys(context):
        draw_text(layout, context, "Waiting until you are back in Object or Pose Mode.", "INFO")
    elif job.is_answered and isinstance(job, JobGroup):
        draw_text(layout, context, "Press Esc to stop.", "INFO")


def _server_status(context: Context) -> tuple[str, str]:
    """Text and icon. Drawing is what starts a check, so the server is left alone while the panel is closed."""
    try:
        check = state.server.latest(server_address(context))
        redraw_on_news()
        if check is None:
            return "Looking for the server", "TIME"
        health = check.result().health
    except ServerError as error:
        return str(error), "UNLINKED"
    return f"Server {health.version} ready, on {health.device.upper()}", "LINKED"


def _tall_row(layout: UILayout) -> UILayout:
    row = layout.row(align=True)
    row.scale_y = 1.4
    return row


CLASSES = (RIGMATE_PT_main, RIGMATE_PT_options, *directing.CLASSES)
