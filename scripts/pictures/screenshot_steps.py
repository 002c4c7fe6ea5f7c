"""The steps that `screenshots.py` has Blender take. A timer invokes the operators as their buttons do."""

import os
import shutil
import socket
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from math import radians
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Area, Object, Panel
from mathutils import Euler

from ..blender_process import install_extension
from ..demo.bodies import HUMAN, QUADRUPED, Body
from ..demo.characters import add_armature, add_skin
from .readme_characters import SPIDER
from .shot_scene import WOOD, add_boxes

Steps = Iterator[float]  # the seconds for which Blender is left to itself after each

ADDON = "bl_ext.user_default.rigmate"
PATIENCE_SECONDS = 600
DRAWING_SECONDS = 2.0
DEFAULT_PORT = 8765

_generations = count()


def start(tour: Callable[[Path], Steps]) -> None:
    """The tour is given the add-on's zip, and leaves its pictures beside that."""
    steps = tour(Path(sys.argv[-1]))

    def step() -> float:
        try:
            window = bpy.context.window_manager.windows[0]
            with bpy.context.temp_override(window=window, area=area_of("VIEW_3D")):
                return next(steps)
        except StopIteration:
            status = 0
        except Exception:
            traceback.print_exc()
            status = 1
        sys.stdout.flush()
        os._exit(status)

    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(step, first_interval=1)


def capture(folder: Path, name: str, scale: float = 1.0) -> Steps:
    """A smaller `scale` of the interface lets a long panel fit."""
    bpy.context.preferences.view.ui_scale = scale
    area_of("VIEW_3D").tag_redraw()
    yield DRAWING_SECONDS
    shutil.copy(folder / "Xvfb_screen0", folder / f"{name}.xwd")


def tour(archive: Path) -> Steps:
    picture = partial(capture, archive.parent)
    os.environ["RIGMATE_ENVIRONMENTS"] = str(archive.parent)  # so that an earlier Set Up is not found
    with no_server():
        install_extension(archive)
        yield from arrange_window()
        add_character(HUMAN, "Hero", 0, 0)
        look_at(0.55, -0.5, distance=4.2)
        yield from until(lambda: state().server.has_failed)
        yield from picture("setup")

    settings().seconds = 2
    show_frames(49)
    bpy.ops.ed.undo_push()

    open_only("Example Prompts")
    yield from until(lambda: state().inspection and state().inspection.understanding.done())
    yield from run(bpy.ops.rigmate.generate)
    assert len(bpy.data.actions) == 1
    scene().frame_set(14)
    yield from picture("generate")

    open_only("Rig")
    state().notices = []  # or the limbs would not fit
    yield from picture("rig", scale=0.8)

    open_only("Edit")
    settings().edit_prompt, settings().edit_part = "waves", "LEFT_ARM"
    yield from picture("edit")

    open_only("Options")
    for prompt in ("walks forward", "jumps", "sits down"):
        settings().steps.add().prompt = prompt
    settings().use_sequence = True
    yield from picture("sequence", scale=0.8)
    settings().use_sequence = False

    open_only()
    scene().frame_set(1)
    settings().seconds = 60
    bpy.ops.rigmate.generate("INVOKE_DEFAULT", True)
    yield from until(lambda: state().job.progress.share > 0.05)
    yield from picture("cancel")
    bpy.ops.rigmate.cancel()
    yield 0.5
    assert state().job is None and len(bpy.data.actions) == 1

    open_only("Takes")
    settings().prompt, settings().seconds, settings().takes = "dances", 2, 3
    yield from run(bpy.ops.rigmate.generate)
    bpy.ops.rigmate.flip_take("INVOKE_DEFAULT", True)
    assert len(bpy.data.actions) == 4 and settings().shown_take == 2
    scene().frame_set(20)
    yield from picture("takes")

    open_only("Learn")
    for action in bpy.data.actions[:3]:
        action.rigmate_learn = True
    yield from picture("learn", scale=0.8)

    open_only("Captions")
    names = {action: action.name for action in bpy.data.actions}
    for number, action in enumerate(names, 1):
        action.name = f"Take {number:03}"
    yield from run(bpy.ops.rigmate.suggest_captions)
    yield from picture("captions", scale=0.8)
    for action, name in names.items():
        action.name = name

    open_only("In-between")
    settings().shown_take, settings().prompt, settings().takes = 0, "walks forward", 1
    settings().inbetween_prompt = "walks forward"
    keep_only_keys_on(1, 25, 73)
    show_frames(73)
    yield DRAWING_SECONDS  # for the panel to list the gaps
    bpy.context.window_manager.rigmate_gap_rows[1].prompt = "jumps"
    yield from run(bpy.ops.rigmate.inbetween)
    assert state().notices[0].text.startswith("In-betweened")
    scene().frame_set(50)
    yield from picture("inbetween")

    open_only("Transfer")
    scene().frame_set(1)
    scene().rigmate_transfer.source, scene().frame_end = bpy.context.active_object, 25
    add_character(QUADRUPED, "Dog", -1.1, -0.6)
    yield from run(bpy.ops.rigmate.match_bones)
    yield from run(bpy.ops.rigmate.transfer)
    assert state().notices[0].text.startswith("Keyed") and bpy.context.active_object.rigmate_bone_map
    scene().frame_set(8)
    look_at(0.55, -0.5, distance=5.5)
    yield from picture("transfer", scale=0.8)

    open_only("Directing")
    set_up_reach()
    yield from run(bpy.ops.rigmate.generate)
    assert [notice.text.startswith("Keyed") for notice in state().notices] == [True], state().notices
    scene().frame_set(40)
    yield from picture("pin", scale=0.8)

    open_only("Batch")
    set_up_crowd()
    yield from run(bpy.ops.rigmate.batch)
    assert len(bpy.data.actions) == 4
    scene().frame_set(10)
    yield from picture("batch")
    bpy.ops.ed.undo()
    yield from picture("undo")
    assert len(bpy.data.objects) == 10 and not bpy.data.actions


@contextmanager
def no_server() -> Iterator[None]:
    """Hide the tour's server, as on a first start. The default port is reserved, so that no other server answers."""
    address = os.environ.pop("RIGMATE_SERVER")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", DEFAULT_PORT))
        yield
    os.environ["RIGMATE_SERVER"] = address


def state() -> Any:
    return sys.modules[f"{ADDON}.state"].state


def scene() -> Any:
    """Looked up each time, since undo replaces it."""
    return bpy.context.scene


def settings() -> Any:
    return scene().rigmate


def area_of(kind: str) -> Area:
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == kind)


def until(condition: Callable[[], object]) -> Steps:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        yield 0.2


def run(operator: Callable[..., set[str]]) -> Steps:
    assert operator("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}, state().notices
    yield from until(lambda: state().job is None)


def arrange_window() -> Steps:
    bpy.data.batch_remove(list(bpy.data.objects))
    for kind in ("OUTLINER", "PROPERTIES", "DOPESHEET_EDITOR"):
        with bpy.context.temp_override(area=area_of(kind)):
            bpy.ops.screen.area_close()
        yield 0.5
    bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.12)  # a timeline that is tall enough to show keys
    yield 0.5
    min(bpy.context.screen.areas, key=lambda area: area.y).ui_type = "TIMELINE"
    view = area_of("VIEW_3D").spaces.active
    view.show_region_ui = True
    view.show_region_toolbar = view.show_region_tool_header = view.show_gizmo = view.overlay.show_cursor = False
    view.overlay.show_text = view.overlay.show_bones = False
    yield DRAWING_SECONDS  # the tabs exist only once the sidebar has been drawn
    next(region for region in area_of("VIEW_3D").regions if region.type == "UI").active_panel_category = "Rigmate"


def show_frames(last: int) -> None:
    """Ends the scene there, and fits the timeline to it."""
    timeline, scene().frame_end = area_of("DOPESHEET_EDITOR"), last
    scene().show_keys_from_selected_only = timeline.spaces.active.dopesheet.show_only_selected = False
    with bpy.context.temp_override(area=timeline, region=timeline.regions[-1]):
        bpy.ops.anim.scene_range_frame()


def open_only(*labels: str) -> None:
    """Python cannot open a panel, but Blender takes one with a new name for a new one."""
    parent = bpy.types.RIGMATE_PT_main.__name__
    panels = [each for each in Panel.__subclasses__() if getattr(each, "bl_parent_id", "") == parent]
    for panel in sorted(panels, key=lambda each: each.bl_order):
        bpy.utils.unregister_class(panel)
        panel.bl_idname = f"{panel.__name__}_{next(_generations)}"
        panel.bl_options = set() if panel.bl_label in labels else {"DEFAULT_CLOSED"}
        bpy.utils.register_class(panel)
    area_of("VIEW_3D").tag_redraw()


def look_at(x: float, y: float, distance: float) -> None:
    view = area_of("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = (x, y, 0.85), distance
    view.view_rotation = Euler((radians(78), 0, radians(35))).to_quaternion()


def add_character(body: Body, name: str, x: float, y: float) -> Object:
    rig = add_armature(body)
    rig.name, rig.location = name, (x, y, 0)
    add_skin(body, rig)
    rig.select_set(True)
    return rig


def keep_only_keys_on(*frames: int) -> None:
    """Makes a blocking of the active action, and selects its keys."""
    for curve in sys.modules[f"{ADDON}.rig.actions"].active_curves(bpy.context.active_object):
        values, keys = [curve.evaluate(frame) for frame in frames], curve.keyframe_points
        keys.clear()
        for frame, value in zip(frames, values, strict=True):
            keys.insert(frame, value).select_control_point = True
    bpy.context.active_object.select_set(True)


def set_up_reach() -> None:
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    scene().frame_set(1)
    scene().frame_end, settings().prompt = 49, "stands idle"
    add_boxes("Table", WOOD, ((-0.5, -0.3, -0.04), (0.5, 0.3, 0)), ((-0.04, -0.04, -0.85), (0.04, 0.04, 0)))
    bpy.data.objects["Table"].location = 0.2, -0.7, 0.85
    add_character(HUMAN, "Hero", 0, 0)
    bpy.ops.rigmate.add_pin(bone="hand.L", target="Table", location=(0.05, 0.15, 0.09), frame_start=25, frame_end=49)
    look_at(0.45, -0.2, distance=4.2)


def set_up_crowd() -> None:
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    scene().frame_set(1)
    scene().frame_end, settings().prompt = 49, "walks forward"
    add_character(QUADRUPED, "Dog", 0.3, -1.2).rigmate_prompt = "runs"
    add_character(SPIDER, "Spider", 1.5, -1.5).scale.z = 0  # to show a failure
    add_character(HUMAN, "Guard", -2.6, 1)
    add_character(HUMAN, "Guard.001", -1.2, 1.4)
    add_character(HUMAN, "Host", 1.2, 0.2).rigmate_prompt = "waves"
    settings().batch_rigs = "SCENE"
    look_at(1.4, -0.2, distance=7.5)
    bpy.ops.ed.undo_push()
