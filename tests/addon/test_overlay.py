"""What the viewport draws of the reading. The drawing itself needs a window; the screenshot script covers it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rigmate.anatomy.diagram import COLOURS

STROKES = """
    bpy.context.view_layer.update()
    figure, (strokes, to_world) = addon.generate.figure, addon.ui.overlay.list_strokes(bpy.context)
    [(each.colour, each.width, addon.arrays.transform(to_world, each.lines)) for each in strokes]
"""


def lines(blender, colour, width="THICK"):
    """(N, 2, 3) in Blender's world."""
    strokes = blender(STROKES)
    wanted = [COLOURS.get(colour) or blender(f"figure.{colour}"), blender(f"figure.{width}")]
    return np.reshape([line for *style, own in strokes if style == wanted for line in own], (-1, 2, 3))


def is_among(point, points):
    return np.linalg.norm(np.reshape(points, (-1, 3)) - point, axis=1).min() < 1e-4


def test_its_colours_are_those_of_the_command_line(blender):
    assert blender("addon.generate.figure.COLOURS") == COLOURS


def test_limbs_follow_the_pose_and_the_object_with_the_floor_and_the_facing_under_them(blender):
    blender("rig = add_rig(); inspected(); move(rig, 'thigh.L', (0, 0, 0), 0.5)")
    blender("rig.location, rig.rotation_euler.z = (3, 0, 2), np.pi / 2")
    legs = lines(blender, "leg")
    knee, elbow = (blender(f"rig.matrix_world @ rig.pose.bones['{name}'].head") for name in ("shin.L", "forearm.R"))
    assert is_among(knee, legs) and not is_among(elbow, legs) and is_among(elbow, lines(blender, "arm"))
    assert_allclose(lines(blender, "FLOOR", "THIN")[..., 2], 2, atol=0.05)
    start, end = lines(blender, "FLOOR")[0]
    assert_allclose(start[:2], [3, 0], atol=0.05)
    assert_allclose((end - start) / np.linalg.norm(end - start), [1, 0, 0], atol=0.01)


def test_doubtful_bones_are_marked(blender):
    blender("rig = add_six_armed_rig(); names = {inspected().name_of(j) for d in inspected().doubts for j in d.joints}")
    marked, heads = lines(blender, "DOUBT", "HALO"), blender("[rig.pose.bones[name].head for name in names]")
    assert len(marked) == len(heads) > 0 and all(is_among(head, marked[:, 0]) for head in heads)


def test_a_rig_that_lies_at_rest_is_also_drawn_standing(blender):
    blender("rig = add_rig(); turn_rest_pose(rig, -90, 'X'); rig.rigmate_up = 'POS_Y'; inspected()")
    assert lines(blender, "head")[..., 2].max() < 0.3 and lines(blender, "head", "THIN")[..., 2].min() > 1.4


@pytest.mark.parametrize(
    "change", ["add_rig()", "bpy.ops.object.mode_set(mode='EDIT')", "bpy.data.objects.remove(rig)"]
)
def test_nothing_is_drawn_of_a_reading_that_no_longer_applies(blender, change):
    blender(f"rig = add_rig(); inspected(); {change}")
    assert blender(STROKES) == []


def test_it_goes_with_the_add_on(blender):
    traces = "len(addon.ui.overlay._handlers), hasattr(bpy.context.window_manager, 'rigmate_show_reading')"
    assert blender(f"addon.unregister(); found = {traces}; addon.register(); found") == [0, False]
    assert blender(traces) == [1, True]
