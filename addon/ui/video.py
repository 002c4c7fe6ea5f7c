# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Video sub-panel and its buttons."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, StringProperty
from bpy.types import Context, Object, Operator, Panel, UILayout
from mathutils import Vector

from ..client.messages.video import DOWNLOAD_MEGABYTES
from ..errors import RigmateError
from ..generate.base_job import Job
from ..generate.options import Fingers
from ..generate.provenance import Footage, has_footage, read_footage
from ..rig.actions import active_owner, slot_number
from ..rig.nla import StripTime
from ..rig.selection import active_rig, animatable_rig
from ..state import state
from ..video.backdrop import add_backdrop, find_backdrops, remove_backdrops
from ..video.job import VideoJob
from .arguments import FROM_THE_PANEL, KEYING_ARGUMENTS, PROMPT_ARGUMENTS, Arguments, with_arguments
from .connection import given_address, server_address
from .job_operator import JobOperator
from .key_selection import selected_frames
from .panel import draw_progress
from .reports import enable_unless, refuse
from .video_picker import RIGMATE_OT_pick_subject
from .video_properties import chosen_file, read_video
from .widgets import SubPanel, draw_text

DOWNLOAD = f"The first video downloads {DOWNLOAD_MEGABYTES} MB of vision models."
OFFLINE = "For that, Allow Online Access in Preferences > System > Network."
STYLE_ARGUMENTS = {name: PROMPT_ARGUMENTS[name] for name in ("prompt", "fingers", "arm_spacing", "loop")}


@with_arguments(KEYING_ARGUMENTS, STYLE_ARGUMENTS)
class RIGMATE_OT_generate_from_video(JobOperator):
    """Animate the active armature as the video's subject moves, as a new action that starts at the current frame"""

    bl_idname = "rigmate.generate_from_video"
    bl_label = "Generate from Video"

    filepath: StringProperty(name="File", **FROM_THE_PANEL)
    clip: StringProperty(name="Movie Clip", **FROM_THE_PANEL)
    start: FloatProperty(name="Start", **FROM_THE_PANEL)
    end: FloatProperty(name="End", **FROM_THE_PANEL)
    speed: FloatProperty(name="Speed", **FROM_THE_PANEL)
    subject: FloatVectorProperty(name="Subject", size=2, **FROM_THE_PANEL)
    use_keys: BoolProperty(name="Use Selected Keys", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Job:
        rig, arguments = animatable_rig(context.active_object), Arguments(self, context)
        panel = context.scene.rigmate_video
        video = read_video(arguments, panel)
        options = replace(
            arguments.keying_options(
                arguments.get("prompt") if panel.use_prompt or arguments.is_given("prompt") else ""
            ),
            fingers=Fingers(arguments.get("fingers")),
            arm_spacing=arguments.get("arm_spacing"),
            loop=arguments.get("loop"),
        )
        uses_keys = self.use_keys if arguments.is_given("use_keys") else panel.use_keys
        key_frames = selected_frames(context, rig) if uses_keys else []
        if uses_keys and not key_frames:
            raise RigmateError("Select the keys to pass through, or switch Use Selected Keys off.")
        return VideoJob(context, rig, server_address(context), options, video, key_frames)


class RIGMATE_OT_show_footage(Operator):
    """Put this take's footage behind the rig, in time with it. It is not rendered"""

    bl_idname = "rigmate.show_footage"
    bl_label = "Show Footage"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = active_rig(context)
        action = rig and active_owner(rig) and rig.animation_data.action
        return enable_unless(cls, None if action and has_footage(action) else "The rig plays no take of a video.")

    def execute(self, context: Context) -> set[str]:
        rig, view = animatable_rig(context.active_object), getattr(context.space_data, "region_3d", None)
        towards_viewer = view.view_rotation @ Vector((0, 0, 1)) if view else Vector((0, -1, 0))
        try:
            footage = _find_footage(context, rig)
            empty = add_backdrop(context.scene, rig, footage, rig.animation_data.action.use_cyclic, towards_viewer)
        except RigmateError as error:
            return refuse(self, str(error))
        if view and context.space_data.local_view:
            context.view_layer.update()
            empty.local_view_set(context.space_data, True)
        return {"FINISHED"}


def _find_footage(context: Context, rig: Object) -> Footage:
    """In the scene's frames. A file that has moved is found if the panel names it."""
    footage = read_footage(rig.animation_data.action, slot_number(rig))
    if footage is None:
        raise RigmateError("The rig plays no take of a video.")
    with suppress(RigmateError, OSError):
        chosen = chosen_file(context.scene.rigmate_video)
        if chosen.name == PureWindowsPath(footage.file).name and not Path(footage.file).exists():
            footage = footage._replace(file=str(chosen))
    return footage.retimed(StripTime.of(rig).in_scene)


class RIGMATE_OT_remove_footage(Operator):
    """Take the footage out of the scene"""

    bl_idname = "rigmate.remove_footage"
    bl_label = "Remove Footage"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, None if find_backdrops(context.scene) else "No footage is shown.")

    def execute(self, context: Context) -> set[str]:
        remove_backdrops(context.scene)
        return {"FINISHED"}


class RIGMATE_PT_video(SubPanel, Panel):
    bl_label = "Video"
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout = self.layout
        _draw_fields(layout.column(), context)
        if isinstance(state.job, VideoJob):
            draw_progress(layout, context, state.job)
        else:
            layout.operator(RIGMATE_OT_generate_from_video.bl_idname, icon="ARMATURE_DATA")
        row = layout.row(align=True)
        row.operator(RIGMATE_OT_show_footage.bl_idname, icon="IMAGE_BACKGROUND")
        row.operator(RIGMATE_OT_remove_footage.bl_idname, text="", icon="X")
        is_barred = not (bpy.app.online_access or given_address(context))
        draw_text(layout, context, f"{DOWNLOAD} {OFFLINE}" if is_barred else DOWNLOAD, "INFO")


def _draw_fields(layout: UILayout, context: Context) -> None:
    layout.enabled, settings = state.job is None, context.scene.rigmate_video
    layout.row().prop(settings, "source", expand=True)
    if settings.source == "CLIP":
        layout.template_ID(settings, "clip", open="clip.open")
    else:
        layout.prop(settings, "filepath", text="")
    numbers = layout.column(align=True)
    for name in ("start", "end", "speed"):
        numbers.prop(settings, name)
    subject = layout.row(align=True)
    subject.prop(settings, "use_subject")
    subject.operator(RIGMATE_OT_pick_subject.bl_idname, text="Pick", icon="EYEDROPPER")
    if settings.use_subject:
        point = layout.row(align=True)
        for index, axis in enumerate("XY"):
            point.prop(settings, "subject", index=index, text=axis)
    layout.prop(settings, "use_prompt")
    layout.prop(settings, "use_keys")


CLASSES = (RIGMATE_OT_generate_from_video, RIGMATE_OT_show_footage, RIGMATE_OT_remove_footage, RIGMATE_PT_video)
