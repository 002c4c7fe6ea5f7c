# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Generate, In-between, Edit and Cancel."""

from dataclasses import replace

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator, OperatorProperties

from ..batch.group import JobGroup
from ..batch.takes import SeveralTakes
from ..client.messages.requests import Path
from ..edit import scope
from ..edit.job import EditJob
from ..errors import RigmateError
from ..generate.base_job import KeyingJob
from ..generate.job import GenerateJob
from ..generate.options import Options
from ..parts.hierarchy import may_be_a_part
from ..rig.follow_path import points_of
from ..rig.selection import animatable_rig
from ..state import Level, Notice, state
from .arguments import FROM_THE_PANEL, KEYING_ARGUMENTS, PROMPT_ARGUMENTS, Arguments, with_arguments
from .connection import server_address
from .directing_fields import PLACE_ARGUMENTS, TRAVEL_ARGUMENTS, read_directing
from .gap_prompts import read_gap_prompts
from .job_operator import JobOperator
from .key_selection import selected_frames
from .parts import rig_active_parts
from .reports import enable_unless
from .settings import EDIT_PARTS

STARTS = (
    (
        "NEW",
        "Generate",
        "Animate the active armature from the prompt, as a new action that starts at the current frame",
    ),
    ("POSE", "From Pose", "Go on from the present pose at the current frame, in the current action"),
    ("END", "Extend", "Go on from the last frames of the current action"),
)


@with_arguments(KEYING_ARGUMENTS, PROMPT_ARGUMENTS, PLACE_ARGUMENTS, TRAVEL_ARGUMENTS)
class RIGMATE_OT_generate(JobOperator):
    """Animate the active armature from the prompt"""

    bl_idname = "rigmate.generate"
    bl_label = "Generate"

    start: EnumProperty(name="Start", items=STARTS, options={"SKIP_SAVE"})
    takes: IntProperty(name="Takes", **FROM_THE_PANEL)
    follow: StringProperty(name="Follow", **FROM_THE_PANEL)
    seat: StringProperty(name="Seat", **FROM_THE_PANEL)
    own_pace: BoolProperty(name="Own Pace", **FROM_THE_PANEL)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return next(text for name, _, text in STARTS if name == properties.start)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (not state.job and may_be_a_part(context.active_object)) or super().poll(context)

    def begin(self, context: Context) -> KeyingJob | JobGroup:
        arguments = Arguments(self, context)
        options = self._add_path(context, arguments, arguments.prompt_options())
        if may_be_a_part(context.active_object):
            self._rig_parts(context, options)
        rig, address = animatable_rig(context.active_object), server_address(context)
        options = replace(options, directing=read_directing(context, arguments, rig))
        if self.start == "NEW":
            if (takes := arguments.get("takes")) == 1:
                return GenerateJob(context, rig, address, options)
            return SeveralTakes(context, rig, address, options, takes)
        if self.start == "END":
            return EditJob(context, rig, address, scope.extension(rig), replace(options, loop=False))
        return EditJob(context, rig, address, scope.from_pose(context.scene.frame_current), options)

    def _rig_parts(self, context: Context, options: Options) -> None:
        if self.start == "NEW":
            options.require_prompt()  # before anything is changed
        self.report({"INFO"}, rig_active_parts(context))
        if self.options.is_invoke:  # the job may fail or be cancelled, and then has no undo step to share
            bpy.ops.ed.undo_push(message="Add Armature")

    def _add_path(self, context: Context, arguments: Arguments, options: Options) -> Options:
        guide = context.scene.rigmate.follow
        if arguments.is_given("follow") and (guide := bpy.data.objects.get(self.follow)) is None and self.follow:
            raise RigmateError(f"There is no object named '{self.follow}' to follow.")
        if guide is None:
            return options
        context.view_layer.update()
        path = Path(points_of(guide, context.scene), arguments.get("own_pace"))
        return replace(options, path=path, guide=guide.name)


@with_arguments(KEYING_ARGUMENTS, PLACE_ARGUMENTS)
class RIGMATE_OT_inbetween(JobOperator):
    """Fill the gaps between the selected keys with motion that passes through their poses"""

    bl_idname = "rigmate.inbetween"
    bl_label = "In-between"

    prompt: StringProperty(name="Prompt", **FROM_THE_PANEL)
    gap_prompts: StringProperty(name="Gap Prompts", description="One line for each gap", options={"SKIP_SAVE"})

    def begin(self, context: Context) -> KeyingJob:
        arguments = Arguments(self, context)
        rig = animatable_rig(context.active_object)
        options = arguments.keying_options(arguments.get("prompt", "inbetween_prompt"))
        options = replace(options, directing=read_directing(context, arguments, rig))
        frames = selected_frames(context, rig)
        if arguments.is_given("gap_prompts") or arguments.is_given("prompt"):
            prompts = self.gap_prompts.split("\n") if self.gap_prompts else []
        else:
            prompts = read_gap_prompts(rig, frames)
        return EditJob(context, rig, server_address(context), scope.between(frames, prompts), options)


@with_arguments(KEYING_ARGUMENTS, PLACE_ARGUMENTS)
class RIGMATE_OT_edit(JobOperator):
    """Remake a part, some bones or some frames in a copy of the current action, or vary it. The original is kept"""

    bl_idname = "rigmate.edit"
    bl_label = "Edit"

    prompt: StringProperty(name="Prompt", **FROM_THE_PANEL)
    part: EnumProperty(name="Part", items=EDIT_PARTS, **FROM_THE_PANEL)
    only_selected: BoolProperty(name="Selected Bones", **FROM_THE_PANEL)
    frame_start: IntProperty(name="Start", **FROM_THE_PANEL)
    frame_end: IntProperty(name="End", **FROM_THE_PANEL)
    strength: FloatProperty(name="Strength", **FROM_THE_PANEL)

    def begin(self, context: Context) -> KeyingJob:
        arguments = Arguments(self, context)
        rig, panel = animatable_rig(context.active_object), context.scene.rigmate
        frames = arguments.get("frame_start", "edit_start"), arguments.get("frame_end", "edit_end")
        has_range = panel.use_edit_range or arguments.is_given("frame_start") or arguments.is_given("frame_end")
        strength = (
            round(arguments.get("strength"), 5) if panel.use_variation or arguments.is_given("strength") else None
        )
        where = scope.edit(rig, frames if has_range else None, *_choose_bones(arguments), strength)
        options = arguments.keying_options(arguments.get("prompt", "edit_prompt"))
        options = replace(options, directing=read_directing(context, arguments, rig))
        return EditJob(context, rig, server_address(context), where, options)


def _choose_bones(arguments: Arguments) -> tuple[str | None, bool]:
    """A part, and whether only the selected bones. A script's choice of one overrides the panel's of the other."""
    part, only_selected = arguments.get("part", "edit_part"), arguments.get("only_selected")
    if arguments.is_given("only_selected"):
        part = part if arguments.is_given("part") else "ALL"
    elif part != "ALL" or arguments.is_given("part"):
        only_selected = False
    return None if part == "ALL" else part.lower().replace("_", " "), only_selected


class RIGMATE_OT_cancel(Operator):
    """Stop generating. Of a batch or of several takes, the clips that are finished are kept"""

    bl_idname = "rigmate.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, None if state.job else "Nothing is being generated.")

    def execute(self, context: Context) -> set[str]:
        if isinstance(state.job, JobGroup):
            state.job.cancel()  # its own operator keys the rest, and so has the undo step
        else:
            state.stop()
            state.notices = [Notice(Level.INFO, "Cancelled. Nothing was keyed.")]
        return {"FINISHED"}


CLASSES = (RIGMATE_OT_generate, RIGMATE_OT_inbetween, RIGMATE_OT_edit, RIGMATE_OT_cancel)
