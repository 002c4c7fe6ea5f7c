# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Captions sub-panel, and its buttons. Suggestions are kept on the window manager, so they are not saved."""

from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator, Panel, PropertyGroup, UILayout, UIList, WindowManager

from ..generate.base_job import Job
from ..rig.selection import active_rig, animatable_rig
from ..state import Level, Notice, state
from ..transfers.captions import CaptionJob, accept_captions, find_action
from .connection import server_address
from .job_operator import JobOperator
from .reports import enable_unless, obstacle_to_generating, report_all
from .widgets import SubPanel, draw_text


class RigmateCaption(PropertyGroup):
    name: StringProperty(name="Name", description="The action's new name. If empty, it keeps its own")
    prompt: StringProperty(name="Prompt", description="The words that are to ask for this action")
    use: BoolProperty(name="Accept", description="Accept this caption")
    action_uid: IntProperty()
    suggested_name: StringProperty()
    suggested_prompt: StringProperty()
    confidence: FloatProperty()
    is_sure: BoolProperty()
    is_pose: BoolProperty()


def _list_suggestions(context: Context) -> list[PropertyGroup]:
    """Those for the active rig."""
    manager, rig = context.window_manager, active_rig(context)
    return list(manager.rigmate_captions) if rig and rig.session_uid == manager.rigmate_captioned_rig else []


class RIGMATE_OT_suggest_captions(JobOperator):
    """Suggest a prompt and a name for each of this rig's actions, from its motion. Nothing changes until you accept"""

    bl_idname = "rigmate.suggest_captions"
    bl_label = "Suggest Names"
    bl_options = set()  # noqa: RUF012 - there is nothing to undo

    def begin(self, context: Context) -> Job:
        return CaptionJob(context, animatable_rig(context.active_object), server_address(context))


class RIGMATE_OT_accept_captions(Operator):
    """Give the ticked actions their suggested prompts and names"""

    bl_idname = "rigmate.accept_captions"
    bl_label = "Accept"
    bl_options = {"UNDO"}  # noqa: RUF012

    rename: BoolProperty(name="Rename", description="Also rename the actions", default=True, options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        is_ticked = any(entry.use for entry in _list_suggestions(context))
        return enable_unless(cls, obstacle_to_generating(context) or (None if is_ticked else "Tick a suggestion."))

    def execute(self, context: Context) -> set[str]:
        outcome = accept_captions(_list_suggestions(context), self.rename)
        warnings = [Notice(Level.WARNING, text) for text in outcome.warnings]
        report_all(self, [Notice(Level.INFO, outcome.summary), *warnings])
        return {"FINISHED" if outcome.has_keys else "CANCELLED"}


class RIGMATE_UL_captions(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, item: PropertyGroup, icon: int, owner: object, name: str
    ) -> None:
        row, action = layout.split(factor=0.5, align=True), find_action(item)
        row.prop(item, "use", text=action.name if action else "(gone)", translate=False)
        row.prop(item, "name", text="", emboss=False, icon="NONE" if item.is_sure else "QUESTION")


class RIGMATE_PT_captions(SubPanel, Panel):
    bl_label = "Captions"
    bl_order = 7

    def draw(self, context: Context) -> None:
        layout, manager = self.layout, context.window_manager
        layout.enabled = state.job is None
        layout.operator(RIGMATE_OT_suggest_captions.bl_idname, icon="SORTALPHA")
        if not (entries := _list_suggestions(context)):
            return
        layout.template_list(
            RIGMATE_UL_captions.__name__, "", manager, "rigmate_captions", manager, "rigmate_active_caption", rows=5
        )
        entry = entries[min(manager.rigmate_active_caption, len(entries) - 1)]
        layout.prop(entry, "prompt")
        if entry.is_pose:
            draw_text(layout, context, "Model-labelled. The body does not move.", "INFO")
        elif entry.is_sure:
            draw_text(layout, context, f"Model-labelled, {entry.confidence:.0%} sure.", "INFO")
        else:
            draw_text(layout, context, f"Model-labelled, and unsure: {entry.confidence:.0%}.", "QUESTION")
        row = layout.row(align=True)
        row.operator(RIGMATE_OT_accept_captions.bl_idname, icon="CHECKMARK")
        row.operator(RIGMATE_OT_accept_captions.bl_idname, text="Prompts Only").rename = False


def register_properties() -> None:
    WindowManager.rigmate_captions = CollectionProperty(type=RigmateCaption)
    WindowManager.rigmate_active_caption = IntProperty(name="Action", min=0)
    WindowManager.rigmate_captioned_rig = IntProperty()


def unregister_properties() -> None:
    del WindowManager.rigmate_captions, WindowManager.rigmate_active_caption, WindowManager.rigmate_captioned_rig


CLASSES = (
    RigmateCaption,
    RIGMATE_OT_suggest_captions,
    RIGMATE_OT_accept_captions,
    RIGMATE_UL_captions,
    RIGMATE_PT_captions,
)
