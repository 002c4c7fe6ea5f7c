"""The Rig panel: what was understood, and the corrections that are saved with the rig."""

from textwrap import dedent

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
        'limbs': {names[joint]: kind for joint, kind in corrections.limbs.items()},
        'up': corrections.up,
        'floor': corrections.floor and round(corrections.floor, 4),
    }
"""
CORRECT = """
    bpy.ops.object.mode_set(mode='POSE')
    select(rig, 'spine')
    bpy.ops.rigmate.set_hips()
    select(rig, 'shoulder.L', 'neck')
    bpy.ops.rigmate.exclude()
    rig.rigmate_facing, rig.rigmate_base = 'POS_X', 'FREE'
    select(rig, 'upper_arm.R')
    bpy.ops.rigmate.declare(kind='WING')
    bpy.ops.rigmate.set_floor(height=-0.25)
    rig.rigmate_up = 'POS_Z'
"""
UNCORRECTED = dict.fromkeys(["forward", "hips", "fixed", "up", "floor"]) | {"excluded": [], "limbs": {}}
CORRECTED = {"forward": [1, 0, 0], "hips": "spine", "excluded": ["neck", "shoulder.L"], "fixed": False}
CORRECTED |= {"limbs": {"upper_arm.R": "wing"}, "up": [0, 1, 0], "floor": -0.25}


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
    assert blender(SENT) == UNCORRECTED
    blender(CORRECT)
    blender("rig = reopened(rig, folder)", folder=str(tmp_path))
    assert (blender(SENT), blender("rig.rigmate_format_version")) == (CORRECTED, 1)
    blender("rig.data.bones['spine'].name = 'Bauch'; rig.rotation_euler.z = np.pi / 2; bpy.context.view_layer.update()")
    assert blender(SENT) == CORRECTED | {"hips": "Bauch", "forward": [0, 0, -1]}
    assert blender(f"rig.data.bones['upper_arm.R'].name = 'Flügel'\n{dedent(SENT)}")["limbs"] == {"Flügel": "wing"}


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


@pytest.mark.parametrize("operator", ["exclude", "set_hips", "declare"])
def test_a_control_that_stands_for_no_joint_cannot_be_marked(blender, operator):
    blender("rig = add_game_rig(); select(rig, 'pole shin.L')")
    blender(f"try: bpy.ops.rigmate.{operator}(); message = ''\nexcept RuntimeError as error: message = str(error)")
    assert "No bone of the body goes with pole shin.L" in blender("message")
    assert not blender(
        "any(bone.rigmate_hips or bone.rigmate_excluded or bone.rigmate_limb != 'AUTO' for bone in rig.pose.bones)"
    )


def test_marks_outlast_generating_a_rigify_rig_anew(blender):
    blender("rig = open_rigify('basic_human'); rig.pose.bones['hand_fk.L'].rigmate_excluded = True")
    blender("rig.pose.bones['upper_arm_fk.R'].rigmate_limb = 'FIN'")
    before = blender(SENT)
    assert before["limbs"] == {"DEF-upper_arm.R": "fin"}
    blender("bpy.context.view_layer.objects.active = bpy.data.objects['metarig']; bpy.ops.pose.rigify_generate()")
    assert blender(SENT) == before and before["excluded"] == ["DEF-hand.L"]
    assert blender("rig.pose.bones['hand_fk.L'].rigmate_excluded")


def refusal(blender, call):
    blender(f"try: bpy.ops.rigmate.{call}; message = ''\nexcept RuntimeError as error: message = str(error)")
    return blender("message")


def test_a_declared_chain_is_read_so_until_that_is_taken_back(blender):
    kinds = "sorted(limb.kind for limb in inspected().limbs if limb.side)"
    blender("rig = add_rig(); select(rig, 'upper_arm.L', 'upper_arm.R')")
    assert blender(kinds) == ["arm", "arm", "leg", "leg"]
    assert blender(f"bpy.ops.rigmate.declare(kind='WING'); {kinds}") == ["leg", "leg", "wing", "wing"]
    assert "Wing: 2" in blender("drawn('RIGMATE_PT_rig').text")
    blender("select(rig); bpy.ops.rigmate.select_declared(kind='WING')")
    assert blender(f"bpy.ops.rigmate.declare(kind='AUTO'); {kinds}") == ["arm", "arm", "leg", "leg"]
    blender("select(rig, 'shoulder.L', 'shoulder.R')")
    assert blender(f"bpy.ops.rigmate.declare(kind='NONE'); {kinds}") == ["leg", "leg"]
    assert blender(f"bpy.ops.rigmate.clear_declared(); {kinds}") == ["arm", "arm", "leg", "leg"]


def test_the_latest_declaration_counts_among_the_controls_of_one_bone(blender):
    blender("rig = open_rigify('basic_human'); rig.pose.bones['hand_ik.L'].rigmate_limb = 'FIN'")
    blender("select(rig, 'hand_fk.L'); bpy.ops.rigmate.declare(kind='WING')")
    assert blender(SENT)["limbs"] == {"DEF-hand.L": "wing"}
    assert blender("rig.pose.bones['hand_ik.L'].rigmate_limb") == "AUTO"


@pytest.mark.parametrize(
    ("names", "call", "cause"),
    [
        ([], "declare(kind='LEG')", "Select some bones"),
        (["spine", "thigh.L"], "declare(kind='TAIL')", "spine is marked as the hips"),
        (["hand.L"], "declare(kind='FIN')", "Include hand.L first"),
        ([], "set_floor(height=1e30)", "too far"),
        ([], "select_doubt(doubt=99)", "no such doubt"),
    ],
)
def test_a_faulty_correction_is_refused_and_changes_nothing(blender, names, call, cause):
    blender("rig = add_rig()")
    blender(CORRECT)
    blender("select(rig, *names)", names=names)
    assert cause in refusal(blender, call)
    assert blender(SENT) == CORRECTED


def test_undo_takes_corrections_back(blender):
    blender("rig = add_rig(); bpy.ops.ed.undo_push(); bpy.ops.ed.undo_push()")
    blender(CORRECT)
    blender("bpy.ops.ed.undo_push(); bpy.ops.ed.undo(); rig = bpy.data.objects[0]")
    assert blender(SENT) == UNCORRECTED
    blender("bpy.ops.ed.redo(); rig = bpy.data.objects[0]")
    assert blender(SENT) == CORRECTED


def test_the_floor_is_walked_on_and_goes_with_the_object(blender):
    blender(
        "rig = add_rig(); rig.location.z = 2; bpy.context.scene.cursor.location.z = 1.5; bpy.ops.rigmate.set_floor()"
    )
    assert blender(SENT)["floor"] == 1.5
    blender("rig.location.z, rig.scale = 0, (2, 2, 2); bpy.context.view_layer.update()")
    assert blender(SENT)["floor"] == -1
    assert blender("heads(rig, animate(rig).frames, 'toe.L')[:, 2].min()") == pytest.approx(-1, abs=0.12)
    blender("rig.rigmate_use_floor = False")
    assert blender(SENT)["floor"] is None


def test_doubts_are_told_above_generate_and_their_bones_can_be_selected(blender):
    blender("rig = add_six_armed_rig(); panel_text()")
    assert blender("bpy.app.timers.is_registered(keep_inspection_current)"), "the main panel alone has the rig read"
    doubts = blender("[(doubt.message, doubt.joints) for doubt in inspected().doubts]")
    [number] = [number for number, (message, _) in enumerate(doubts) if "more than the model can move" in message]
    assert doubts[number][0] in blender("panel_text()").partition("From Pose")[0]
    assert blender("drawn('RIGMATE_PT_rig').text").count(doubts[number][0]) == 1
    assert blender("drawn('RIGMATE_PT_main').buttons['Select Bones'].operator") == "rigmate.select_doubt"
    blender("bpy.ops.rigmate.select_doubt(doubt=number)", number=number)
    expected = blender("sorted(map(state.inspection.name_of, joints))", joints=doubts[number][1])
    assert blender("sorted(bone.name for bone in bpy.context.selected_pose_bones)") == expected
    assert doubts[number][0] in blender("generate()")["WARNING"]
    assert blender("panel_text()").count(doubts[number][0]) == 1
