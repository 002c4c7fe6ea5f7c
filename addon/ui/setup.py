# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Set Up, Update and Remove, for the server on this computer."""

from collections.abc import Callable

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator, OperatorProperties, UILayout

from ..errors import SetupCancelled, SetupError
from ..local_server.environment import Condition
from ..local_server.manager import BUSY
from ..local_server.task import Task
from ..state import state
from .arguments import with_arguments
from .connection import given_address, manager, prefers_gpu, set_prefers_gpu
from .reports import enable_unless, refuse
from .widgets import DIALOG_WIDTH, draw_in_dialog, draw_text, redraw_sidebars

WATCH_SECONDS = 0.25
TASK_ARGUMENTS = {"wait": BoolProperty(name="Wait", default=True, options={"SKIP_SAVE", "HIDDEN"})}
LABELS = {
    Condition.ABSENT: "Set Up",
    Condition.UNFINISHED: "Resume Set Up",
    Condition.OUTDATED: "Update",
    Condition.UNLINKED: "Repair",
    Condition.READY: "Repair",
}


def watch_task() -> float | None:
    """A timer that ends with the task. A modal operator would not outlive the loading of a file."""
    managed = manager()
    is_busy = managed.is_busy
    if managed.task and managed.task.uses_network and not bpy.app.online_access:
        managed.task.cancelled.set()
    redraw_sidebars()
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "PREFERENCES":
                area.tag_redraw()
    return WATCH_SECONDS if is_busy else None


def stop_watching() -> None:
    if bpy.app.timers.is_registered(watch_task):
        bpy.app.timers.unregister(watch_task)


def describe_work() -> str | None:
    """What would be lost if the server stopped now."""
    if state.job:
        return "A clip is being generated."
    # The last status may be old, or another server's, so ours is asked; but not on every redraw of an idle one.
    return "A model is being learned." if state.server.is_installing and manager().server.is_learning() else None


def read_gpu_note(context: Context) -> str | None:
    """Why the graphics card is not used, though the animator has not turned it off."""
    return manager().environment.read_gpu_report().note if prefers_gpu(context) else None


def _obstacle_to_changing() -> str | None:
    return BUSY if manager().is_busy else describe_work()


def _run_task(operator: Operator, start: Callable[[], Task]) -> set[str]:
    try:
        task = start()
        if operator.wait:
            operator.report({"INFO"}, task.outcome.result())
        elif not bpy.app.timers.is_registered(watch_task):
            bpy.app.timers.register(watch_task, persistent=True)
    except SetupError as error:
        return refuse(operator, str(error))
    state.server.forget()
    return {"FINISHED"}


@with_arguments(TASK_ARGUMENTS)
class RIGMATE_OT_set_up(Operator):
    """Install Rigmate's server in a folder of its own. The size of the download is shown first"""

    bl_idname = "rigmate.set_up"
    bl_label = "Set Up Rigmate"

    use_gpu: BoolProperty(
        name="Use the Graphics Card",
        description="Faster, above all with large models, but a much larger download. It sets the Device preference",
        default=True,
        options={"SKIP_SAVE"},
    )
    repair: BoolProperty(name="Repair", options={"SKIP_SAVE", "HIDDEN"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle_to_changing())

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        again = "Install this add-on's Rigmate into the existing environment, and fetch whatever is missing"
        return again if properties.repair else str(cls.__doc__)

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:  # now, since drawing cannot report an error
            self._plans = {use_gpu: manager().plan(use_gpu, bpy.app.online_access) for use_gpu in (False, True)}
        except SetupError as error:
            return refuse(self, str(error))
        self.use_gpu, self.wait = self._wants_gpu(context), False
        label = LABELS[manager().condition]
        return context.window_manager.invoke_props_dialog(self, width=DIALOG_WIDTH, confirm_text=label)

    def draw(self, context: Context) -> None:
        where = f"It goes into {manager().environment.folder}. You can keep working meanwhile."
        plan, with_gpu = self._plans[self.use_gpu], self._plans[True]
        for text, icon in ((plan.describe(), "IMPORT"), (where, "FILE_FOLDER"), (with_gpu.gpu_advice, "INFO")):
            if text:
                draw_in_dialog(self.layout, text, icon)
        if with_gpu.torch and with_gpu.torch.uses_cuda:
            self.layout.prop(self, "use_gpu")

    def execute(self, context: Context) -> set[str]:
        set_prefers_gpu(context, self._wants_gpu(context))
        try:
            if manager().condition is Condition.READY and not self.repair:
                self.report({"INFO"}, "Rigmate is set up already.")
                return {"FINISHED"}
            plan = manager().plan(prefers_gpu(context), bpy.app.online_access)
        except SetupError as error:
            return refuse(self, str(error))
        if self.wait:
            print(f"Rigmate: {plan.describe()}", flush=True)  # a report would show only afterwards
        outcome = _run_task(self, lambda: manager().set_up(plan))
        if self.wait and "FINISHED" in outcome and (note := read_gpu_note(context)):
            self.report({"WARNING"}, note)
        return outcome

    def _wants_gpu(self, context: Context) -> bool:
        return self.use_gpu if self.properties.is_property_set("use_gpu") else prefers_gpu(context)


@with_arguments(TASK_ARGUMENTS)
class RIGMATE_OT_remove_setup(Operator):
    """Delete the environment that Set Up made. Your animation, downloaded models and the text encoder stay"""

    bl_idname = "rigmate.remove_setup"
    bl_label = "Remove"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle_to_changing())

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.wait = False
        message = "Setting up again will download PyTorch again."
        return context.window_manager.invoke_confirm(
            self, event, title="Remove Rigmate's Server?", message=message, confirm_text="Remove", icon="WARNING"
        )

    def execute(self, context: Context) -> set[str]:
        return _run_task(self, manager().remove)


class RIGMATE_OT_cancel_setup(Operator):
    """Stop setting up. The next try keeps what was downloaded in full"""

    bl_idname = "rigmate.cancel_setup"
    bl_label = "Cancel Set Up"

    @classmethod
    def poll(cls, context: Context) -> bool:
        task = manager().task
        return task is not None and task.can_be_cancelled and not task.outcome.done()

    def execute(self, context: Context) -> set[str]:
        if task := manager().task:
            task.cancelled.set()
        return {"FINISHED"}


class RIGMATE_OT_stop_server(Operator):
    """Free the server's memory, as before a render. It starts again with the next clip"""

    bl_idname = "rigmate.stop_server"
    bl_label = "Stop Server"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(describe_work() or "The server is not running.")
        return manager().server.is_running and describe_work() is None

    def execute(self, context: Context) -> set[str]:
        manager().server.stop()
        state.server.forget()
        redraw_sidebars()
        return {"FINISHED"}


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


def draw_maintenance(layout: UILayout, context: Context) -> None:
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


CLASSES = (RIGMATE_OT_set_up, RIGMATE_OT_remove_setup, RIGMATE_OT_cancel_setup, RIGMATE_OT_stop_server)
