"""Blender redraws on input only, so news from a worker thread has to ask for it."""

import bpy

from ..state import PROGRESS_LIFETIME_SECONDS, state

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
