"""The Model menu, and what the panel says about models. It draws the server's last answer, and asks nothing."""

from bpy.types import Context, Menu, UILayout

from ..errors import RigmateError
from ..rig.actions import active_owner, slot_number
from ..rig.selection import animatable_rig
from ..server.models import Model
from ..state import state
from ..takes.credits import read_credits
from .model_operators import (
    RIGMATE_OT_cancel_download,
    RIGMATE_OT_choose_model,
    RIGMATE_OT_download_model,
    RIGMATE_OT_remove_model,
    RIGMATE_OT_stop_learning,
)
from .text import draw_text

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
    row.enabled = state.generation is None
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
