"""Add Armature, for a robot or a prop that is built of parented objects."""

from bpy.types import Context, Operator, UILayout

from ..errors import RigmateError
from ..parts.armature import add_armature
from ..parts.hierarchy import NO_PARTS, hierarchy_of, may_be_a_part
from ..state import Level, state
from .reports import ALREADY_RUNNING, enable_unless, report
from .widgets import draw_text


class RIGMATE_OT_add_armature(Operator):
    """Make an armature with a bone at each part's origin, and parent the parts to the bones. Nothing moves"""

    bl_idname = "rigmate.add_armature"
    bl_label = "Add Armature"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        obstacle = None if may_be_a_part(context.active_object) else NO_PARTS
        return enable_unless(cls, ALREADY_RUNNING if state.job else obstacle)

    def execute(self, context: Context) -> set[str]:
        try:
            return report(self, Level.INFO, rig_active_parts(context))
        except RigmateError as error:
            return report(self, Level.ERROR, str(error))


def rig_active_parts(context: Context) -> str:
    """Returns what to tell the animator."""
    rig = add_armature(context, hierarchy_of(context.active_object))
    keys = " The parts' keys are now on the bones." if rig.animation_data else ""
    return f"Added '{rig.name}', with {len(rig.data.bones)} bones.{keys}"


def draw_parts_offer(layout: UILayout, context: Context) -> None:
    draw_text(layout, context, "These parts have no armature. Generate adds one, or you can add it first.", "INFO")
    layout.operator(RIGMATE_OT_add_armature.bl_idname, text="Add Armature", icon="BONE_DATA")


CLASSES = (RIGMATE_OT_add_armature,)
