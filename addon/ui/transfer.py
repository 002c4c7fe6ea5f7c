# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Transfer sub-panel and its operators, and Mark Phases."""

from dataclasses import replace

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import ID, Context, Object, Operator, Panel, PropertyGroup, UILayout, UIList

from ..errors import RigmateError
from ..generate.base_job import Job
from ..generate.job import GenerateJob
from ..generate.options import Fingers, Options
from ..generate.provenance import steps_between
from ..rig.selection import active_rig, animatable_rig
from ..state import state
from ..transfers.bone_map import BoneMatchJob
from ..transfers.phases import PhaseMarkingJob
from ..transfers.sources import Source
from ..transfers.transfer import Transfer
from .arguments import FROM_THE_PANEL, KEYING_ARGUMENTS, Arguments, with_arguments
from .connection import server_address
from .job_operator import JobOperator
from .reports import enable_unless, obstacle_to_generating
from .transfer_properties import METHODS, PARTS
from .widgets import SubPanel, draw_text

SOURCE_ARGUMENTS = {
    "source": StringProperty(name="Source Rig", **FROM_THE_PANEL),
    "action": StringProperty(name="Source Action", **FROM_THE_PANEL),
}


def _find_source(operator: Operator, context: Context, rig: str, action: str) -> tuple[Object | None, ID | None]:
    """From the arguments of these names. A script that gives either of the two means neither of the panel's."""
    if not any(map(Arguments(operator, context).is_given, (rig, action))):
        settings = context.scene.rigmate_transfer
        return getattr(settings, rig), getattr(settings, action)
    found = []
    for name, kind, among in (
        (getattr(operator, rig), "object", bpy.data.objects),
        (getattr(operator, action), "action", bpy.data.actions),
    ):
        if name and name not in among:
            raise RigmateError(f"There is no {kind} named '{name}'.")
        found.append(among.get(name))
    return found[0], found[1]


@with_arguments(KEYING_ARGUMENTS, SOURCE_ARGUMENTS)
class RIGMATE_OT_transfer(JobOperator):
    """Put the source's motion on the active armature, as a new action that starts at the current frame"""

    bl_idname = "rigmate.transfer"
    bl_label = "Transfer"

    method: EnumProperty(name="Method", items=METHODS, **FROM_THE_PANEL)
    mix_source: StringProperty(name="Second Rig", **FROM_THE_PANEL)
    mix_action: StringProperty(name="Second Action", **FROM_THE_PANEL)
    mix_parts: EnumProperty(
        name="Parts", items=PARTS, description="Defaults to the panel's", options={"SKIP_SAVE", "ENUM_FLAG"}
    )

    def begin(self, context: Context) -> Job:
        arguments = Arguments(self, context)
        rig, address, panel = animatable_rig(context.active_object), server_address(context), context.scene.rigmate
        source, settings = Source.of(*_find_source(self, context, "source", "action")), context.scene.rigmate_transfer
        options = replace(arguments.keying_options(""), fingers=Fingers(panel.fingers), arm_spacing=panel.arm_spacing)
        method = self.method if arguments.is_given("method") else settings.method
        if method == "PROMPT":
            return GenerateJob(context, rig, address, _prompted_like(context, source, options))
        mix = None
        if settings.use_mix or any(map(arguments.is_given, ("mix_source", "mix_action", "mix_parts"))):
            second_rig, second_action = _find_source(self, context, "mix_source", "mix_action")
            if second_rig is None and second_action is None:
                raise RigmateError("Choose the second action, or switch Mix off.")
            parts = self.mix_parts if arguments.is_given("mix_parts") else settings.mix_parts
            mix = Source.of(second_rig, second_action, usual=source.rig), parts
        return Transfer(context, rig, address, options, source, method.lower(), mix)


def _prompted_like(context: Context, source: Source, options: Options) -> Options:
    frames, render = source.frames, context.scene.render
    steps = steps_between(source.action, source.slot, frames[0], frames[-1], render.fps / render.fps_base)
    if not all(step.prompt for step in steps):
        raise RigmateError(f"'{source.action.name}' was not made from a prompt. Choose another method.")
    return replace(options, seconds=steps[0].seconds, loop=source.action.use_cyclic).with_steps(steps)


@with_arguments(SOURCE_ARGUMENTS)
class RIGMATE_OT_match_bones(JobOperator):
    """List which of the source's bones each of this rig's follows, so that you can correct it"""

    bl_idname = "rigmate.match_bones"
    bl_label = "Show Bone Map"

    def begin(self, context: Context) -> Job:
        rig, action = _find_source(self, context, "source", "action")
        source = rig if rig and rig.type == "ARMATURE" else Source.of(rig, action).rig
        return BoneMatchJob(context, animatable_rig(context.active_object), source, server_address(context))


class RIGMATE_OT_clear_bone_map(Operator):
    """Forget this rig's bone map, with your corrections"""

    bl_idname = "rigmate.clear_bone_map"
    bl_label = "Clear Bone Map"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, obstacle_to_generating(context))

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        rig.rigmate_bone_map.clear()
        rig.rigmate_mapped_source, rig.rigmate_mapped_bones = None, ""
        return {"FINISHED"}


class RIGMATE_OT_mark_phases(JobOperator):
    """Set a timeline marker wherever the current action starts something else. Phases that are alike share a letter"""

    bl_idname = "rigmate.mark_phases"
    bl_label = "Mark Phases"

    count: IntProperty(name="Phases", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Job:
        count = self.count if Arguments(self, context).is_given("count") else context.scene.rigmate_transfer.phases
        return PhaseMarkingJob(context, animatable_rig(context.active_object), server_address(context), count)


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
        layout.enabled = state.job is None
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


CLASSES = (
    RIGMATE_OT_transfer,
    RIGMATE_OT_match_bones,
    RIGMATE_OT_clear_bone_map,
    RIGMATE_OT_mark_phases,
    RIGMATE_UL_bone_map,
    RIGMATE_PT_transfer,
)
