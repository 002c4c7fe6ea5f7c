"""What the sidebar and the preferences show of the server on this computer."""

import bpy
from bpy.types import Context, UILayout

from ..errors import SetupCancelled, SetupError
from ..managed.environment import Condition
from ..managed.task import Task
from ..state import state
from .connection import given_address, manager
from .setup_operators import (
    LABELS,
    RIGMATE_OT_cancel_setup,
    RIGMATE_OT_remove_setup,
    RIGMATE_OT_set_up,
    RIGMATE_OT_stop_server,
    read_gpu_note,
)
from .text import draw_text

SUMMARIES = {
    Condition.ABSENT: "Rigmate needs a one-time download before it can animate.",
    Condition.UNFINISHED: "Set Up has not finished.",
    Condition.OUTDATED: "The installed server does not match this add-on. Updating keeps PyTorch.",
    Condition.UNLINKED: "The Blender that set up the server has moved. Repairing needs no download.",
    Condition.READY: "Rigmate is set up. Its server starts when it is needed, and stops with Blender.",
}
NEEDS_DOWNLOAD = (Condition.ABSENT, Condition.UNFINISHED)


def draw_setup(layout: UILayout, context: Context) -> None:
    """For the sidebar: nothing, while there is a server that suits the add-on."""
    managed, health = manager(), state.server.health
    try:
        condition, version = managed.condition, managed.payload.version
    except SetupError:  # the status line says so
        return
    is_ours = not given_address(context)
    mismatch = health and health.version != version and f"The server is Rigmate {health.version}, not {version}."
    if mismatch:
        remedy = "Close it." if is_ours else "Update it or this add-on, whichever is older."
        draw_text(layout.box(), context, f"{mismatch} {remedy}", "ERROR")
    is_wanted = (
        (state.server.has_failed or mismatch) if condition is Condition.ABSENT else condition is not Condition.READY
    )
    if managed.is_busy or (is_ours and is_wanted):
        _draw_offer(layout.box(), context, condition)
    elif is_ours and managed.server.is_starting:
        draw_text(layout, context, "Starting the server", "TIME")
    # In the sidebar only until Blender closes; the preferences always show it.
    if is_ours and managed.task and not managed.is_busy and (note := read_gpu_note(context)):
        draw_text(layout.box(), context, note, "INFO")


def draw_upkeep(layout: UILayout, context: Context) -> None:
    """For the preferences."""
    managed = manager()
    try:
        condition = managed.condition
    except SetupError as error:
        draw_text(layout, context, str(error), "CANCEL")
        return
    _draw_offer(layout, context, condition)
    if note := read_gpu_note(context):
        draw_text(layout, context, note, "INFO")
    if condition is not Condition.ABSENT:
        row = layout.row()
        row.operator(RIGMATE_OT_stop_server.bl_idname, text="Stop Server", icon="PAUSE")
        row.operator("wm.path_open", text="Open Logs", icon="TEXT").filepath = str(managed.environment.logs)
        row.operator(RIGMATE_OT_remove_setup.bl_idname, text="Remove", icon="TRASH")


def _draw_offer(layout: UILayout, context: Context, condition: Condition) -> None:
    task = manager().task
    if task and not task.outcome.done():
        _draw_progress(layout, task)
        return
    if task and condition is not Condition.READY and (error := task.outcome.exception()):
        draw_text(layout, context, str(error), "INFO" if isinstance(error, SetupCancelled) else "CANCEL")
    else:
        draw_text(layout, context, SUMMARIES[condition], "CHECKMARK" if condition is Condition.READY else "INFO")
    row = layout.row()
    row.scale_y = 1.4
    button = row.operator(RIGMATE_OT_set_up.bl_idname, text=LABELS[condition], icon="IMPORT")
    button.repair = condition not in NEEDS_DOWNLOAD
    if condition in NEEDS_DOWNLOAD and not bpy.app.online_access:
        row.enabled = False
        _draw_online_switch(layout, context)


def _draw_online_switch(layout: UILayout, context: Context) -> None:
    if bpy.app.online_access_override:
        draw_text(layout, context, "Blender was started with --offline-mode, so nothing can be downloaded.", "ERROR")
    else:
        draw_text(layout, context, "Blender's online access is off.", "ERROR")
        layout.prop(context.preferences.system, "use_online_access", text="Allow Online Access")


def _draw_progress(layout: UILayout, task: Task) -> None:
    stage, share = task.progress
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.progress(factor=share, text="Cancelling" if task.cancelled.is_set() else stage)
    if task.can_be_cancelled:
        row.operator(RIGMATE_OT_cancel_setup.bl_idname, text="", icon="X")
