"""What the panels share: wrapped text, the sub-panels' base, and redrawing."""

import textwrap

import bpy
from bpy.types import Context, UILayout

from ..state import PROGRESS_LIFETIME_SECONDS, state

CHARACTER_WIDTH = 6.2  # pixels, on average, at a resolution scale of 1
TEXT_MARGINS = 80  # the tabs, the padding and an icon
DIALOG_WIDTH = 460
DIALOG_MARGINS = 50


def draw_text(layout: UILayout, context: Context, text: str, icon: str, most_lines: int | None = None) -> None:
    width = context.region.width / context.preferences.system.ui_scale - TEXT_MARGINS
    _draw_wrapped(layout, text, icon, width, most_lines)


def draw_in_dialog(layout: UILayout, text: str, icon: str) -> None:
    _draw_wrapped(layout, text, icon, DIALOG_WIDTH - DIALOG_MARGINS)


def _draw_wrapped(layout: UILayout, text: str, icon: str, width: float, most_lines: int | None = None) -> None:
    """Labels do not wrap: Blender cuts the middle out of a long one."""
    column = layout.column(align=True)
    column.scale_y = 0.85
    characters = max(10, int(width / CHARACTER_WIDTH))
    lines = textwrap.wrap(text, characters, max_lines=most_lines, placeholder="...", break_on_hyphens=False)
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number else icon)


class SubPanel:
    """Mixed into a `Panel`. Closed at first, so that the tab starts with no more than a prompt and a button."""

    bl_parent_id = "RIGMATE_PT_main"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


TICK_SECONDS = 0.1


def redraw_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()


def redraw_on_news() -> None:
    """Each redraw calls this again, so a download is followed for as long as the panel is open."""
    awaits_news = state.server.is_checking or state.server.is_installing
    if awaits_news and not bpy.app.timers.is_registered(redraw_after_check):
        delay = 0 if state.server.is_checking else PROGRESS_LIFETIME_SECONDS
        bpy.app.timers.register(redraw_after_check, first_interval=delay)


def redraw_after_check() -> float | None:
    """A timer that ends with the check."""
    if state.server.is_checking:
        return TICK_SECONDS
    redraw_sidebars()
    return None
