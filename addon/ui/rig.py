"""The Rig sub-panel: how the server reads the rig, and the means to correct it."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import degrees

import bpy
from bpy.types import Context, Object, Panel, UILayout

from ..client.messages.replies import Doubt, Limb
from ..errors import RigmateError
from ..generate.bone_marks import declared_bones
from ..generate.corrections import FACINGS, LIMB_KINDS
from ..generate.inspection import Inspection, inspection_key
from ..rig.selection import active_rig
from ..state import state
from . import overlay
from .connection import server_address
from .rig_operators import (
    RIGMATE_OT_clear_declared,
    RIGMATE_OT_clear_hips,
    RIGMATE_OT_declare,
    RIGMATE_OT_exclude,
    RIGMATE_OT_reinspect,
    RIGMATE_OT_select_declared,
    RIGMATE_OT_select_doubt,
    RIGMATE_OT_select_part,
    RIGMATE_OT_set_floor,
    RIGMATE_OT_set_hips,
)
from .widgets import TICK_SECONDS, SubPanel, draw_text, redraw_sidebars

AXIS_LABELS = {name: label for name, label, _ in FACINGS}


class RIGMATE_PT_rig(SubPanel, Panel):
    bl_label = "Rig"
    bl_order = 9

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_rig(context) is not None

    def draw_header_preset(self, context: Context) -> None:
        self.layout.operator(RIGMATE_OT_reinspect.bl_idname, text="", icon="FILE_REFRESH", emboss=False)

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, active_rig(context)
        if rig and rig.mode != "EDIT":
            _draw_corrections(layout.column(), rig)
        draw_inspected(layout, context, _draw_understanding)


def draw_inspected(layout: UILayout, context: Context, draw: Callable[[UILayout, Context, Inspection], None]) -> None:
    """Calls `draw` once the server has read the active rig, and until then says what is being waited for."""
    if (rig := active_rig(context)) is None or rig.mode == "EDIT":
        draw_text(layout, context, "Leave Edit Mode to see how the rig is read.", "INFO")
        return
    try:
        if inspection := _finished_inspection(context, rig):
            draw(layout, context, inspection)
        else:
            draw_text(layout, context, "Reading the rig", "TIME")
    except RigmateError as error:
        draw_text(layout, context, str(error), "ERROR")


def doubts_about_active_rig(context: Context) -> list[Doubt]:
    """None until the rig has been read. That is not asked for while the server is away or at work."""
    rig = active_rig(context)
    if rig is None or rig.mode == "EDIT" or state.job or not state.server.health:
        return []
    with suppress(RigmateError):  # a faulty address, which the panel shows
        if inspection := _finished_inspection(context, rig):
            return inspection.doubts
    return []


def draw_doubts(layout: UILayout, context: Context, doubts: list[Doubt]) -> None:
    for number, doubt in enumerate(doubts):
        box = layout.box()
        draw_text(box, context, doubt.message, "QUESTION")
        if doubt.joints:
            button = box.operator(RIGMATE_OT_select_doubt.bl_idname, text="Select Bones", icon="RESTRICT_SELECT_OFF")
            button.doubt = number


def _finished_inspection(context: Context, rig: Object) -> Inspection | None:
    """Has a new one started, if the rig has changed."""
    if _is_out_of_date(context, rig) and not bpy.app.timers.is_registered(keep_inspection_current):
        bpy.app.timers.register(keep_inspection_current, first_interval=TICK_SECONDS)
    inspection = state.inspection
    return inspection if inspection and inspection.is_about(rig) and inspection.understanding.done() else None


def keep_inspection_current() -> float | None:
    """A timer, since reading a rig is too slow for a redraw. It ends once the answer is in."""
    context, rig = bpy.context, active_rig(bpy.context)
    if state.inspection and not state.inspection.understanding.done():
        return TICK_SECONDS
    with suppress(RigmateError):  # a faulty address, which the panel shows
        if rig and rig.mode != "EDIT" and _is_out_of_date(context, rig):
            state.inspection = Inspection(rig, server_address(context), earlier=state.inspection)
            return TICK_SECONDS
    redraw_sidebars()
    overlay.redraw()
    return None


def _is_out_of_date(context: Context, rig: Object) -> bool:
    inspection = state.inspection
    return (
        inspection is None
        or inspection.is_worth_retrying
        or inspection.question != inspection_key(rig, server_address(context))
    )


def _draw_corrections(layout: UILayout, rig: Object) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(rig, "rigmate_up")
    layout.prop(rig, "rigmate_facing")
    if rig.rigmate_facing != "AUTO":
        layout.prop(rig, "rigmate_facing_turn")
    layout.prop(rig, "rigmate_base")
    _draw_floor(_labelled_row(layout, "Floor"), rig)

    hips = next((bone.name for bone in rig.pose.bones if bone.rigmate_hips), None)
    row = _labelled_row(layout, "Hips")
    row.operator(RIGMATE_OT_set_hips.bl_idname, text=hips or "Use Selected", icon="BONE_DATA", translate=not hips)
    if hips:
        row.operator(RIGMATE_OT_clear_hips.bl_idname, text="", icon="X")

    count = sum(bone.rigmate_excluded for bone in rig.pose.bones)
    row = _labelled_row(layout, "Excluded")
    if count:
        row.operator(RIGMATE_OT_select_part.bl_idname, text=str(count), icon="RESTRICT_SELECT_OFF").limb = -1
    row.operator(RIGMATE_OT_exclude.bl_idname, text="" if count else "Add Selected", icon="ADD").action = "ADD"
    if count:
        row.operator(RIGMATE_OT_exclude.bl_idname, text="", icon="REMOVE").action = "REMOVE"
        row.operator(RIGMATE_OT_exclude.bl_idname, text="", icon="X").action = "CLEAR"
    _draw_declared(layout, rig)


def _draw_floor(row: UILayout, rig: Object) -> None:
    row.use_property_split = False
    row.prop(rig, "rigmate_use_floor", text="")
    height = row.row(align=True)
    height.active = rig.rigmate_use_floor
    height.prop(rig, "rigmate_floor", text="")
    row.operator(RIGMATE_OT_set_floor.bl_idname, text="", icon="PIVOT_CURSOR")


def _draw_declared(layout: UILayout, rig: Object) -> None:
    counts = Counter(declared_bones(rig).values())
    row = _labelled_row(layout, "Limbs")
    row.operator_menu_enum(RIGMATE_OT_declare.bl_idname, "kind", text="Declare")
    if counts:
        row.operator(RIGMATE_OT_clear_declared.bl_idname, text="", icon="X")
    for kind, label, _ in LIMB_KINDS:
        if counts[kind]:
            row, text = _labelled_row(layout, ""), f"{label}: {counts[kind]}"
            row.operator(RIGMATE_OT_select_declared.bl_idname, text=text, icon="RESTRICT_SELECT_OFF").kind = kind


def _draw_understanding(layout: UILayout, context: Context, inspection: Inspection) -> None:
    understanding, (axis, turn) = inspection.understanding.result(), inspection.facing()
    box = layout.box()
    draw_text(box, context, understanding.summary, "ARMATURE_DATA")
    facing = AXIS_LABELS[axis] + (f", turned {degrees(turn):.0f}°" if round(degrees(turn)) else "")
    facts = {"Up": AXIS_LABELS[inspection.up()], "Faces": facing, "Hips": inspection.name_of(understanding.hips)}
    if understanding.root is not None:
        facts["Root"] = inspection.name_of(understanding.root)
    column = box.column(align=True)
    for label, fact in facts.items():
        _labelled_row(column, label).label(text=fact, translate=False)
    _draw_limbs(box.column(align=True), understanding.limbs)
    box.prop(context.window_manager, "rigmate_show_reading")
    overlay.show_in(context.area)
    draw_doubts(layout, context, understanding.doubts)
    doubted = {doubt.message for doubt in understanding.doubts}
    for warning in (each for each in understanding.warnings if each not in doubted):
        draw_text(box, context, warning, "ERROR")


def _draw_limbs(layout: UILayout, limbs: list[Limb]) -> None:
    """The middle of the body in one row, and then its left and right limbs side by side."""
    middle, sides = layout.row(align=True), layout.row(align=True)
    places = {"left": sides.column(align=True), "right": sides.column(align=True)}
    for number, limb in enumerate(limbs):
        label = f"{limb.side or ''} {limb.kind}".strip().title()
        places.get(limb.side or "", middle).operator(RIGMATE_OT_select_part.bl_idname, text=label).limb = number


def _labelled_row(layout: UILayout, label: str) -> UILayout:
    """As a split property is laid out."""
    split = layout.split(factor=0.4)
    heading = split.row()
    heading.alignment = "RIGHT"
    heading.label(text=label)
    return split.row(align=True)


CLASSES = (RIGMATE_PT_rig,)
