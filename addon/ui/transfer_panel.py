"""The Transfer sub-panel."""

from bpy.types import Context, Object, Panel, PropertyGroup, UILayout, UIList

from ..state import state
from .rig_operators import active_rig
from .sub_panel import SubPanel
from .text import draw_text
from .transfer_operators import RIGMATE_OT_clear_bone_map, RIGMATE_OT_match_bones, RIGMATE_OT_transfer


class RIGMATE_UL_bone_map(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, rig: Object, item: PropertyGroup, icon: int, owner: object, name: str
    ) -> None:
        row = layout.split(factor=0.45, align=True)
        icon_name = "GREASEPENCIL" if item.source != item.found else "QUESTION" if item.by == "features" else "BLANK1"
        row.label(text=item.name, icon=icon_name, translate=False)
        row.prop_search(item, "source", rig.rigmate_mapped_source.data, "bones", text="")


class RIGMATE_PT_transfer(SubPanel, Panel):
    bl_label = "Transfer"
    bl_order = 6

    def draw(self, context: Context) -> None:
        layout, settings, rig = self.layout, context.scene.rigmate_transfer, active_rig(context)
        layout.enabled = state.generation is None
        for name in ("source", "action", "method"):
            layout.prop(settings, name)
        if settings.method != "PROMPT":
            layout.prop(settings, "use_mix")
            if settings.use_mix:
                box = layout.box()
                box.prop(settings, "mix_source")
                box.prop(settings, "mix_action")
                box.grid_flow(row_major=True, columns=2, align=True).prop(settings, "mix_parts", expand=True)
        layout.operator(
            RIGMATE_OT_transfer.bl_idname, text=f"Transfer to {rig.name}" if rig else "Transfer", icon="PASTEDOWN"
        )
        if rig and settings.method in ("AUTO", "DIRECT"):
            _draw_bone_map(layout, context, rig, settings)


def _draw_bone_map(layout: UILayout, context: Context, rig: Object, settings: PropertyGroup) -> None:
    row, mapped = layout.row(align=True), rig.rigmate_mapped_source
    row.operator(RIGMATE_OT_match_bones.bl_idname, icon="GROUP_BONE")
    if not (mapped and mapped.type == "ARMATURE" and rig.rigmate_bone_map):
        return
    row.operator(RIGMATE_OT_clear_bone_map.bl_idname, text="", icon="X")
    if settings.source in (None, mapped):
        layout.template_list(RIGMATE_UL_bone_map.__name__, "", rig, "rigmate_bone_map", settings, "active_pair", rows=6)
    else:
        draw_text(layout, context, f"This rig's map is for '{mapped.name}'. Showing another replaces it.", "INFO")
