# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Generate, In-between, Edit and Cancel."""

from dataclasses import replace

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator, OperatorProperties

from ..batch.bundle import Bundle
from ..batch.several import SeveralTakes
from ..errors import RigmateError
from ..revisions import scope
from ..revisions.revision import Revision
from ..rig.paths import points_of
from ..rig.selection import animatable_rig
from ..server.messages import Path
from ..state import Level, Notice, state
from ..takes.generation import Generation
from ..takes.options import Options
from ..takes.run import Run
from .connection import server_address
from .key_choice import selected_frames
from .running import FROM_THE_PANEL, Prompting, Running

STARTS = (
    (
        "NEW",
        "Generate",
        "Animate the active armature from the prompt, as a new action that starts at the current frame",
    ),
    ("POSE", "From Pose", "Go on from the present pose at the current frame, in the current action"),
    ("END", "Extend", "Go on from the last frames of the current action"),
)


class RIGMATE_OT_generate(Prompting, Operator):
    """Animate the active armature from the prompt"""

    bl_idname = "rigmate.generate"
    bl_label = "Generate"

    start: EnumProperty(name="Start", items=STARTS, options={"SKIP_SAVE"})
    takes: IntProperty(name="Takes", **FROM_THE_PANEL)
    follow: StringProperty(name="Follow", **FROM_THE_PANEL)
    own_pace: BoolProperty(name="Own Pace", **FROM_THE_PANEL)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return next(text for name, _, text in STARTS if name == properties.start)

    def begin(self, context: Context) -> Run | Bundle:
        options = self._following(context, self.prompted_options(context))
        rig, address = animatable_rig(context.active_object), server_address(context)
        if self.start == "NEW":
            if (takes := self.setting(context, "takes")) == 1:
                return Generation(context, rig, address, options)
            return SeveralTakes(context, rig, address, options, takes)
        if self.start == "END":
            return Revision(context, rig, address, scope.extension(rig), replace(options, loop=False))
        return Revision(context, rig, address, scope.from_pose(context.scene.frame_current), options)

    def _following(self, context: Context, options: Options) -> Options:
        guide = context.scene.rigmate.follow
        if self.is_given("follow") and (guide := bpy.data.objects.get(self.follow)) is None and self.follow:
            raise RigmateError(f"There is no object named '{self.follow}' to follow.")
        if guide is None:
            return options
        context.view_layer.update()
        path = Path(points_of(guide, context.scene), self.setting(context, "own_pace"))
        return replace(options, path=path, guide=guide.name)


class RIGMATE_OT_inbetween(Running, Operator):
    """Fill the gaps between the selected keys with motion that passes through their poses"""

    bl_idname = "rigmate.inbetween"
    bl_label = "In-between"

    prompt: StringProperty(name="Prompt", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Run:
        rig = animatable_rig(context.active_object)
        options = self.shared_options(context, self.setting(context, "prompt", "inbetween_prompt"))
        return Revision(context, rig, server_address(context), scope.between(selected_frames(context, rig)), options)


class RIGMATE_OT_edit(Running, Operator):
    """Remake some bones or some frames in a copy of the current action, or vary it. The original is kept"""

    bl_idname = "rigmate.edit"
    bl_label = "Edit"

    prompt: StringProperty(name="Prompt", **FROM_THE_PANEL)
    only_selected: BoolProperty(name="Selected Bones", **FROM_THE_PANEL)
    frame_start: IntProperty(name="Start", **FROM_THE_PANEL)
    frame_end: IntProperty(name="End", **FROM_THE_PANEL)
    strength: FloatProperty(name="Strength", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Run:
        rig, panel = animatable_rig(context.active_object), context.scene.rigmate
        frames = self.setting(context, "frame_start", "edit_start"), self.setting(context, "frame_end", "edit_end")
        has_range = panel.use_edit_range or self.is_given("frame_start") or self.is_given("frame_end")
        strength = (
            round(self.setting(context, "strength"), 5) if panel.use_variation or self.is_given("strength") else None
        )
        where = scope.edit(rig, frames if has_range else None, self.setting(context, "only_selected"), strength)
        options = self.shared_options(context, self.setting(context, "prompt", "edit_prompt"))
        return Revision(context, rig, server_address(context), where, options)


class RIGMATE_OT_cancel(Operator):
    """Stop generating. Of a batch or of several takes, the clips that are finished are kept"""

    bl_idname = "rigmate.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Nothing is being generated.")
        return state.generation is not None

    def execute(self, context: Context) -> set[str]:
        if isinstance(state.generation, Bundle):
            state.generation.cancel()  # its own operator keys the rest, and so has the undo step
        else:
            state.stop()
            state.notices = [Notice(Level.INFO, "Cancelled. Nothing was keyed.")]
        return {"FINISHED"}
