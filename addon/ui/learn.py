# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Learn sub-panel, and its button."""

import bpy
from bpy.props import StringProperty
from bpy.types import Action, BlendData, Context, Event, Panel, UILayout, UIList

from ..generate.base_job import Job
from ..rig.selection import active_rig, animatable_rig
from ..state import state
from ..transfers.learning import LearningJob, actions_of, is_chosen, model_name_for
from .arguments import FROM_THE_PANEL, Arguments
from .connection import server_address
from .job_operator import JobOperator
from .widgets import SubPanel, draw_text


class RIGMATE_OT_learn(JobOperator):
    """Make a model that has the ticked actions of this rig as its examples. It takes a few seconds"""

    bl_idname = "rigmate.learn"
    bl_label = "Learn"

    name: StringProperty(name="Name", **FROM_THE_PANEL)

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._is_button = True
        return super().invoke(context, event)

    def begin(self, context: Context) -> Job:
        rig, address = animatable_rig(context.active_object), server_address(context)
        typed = context.scene.rigmate_transfer.model_name
        name = self.name if Arguments(self, context).is_given("name") else model_name_for(typed or rig.name)
        actions = list(filter(is_chosen, actions_of(rig)))
        learning = LearningJob(context, rig, actions, name, address, waits=not hasattr(self, "_is_button"))
        state.server.check_after(address, learning.answer)
        return learning


class RIGMATE_UL_lessons(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, item: Action, icon: int, owner: object, name: str
    ) -> None:
        row = layout.split(factor=0.55, align=True)
        row.prop(item, "rigmate_learn", text=item.name, translate=False)
        row.prop(item, "rigmate_prompt", text="", placeholder="Prompt")

    def filter_items(self, context: Context, data: BlendData, name: str) -> tuple[list[int], list[int]]:
        rig, wanted = active_rig(context), self.filter_name.lower()
        listed = {action for action in (actions_of(rig) if rig else ()) if wanted in action.name.lower()}
        return [self.bitflag_filter_item * (action in listed) for action in data.actions], []


class RIGMATE_PT_learn(SubPanel, Panel):
    bl_label = "Learn"
    bl_order = 7

    def draw(self, context: Context) -> None:
        layout, settings, rig = self.layout, context.scene.rigmate_transfer, active_rig(context)
        layout.enabled = state.job is None
        draw_text(layout, context, "Teach a model this rig's own actions. Three are enough.", "INFO")
        layout.template_list(RIGMATE_UL_lessons.__name__, "", bpy.data, "actions", settings, "active_action", rows=3)
        layout.prop(settings, "model_name", placeholder=model_name_for(rig.name) if rig else "")
        layout.operator(RIGMATE_OT_learn.bl_idname, icon="OUTLINER_OB_LIGHT")


CLASSES = (RIGMATE_OT_learn, RIGMATE_UL_lessons, RIGMATE_PT_learn)
