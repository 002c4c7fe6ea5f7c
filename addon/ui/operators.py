# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Generate and Cancel."""

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Operator

from ..errors import RigmateError
from ..rig.selection import animatable_rig
from ..state import Level, Notice, state
from ..takes.generation import Generation
from ..takes.options import Fingers, Options, RootMotion
from .redraw import TICK_SECONDS, redraw_sidebars
from .settings import FINGERS, ROOT_MOTIONS, server_address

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


class RIGMATE_OT_generate(Operator):
    """Animate the active armature from the prompt, as a new action that starts at the current frame"""

    bl_idname = "rigmate.generate"
    bl_label = "Generate"
    # Without REGISTER there is no redo panel, whose every tweak would block on the server.
    bl_options = {"UNDO"}  # noqa: RUF012

    # No limits here: Blender would clamp a script's value in silence, whereas the server says what is wrong with it.
    prompt: StringProperty(name="Prompt", description="Defaults to the panel's", options={"SKIP_SAVE"})
    seconds: FloatProperty(name="Length", description="Defaults to the panel's", options={"SKIP_SAVE"})
    seed: IntProperty(name="Seed", description="Defaults to the panel's", options={"SKIP_SAVE"})
    root_motion: EnumProperty(
        name="Root Motion", description="Defaults to the panel's", items=ROOT_MOTIONS, options={"SKIP_SAVE"}
    )
    fingers: EnumProperty(name="Fingers", description="Defaults to the panel's", items=FINGERS, options={"SKIP_SAVE"})
    arm_spacing: FloatProperty(
        name="Arm Spacing", description="Defaults to the panel's", subtype="ANGLE", options={"SKIP_SAVE"}
    )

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

    def _start(self, context: Context) -> Generation | None:
        prompt, seconds, seed, root_motion, fingers, arm_spacing = (
            getattr(self if self.properties.is_property_set(name) else context.scene.rigmate, name)
            for name in ("prompt", "seconds", "seed", "root_motion", "fingers", "arm_spacing")
        )
        options = Options(prompt, seconds, seed, RootMotion(root_motion), Fingers(fingers), arm_spacing)
        self._show([])
        try:
            return Generation(context, context.active_object, server_address(context), options)
        except RigmateError as error:
            self._show([Notice(Level.ERROR, str(error))])
            return None

    def _finish(self, context: Context, generation: Generation) -> set[str]:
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


class RIGMATE_OT_cancel(Operator):
    """Stop generating. Nothing is keyed"""

    bl_idname = "rigmate.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return state.generation is not None

    def execute(self, context: Context) -> set[str]:
        state.stop()
        state.notices = [Notice(Level.INFO, "Cancelled. Nothing was keyed.")]
        return {"FINISHED"}
