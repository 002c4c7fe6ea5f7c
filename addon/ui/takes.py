# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type, attr-defined"
"""The Takes sub-panel and its buttons. All but Flip act on the take that the rig plays."""

from collections.abc import Callable
from pathlib import PureWindowsPath

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Operator, OperatorProperties, Panel, PropertyGroup, UILayout, UIList

from ..controls.pose_check import format_names
from ..generate.takes import TakeList
from ..rig.selection import active_rig, animatable_rig
from ..state import Level, state
from ..stored import TakeSettings, settings_of
from .directing_fields import fill_in_directing
from .reports import enable_unless, obstacle_to_generating, report
from .video_properties import fill_in_video
from .widgets import SubPanel, draw_text


def takes_of(context: Context) -> TakeList:
    return TakeList(animatable_rig(context.active_object))


def shown_settings(takes: TakeList) -> TakeSettings | None:
    return settings_of(takes.rig.animation_data and takes.rig.animation_data.action)


def _obstacle(context: Context, *checks: Callable[[TakeList], str | None]) -> str | None:
    """The first reason why a button cannot work."""
    if obstacle := obstacle_to_generating(context):
        return obstacle
    takes = takes_of(context)
    return takes.obstacle or next(filter(None, (check(takes) for check in checks)), None)


def _none_shown(takes: TakeList) -> str | None:
    return "Choose a take in the list." if takes.shown is None else None


def _no_other(takes: TakeList) -> str | None:
    return None if set(takes.playable) - {takes.shown} else "The rig has no other take."


def _is_kept(takes: TakeList) -> str | None:
    return "This take is kept. Click its shield to let it go." if takes.entries[takes.shown].is_kept else None


def _not_generated(takes: TakeList) -> str | None:
    return None if shown_settings(takes) else "The rig's action was not made by Generate."


class RIGMATE_OT_flip_take(Operator):
    """Play another of the rig's takes"""

    bl_idname = "rigmate.flip_take"
    bl_label = "Flip Take"
    bl_options = {"UNDO"}  # noqa: RUF012

    step: IntProperty(name="Step", description="How far down the list, which wraps round", default=1)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle(context, _no_other))

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Play the {'previous' if properties.step < 0 else 'next'} take on the rig"

    def execute(self, context: Context) -> set[str]:
        takes = takes_of(context)
        numbers, shown = takes.playable, takes.shown
        start = numbers.index(shown) if shown is not None else -1 if self.step > 0 else 0
        takes.show(numbers[(start + self.step) % len(numbers)])
        return {"FINISHED"}


class RIGMATE_OT_push_take(Operator):
    """Keep this take as a strip on a new NLA track"""

    bl_idname = "rigmate.push_take"
    bl_label = "Push to NLA"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle(context, _none_shown))

    def execute(self, context: Context) -> set[str]:
        return report(self, Level.INFO, f"Pushed '{takes_of(context).push_to_nla()}' to the NLA.")


class RIGMATE_OT_discard_take(Operator):
    """Delete this take. One that you have changed, or that is in use, only leaves the list"""

    bl_idname = "rigmate.discard_take"
    bl_label = "Discard"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle(context, _none_shown, _is_kept))

    def execute(self, context: Context) -> set[str]:
        takes = takes_of(context)
        return _discard(self, takes, [] if takes.shown is None else [takes.shown])


class RIGMATE_OT_keep_take(Operator):
    """Keep this take, and discard the others that are not kept"""

    bl_idname = "rigmate.keep_take"
    bl_label = "Keep, Discard the Rest"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle(context, _none_shown))

    def execute(self, context: Context) -> set[str]:
        takes = takes_of(context)
        takes.entries[takes.shown].is_kept = True
        return _discard(self, takes, [number for number, entry in enumerate(takes.entries) if not entry.is_kept])


def _discard(operator: Operator, takes: TakeList, numbers: list[int]) -> set[str]:
    spared = takes.discard(numbers)
    text = f"Discarded {len(numbers)} {'take' if len(numbers) == 1 else 'takes'}."
    if spared:
        text += f" Still in the file, being changed or in use: {format_names(spared)}."
    return report(operator, Level.INFO, text)


class RIGMATE_OT_reuse_settings(Operator):
    """Set the panel's prompt, length, seed, model, options, directing and video to those that made this take"""

    bl_idname = "rigmate.reuse_settings"
    bl_label = "Reuse Settings"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, _obstacle(context, _not_generated))

    def execute(self, context: Context) -> set[str]:
        take, panel = shown_settings(takes_of(context)), context.scene.rigmate
        if take is None:
            return {"CANCELLED"}
        try:
            _fill_in(panel, take)
            if "video" in take.settings:
                fill_in_video(context.scene.rigmate_video, take.settings["video"], has_prompt=bool(take.prompt))
                return {"FINISHED"}
            missing = fill_in_directing(panel, takes_of(context).rig, take.settings)
        except (AttributeError, KeyError, TypeError, ValueError):
            return report(self, Level.WARNING, "Some of the take's settings are damaged, and were left out.")
        if (guide := take.settings.get("follow")) and not panel.follow:
            return report(self, Level.WARNING, f"The take followed '{guide}', and no object has that name now.")
        if missing:
            return report(
                self, Level.WARNING, f"The take was directed by {format_names(missing)}, which cannot be found."
            )
        return {"FINISHED"}


def _fill_in(panel: PropertyGroup, take: TakeSettings) -> None:
    catalogue, settings = state.server.catalogue, take.settings
    if "video" not in settings:  # a video is read by the built-in weights, whichever model is chosen
        panel.model = "" if catalogue and catalogue.own.name == take.model else take.model
    panel.seed, panel.takes, panel.use_sequence = take.seed, 1, "steps" in settings
    if panel.use_sequence:
        panel.steps.clear()
        for stored in settings["steps"]:
            step = panel.steps.add()
            step.prompt, step.seconds = stored["prompt"], stored["seconds"]
    elif "video" in settings:
        panel.prompt = take.prompt or panel.prompt
    else:
        panel.prompt, panel.seconds = take.prompt, take.seconds
    if settings:
        panel.reduce_keys, panel.follow = "tolerance" in settings, bpy.data.objects.get(settings.get("follow", ""))
    for name in settings.keys() & {"root_motion", "fingers", "arm_spacing", "loop", "tolerance", "own_pace", "overlap"}:
        setattr(panel, name, settings[name])


def _describe_source(take: TakeSettings) -> str:
    if not isinstance(video := take.settings.get("video"), dict):
        return f'"{take.prompt}"'
    name = PureWindowsPath(str(video.get("file", ""))).name  # which knows both kinds of slash
    return f'{name}, "{take.prompt}"' if take.prompt else name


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
        return rig is not None and bool(rig.rigmate_takes or shown_settings(takes_of(context)))

    def draw(self, context: Context) -> None:
        layout, takes = self.layout, takes_of(context)
        layout.enabled = state.job is None and not takes.obstacle
        if takes.obstacle:
            draw_text(layout, context, takes.obstacle, "INFO")
        row, settings = layout.row(), context.scene.rigmate
        row.template_list(RIGMATE_UL_takes.__name__, "", takes.rig, "rigmate_takes", settings, "shown_take", rows=3)
        side = row.column(align=True)
        side.operator(RIGMATE_OT_flip_take.bl_idname, text="", icon="TRIA_UP").step = -1
        side.operator(RIGMATE_OT_flip_take.bl_idname, text="", icon="TRIA_DOWN").step = 1
        side.separator()
        side.operator(RIGMATE_OT_discard_take.bl_idname, text="", icon="TRASH")
        if take := shown_settings(takes):
            draw_text(layout, context, f"{_describe_source(take)}, {take.seconds:.3g} s, seed {take.seed}", "INFO", 4)
        buttons = layout.column(align=True)
        buttons.operator(RIGMATE_OT_keep_take.bl_idname, icon="CHECKMARK")
        buttons.operator(RIGMATE_OT_push_take.bl_idname, icon="NLA_PUSHDOWN")
        buttons.operator(RIGMATE_OT_reuse_settings.bl_idname, icon="LOOP_BACK")


CLASSES = (
    RIGMATE_OT_flip_take,
    RIGMATE_OT_push_take,
    RIGMATE_OT_discard_take,
    RIGMATE_OT_keep_take,
    RIGMATE_OT_reuse_settings,
    RIGMATE_UL_takes,
    RIGMATE_PT_takes,
)
