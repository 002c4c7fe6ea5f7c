"""How operators tell the animator what happened, and why a button is disabled."""

from bpy.types import Context, Operator

from ..errors import RigmateError
from ..rig.selection import animatable_rig
from ..state import Level, Notice, state
from .widgets import redraw_sidebars

ALREADY_RUNNING = "A clip is already being generated."


def report_all(operator: Operator, notices: list[Notice]) -> None:
    """In Blender's status bar and in the panel."""
    state.notices = notices
    for notice in notices:
        operator.report({notice.level.value}, notice.text)
    redraw_sidebars()


def report(operator: Operator, level: Level, text: str) -> set[str]:
    """Returns the operator's result."""
    report_all(operator, [Notice(level, text)])
    return {"CANCELLED" if level is Level.ERROR else "FINISHED"}


def refuse(operator: Operator, text: str) -> set[str]:
    """In the status bar alone, so that the panel keeps the last job's result."""
    operator.report({"ERROR"}, text)
    return {"CANCELLED"}


def enable_unless(operator: type[Operator], obstacle: str | None) -> bool:
    """For `poll`. The obstacle shows in the disabled button's tooltip."""
    if obstacle:
        operator.poll_message_set(obstacle)
    return not obstacle


def obstacle_to_generating(context: Context) -> str | None:
    if state.job:
        return ALREADY_RUNNING
    try:
        animatable_rig(context.active_object)
    except RigmateError as error:
        return str(error)
    return None
