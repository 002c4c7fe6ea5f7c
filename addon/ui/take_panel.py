"""The Takes sub-panel."""

from bpy.types import Context, Panel, PropertyGroup, UILayout, UIList

from ..state import state
from .rig_operators import active_rig
from .sub_panel import SubPanel
from .take_operators import (
    RIGMATE_OT_discard_take,
    RIGMATE_OT_flip_take,
    RIGMATE_OT_keep_take,
    RIGMATE_OT_push_take,
    RIGMATE_OT_reuse_settings,
    shown_recipe,
    takes_of,
)
from .text import draw_text


class RIGMATE_UL_takes(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, item: PropertyGroup, icon: int, owner: object, name: str
    ) -> None:
        if item.action is None:
            layout.label(text="Deleted", icon="GHOST_DISABLED")
            return
        layout.prop(item.action, "name", text="", emboss=False, icon="ACTION")
        layout.prop(item, "is_kept", text="", emboss=False, icon="FAKE_USER_ON" if item.is_kept else "FAKE_USER_OFF")

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        """Blender's own goes by the entries' names, which are not their actions'."""


class RIGMATE_PT_takes(SubPanel, Panel):
    bl_label = "Takes"
    bl_order = 3
    bl_options = set()  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = active_rig(context)
        return rig is not None and bool(rig.rigmate_takes or shown_recipe(takes_of(context)))

    def draw(self, context: Context) -> None:
        layout, takes = self.layout, takes_of(context)
        layout.enabled = state.generation is None and not takes.obstacle
        if takes.obstacle:
            draw_text(layout, context, takes.obstacle, "INFO")
        row, settings = layout.row(), context.scene.rigmate
        row.template_list(RIGMATE_UL_takes.__name__, "", takes.rig, "rigmate_takes", settings, "shown_take", rows=3)
        side = row.column(align=True)
        side.operator(RIGMATE_OT_flip_take.bl_idname, text="", icon="TRIA_UP").step = -1
        side.operator(RIGMATE_OT_flip_take.bl_idname, text="", icon="TRIA_DOWN").step = 1
        side.separator()
        side.operator(RIGMATE_OT_discard_take.bl_idname, text="", icon="TRASH")
        if recipe := shown_recipe(takes):
            draw_text(layout, context, f'"{recipe.prompt}", {recipe.seconds:.3g} s, seed {recipe.seed}', "INFO", 4)
        buttons = layout.column(align=True)
        buttons.operator(RIGMATE_OT_keep_take.bl_idname, icon="CHECKMARK")
        buttons.operator(RIGMATE_OT_push_take.bl_idname, icon="NLA_PUSHDOWN")
        buttons.operator(RIGMATE_OT_reuse_settings.bl_idname, icon="LOOP_BACK")
