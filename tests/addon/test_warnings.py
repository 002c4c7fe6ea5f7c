"""A pose that the rig cannot show is never passed off as right."""

import pytest


def pose_warnings(blender) -> list[str]:
    shown = blender("generate()")
    assert "ERROR" not in shown
    return [warning for warning in shown.get("WARNING", []) if "do not show" in warning or "unevenly" in warning]


@pytest.mark.parametrize(
    "change",
    [
        "make_awkward(rig)",
        "bpy.ops.object.mode_set(mode='POSE')",
        "rig.pose.bones['head'].constraints.new('LIMIT_ROTATION')",
        "rig.keyframe_insert('location'); rig.location.x = 5; rig.keyframe_insert('location', frame=9)",
    ],
)
def test_a_rig_that_shows_the_pose_gets_no_warning(blender, change):
    blender(f"rig = add_rig(); {change}")
    assert pose_warnings(blender) == []


def test_a_constraint_is_named_with_the_bones_it_moves(blender):
    blender("""
        rig = add_rig()
        rig.pose.bones['foot.L'].constraints.new('COPY_ROTATION').target = add_mesh(0)
    """)
    (warning,) = pose_warnings(blender)
    assert "pose: foot.L, toe.L (" in warning
    assert "constraints on foot.L." in warning


def test_a_driver_is_named(blender):
    blender("""
        rig = add_rig()
        rig.pose.bones['head'].driver_add('rotation_quaternion', 1).driver.expression = '2'
    """)
    (warning,) = pose_warnings(blender)
    assert "pose: head (" in warning
    assert "drivers on head." in warning


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ("rig.data.pose_position = 'REST'", "Rest Position"),
        ("layer_over_nla(rig, influence=0.3)", "NLA"),
        ("layer_over_nla(rig, influence=1); rig.animation_data.nla_tracks[0].is_solo = True", "solo"),
        ("rig.scale.z = 1.5", "Apply its scale"),
    ],
)
def test_settings_that_spoil_the_pose_are_pointed_out(blender, change, advice):
    blender(f"rig = add_rig(); {change}")
    assert advice in pose_warnings(blender)[-1]


def test_the_servers_warnings_are_shown(blender, answer_with):
    rest = [joint["position"] for joint in blender("joints_sent(add_rig())")]
    answer_with(positions=rest, warnings=["No legs were found."])
    assert blender("generate()")["WARNING"] == ["No legs were found."]
