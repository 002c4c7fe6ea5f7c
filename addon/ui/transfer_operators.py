# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Transfer, its bone map, and Mark Phases."""

from dataclasses import replace

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import ID, Context, Object, Operator

from ..errors import RigmateError
from ..rig.selection import animatable_rig
from ..takes.cues import steps_between
from ..takes.generation import Generation
from ..takes.options import Fingers, Options
from ..takes.run import Work
from ..transfers.bone_map import Mapping
from ..transfers.phases import Marking
from ..transfers.sources import Source
from ..transfers.transfer import Transfer
from .connection import server_address
from .running import FROM_THE_PANEL, OnIdleRig, Running, Waiting
from .transfer_data import METHODS, PARTS


class FromSource(Waiting):
    source: StringProperty(name="Source Rig", **FROM_THE_PANEL)
    action: StringProperty(name="Source Action", **FROM_THE_PANEL)

    def chosen(self, context: Context, rig: str, action: str) -> tuple[Object | None, ID | None]:
        """A script that names either of the two means neither of the panel's."""
        if not (self.is_given(rig) or self.is_given(action)):
            settings = context.scene.rigmate_transfer
            return getattr(settings, rig), getattr(settings, action)
        found = []
        for name, kind, among in (
            (getattr(self, rig), "object", bpy.data.objects),
            (getattr(self, action), "action", bpy.data.actions),
        ):
            if name and name not in among:
                raise RigmateError(f"There is no {kind} named '{name}'.")
            found.append(among.get(name))
        return found[0], found[1]


class RIGMATE_OT_transfer(FromSource, Running, Operator):
    """Put the source's motion on the active armature, as a new action that starts at the current frame"""

    bl_idname = "rigmate.transfer"
    bl_label = "Transfer"

    method: EnumProperty(name="Method", items=METHODS, **FROM_THE_PANEL)
    mix_source: StringProperty(name="Second Rig", **FROM_THE_PANEL)
    mix_action: StringProperty(name="Second Action", **FROM_THE_PANEL)
    mix_parts: EnumProperty(
        name="Parts", items=PARTS, description="Defaults to the panel's", options={"SKIP_SAVE", "ENUM_FLAG"}
    )

    def begin(self, context: Context) -> Work:
        rig, address, panel = animatable_rig(context.active_object), server_address(context), context.scene.rigmate
        source, settings = Source.of(*self.chosen(context, "source", "action")), context.scene.rigmate_transfer
        options = replace(
            self.shared_options(context, ""), fingers=Fingers(panel.fingers), arm_spacing=panel.arm_spacing
        )
        method = self.method if self.is_given("method") else settings.method
        if method == "PROMPT":
            return Generation(context, rig, address, _prompted_like(context, source, options))
        mix = None
        if settings.use_mix or any(map(self.is_given, ("mix_source", "mix_action", "mix_parts"))):
            second_rig, second_action = self.chosen(context, "mix_source", "mix_action")
            if second_rig is None and second_action is None:
                raise RigmateError("Choose the second action, or switch Mix off.")
            parts = self.mix_parts if self.is_given("mix_parts") else settings.mix_parts
            mix = Source.of(second_rig, second_action, usual=source.rig), parts
        return Transfer(context, rig, address, options, source, method.lower(), mix)


def _prompted_like(context: Context, source: Source, options: Options) -> Options:
    frames, render = source.frames, context.scene.render
    steps = steps_between(source.action, source.slot, frames[0], frames[-1], render.fps / render.fps_base)
    if not all(step.prompt for step in steps):
        raise RigmateError(f"'{source.action.name}' was not made from a prompt. Choose another method.")
    return replace(options, seconds=steps[0].seconds, loop=source.action.use_cyclic).with_steps(steps)


class RIGMATE_OT_match_bones(FromSource, Operator):
    """List which of the source's bones each of this rig's follows, so that you can correct it"""

    bl_idname = "rigmate.match_bones"
    bl_label = "Show Bone Map"

    def begin(self, context: Context) -> Work:
        rig, action = self.chosen(context, "source", "action")
        source = rig if rig and rig.type == "ARMATURE" else Source.of(rig, action).rig
        return Mapping(context, animatable_rig(context.active_object), source, server_address(context))


class RIGMATE_OT_clear_bone_map(OnIdleRig, Operator):
    """Forget this rig's bone map, with your corrections"""

    bl_idname = "rigmate.clear_bone_map"
    bl_label = "Clear Bone Map"

    def execute(self, context: Context) -> set[str]:
        rig = animatable_rig(context.active_object)
        rig.rigmate_bone_map.clear()
        rig.rigmate_mapped_source, rig.rigmate_mapped_bones = None, ""
        return {"FINISHED"}


class RIGMATE_OT_mark_phases(Waiting, Operator):
    """Set a timeline marker wherever the current action starts something else. Phases that are alike share a letter"""

    bl_idname = "rigmate.mark_phases"
    bl_label = "Mark Phases"

    count: IntProperty(name="Phases", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Work:
        count = self.count if self.is_given("count") else context.scene.rigmate_transfer.phases
        return Marking(context, animatable_rig(context.active_object), server_address(context), count)
