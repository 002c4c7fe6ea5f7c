"""Trying a take and leaving it gives back the rig, and only untouched takes are ever deleted."""

import pytest

TRY = "generate(seconds=SHORT)"
LEAVE = ["bpy.ops.rigmate.discard_take()", "bpy.ops.rigmate.flip_take()"]
PLAYED = "shown(rig, [-5, 1, 7, 20, 30])"
HALF_KEYED = """
    block(rig, [1, 20], [arm], travel=None)
    rig.pose.bones[leg].matrix_basis = Euler((0.5, 0, 0.2)).to_matrix().to_4x4()
    rig.pose.bones[hand].scale = 1.5, 1, 2
    own = rig.animation_data.action.name
"""
METARIG = {"arm": "upper_arm.L", "leg": "thigh.R", "hand": "hand.R"}
RIGIFY = {"arm": "hand_ik.L", "leg": "foot_ik.R", "hand": "hand_ik.R"}


def half_keyed(blender, rig="add_metarig()", names=METARIG):
    blender(f"rig = {rig}")
    blender(HALF_KEYED, **names)
    blender(f"before = {PLAYED}")


def assert_as_before(blender):
    assert blender("rig.animation_data.action.name == own")
    assert blender(f"distance({PLAYED}, before)") < 1e-6


@pytest.mark.parametrize("leave", LEAVE)
@pytest.mark.parametrize(("rig", "names"), [("add_metarig()", METARIG), ("open_rigify('basic_human')", RIGIFY)])
def test_unkeyed_channels_come_back(blender, rig, names, leave):
    half_keyed(blender, rig, names)
    assert blender(f"{TRY}; distance({PLAYED}, before)") > 0.05
    blender(f"bpy.context.scene.frame_set(3); {leave}")
    assert_as_before(blender)


def test_they_come_back_after_other_takes_renaming_and_reopening(blender, tmp_path):
    half_keyed(blender)
    blender(f"""
        generate(seconds=SHORT, root_motion='OBJECT'); bpy.context.scene.frame_set(4); {TRY}
        rig.data.bones[arm].name, rig.data.bones[hand].name = 'Arm "1"', 'paw'
        with editing(rig) as bones:
            bones[leg].name = 'Leg'
    """)
    blender("rig = reopened(rig, folder); bpy.context.scene.rigmate.shown_take = 1", folder=str(tmp_path))
    assert blender("{curve.group.name for curve in active_curves(rig)} >= {'paw', 'Leg'}")
    blender("bpy.context.scene.frame_set(4); bpy.context.scene.rigmate.shown_take = 0")
    assert_as_before(blender)


@pytest.mark.parametrize(
    "meanwhile",
    [
        "bpy.ops.rigmate.push_take(); bpy.context.scene.frame_set(3); animation.nla_tracks[0].mute = True",
        "animation.action = None",
        "bpy.data.actions.remove(animation.action)",
        "animation.action = bpy.data.actions[own]",
        "animation.action = bpy.data.actions[own]; bpy.ops.rigmate.flip_take()",
        "for curve in active_curves(rig): curve.mute = True",
        "rig.pose.bones[leg].rotation_mode = 'ZXY'",
        "bones[arm].name = 'spare'; bones['upper_arm.R'].name = arm; bones['spare'].name = 'upper_arm.R'",
        "bones[arm].name = 'Arm'; bones[leg].name = arm",
    ],
)
def test_they_come_back_whatever_was_done_in_other_editors(blender, meanwhile):
    half_keyed(blender)
    blender(f"{TRY}; animation, bones = rig.animation_data, rig.data.bones; bpy.context.scene.frame_set(4)")
    blender(meanwhile)
    blender("bpy.context.scene.rigmate.shown_take = 0")
    assert_as_before(blender)


def test_a_pose_that_is_set_after_unlinking_a_take_stays(blender):
    half_keyed(blender)
    blender(f"{TRY}; rig.animation_data.action = None; rig.pose.bones[hand].scale.x = 3")
    assert blender("bpy.context.scene.rigmate.shown_take = 0; rig.pose.bones[hand].scale") == [3, 1, 1]


def test_a_pose_on_muted_curves_comes_back(blender):
    half_keyed(blender)
    blender("for curve in active_curves(rig): curve.mute = True")
    blender(f"rig.pose.bones[arm].rotation_quaternion = 0.8, 0.6, 0, 0; before = {PLAYED}; {TRY}; {LEAVE[0]}")
    assert_as_before(blender)


def test_renaming_a_bone_leaves_another_rig_that_plays_the_action_alone(blender):
    half_keyed(blender)
    blender(f"""
        other = rig.copy(); other.data = rig.data.copy(); bpy.context.scene.collection.objects.link(other)
        push_down(other)
        {TRY}; rig.data.bones[arm].name = 'Arm'; {LEAVE[0]}
    """)
    assert blender(f"max(distance({PLAYED}, before) for rig in (rig, other))") < 1e-6


def test_a_bone_that_is_renamed_and_moved_is_known_by_its_order(blender):
    half_keyed(blender)
    blender(f"""
        {TRY}
        with editing(rig) as bones:
            bones[arm].head.z += 0.01
            bones[arm].name = 'Arm'
        {LEAVE[0]}
    """)
    assert blender("keyed_bones(rig), all(curve.is_valid for curve in active_curves(rig))") == [["Arm"], True]


def test_what_is_keyed_in_a_take_stays_there_and_what_is_only_posed_stays_posed(blender):
    blender(f"""
        rig = block(add_detailed_rig(), [1, 11]); jaw, hair = rig.pose.bones['jaw'], rig.pose.bones['hair']
        jaw['open'] = 0.25
        {TRY}
        jaw.location.x, jaw['open'], hair.location.x = 0.5, 1.0, 0.125
        jaw.keyframe_insert('location'); jaw.keyframe_insert('["open"]')
        bpy.ops.rigmate.flip_take()
    """)
    assert blender("jaw.location.x, jaw['open'], hair.location.x") == [0, 0.25, 0.125]
    assert blender("bpy.ops.rigmate.flip_take(); jaw.location.x, jaw['open']") == [0.5, 1]


def test_an_edit_can_be_left_like_a_take(blender):
    half_keyed(blender)
    assert blender("succeed('edit', prompt='jumps'); [entry.is_kept for entry in rig.rigmate_takes]") == [True, True]
    blender("bpy.context.scene.frame_set(9); bpy.ops.rigmate.flip_take()")
    assert_as_before(blender)


@pytest.mark.parametrize("leave", LEAVE)
def test_nla_settings_come_back(blender, leave):
    blender("rig = block(add_metarig(), [1, 20], ['spine.003'], travel='spine'); push_down(rig)")
    blender(HALF_KEYED.replace("[1, 20]", "[10, 20]"), **METARIG)
    blender(f"before = {PLAYED}; animation = rig.animation_data; {TRY}; animation.action_influence = 0.5; {leave}")
    assert blender("animation.action_extrapolation, animation.action_influence") == ["HOLD", 1]
    assert_as_before(blender)
    if "flip" in leave:
        assert blender(f"{leave}; animation.action_extrapolation, animation.action_influence") == ["HOLD_FORWARD", 0.5]


def test_discarding_goes_back_to_no_action_if_there_was_none(blender):
    blender(f"rig = add_rig(); {TRY}; bpy.ops.rigmate.push_take(); before = {PLAYED}")
    blender("bpy.context.scene.frame_set(3); generate(seconds=SHORT, takes=3)")
    blender("for _ in range(3): bpy.ops.rigmate.discard_take()")
    assert blender("playing(), rig.animation_data.action_extrapolation") == [{}, "HOLD"]
    assert blender(f"distance({PLAYED}, before)") < 1e-6


def test_the_action_that_tweak_mode_set_aside_is_listed(blender):
    blender(f"""
        rig = block(add_rig(), [1, 11]); strip = push_down(rig); own = block(rig, [1, 11]).animation_data.action.name
        animation = rig.animation_data
        animation.nla_tracks.active, strip.select = animation.nla_tracks[0], True
        animation.use_tweak_mode = True
        {TRY}; {LEAVE[0]}
    """)
    assert blender("animation.action.name == own, animation.action_extrapolation") == [True, "HOLD"]


@pytest.mark.parametrize(
    "claim",
    [
        "first.name = 'Good one'",
        "first.use_fake_user = True",
        "first.use_frame_range = True",
        "first['note'] = 'for the director'",
        "first.rigmate_prompt = 'struts'",
        "curves_of(first)[0].mute = True",
        "curves_of(first)[0].extrapolation = 'LINEAR'",
        "curves_of(first)[0].keyframe_points[0].easing = 'EASE_IN'",
    ],
)
@pytest.mark.parametrize("order", ["{claim}; {again}", "{again}; {claim}"])
def test_a_take_that_was_touched_in_any_way_outlasts_keep(blender, claim, order):
    blender(f"rig = add_rig(); {TRY}; first = rig.animation_data.action; {order.format(claim=claim, again=TRY)}")
    assert blender("bpy.ops.rigmate.keep_take(); len(bpy.data.actions), first.use_fake_user") == [2, True]


def test_a_take_that_was_changed_gets_a_fake_user_when_it_is_left(blender):
    blender(f"rig = block(add_rig(), [1, 5]); {TRY}; take = rig.animation_data.action; retime(rig, 2)")
    assert blender("bpy.ops.rigmate.flip_take(); take.use_fake_user")


def test_a_kept_take_outlasts_its_rig_and_one_that_is_let_go_is_deleted(blender):
    blender(f"rig = add_rig(); {TRY}; bpy.ops.rigmate.keep_take(); first = rig.animation_data.action; {TRY}")
    assert blender("first.use_fake_user")
    assert blender("rig.rigmate_takes[0].is_kept = False; bpy.ops.rigmate.keep_take(); len(bpy.data.actions)") == 1
