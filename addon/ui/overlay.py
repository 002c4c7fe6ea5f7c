"""Draws the reading over the rig, in each viewport whose Rig panel shows it."""

from typing import Any

import bpy
import gpu
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Area, Context, SpaceView3D, WindowManager
from gpu_extras.batch import batch_for_shader

from ..arrays import Floats, length, transform
from ..generate.figure import Stroke, trace_reading
from ..rig.rest import read_matrices
from ..rig.selection import active_rig
from ..state import state

TAB = "Rigmate"
DOT_SIZE = 2.0  # of the line's width

# Blender does not say whether a panel is open, so the panels tell as they are drawn. Areas go by their addresses.
_showing: set[int] = set()
_showed: set[int] = set()  # when the viewports were last asked to redraw
_handlers: list[Any] = []


def show_in(area: Area | None) -> None:
    if area:
        _showing.add(area.as_pointer())
        _watch()


def hide_in(area: Area | None) -> None:
    if area and area.as_pointer() in _showing:
        _showing.remove(area.as_pointer())
        _watch()


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in (each for each in window.screen.areas if each.as_pointer() in _showing | _showed):
            for region in (each for each in area.regions if each.type == "WINDOW"):
                region.tag_redraw()


def list_strokes(context: Context) -> tuple[list[Stroke], Floats]:
    """For the active rig as it is posed now, with the matrix that takes them into the world. None until it is read."""
    rig, inspection = active_rig(context), state.inspection
    if not (rig and rig.mode != "EDIT" and inspection and inspection.is_answered and inspection.is_about(rig)):
        return [], np.eye(4)
    snapshot = inspection.snapshot
    body, placement = snapshot.body, snapshot.placement
    changes = (read_matrices(rig.pose.bones, "matrix") @ snapshot.rest.inverses)[body.bones]
    pivots, tips = (transform(placement.to_server, points) for points in (body.pivots, body.tips))
    strokes = trace_reading(inspection.understanding.result(), pivots, tips, placement.changes_for_server(changes))
    return strokes, np.array(rig.matrix_world) @ placement.to_armature  # the object may have moved since


def _watch() -> None:
    """A viewport cannot be asked to redraw while its sidebar is being drawn."""
    if not bpy.app.timers.is_registered(_redraw_if_changed):
        bpy.app.timers.register(_redraw_if_changed)


def _redraw_if_changed() -> None:
    if _showing != _showed:
        redraw()
        _showed.clear()
        _showed.update(_showing)


def _is_wanted(context: Context) -> bool:
    area, view = context.area, context.space_data
    if not (context.window_manager.rigmate_show_reading and area.as_pointer() in _showing):
        return False
    is_on_our_tab = any(each.type == "UI" and each.active_panel_category == TAB for each in area.regions)
    return is_on_our_tab and view.show_region_ui and view.overlay.show_overlays


def _draw() -> None:
    context = bpy.context
    if not _is_wanted(context):
        return
    strokes, to_world = list_strokes(context)
    shader, scale = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR"), context.preferences.system.ui_scale
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    gpu.state.blend_set("ALPHA")
    for stroke in strokes:
        shader.uniform_float("color", [*(channel / 255 for channel in bytes.fromhex(stroke.colour[1:])), 1.0])
        width = scale * stroke.width
        dots = _as_squares(context, transform(to_world, stroke.dots), DOT_SIZE * width)
        for lines, pixels in ((transform(to_world, stroke.lines), width), (dots, DOT_SIZE * width)):
            if len(lines):
                shader.uniform_float("lineWidth", pixels)
                batch_for_shader(shader, "LINES", {"pos": lines.reshape(-1, 3).tolist()}).draw(shader)
    gpu.state.blend_set("NONE")


def _as_squares(context: Context, dots: Floats, pixels: float) -> Floats:
    """Lines that are as long on the screen as they are wide. The size of points is not heeded on every system."""
    projection = np.array(context.region_data.perspective_matrix)
    across, depths = projection[0, :3], dots @ projection[3, :3] + projection[3, 3]
    half = depths[:, None] * across / length(across) ** 2 * pixels / context.region.width
    return np.stack([dots - half, dots + half], axis=1)


def register() -> None:
    WindowManager.rigmate_show_reading = BoolProperty(
        name="Show in Viewport",
        description="While this panel is open, draw the limbs, the floor, the facing and the doubts over the rig",
        default=True,
        update=lambda _manager, _context: redraw(),
    )
    _handlers.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    if bpy.app.timers.is_registered(_redraw_if_changed):
        bpy.app.timers.unregister(_redraw_if_changed)
    redraw()
    _showing.clear()
    _showed.clear()
    del WindowManager.rigmate_show_reading
