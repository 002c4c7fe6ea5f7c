"""The steps that `shot.py` has Blender take."""

import os
from math import radians
from pathlib import Path

import bpy
from bpy.types import Object
from mathutils import Euler

from ..blender_process import install_extension
from .screenshot_steps import Steps, area_of, arrange_window, capture, open_only, run, scene, settings, start, state
from .shot_scene import add_chair, add_character, add_ground, add_lamp

__all__ = ["start", "tour"]

SEQUENCE = (("walks forward", 4.0), ("sits down", 2.5), ("waves while seated", 3.0), ("stands up", 2.5))
LOOK = (150, 225)
SHOWN = (1, 34, 46, 58, 100, 128, 160, 190, 205, 245, 262, 289)
CELL = (250, 300)


def tour(archive: Path) -> Steps:
    os.environ["RIGMATE_ENVIRONMENTS"] = str(archive.parent)  # so that an earlier Set Up is not found
    install_extension(archive)
    yield from arrange_window()
    direct(rig := add_character())
    open_only("Directing")
    yield from run(bpy.ops.rigmate.generate)
    assert [notice.text.startswith("Keyed") for notice in state().notices] == [True], state().notices

    timeline = area_of("DOPESHEET_EDITOR")
    scene().show_keys_from_selected_only = timeline.spaces.active.dopesheet.show_only_selected = False
    with bpy.context.temp_override(area=timeline, region=timeline.regions[-1]):
        bpy.ops.action.view_all()
    scene().frame_set(190)
    state().notices = []  # or the panel would not fit
    aim_view((0, -2.0, 1.2), 5.6)
    yield from capture(archive.parent, "directing", scale=0.8)

    scene().render.resolution_x, scene().render.resolution_y = CELL
    view = area_of("VIEW_3D").spaces.active
    view.overlay.show_overlays, view.lens = False, 100
    for frame in SHOWN:
        scene().frame_set(frame)
        x, y, _ = rig.pose.bones["DEF-spine"].head
        aim_view((x, y - 0.3, 1.3), 4.6)
        scene().render.filepath = str(archive.parent / "frames" / f"{frame:04}.png")
        yield 0.1
        bpy.ops.render.opengl(write_still=True)


def direct(rig: Object) -> None:
    """Fills in the panel, with its own buttons where it has them."""
    for prompt, seconds in SEQUENCE:
        step = settings().steps.add()
        step.prompt, step.seconds = prompt, seconds
    settings().use_sequence, settings().seat = True, add_chair()
    scene().frame_end = 1 + round(scene().render.fps * sum(seconds for _, seconds in SEQUENCE))
    select_only(rig, *add_ground())
    bpy.ops.rigmate.add_ground()
    select_only(rig, add_lamp())
    bpy.ops.rigmate.add_look(frame_start=LOOK[0], frame_end=LOOK[1])
    select_only(rig)


def select_only(*objects: Object) -> None:
    bpy.ops.object.select_all(action="DESELECT")
    for each in objects:
        each.select_set(True)


def aim_view(centre: tuple[float, float, float], distance: float) -> None:
    view = area_of("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = centre, distance
    view.view_rotation = Euler((radians(78), 0, radians(112))).to_quaternion()
