"""A .blend that version 0.1.0 (commit 3137cdc) saved, in Blender 4.2.

It has poses on frames 1, 9 and 17 with in-betweens, two takes of "waves" above them, and corrections.
"""

from pathlib import Path

import pytest

CLEAR = "bpy.ops.rigmate.clear_inbetweens()"
SHOW_BLOCKING = "bpy.context.scene.rigmate.shown_take = 0"


@pytest.fixture(autouse=True)
def opened(blender):
    blender(
        "bpy.ops.wm.open_mainfile(filepath=path); rig = bpy.context.view_layer.objects.active = bpy.data.objects[0]",
        path=str(Path(__file__).with_name("fixtures") / "takes_format_1.blend"),
    )


def test_its_takes_settings_and_corrections_are_there(blender):
    assert blender("takes_listed(rig), bpy.context.scene.rigmate.prompt") == [
        ["Blocking*", "waves", "waves.001"],
        "jumps",
    ]
    assert blender("bpy.ops.rigmate.flip_take(step=-1); np.ptp(shown(rig, [1, 7]), axis=0).max()") > 1e-3
    request = blender("bpy.ops.rigmate.reuse_settings(); request_of('generate').to_json()")
    assert (request["prompt"], request["seed"], request["seconds"]) == ("waves", 3, 0.25)
    assert [request["skeleton"]["joints"][joint]["name"] for joint in request["corrections"]["excluded"]] == ["hand.L"]
    assert request["corrections"]["forward"] == pytest.approx([0, 0, 1])
    assert not {"limbs", "up", "floor"} & request["corrections"].keys()


def test_its_corrections_stay_when_new_kinds_are_added(blender, tmp_path):
    blender("select(rig, 'upper_arm.R'); bpy.ops.rigmate.declare(kind='WING'); rig.rigmate_floor = -0.5")
    blender("rig = reopened(rig, folder); sent = RigSnapshot.of(rig, Skin.of(rig)).skeleton", folder=str(tmp_path))
    names, said = blender("[joint.name for joint in sent.joints], sent.to_json()['corrections']")
    assert [names[joint] for joint in said["excluded"]] == ["hand.L"]
    assert said["limbs"] == [{"joint": names.index("upper_arm.R"), "kind": "wing"}]
    assert (said["forward"], said["floor"]) == (pytest.approx([0, 0, 1]), -0.5)
    assert blender("rig.rigmate_format_version, len(takes_listed(rig))") == [1, 3]


@pytest.mark.parametrize(
    ("meanwhile", "frames"),
    [
        ("pass", [1, 9, 17]),
        ("select_keys(rig, 1, 9); succeed('inbetween', seed=1, prompt='jumps')", [1, 9, 17]),
        ("rig.data.bones['spine'].name = 'back'; retime(rig, 10)", [11, 19, 27]),
        ("key_rotation(rig.pose.bones['spine'], (1, 0, 0), 4)", [1, 4, 9, 17]),
    ],
)
def test_its_inbetweens_can_be_remade_and_cleared(blender, meanwhile, frames):
    assert blender(f"{SHOW_BLOCKING}; len(generated_frames(rig))") > 10
    assert blender(f"{meanwhile}; {CLEAR}; key_times(rig), generated_frames(rig)") == [frames, []]


def test_its_takes_leave_the_list_but_stay_in_the_file_since_nothing_proves_them_untouched(blender):
    assert blender("bpy.ops.rigmate.keep_take(); takes_listed(rig)") == ["Blocking*", "waves.001*"]
    assert blender("bpy.data.actions['waves'].use_fake_user")
