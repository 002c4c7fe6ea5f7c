"""Everything that is registered with Blender."""

import bpy

from ..state import state
from . import (
    batch_operator,
    batch_panel,
    connection,
    corrections,
    key_choice,
    key_operators,
    learn_panel,
    model_menu,
    model_operators,
    operators,
    panel,
    preferences,
    prompts,
    revision_panels,
    rig_data,
    rig_operators,
    rig_panel,
    running,
    sequence,
    settings,
    setup_operators,
    take_operators,
    take_panel,
    transfer_data,
    transfer_operators,
    transfer_panel,
)
from .redraw import redraw_after_check

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        preferences.RigmatePreferences,
        *setup_operators.CLASSES,
        settings.RigmateStep,
        settings.RigmateSettings,
        rig_data.RigmateTake,
        transfer_data.RigmateTransfer,
        transfer_data.RigmatePair,
        transfer_operators.RIGMATE_OT_transfer,
        transfer_operators.RIGMATE_OT_match_bones,
        transfer_operators.RIGMATE_OT_clear_bone_map,
        transfer_operators.RIGMATE_OT_mark_phases,
        transfer_panel.RIGMATE_UL_bone_map,
        learn_panel.RIGMATE_OT_learn,
        learn_panel.RIGMATE_UL_lessons,
        operators.RIGMATE_OT_generate,
        operators.RIGMATE_OT_inbetween,
        operators.RIGMATE_OT_edit,
        operators.RIGMATE_OT_cancel,
        batch_operator.RIGMATE_OT_batch,
        batch_panel.RIGMATE_UL_rigs,
        *take_operators.CLASSES,
        take_panel.RIGMATE_UL_takes,
        prompts.RIGMATE_OT_use_prompt,
        prompts.RIGMATE_OT_new_seed,
        key_operators.RIGMATE_OT_promote,
        key_operators.RIGMATE_OT_clear_inbetweens,
        model_operators.RIGMATE_OT_choose_model,
        model_operators.RIGMATE_OT_download_model,
        model_operators.RIGMATE_OT_cancel_download,
        model_operators.RIGMATE_OT_stop_learning,
        model_operators.RIGMATE_OT_remove_model,
        model_menu.RIGMATE_MT_models,
        sequence.RIGMATE_OT_change_steps,
        sequence.RIGMATE_OT_steps_from_markers,
        sequence.RIGMATE_UL_steps,
        rig_operators.RIGMATE_OT_set_hips,
        rig_operators.RIGMATE_OT_clear_hips,
        rig_operators.RIGMATE_OT_exclude,
        rig_operators.RIGMATE_OT_select_part,
        rig_operators.RIGMATE_OT_reinspect,
        panel.RIGMATE_PT_main,
        prompts.RIGMATE_PT_examples,
        batch_panel.RIGMATE_PT_batch,
        take_panel.RIGMATE_PT_takes,
        revision_panels.RIGMATE_PT_inbetween,
        revision_panels.RIGMATE_PT_edit,
        transfer_panel.RIGMATE_PT_transfer,
        learn_panel.RIGMATE_PT_learn,
        panel.RIGMATE_PT_options,
        rig_panel.RIGMATE_PT_rig,
    )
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
    rig_data.register_properties()
    transfer_data.register_properties()
    batch_panel.register_properties()
    bpy.app.handlers.undo_post.append(_forget_result)
    bpy.app.handlers.load_pre.append(_forget_open_file)


def unregister() -> None:
    _forget_open_file()
    for timer in (redraw_after_check, rig_panel.keep_inspection_current, key_choice.watch_selection):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    setup_operators.stop_watching()
    connection.disconnect()
    bpy.app.handlers.load_pre.remove(_forget_open_file)
    bpy.app.handlers.undo_post.remove(_forget_result)
    running.stop_timers()
    batch_panel.unregister_properties()
    transfer_data.unregister_properties()
    rig_data.unregister_properties()
    corrections.unregister_properties()
    del bpy.types.Scene.rigmate
    _unregister_classes()
