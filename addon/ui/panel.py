"""The Rigmate tab in the 3D View's sidebar."""

import bpy
from bpy.types import Context, Panel, UILayout

from ..errors import ServerError
from ..server.workers import RemoteJob
from ..state import Level, state
from .operators import RIGMATE_OT_cancel, RIGMATE_OT_generate, can_receive_keys, obstacle_to_generating
from .redraw import redraw_after_health_check
from .settings import server_address
from .text import draw_text

ICONS = {Level.INFO: "CHECKMARK", Level.WARNING: "ERROR", Level.ERROR: "CANCEL"}


class RIGMATE_PT_main(Panel):
    bl_label = "Rigmate"
    bl_category = "Rigmate"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Context) -> None:
        layout = self.layout
        _draw_fields(layout.column(), context)
        if state.generation:
            _draw_progress(layout, context, state.generation.job)
        else:
            _draw_generate(layout, context)
        status, status_icon = _server_status(context)
        for notice in state.notices:
            if notice.text != status:
                draw_text(layout.box(), context, notice.text, ICONS[notice.level])
        draw_text(layout, context, status, status_icon)


class RIGMATE_PT_options(Panel):
    bl_label = "Options"
    bl_parent_id = "RIGMATE_PT_main"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.enabled = state.generation is None
        for name in ("root_motion", "fingers", "arm_spacing"):
            layout.prop(context.scene.rigmate, name)


def _draw_fields(layout: UILayout, context: Context) -> None:
    layout.enabled = state.generation is None
    layout.prop(context.scene.rigmate, "prompt", text="", placeholder="What does it do?")
    numbers = layout.column(align=True)
    numbers.prop(context.scene.rigmate, "seconds")
    numbers.prop(context.scene.rigmate, "seed")


def _draw_generate(layout: UILayout, context: Context) -> None:
    _tall_row(layout).operator(RIGMATE_OT_generate.bl_idname, icon="ARMATURE_DATA")
    if obstacle := obstacle_to_generating(context):
        draw_text(layout, context, obstacle, "INFO")


def _draw_progress(layout: UILayout, context: Context, job: RemoteJob) -> None:
    latest = job.latest
    row = _tall_row(layout)
    row.progress(factor=latest.progress if latest else 0.0, text=latest.stage if latest else "Connecting")
    row.operator(RIGMATE_OT_cancel.bl_idname, text="", icon="X")
    if job.reply.done() and not can_receive_keys(context):
        draw_text(layout, context, "Waiting until you are back in Object or Pose Mode.", "INFO")


def _server_status(context: Context) -> tuple[str, str]:
    """Text and icon. Drawing is what starts a check, so the server is left alone while the panel is closed."""
    try:
        check = state.server.latest(server_address(context))
        if state.server.is_checking and not bpy.app.timers.is_registered(redraw_after_health_check):
            bpy.app.timers.register(redraw_after_health_check)
        if check is None:
            return "Looking for the server", "TIME"
        health = check.result()
    except ServerError as error:
        return str(error), "UNLINKED"
    return f"Server {health.version} ready, on {health.device.upper()}", "LINKED"


def _tall_row(layout: UILayout) -> UILayout:
    row = layout.row(align=True)
    row.scale_y = 1.4
    return row
