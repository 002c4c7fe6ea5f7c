"""Everything that is registered with Blender."""

import bpy

from ..generate import corrections
from ..state import state
from . import (
    batch,
    captions,
    connection,
    edit,
    key_selection,
    learn,
    locomotion,
    modal_job,
    models,
    operators,
    overlay,
    panel,
    parts,
    preferences,
    prompts,
    rig,
    rig_operators,
    rig_properties,
    sequence,
    settings,
    setup,
    takes,
    transfer,
    transfer_properties,
    video,
    video_picker,
    video_properties,
)
from .widgets import redraw_after_check

# Properties come before their users, and the main panel before its sub-panels.
_MODULES = (
    preferences,
    setup,
    settings,
    rig_properties,
    transfer_properties,
    video_properties,
    operators,
    parts,
    panel,
    prompts,
    sequence,
    models,
    video_picker,
    video,
    batch,
    locomotion,
    takes,
    edit,
    transfer,
    captions,
    learn,
    rig_operators,
    rig,
)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [each for module in _MODULES for each in module.CLASSES]
)


@bpy.app.handlers.persistent
def _forget_open_file(*_: object) -> None:
    state.stop()
    state.inspection = state.batch = None


@bpy.app.handlers.persistent
def _forget_result(*_: object) -> None:
    """It may tell of keys that undo has just taken back."""
    state.notices = []


def register() -> None:
    _register_classes()
    bpy.types.Scene.rigmate = bpy.props.PointerProperty(type=settings.RigmateSettings)
    corrections.register_properties()
    rig_properties.register_properties()
    transfer_properties.register_properties()
    video_properties.register_properties()
    batch.register_properties()
    locomotion.register_properties()
    captions.register_properties()
    overlay.register()
    bpy.app.handlers.undo_post.append(_forget_result)
    bpy.app.handlers.load_pre.append(_forget_open_file)


def unregister() -> None:
    _forget_open_file()
    for timer in (redraw_after_check, rig.keep_inspection_current, key_selection.watch_selection):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    setup.stop_watching()
    connection.disconnect()
    bpy.app.handlers.load_pre.remove(_forget_open_file)
    bpy.app.handlers.undo_post.remove(_forget_result)
    modal_job.stop_timers()
    overlay.unregister()
    captions.unregister_properties()
    locomotion.unregister_properties()
    batch.unregister_properties()
    video_properties.unregister_properties()
    transfer_properties.unregister_properties()
    rig_properties.unregister_properties()
    corrections.unregister_properties()
    del bpy.types.Scene.rigmate
    _unregister_classes()
