"""Which keys the animator has selected, as their editors show it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Context, FCurve, Object

from ..curves.data_paths import bone_named_in
from ..curves.keys import GENERATED, distinct, read_field
from ..errors import RigmateError
from ..rig.actions import active_curves
from ..rig.selection import animatable_rig, selected_bones
from .widgets import redraw_sidebars


def chosen_frames(curves: Iterable[FCurve]) -> list[float]:
    """The first and last selected keys, and those between that are poses.

    A generated key is one if it was picked out. If it was swept up with its neighbours, it is there to be replaced.
    """
    ends, poses = [], []
    for curve in curves:
        is_selected = read_field(curve, "select_control_point")
        if is_selected.any():
            frames, padded = read_field(curve, "co")[:, 0].astype(float), np.pad(is_selected, 1)
            is_swept = (read_field(curve, "type") == GENERATED) & (padded[:-2] | padded[2:])
            ends += frames[is_selected][[0, -1]].tolist()
            poses.append(frames[is_selected & ~is_swept])
    return distinct(np.concatenate([[min(ends), max(ends)], *poses])) if ends else []


EDITORS = ("DOPESHEET_EDITOR", "GRAPH_EDITOR")
WATCH_SECONDS = 0.25
IDLE_SHARE = 20  # a long action is looked at less often


def shown_curves(context: Context, rig: Object) -> list[FCurve]:
    """Keys stay selected on bones that are not, where Only Show Selected hides them from the animator."""
    curves = active_curves(rig)
    if not _shows_only_selected(context):
        return curves
    names = {"", *(bone.name for bone in selected_bones(rig))}  # the object's own curves name no bone
    return [curve for curve in curves if bone_named_in(curve.data_path) in names] if len(names) > 1 else curves


def selected_frames(context: Context, rig: Object) -> list[float]:
    return chosen_frames(shown_curves(context, rig))


def _shows_only_selected(context: Context) -> bool:
    windows = () if bpy.app.background else context.window_manager.windows
    spaces = [area.spaces.active for window in windows for area in window.screen.areas if area.type in EDITORS]
    filters = [
        context.scene.show_keys_from_selected_only if each.mode == "TIMELINE" else each.dopesheet.show_only_selected
        for each in spaces
    ]
    return bool(filters) and all(filters)


@dataclass
class _Seen:
    frames: list[float]
    rig: int = 0
    pause: float = WATCH_SECONDS


_seen = _Seen([])


def frames_to_draw(context: Context, rig: Object) -> list[float]:
    """Selecting keys does not redraw the sidebar, so a timer looks at them, and drawing only reads what it saw."""
    is_watching = bpy.app.timers.is_registered(watch_selection)
    if not is_watching or _seen.rig != rig.session_uid:
        _look(context, rig)
    if not is_watching:
        bpy.app.timers.register(watch_selection, first_interval=_seen.pause)
    return _seen.frames


def watch_selection() -> float | None:
    """A timer that ends with the first change. The panel starts it again, if it is still open."""
    before = _seen.frames
    try:
        _look(bpy.context, animatable_rig(bpy.context.view_layer.objects.active))
    except RigmateError:
        return None
    if _seen.frames == before:
        return _seen.pause
    redraw_sidebars()
    return None


def _look(context: Context, rig: Object) -> None:
    start = time.perf_counter()
    _seen.frames, _seen.rig = selected_frames(context, rig), rig.session_uid
    _seen.pause = max(WATCH_SECONDS, IDLE_SHARE * (time.perf_counter() - start))
