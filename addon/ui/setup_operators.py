# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type, attr-defined"
"""Set Up, Update and Remove, for the server on this computer. A button returns at once, and a script's call waits."""

from collections.abc import Callable

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator, OperatorProperties

from ..errors import SetupError
from ..managed.environment import Condition
from ..managed.manager import BUSY
from ..managed.task import Task
from ..state import state
from .connection import manager, prefers_gpu, set_prefers_gpu
from .redraw import redraw_sidebars
from .text import DIALOG_WIDTH, draw_in_dialog

WATCH_SECONDS = 0.25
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
    if state.generation:
        return "A clip is being generated."
    # The last status may be old, or another server's, so ours is asked; but not on every redraw of an idle one.
    return "A model is being learned." if state.server.is_installing and manager().server.is_learning() else None


def read_gpu_note(context: Context) -> str | None:
    """Why the graphics card is not used, though the animator has not turned it off."""
    return manager().environment.read_gpu_report().note if prefers_gpu(context) else None


class Changing:
    """Mixed into an `Operator` that starts a task."""

    wait: BoolProperty(name="Wait", default=True, options={"SKIP_SAVE", "HIDDEN"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        obstacle = BUSY if manager().is_busy else describe_work()
        if obstacle:
            cls.poll_message_set(obstacle)
        return obstacle is None

    def run(self, start: Callable[[], Task]) -> set[str]:
        try:
            task = start()
            if self.wait:
                self.report({"INFO"}, task.outcome.result())
            elif not bpy.app.timers.is_registered(watch_task):
                bpy.app.timers.register(watch_task, persistent=True)
        except SetupError as error:
            return self.refuse(error)
        state.server.forget()
        return {"FINISHED"}

    def refuse(self, error: SetupError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class RIGMATE_OT_set_up(Changing, Operator):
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
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        again = "Install this add-on's Rigmate into the existing environment, and fetch whatever is missing"
        return again if properties.repair else str(cls.__doc__)

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:  # now, since drawing cannot report an error
            self._plans = {use_gpu: manager().plan(use_gpu, bpy.app.online_access) for use_gpu in (False, True)}
        except SetupError as error:
            return self.refuse(error)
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
            return self.refuse(error)
        if self.wait:
            print(f"Rigmate: {plan.describe()}", flush=True)  # a report would show only afterwards
        outcome = self.run(lambda: manager().set_up(plan))
        if self.wait and "FINISHED" in outcome and (note := read_gpu_note(context)):
            self.report({"WARNING"}, note)
        return outcome

    def _wants_gpu(self, context: Context) -> bool:
        return self.use_gpu if self.properties.is_property_set("use_gpu") else prefers_gpu(context)


class RIGMATE_OT_remove_setup(Changing, Operator):
    """Delete the environment that Set Up made. Your animation, downloaded models and the text encoder stay"""

    bl_idname = "rigmate.remove_setup"
    bl_label = "Remove"

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.wait = False
        message = "Setting up again will download PyTorch again."
        return context.window_manager.invoke_confirm(
            self, event, title="Remove Rigmate's Server?", message=message, confirm_text="Remove", icon="WARNING"
        )

    def execute(self, context: Context) -> set[str]:
        return self.run(manager().remove)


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


CLASSES = (RIGMATE_OT_set_up, RIGMATE_OT_remove_setup, RIGMATE_OT_cancel_setup, RIGMATE_OT_stop_server)
