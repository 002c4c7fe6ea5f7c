# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type, attr-defined"
"""What the operators that ask the server share. A button waits in the background, and a script's call blocks."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..errors import RigmateError
from ..rig.selection import animatable_rig
from ..state import Level, Notice, state
from ..takes.options import Options, RootMotion
from ..takes.run import Run
from .redraw import TICK_SECONDS, redraw_sidebars
from .settings import ROOT_MOTIONS

# No limits on arguments: Blender would clamp a script's value in silence, whereas the server says what is wrong.
FROM_THE_PANEL = {"description": "Defaults to the panel's", "options": {"SKIP_SAVE"}}
KEYING_MODES = ("OBJECT", "POSE")


def obstacle_to_generating(context: Context) -> str | None:
    if state.generation:
        return "A clip is already being generated."
    try:
        animatable_rig(context.active_object)
    except RigmateError as error:
        return str(error)
    return None


def can_receive_keys(context: Context) -> bool:
    """Other modes keep undo histories of their own, and a drag in progress would share its undo step with ours."""
    is_dragging = any(each.bl_idname.startswith("TRANSFORM_OT") for each in context.window.modal_operators if each)
    return context.mode in KEYING_MODES and not is_dragging


class Running:
    """Mixed into an `Operator`. Blender takes the properties of a base class only if it is not one itself."""

    # Without REGISTER there is no redo panel, whose every tweak would block on the server.
    bl_options = {"UNDO"}  # noqa: RUF012

    model: StringProperty(name="Model", **FROM_THE_PANEL)
    seed: IntProperty(name="Seed", **FROM_THE_PANEL)
    root_motion: EnumProperty(name="Root Motion", items=ROOT_MOTIONS, **FROM_THE_PANEL)
    reduce_keys: BoolProperty(name="Reduce Keys", **FROM_THE_PANEL)
    tolerance: FloatProperty(name="Tolerance", subtype="DISTANCE", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Run:
        raise NotImplementedError

    def is_given(self, name: str) -> bool:
        return bool(self.properties.is_property_set(name))

    def setting(self, context: Context, name: str, in_panel: str = "") -> Any:
        return getattr(self, name) if self.is_given(name) else getattr(context.scene.rigmate, in_panel or name)

    def shared_options(self, context: Context, prompt: str) -> Options:
        is_reduced = self.setting(context, "reduce_keys") or (
            self.is_given("tolerance") and not self.is_given("reduce_keys")
        )
        tolerance = self.setting(context, "tolerance") if is_reduced else None
        if tolerance is not None and not tolerance > 0:
            raise RigmateError("The tolerance of key reduction must be more than 0.")
        root_motion = RootMotion(self.setting(context, "root_motion"))
        seed, model = self.setting(context, "seed"), self.setting(context, "model")
        return Options(prompt, 0.0, seed, root_motion, tolerance=tolerance, model=model)

    @classmethod
    def poll(cls, context: Context) -> bool:
        if obstacle := obstacle_to_generating(context):
            cls.poll_message_set(obstacle)
        return obstacle is None

    def execute(self, context: Context) -> set[str]:
        generation = self._start(context)
        return self._finish(context, generation) if generation else {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._generation = state.generation = self._start(context)
        if self._generation is None:
            return {"CANCELLED"}
        if context.mode not in KEYING_MODES:
            bpy.ops.object.mode_set(mode="OBJECT")
        self._timer = context.window_manager.event_timer_add(TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        redraw_sidebars()
        if state.generation is None or state.generation is not self._generation:
            self.cancel(context)
            return {"CANCELLED"}
        if not (state.generation.job.reply.done() and can_receive_keys(context)):
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        generation, state.generation = state.generation, None
        return self._finish(context, generation)

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if state.generation is self._generation:
            state.stop()

    def _start(self, context: Context) -> Run | None:
        self._show([])
        try:
            return self.begin(context)
        except RigmateError as error:
            self._show([Notice(Level.ERROR, str(error))])
            return None

    def _finish(self, context: Context, generation: Run) -> set[str]:
        try:
            outcome = generation.finish(context.scene)
        except RigmateError as error:
            self._show([Notice(Level.ERROR, str(error))])
            return {"CANCELLED"}
        self._show([Notice(Level.INFO, outcome.summary), *(Notice(Level.WARNING, text) for text in outcome.warnings)])
        return {"FINISHED"}

    def _show(self, notices: list[Notice]) -> None:
        state.notices = notices
        for notice in notices:
            self.report({notice.level.value}, notice.text)
        redraw_sidebars()
