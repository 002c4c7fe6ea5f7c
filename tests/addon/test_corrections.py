"""The Rig panel: what was understood, and the corrections that are saved with the rig."""

import numpy as np
import pytest

SENT = """
    skeleton = RigSnapshot.of(rig, Skin.of(rig)).skeleton
    names, corrections = [joint.name for joint in skeleton.joints], skeleton.corrections
    {
        'forward': corrections.forward and np.round(corrections.forward, 4),
        'hips': None if corrections.hips is None else names[corrections.hips],
        'excluded': sorted(names[joint] for joint in corrections.excluded),
        'fixed': corrections.fixed,
    }
"""
CORRECT = """
    bpy.ops.object.mode_set(mode='POSE')
    select(rig, 'spine')
    bpy.ops.rigmate.set_hips()
    select(rig, 'shoulder.L', 'neck')
    bpy.ops.rigmate.exclude()
    rig.rigmate_facing, rig.rigmate_base = 'POS_X', 'FREE'
"""
CORRECTED = {"forward": [1, 0, 0], "hips": "spine", "excluded": ["neck", "shoulder.L"], "fixed": False}


def test_the_panel_learns_how_the_rig_was_read_and_asks_again_only_when_that_may_change(blender):
    blender(
        "rig = add_rig('quadruped'); rig.rotation_euler.z = 1; bpy.context.view_layer.update(); first = inspected()"
    )
    assert "4 legs" in blender("first.understanding.result().summary")
    assert blender("first.facing()") == ["NEG_Y", pytest.approx(0, abs=0.01)]
    assert blender("rig.location.x = rig.rotation_euler.z = 2; bpy.context.view_layer.update(); inspected() is first")
    blender("rig.rigmate_facing, rig.rigmate_facing_turn = 'POS_Y', 0.3")
    assert blender("inspected().facing()") == ["POS_Y", pytest.approx(0.3, abs=0.01)]
    assert "fixed base" in blender("rig.rigmate_base = 'FIXED'; inspected().understanding.result().summary")


def test_without_a_server_the_panel_gets_the_reason_and_tries_again_later(blender, dead_address):
    blender("add_rig(); os.environ['RIGMATE_SERVER'] = address", address=dead_address)
    assert "No Rigmate server" in blender("first = inspected(); error_of(first.understanding.result)")
    assert blender("inspected() is first")
    assert blender("first._asked_at -= addon.generate.inspection.RETRY_SECONDS; inspected() is not first")


def test_a_limb_is_checked_by_selecting_its_controls(blender):
    selected = blender("""
        rig = open_rigify('basic_human')
        limbs = [(limb.side, limb.kind) for limb in inspected().limbs]
        bpy.ops.rigmate.select_part(limb=limbs.index(('left', 'leg')))
        [bone.name for bone in bpy.context.selected_pose_bones]
    """)
    assert "foot_ik.L" in selected
    assert all(".L" in name and "DEF" not in name and "arm" not in name for name in selected)


def test_corrections_survive_saving_renaming_and_turning(blender, tmp_path):
    blender("rig = add_rig()")
    assert blender(SENT) == {"forward": None, "hips": None, "excluded": [], "fixed": None}
    blender(CORRECT)
    blender("rig = reopened(rig, folder)", folder=str(tmp_path))
    assert (blender(SENT), blender("rig.rigmate_format_version")) == (CORRECTED, 1)
    blender("rig.data.bones['spine'].name = 'Bauch'; rig.rotation_euler.z = np.pi / 2; bpy.context.view_layer.update()")
    assert blender(SENT) == CORRECTED | {"hips": "Bauch", "forward": [0, 0, -1]}


def test_corrections_on_a_library_override_are_saved(blender, tmp_path):
    blender("rig = override_of(add_rig(), folder)", folder=str(tmp_path))
    blender(CORRECT)
    blender("rig = reopened(rig, folder)")
    assert (blender(SENT), blender("rig.rigmate_format_version")) == (CORRECTED, 1)


def test_marks_can_be_moved_and_taken_back(blender):
    blender("rig = add_rig()")
    blender(CORRECT)
    blender("select(rig, 'neck'); bpy.ops.rigmate.exclude(action='REMOVE'); bpy.ops.rigmate.set_hips()")
    assert blender(SENT) == CORRECTED | {"hips": "neck", "excluded": ["shoulder.L"]}
    blender("bpy.ops.rigmate.exclude(action='CLEAR'); bpy.ops.rigmate.clear_hips()")
    assert blender(SENT) == CORRECTED | {"hips": None, "excluded": []}


def test_the_hips_need_exactly_one_selected_bone(blender):
    blender("rig = add_rig(); select(rig, 'hips', 'spine')")
    blender("try: bpy.ops.rigmate.set_hips(); message = None\nexcept RuntimeError as error: message = str(error)")
    assert "Select one bone" in blender("message")


def test_a_corrected_facing_sends_the_character_the_other_way(blender):
    first, last = blender(
        "rig = add_rig(); rig.rigmate_facing = 'POS_Y'; heads(rig, animate(rig, seconds=1).frames, 'hips')[[0, -1]]"
    )
    assert np.subtract(last, first)[1] > 0.2


def test_a_fixed_base_stays_where_it_is(blender):
    blender("rig = add_rig(); rig.rigmate_base = 'FIXED'; take = animate(rig)")
    assert blender("np.ptp(heads(rig, take.frames, 'hips'), axis=0).max(), take.warnings") == [0, []]


def test_a_facing_that_points_up_is_refused(blender):
    assert "points up or down" in blender("add_rig().rigmate_facing = 'POS_Z'; generate()")["ERROR"][0]


@pytest.mark.parametrize(("control", "hips"), [("torso", None), ("root", None), ("spine_fk.002", "DEF-spine.002")])
def test_a_control_that_carries_the_whole_body_leaves_the_hips_to_the_server(blender, control, hips):
    blender("rig = open_rigify('basic_human'); rig.pose.bones[control].rigmate_hips = True", control=control)
    assert blender(SENT)["hips"] == hips


@pytest.mark.parametrize("operator", ["exclude", "set_hips"])
def test_a_control_that_stands_for_no_joint_cannot_be_marked(blender, operator):
    blender("rig = add_game_rig(); select(rig, 'pole shin.L')")
    blender(f"try: bpy.ops.rigmate.{operator}(); message = ''\nexcept RuntimeError as error: message = str(error)")
    assert "No bone of the body goes with pole shin.L" in blender("message")
    assert not blender("any(bone.rigmate_hips or bone.rigmate_excluded for bone in rig.pose.bones)")


def test_marks_outlast_generating_a_rigify_rig_anew(blender):
    blender("rig = open_rigify('basic_human'); rig.pose.bones['hand_fk.L'].rigmate_excluded = True")
    before = blender(SENT)
    blender("bpy.context.view_layer.objects.active = bpy.data.objects['metarig']; bpy.ops.pose.rigify_generate()")
    assert blender(SENT) == before and before["excluded"] == ["DEF-hand.L"]
    assert blender("rig.pose.bones['hand_fk.L'].rigmate_excluded")
