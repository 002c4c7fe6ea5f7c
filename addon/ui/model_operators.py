# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Choosing, downloading and removing models. None of these waits for the server: the panel shows what came of it."""

from collections.abc import Callable
from contextlib import suppress

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Operator

from ..errors import ServerError
from ..server.client import Client
from ..server.models import Model
from ..server.workers import change_model
from ..state import state
from .connection import manager, server_address
from .redraw import redraw_sidebars
from .text import DIALOG_WIDTH, draw_in_dialog

NOT_REMEMBERED = {"options": {"SKIP_SAVE", "HIDDEN"}}


def _listed(name: str) -> Model | None:
    catalogue = state.server.catalogue
    return catalogue.find(name) if catalogue else None


def _choose(context: Context, name: str) -> None:
    context.scene.rigmate.model = name
    state.server.forget_refusal()
    if (model := _listed(name)) and model.is_installed and not state.generation:
        with suppress(ServerError):  # only a head start, while the animator types; a clip reports what is wrong
            change_model(server_address(context), Client.load, model.name)
    redraw_sidebars()


def _refuse(operator: Operator, text: str) -> set[str]:
    operator.report({"ERROR"}, text)
    return {"CANCELLED"}


def _ask_server(operator: Operator, context: Context, change: Callable[[Client, str], object]) -> set[str]:
    try:
        address = server_address(context)
    except ServerError as error:
        return _refuse(operator, str(error))
    if change is Client.start_download and address.keeper and not bpy.app.online_access:
        return _refuse(operator, "To download a model, Allow Online Access in Preferences > System > Network.")
    if (
        (state.generation or state.server.is_installing)
        and address.keeper
        and manager().server.would_restart(bpy.app.online_access)
    ):
        return _refuse(operator, "Online Access has changed, so the server has to restart. Wait for its work first.")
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
            return _refuse(self, f"The server does not offer '{self.model}'.")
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
            return _refuse(self, f"Nothing was downloaded. To agree to the licence, pass accept_licence. {licence}")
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
