"""Text of any length in a panel or a dialog."""

import textwrap

from bpy.types import Context, UILayout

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
