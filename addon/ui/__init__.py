"""Everything that is registered with Blender."""

import bpy

from ..state import state
from .operators import RIGMATE_OT_cancel, RIGMATE_OT_generate
from .panel import RIGMATE_PT_main
from .redraw import redraw_after_health_check
from .settings import RigmatePreferences, RigmateSettings

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (RigmatePreferences, RigmateSettings, RIGMATE_OT_generate, RIGMATE_OT_cancel, RIGMATE_PT_main)
)


@bpy.app.handlers.persistent
def _forget_open_file(*_: object) -> None:
    state.stop()


def register() -> None:
    _register_classes()
    bpy.types.Scene.rigmate = bpy.props.PointerProperty(type=RigmateSettings)
    bpy.app.handlers.load_pre.append(_forget_open_file)


def unregister() -> None:
    state.stop()
    if bpy.app.timers.is_registered(redraw_after_health_check):
        bpy.app.timers.unregister(redraw_after_health_check)
    bpy.app.handlers.load_pre.remove(_forget_open_file)
    del bpy.types.Scene.rigmate
    _unregister_classes()
