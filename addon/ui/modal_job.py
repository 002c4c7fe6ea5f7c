"""Running a job for an operator. A button waits in the background, and a script's call blocks."""

import time
from collections.abc import Callable

import bpy
from bpy.types import Context, Event, Operator, Timer

from ..batch.group import JobGroup
from ..errors import RigmateError
from ..generate.base_job import Job
from ..state import Level, Notice, state
from .reports import report_all
from .widgets import TICK_SECONDS, redraw_sidebars

KEYING_MODES = ("OBJECT", "POSE")

_timers: set[Timer] = set()


def start_job(operator: Operator, context: Context, begin: Callable[[Context], Job]) -> Job | None:
    """None if it was refused, which the operator reports."""
    report_all(operator, [])
    try:
        return begin(context)
    except RigmateError as error:
        report_all(operator, [Notice(Level.ERROR, str(error))])
        return None


def finish_job(operator: Operator, context: Context, job: Job) -> set[str]:
    """Waits for the reply, if it has yet to come."""
    try:
        outcome = job.finish(context.scene)
    except RigmateError as error:
        report_all(operator, [Notice(Level.ERROR, str(error))])
        return {"CANCELLED"}
    warnings = [Notice(Level.WARNING, text) for text in outcome.warnings]
    report_all(operator, [Notice(Level.INFO, outcome.summary), *warnings])
    return {"FINISHED" if outcome.has_keys else "CANCELLED"}


class ModalJob:
    """A button's job, from the press to the keys. The operator hands it each event."""

    def __init__(self, operator: Operator, context: Context, job: Job) -> None:
        self._operator, self._job, self._is_keying = operator, job, False
        state.job = job
        if context.mode not in KEYING_MODES:
            bpy.ops.object.mode_set(mode="OBJECT")
        self._timer = context.window_manager.event_timer_add(TICK_SECONDS, window=context.window)
        _timers.add(self._timer)
        context.window_manager.modal_handler_add(operator)

    def handle(self, context: Context, event: Event) -> set[str]:
        """Many clips are keyed once all are in, with input held back, so that no other undo step splits ours."""
        job = self._job
        if state.job is not job:
            self.cancel(context)
            return {"CANCELLED"}
        if self._is_keying and event.type == "ESC":
            job.abandon()
        if event.type != "TIMER":
            return {"RUNNING_MODAL" if self._is_keying else "PASS_THROUGH"}
        redraw_sidebars()
        if not (job.is_answered and can_receive_keys(context)):
            return {"PASS_THROUGH"}
        if isinstance(job, JobGroup) and _key_for_a_tick(job, context):
            self._is_keying = True
            return {"RUNNING_MODAL"}
        self._stop_timer(context)
        state.job = None
        return finish_job(self._operator, context, job)

    def cancel(self, context: Context) -> None:
        self._stop_timer(context)
        if state.job is self._job:
            state.stop()

    def _stop_timer(self, context: Context) -> None:
        _timers.discard(self._timer)
        context.window_manager.event_timer_remove(self._timer)


def stop_timers() -> None:
    """Blender drops a disabled add-on's running operators without cancelling them."""
    while _timers:
        bpy.context.window_manager.event_timer_remove(_timers.pop())


def can_receive_keys(context: Context) -> bool:
    """Other modes keep undo histories of their own, and a drag in progress would share its undo step with ours."""
    is_dragging = any(each.bl_idname.startswith("TRANSFORM_OT") for each in context.window.modal_operators if each)
    return context.mode in KEYING_MODES and not is_dragging


def _key_for_a_tick(group: JobGroup, context: Context) -> bool:
    """False once there is nothing left."""
    deadline = time.monotonic() + 2 * TICK_SECONDS
    while group.key_next(context.scene):
        if time.monotonic() > deadline:
            return True
    return False
