# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type, attr-defined"
"""What the operators that ask the server share. A button waits in the background, and a script's call blocks."""

import time
from dataclasses import replace
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Operator, Timer

from ..batch.bundle import Bundle
from ..errors import RigmateError
from ..rig.selection import animatable_rig
from ..server.messages import Step
from ..state import Level, Notice, state
from ..takes.options import Fingers, Options, RootMotion
from ..takes.run import Work
from .redraw import TICK_SECONDS, redraw_sidebars
from .settings import FINGERS, ROOT_MOTIONS

# No limits on arguments: Blender would clamp a script's value in silence, whereas the server says what is wrong.
FROM_THE_PANEL = {"description": "Defaults to the panel's", "options": {"SKIP_SAVE"}}
KEYING_MODES = ("OBJECT", "POSE")
ALREADY_RUNNING = "A clip is already being generated."

_timers: set[Timer] = set()


def stop_timers() -> None:
    """Blender drops a disabled add-on's running operators without cancelling them."""
    while _timers:
        bpy.context.window_manager.event_timer_remove(_timers.pop())


def obstacle_to_generating(context: Context) -> str | None:
    if state.generation:
        return ALREADY_RUNNING
    try:
        animatable_rig(context.active_object)
    except RigmateError as error:
        return str(error)
    return None


def can_receive_keys(context: Context) -> bool:
    """Other modes keep undo histories of their own, and a drag in progress would share its undo step with ours."""
    is_dragging = any(each.bl_idname.startswith("TRANSFORM_OT") for each in context.window.modal_operators if each)
    return context.mode in KEYING_MODES and not is_dragging


def _key_for_a_tick(bundle: Bundle, context: Context) -> bool:
    """False once there is nothing left."""
    deadline = time.monotonic() + 2 * TICK_SECONDS
    while bundle.key_next(context.scene):
        if time.monotonic() > deadline:
            return True
    return False


def told(operator: Operator, level: Level, text: str) -> set[str]:
    state.notices = [Notice(level, text)]
    operator.report({level.value}, text)
    return {"CANCELLED" if level is Level.ERROR else "FINISHED"}


class OnIdleRig:
    """Mixed into an `Operator`. Blender takes the properties of a base class only if it is not one itself."""

    # Without REGISTER there is no redo panel, whose every tweak would block on the server.
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return obstacle_to_generating(context)

    @classmethod
    def poll(cls, context: Context) -> bool:
        if obstacle := cls.obstacle(context):
            cls.poll_message_set(obstacle)
        return obstacle is None


class Waiting(OnIdleRig):
    def begin(self, context: Context) -> Work:
        raise NotImplementedError

    def is_given(self, name: str) -> bool:
        return bool(self.properties.is_property_set(name))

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
        _timers.add(self._timer)
        self._is_keying = False
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """Many clips are keyed once all are in, with input held back, so that no other undo step splits ours."""
        generation = self._generation
        if generation is None or state.generation is not generation:
            self.cancel(context)
            return {"CANCELLED"}
        if self._is_keying and event.type == "ESC":
            generation.abandon()
        if event.type != "TIMER":
            return {"RUNNING_MODAL" if self._is_keying else "PASS_THROUGH"}
        redraw_sidebars()
        if not (generation.is_answered and can_receive_keys(context)):
            return {"PASS_THROUGH"}
        if isinstance(generation, Bundle) and _key_for_a_tick(generation, context):
            self._is_keying = True
            return {"RUNNING_MODAL"}
        self._stop_timer(context)
        state.generation = None
        return self._finish(context, generation)

    def cancel(self, context: Context) -> None:
        self._stop_timer(context)
        if state.generation is self._generation:
            state.stop()

    def _stop_timer(self, context: Context) -> None:
        _timers.discard(self._timer)
        context.window_manager.event_timer_remove(self._timer)

    def _start(self, context: Context) -> Work | None:
        self._show([])
        try:
            return self.begin(context)
        except RigmateError as error:
            self._show([Notice(Level.ERROR, str(error))])
            return None

    def _finish(self, context: Context, generation: Work) -> set[str]:
        try:
            outcome = generation.finish(context.scene)
        except RigmateError as error:
            self._show([Notice(Level.ERROR, str(error))])
            return {"CANCELLED"}
        self._show([Notice(Level.INFO, outcome.summary), *(Notice(Level.WARNING, text) for text in outcome.warnings)])
        return {"FINISHED" if outcome.has_keys else "CANCELLED"}

    def _show(self, notices: list[Notice]) -> None:
        state.notices = notices
        for notice in notices:
            self.report({notice.level.value}, notice.text)
        redraw_sidebars()


class Running(Waiting):
    """For those that write keys."""

    model: StringProperty(name="Model", **FROM_THE_PANEL)
    seed: IntProperty(name="Seed", **FROM_THE_PANEL)
    root_motion: EnumProperty(name="Root Motion", items=ROOT_MOTIONS, **FROM_THE_PANEL)
    reduce_keys: BoolProperty(name="Reduce Keys", **FROM_THE_PANEL)
    tolerance: FloatProperty(name="Tolerance", subtype="DISTANCE", **FROM_THE_PANEL)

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


class Prompting(Running):
    """For those that make new motion from the prompt at the top of the panel."""

    prompt: StringProperty(name="Prompt", **FROM_THE_PANEL)
    seconds: FloatProperty(name="Length", **FROM_THE_PANEL)
    fingers: EnumProperty(name="Fingers", items=FINGERS, **FROM_THE_PANEL)
    arm_spacing: FloatProperty(name="Arm Spacing", subtype="ANGLE", **FROM_THE_PANEL)
    loop: BoolProperty(name="Loop", **FROM_THE_PANEL)
    use_sequence: BoolProperty(name="Sequence", **FROM_THE_PANEL)

    def prompted_options(self, context: Context) -> Options:
        return replace(
            self.shared_options(context, self.setting(context, "prompt")),
            seconds=self.setting(context, "seconds"),
            fingers=Fingers(self.setting(context, "fingers")),
            arm_spacing=self.setting(context, "arm_spacing"),
            loop=self.setting(context, "loop"),
            sequence=self._sequence(context),
        )

    def _sequence(self, context: Context) -> tuple[Step, ...]:
        if not self.setting(context, "use_sequence") or (self.is_given("prompt") and not self.is_given("use_sequence")):
            return ()
        if not context.scene.rigmate.steps:
            raise RigmateError("The sequence is empty. Add a step, or switch it off.")
        return tuple(Step(step.prompt, step.seconds) for step in context.scene.rigmate.steps)
