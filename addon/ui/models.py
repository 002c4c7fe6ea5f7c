# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Model menu and its operators. None waits for the server: the panel shows its last answer."""

from collections.abc import Callable
from contextlib import suppress

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Menu, Operator, UILayout

from ..client.http import Client
from ..client.jobs import change_model
from ..client.models import Model
from ..errors import RigmateError, ServerError
from ..generate.provenance import read_credits, read_examples
from ..rig.actions import active_owner, slot_number
from ..rig.selection import animatable_rig
from ..state import state
from .connection import manager, server_address
from .reports import refuse
from .widgets import DIALOG_WIDTH, draw_in_dialog, draw_text, redraw_sidebars

NOT_REMEMBERED = {"options": {"SKIP_SAVE", "HIDDEN"}}
MOST_EXAMPLES_SHOWN = 4


def _listed(name: str) -> Model | None:
    catalogue = state.server.catalogue
    return catalogue.find(name) if catalogue else None


def _choose(context: Context, name: str) -> None:
    context.scene.rigmate.model = name
    state.server.forget_refusal()
    if (model := _listed(name)) and model.is_installed and not state.job:
        with suppress(ServerError):  # only a head start, while the animator types; a clip reports what is wrong
            change_model(server_address(context), Client.load, model.name)
    redraw_sidebars()


def _ask_server(operator: Operator, context: Context, change: Callable[[Client, str], object]) -> set[str]:
    try:
        address = server_address(context)
    except ServerError as error:
        return refuse(operator, str(error))
    if change is Client.start_download and address.provider and not bpy.app.online_access:
        return refuse(operator, "To download a model, Allow Online Access in Preferences > System > Network.")
    if (
        (state.job or state.server.is_installing)
        and address.provider
        and manager().server.would_restart(bpy.app.online_access)
    ):
        return refuse(operator, "Online Access has changed, so the server has to restart. Wait for its work first.")
    state.server.follow(address, change_model(address, change, operator.model))
    redraw_sidebars()
    return {"FINISHED"}


class RIGMATE_OT_choose_model(Operator):
    """Make this scene's motion with this model"""

    bl_idname = "rigmate.choose_model"
    bl_label = "Choose Model"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    model: StringProperty(name="Model", **NOT_REMEMBERED)

    def execute(self, context: Context) -> set[str]:
        _choose(context, self.model)
        return {"FINISHED"}


class RIGMATE_OT_download_model(Operator):
    """Show this model's licence and size. If you agree, the server downloads it and this scene uses it"""

    bl_idname = "rigmate.download_model"
    bl_label = "Download Model"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    model: StringProperty(name="Model", **NOT_REMEMBERED)
    accept_licence: BoolProperty(name="Accept Licence", **NOT_REMEMBERED)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if (model := _listed(self.model)) is None:
            return refuse(self, f"The server does not offer '{self.model}'.")
        self._offer, self.accept_licence = model, True  # only the dialog's button leads on to `execute`
        return context.window_manager.invoke_props_dialog(
            self, width=DIALOG_WIDTH, title=f"Download {model.title}", confirm_text="Agree and Download"
        )

    def draw(self, context: Context) -> None:
        size = f"{self._offer.megabytes:,} MB to download. Its first use also fetches a text encoder of about 1 GB."
        for text, icon in ((self._offer.licence, "ERROR"), (size, "IMPORT")):
            draw_in_dialog(self.layout, text, icon)

    def execute(self, context: Context) -> set[str]:
        if not self.accept_licence:
            licence = model.licence if (model := _listed(self.model)) else ""
            return refuse(self, f"Nothing was downloaded. To agree to the licence, pass accept_licence. {licence}")
        if "FINISHED" in (result := _ask_server(self, context, Client.start_download)):
            context.scene.rigmate.model = self.model
        return result


class RIGMATE_OT_cancel_download(Operator):
    """Stop the download. What has arrived is kept, and the next try goes on from there"""

    bl_idname = "rigmate.cancel_download"
    bl_label = "Cancel Download"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    model: StringProperty(name="Model", **NOT_REMEMBERED)

    def execute(self, context: Context) -> set[str]:
        return _ask_server(self, context, Client.stop_download)


class RIGMATE_OT_stop_learning(Operator):
    """Stop learning. Nothing of it is kept"""

    bl_idname = "rigmate.stop_learning"
    bl_label = "Stop Learning"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    model: StringProperty(name="Model", **NOT_REMEMBERED)

    def execute(self, context: Context) -> set[str]:
        return _ask_server(self, context, Client.stop_learning)


class RIGMATE_OT_remove_model(Operator):
    """Delete this model from the server's disk. The motion that it made stays"""

    bl_idname = "rigmate.remove_model"
    bl_label = "Remove Model"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    model: StringProperty(name="Model", **NOT_REMEMBERED)

    def invoke(self, context: Context, event: Event) -> set[str]:
        title = model.title if (model := _listed(self.model)) else self.model
        message = "Its files are deleted from the server's disk. Undo does not bring them back."
        return context.window_manager.invoke_confirm(
            self, event, title=f"Remove {title}?", message=message, confirm_text="Remove", icon="WARNING"
        )

    def execute(self, context: Context) -> set[str]:
        result = _ask_server(self, context, Client.remove)
        if "FINISHED" in result and context.scene.rigmate.model == self.model:
            context.scene.rigmate.model = ""
        return result


SERVERS_OWN = "Server's Own"


class RIGMATE_MT_models(Menu):
    """The model that makes this scene's motion"""

    bl_label = "Model"

    def draw(self, context: Context) -> None:
        layout, catalogue, chosen = self.layout, state.server.catalogue, context.scene.rigmate.model
        layout.operator_context = "INVOKE_DEFAULT"  # a menu would skip the dialogs

        def draw_choice(name: str, text: str, is_chosen: bool) -> None:
            icon = "RADIOBUT_ON" if is_chosen else "RADIOBUT_OFF"
            layout.operator(RIGMATE_OT_choose_model.bl_idname, text=text, icon=icon).model = name

        if catalogue is None:
            draw_choice("", SERVERS_OWN, not chosen)
            layout.label(text="The others are listed once the server answers", icon="UNLINKED")
            return
        draw_choice("", f"{SERVERS_OWN}: {_label(catalogue.own)}", chosen in ("", catalogue.own.name))
        for model in catalogue.others:
            if model.is_installed or model.is_downloading or model.learning:
                draw_choice(model.name, _label(model), chosen == model.name)
            else:
                text = f"{_label(model)}, {model.megabytes:,} MB..."
                layout.operator(RIGMATE_OT_download_model.bl_idname, text=text, icon="IMPORT").model = model.name
        if removable := [model for model in catalogue.models if model.is_removable]:
            layout.separator()
        for model in removable:
            text = f"Remove {'' if model.is_installed else 'the Unfinished '}{model.title}..."
            layout.operator(RIGMATE_OT_remove_model.bl_idname, text=text, icon="TRASH").model = model.name


def draw_model_choice(layout: UILayout, context: Context) -> None:
    catalogue, name = state.server.catalogue, context.scene.rigmate.model
    chosen = catalogue.find(name) if catalogue else None
    row = layout.row()
    row.enabled = state.job is None
    row.menu(RIGMATE_MT_models.__name__, text=f"Model: {chosen.title if chosen else name or SERVERS_OWN}")
    if chosen and chosen.is_non_commercial:
        draw_text(layout, context, "For non-commercial use only", "INFO")
    if catalogue and (obstacle := catalogue.obstacle_to_using(name)):
        draw_text(layout, context, obstacle, "ERROR")
    for model in catalogue.models if catalogue else ():
        _draw_download(layout, context, model, model is chosen)
        _draw_learning(layout, context, model)
    if refusal := state.server.refusal:
        draw_text(layout.box(), context, refusal, "CANCEL")


def draw_credits(layout: UILayout, context: Context) -> None:
    try:
        rig = animatable_rig(context.active_object)
        models = read_credits(rig.animation_data.action, slot_number(rig)) if active_owner(rig) else []
    except RigmateError:
        return
    if models:
        names = ", ".join(_marked(*credit) for credit in models)
        icon = "ERROR" if any(credit.non_commercial for credit in models) else "ACTION"
        draw_text(layout, context, f"This action was made with {names}", icon)


def draw_examples(layout: UILayout, context: Context) -> None:
    """Those of the action that the rig plays, greyed: they ask nothing of the animator."""
    try:
        rig = animatable_rig(context.active_object)
        names = read_examples(rig.animation_data.action, slot_number(rig)) if active_owner(rig) else []
    except RigmateError:
        return
    if not names:
        return
    column = layout.column(align=True)
    column.active = False
    draw_text(column, context, "This action drew on:", "ASSET_MANAGER")
    for name in names[:MOST_EXAMPLES_SHOWN]:
        draw_text(column, context, name, "DOT")
    if hidden := names[MOST_EXAMPLES_SHOWN:]:
        draw_text(column, context, f"and {len(hidden)} more", "BLANK1")


def _draw_download(layout: UILayout, context: Context, model: Model, is_chosen: bool) -> None:
    if model.download is None:
        return
    if model.download.error is None:
        row = layout.row(align=True)
        row.progress(factor=model.download.progress, text=f"{model.title}: {model.download.progress:.0%}")
        row.operator(RIGMATE_OT_cancel_download.bl_idname, text="", icon="X").model = model.name
    elif is_chosen:
        draw_text(layout.box(), context, model.download.error, "CANCEL")


def _draw_learning(layout: UILayout, context: Context, model: Model) -> None:
    if model.learning is None:
        return
    row = layout.row(align=True)
    if model.learning.error:
        draw_text(row.box(), context, f"{model.title} was not learned. {model.learning.error}", "CANCEL")
    else:
        row.progress(factor=model.learning.progress, text=f"Learning {model.title}: {model.learning.progress:.0%}")
    row.operator(RIGMATE_OT_stop_learning.bl_idname, text="", icon="X").model = model.name


def _label(model: Model) -> str:
    return _marked(model.title, model.is_non_commercial)


def _marked(title: str, is_non_commercial: bool) -> str:
    return f"{title} (non-commercial)" if is_non_commercial else title


CLASSES = (
    RIGMATE_OT_choose_model,
    RIGMATE_OT_download_model,
    RIGMATE_OT_cancel_download,
    RIGMATE_OT_stop_learning,
    RIGMATE_OT_remove_model,
    RIGMATE_MT_models,
)
