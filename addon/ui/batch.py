# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Batch sub-panel and its operator."""

import json
from dataclasses import replace

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Object, OperatorProperties, Panel, UILayout, UIList, WindowManager

from ..batch.group import Item, Status
from ..batch.rigs import UNFINISHED, Batch, RigScope, reason_to_skip, rigs_within
from ..errors import RigmateError
from ..state import state
from .arguments import FROM_THE_PANEL, KEYING_ARGUMENTS, PROMPT_ARGUMENTS, Arguments, with_arguments
from .connection import server_address
from .directing_fields import PLACE_ARGUMENTS, TRAVEL_ARGUMENTS, read_directing
from .job_operator import JobOperator
from .reports import ALREADY_RUNNING, enable_unless
from .settings import RIG_SCOPES
from .widgets import SubPanel, draw_text


def rigs_in_panel(context: Context) -> list[Object]:
    settings = context.scene.rigmate
    return rigs_within(context, RigScope(settings.batch_rigs), settings.batch_collection)


@with_arguments(KEYING_ARGUMENTS, PROMPT_ARGUMENTS, PLACE_ARGUMENTS, TRAVEL_ARGUMENTS)
class RIGMATE_OT_batch(JobOperator):
    """Animate many rigs, each as a new action that starts at the current frame"""

    bl_idname = "rigmate.batch"
    bl_label = "Batch"

    rigs: EnumProperty(name="Rigs", items=RIG_SCOPES, **FROM_THE_PANEL)
    collection: StringProperty(name="Collection", **FROM_THE_PANEL)
    retry: BoolProperty(
        name="Retry", description="Only the rigs that the last batch left undone", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if properties.retry:
            return "Go back to the last batch's first frame, and animate the rigs that failed or were cancelled"
        try:
            rigs_in_panel(context)
        except RigmateError as error:
            return str(error)
        return str(cls.__doc__)

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Not the lack of rigs: a script may name others than the panel does."""
        return enable_unless(cls, ALREADY_RUNNING if state.job else None)

    def begin(self, context: Context) -> Batch:
        arguments, address, last = Arguments(self, context), server_address(context), state.batch
        directing = replace(read_directing(context, arguments, None), seat=None)  # one chair does not seat a crowd
        options, uses_targets = replace(arguments.prompt_options(), directing=directing), arguments.get("use_directing")
        if not self.retry:
            state.batch = Batch(context, self._rigs(context), address, options, uses_targets=uses_targets)
            return state.batch
        if last is None or not (rigs := last.unfinished_rigs):
            raise RigmateError("There is no failed or cancelled rig to retry.")
        if context.scene.frame_current != last.first_frame:
            context.scene.frame_set(last.first_frame)
        again = {rig.session_uid for rig in rigs}
        earlier = [each for each in last.results if each.rig_uid not in again]
        state.batch = Batch(context, rigs, address, options, earlier, uses_targets)
        return state.batch

    def _rigs(self, context: Context) -> list[Object]:
        arguments = Arguments(self, context)
        if arguments.is_given("collection") and (self.rigs == "COLLECTION" or not arguments.is_given("rigs")):
            if (collection := bpy.data.collections.get(self.collection)) is None:
                raise RigmateError(f"There is no collection named '{self.collection}'.")
            return rigs_within(context, RigScope.COLLECTION, collection)
        reach = RigScope(arguments.get("rigs", "batch_rigs"))
        try:
            return rigs_within(context, reach, context.scene.rigmate.batch_collection)
        except RigmateError:
            if reach is not RigScope.SELECTED or arguments.is_given("rigs"):
                raise
        # The panel's button is disabled by now, so this is a script, on a file where no rig happens to be selected.
        return rigs_within(context, RigScope.SCENE, None)


ICONS = {
    Status.KEYED: "CHECKMARK",
    Status.FAILED: "CANCEL",
    Status.CANCELLED: "X",
    Status.SKIPPED: "REMOVE",
}


def register_properties() -> None:
    """On the window manager, which is neither saved nor undone: looking through results adds no undo step."""
    WindowManager.rigmate_batch_row = IntProperty(name="Rig", description="Its settings and result are shown below")
    WindowManager.rigmate_batch_report = StringProperty(
        name="Batch Report",
        description="What came of each rig in the last batch, as JSON",
        get=lambda _: json.dumps(state.batch.report()) if state.batch else "",
    )


def unregister_properties() -> None:
    del WindowManager.rigmate_batch_row, WindowManager.rigmate_batch_report


class RIGMATE_UL_rigs(UIList):
    """A view of the file's objects, so there is no list of rigs to keep in step with them."""

    def filter_items(self, context: Context, data: object, name: str) -> tuple[list[int], list[int]]:
        listed, wanted = set(_rigs_or_none(context)), self.filter_name.casefold()
        is_shown = (each in listed and wanted in each.name.casefold() for each in bpy.data.objects)
        return [self.bitflag_filter_item * each for each in is_shown], []

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def draw_item(
        self, context: Context, layout: UILayout, data: object, rig: Object, icon: int, owner: object, name: str
    ) -> None:
        row, result = layout.split(factor=0.48, align=True), _result_of(rig)
        row.label(text=rig.name, icon=_icon_of(result) if result else "ARMATURE_DATA", translate=False)
        if reason_to_skip(rig):
            row.active = False
            row.label(text="Metarig")
        else:
            field, settings = row.row(), context.scene.rigmate
            field.enabled = state.job is None
            shared = "The sequence" if settings.use_sequence else settings.prompt
            field.prop(rig, "rigmate_prompt", text="", placeholder=shared)


class RIGMATE_PT_batch(SubPanel, Panel):
    bl_label = "Batch"
    bl_order = 2

    def draw(self, context: Context) -> None:
        layout, settings, is_idle = self.layout, context.scene.rigmate, state.job is None
        choice = layout.column()
        choice.enabled = is_idle
        choice.row().prop(settings, "batch_rigs", expand=True)
        if settings.batch_rigs == "COLLECTION":
            choice.prop(settings, "batch_collection", text="")
        try:
            rigs = rigs_in_panel(context)
        except RigmateError as error:
            rigs = []
            draw_text(layout, context, str(error), "INFO")
        if rigs:
            manager, rows = context.window_manager, min(len(rigs), 6)
            layout.template_list(
                RIGMATE_UL_rigs.__name__, "", bpy.data, "objects", manager, "rigmate_batch_row", rows=max(rows, 2)
            )
            chosen = bpy.data.objects[manager.rigmate_batch_row : manager.rigmate_batch_row + 1]
            _draw_rig(layout.box(), context, chosen[0] if chosen and chosen[0] in rigs else rigs[0])
        _draw_buttons(layout.column(align=True), sum(not reason_to_skip(rig) for rig in rigs))


def _draw_rig(layout: UILayout, context: Context, rig: Object) -> None:
    layout.label(text=rig.name, icon="ARMATURE_DATA", translate=False)
    if reason := reason_to_skip(rig):
        draw_text(layout, context, f"{reason} It is skipped.", "INFO")
        return
    fields = layout.column(align=True)
    fields.enabled = state.job is None
    for switch, name in (("rigmate_use_seconds", "rigmate_seconds"), ("rigmate_use_seed", "rigmate_seed")):
        row = fields.row(align=True)
        row.prop(rig, switch)
        value = row.row(align=True)
        value.active = getattr(rig, switch)
        value.prop(rig, name, text="")
    if result := _result_of(rig):
        draw_text(layout, context, *_told(result))
        for warning in result.warnings:
            draw_text(layout, context, warning, "ERROR")


def _draw_buttons(layout: UILayout, count: int) -> None:
    row = layout.row()
    row.scale_y, row.enabled = 1.4, count > 0
    text = f"Animate {count} {'Rig' if count == 1 else 'Rigs'}" if count else "Animate"
    row.operator(RIGMATE_OT_batch.bl_idname, text=text, icon="COMMUNITY")
    if state.batch and not state.job and (unfinished := len(state.batch.having(*UNFINISHED))):
        layout.operator(RIGMATE_OT_batch.bl_idname, text=f"Retry {unfinished}", icon="FILE_REFRESH").retry = True


def _told(result: Item) -> tuple[str, str]:
    """Text and icon."""
    if result.status is not Status.PENDING:
        return result.message, ICONS[result.status]
    if not result.is_answered:
        return "Waiting for its motion.", "SORTTIME"
    return (str(result.refusal), ICONS[Status.FAILED]) if result.refusal else ("Ready to be keyed.", "KEYFRAME")


def _icon_of(result: Item) -> str:
    return "ERROR" if result.status is Status.KEYED and result.warnings else _told(result)[1]


def _result_of(rig: Object) -> Item | None:
    results = state.batch.standing_results if state.batch else ()
    return next((item for item in results if item.rig_uid == rig.session_uid), None)


def _rigs_or_none(context: Context) -> list[Object]:
    try:
        return rigs_in_panel(context)
    except RigmateError:
        return []


CLASSES = (RIGMATE_OT_batch, RIGMATE_UL_rigs, RIGMATE_PT_batch)
