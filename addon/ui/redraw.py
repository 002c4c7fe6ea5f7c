"""Blender redraws on input only, so news from a worker thread has to ask for it."""

import bpy

from ..state import state

TICK_SECONDS = 0.1


def redraw_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()


def redraw_after_health_check() -> float | None:
    """A timer that ends with the check."""
    if state.server.is_checking:
        return TICK_SECONDS
    redraw_sidebars()
    return None
