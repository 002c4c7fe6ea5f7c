"""What the panel would show. Without a window Blender draws nothing, so a stand-in notes what it is asked to."""

import time
from types import SimpleNamespace

import bpy
from bl_ext.user_default.rigmate.state import state
from bl_ext.user_default.rigmate.ui.connection import server_address


class Layout:
    """It takes only the arguments and icons that Blender's does."""

    def __init__(self):
        self.texts, self.buttons = [], {}

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def draw(*arguments, **options):
            assert set(options) <= set(parameters.keys())
            assert "icon" not in options or options["icon"] in parameters["icon"].enum_items
            self.texts += filter(None, [options.get("text")])
            if name == "operator":
                return self.buttons.setdefault(options.get("text", ""), SimpleNamespace(operator=arguments[0]))
            return self

        return draw

    @property
    def text(self):
        return " ".join(self.texts)


def drawing_context():
    context = SimpleNamespace(**bpy.context.copy())
    context.region = SimpleNamespace(width=300)
    context.preferences = SimpleNamespace(addons=context.preferences.addons, system=SimpleNamespace(ui_scale=1))
    return context


def drawn(name):
    """A registered panel or menu."""
    layout = Layout()
    getattr(bpy.types, name).draw(SimpleNamespace(layout=layout), drawing_context())
    return layout


def panel_text(after_downloads=True):
    """Once the server has answered a new check."""
    while True:
        state.server._start_check(server_address(bpy.context), after=state.server._check)
        while state.server.is_checking:
            time.sleep(0.01)
        if not (after_downloads and state.server.is_installing):
            return drawn("RIGMATE_PT_main").text
        time.sleep(0.05)


def menu_items():
    panel_text()
    return {text: (each.operator, each.model) for text, each in drawn("RIGMATE_MT_models").buttons.items()}
