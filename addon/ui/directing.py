"""The Directing sub-panel. A list is drawn only once it has an entry."""

from bpy.types import Context, Object, Panel, PropertyGroup, UILayout, UIList

from ..generate.directing import TRAVEL
from ..rig.selection import active_rig
from ..state import state
from . import directing_operators, directing_properties
from .directing_operators import (
    RIGMATE_OT_add_ground,
    RIGMATE_OT_add_look,
    RIGMATE_OT_add_pin,
    RIGMATE_OT_place_target,
    RIGMATE_OT_remove_ground,
    RIGMATE_OT_remove_target,
)
from .directing_properties import LISTS, active_entry
from .widgets import SubPanel

LABEL_SHARE = 0.42


class RIGMATE_UL_targets(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, rig: Object, item: PropertyGroup, icon: int, owner: object, name: str
    ) -> None:
        layout.prop(item, "enabled", text="")
        row = layout.split(factor=0.52)
        row.active = item.enabled
        row.label(text=item.bone or (item.target.name if item.target else "A place"), translate=False)
        row.label(text=f"{item.frame_start}-{item.frame_end}")

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        """Blender's own goes by the entries' names, which are not shown."""


class RIGMATE_UL_ground(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, item: PropertyGroup, icon: int, owner: object, name: str
    ) -> None:
        is_there = item.object and item.object.users_scene
        layout.label(text=item.object.name if is_there else "Deleted", icon="MESH_DATA", translate=False)

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        """The entries have no names."""


class RIGMATE_PT_directing(SubPanel, Panel):
    bl_label = "Directing"
    bl_order = 1

    def draw_header(self, context: Context) -> None:
        self.layout.enabled = state.job is None
        self.layout.prop(context.scene.rigmate, "use_directing", text="")

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.rigmate
        layout.enabled, layout.active = state.job is None, settings.use_directing
        numbers = layout.column(align=True)
        for name in TRAVEL:
            _switched(numbers, settings, f"use_{name}").prop(settings, name, text="")
        _draw_ground(layout.column(), settings)
        row = layout.split(factor=LABEL_SHARE)
        row.label(text="Seat")
        row.prop(settings, "seat", text="")
        if rig := active_rig(context):
            _draw_targets(layout.column(), rig, "PIN")
            _draw_targets(layout.column(), rig, "LOOK")


def _switched(layout: UILayout, settings: PropertyGroup, switch: str) -> UILayout:
    """Draws the checkbox, and returns the place for its field."""
    row = layout.split(factor=LABEL_SHARE)
    row.prop(settings, switch)
    field = row.row(align=True)
    field.active = getattr(settings, switch)
    return field


def _draw_ground(layout: UILayout, settings: PropertyGroup) -> None:
    row = _switched(layout, settings, "use_ground")
    row.prop(settings, "ground_collection", text="")
    row.operator(RIGMATE_OT_add_ground.bl_idname, text="", icon="ADD")
    if settings.ground:
        row, rows = layout.row(), min(len(settings.ground), 3)
        row.active = settings.use_ground
        row.template_list(RIGMATE_UL_ground.__name__, "", settings, "ground", settings, "active_ground", rows=rows)
        row.operator(RIGMATE_OT_remove_ground.bl_idname, text="", icon="REMOVE")


def _draw_targets(layout: UILayout, rig: Object, kind: str) -> None:
    (name, index), is_pin = LISTS[kind], kind == "PIN"
    adding = RIGMATE_OT_add_pin if is_pin else RIGMATE_OT_add_look
    layout.operator(adding.bl_idname, icon="PINNED" if is_pin else "HIDE_OFF")
    if not (count := len(getattr(rig, name))):
        return
    row = layout.row()
    row.template_list(RIGMATE_UL_targets.__name__, kind, rig, name, rig, index, rows=min(count, 4))
    row.operator(RIGMATE_OT_remove_target.bl_idname, text="", icon="REMOVE").kind = kind
    if entry := active_entry(rig, kind):
        _draw_entry(layout.box().column(), rig, kind, entry)


def _draw_entry(layout: UILayout, rig: Object, kind: str, entry: PropertyGroup) -> None:
    if kind == "PIN":
        layout.prop_search(entry, "bone", rig.data, "bones")
    layout.prop(entry, "target")
    if entry.target and entry.target.type == "ARMATURE":
        layout.prop_search(entry, "subtarget", entry.target.data, "bones", text="Its Bone")
    row = layout.row(align=True)
    row.label(text="Offset" if entry.target else "Location")
    for place, icon in (("BONE", "BONE_DATA"), ("CURSOR", "PIVOT_CURSOR"))[kind != "PIN" :]:
        button = row.operator(RIGMATE_OT_place_target.bl_idname, text="", icon=icon)
        button.kind, button.place = kind, place
    layout.row(align=True).prop(entry, "offset" if entry.target else "location", text="")
    row = layout.row(align=True)
    row.prop(entry, "frame_start")
    row.prop(entry, "frame_end")


CLASSES = (
    *directing_properties.CLASSES,
    *directing_operators.CLASSES,
    RIGMATE_UL_targets,
    RIGMATE_UL_ground,
    RIGMATE_PT_directing,
)
