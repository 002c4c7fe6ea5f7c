"""Generate works on a rig as the animator left it."""

import numpy as np
import pytest


def assert_follows(blender) -> None:
    assert blender("take.warnings") == []
    assert blender("misses(rig, take)['percent']") < 0.05


@pytest.mark.parametrize("mode", ["EDIT", "POSE"])
@pytest.mark.parametrize("rig", ["add_rig()", "add_game_rig()"])
def test_the_animator_stays_in_their_mode(blender, rig, mode):
    blender(f"rig = {rig}; bpy.ops.object.mode_set(mode=mode)", mode=mode)
    assert blender("bpy.ops.rigmate.generate.poll()")
    assert blender("take = animate(rig); rig.mode") == mode
    blender("bpy.ops.object.mode_set(mode='OBJECT')")
    assert_follows(blender)


def test_a_bone_just_added_in_edit_mode_is_sent(blender):
    joints = blender("""
        rig = add_rig()
        bpy.ops.object.mode_set(mode='EDIT')
        add_bone(rig.data.edit_bones, 'antenna', (0, 0, 1.7), (0, 0, 1.8), 'head')
        joints_sent(rig)
    """)
    assert "antenna" in [joint["name"] for joint in joints]


@pytest.mark.parametrize(
    "setup",
    [
        "skin.parent = None",
        "skin.modifiers.clear()",
        "bpy.context.view_layer.objects.active = skin; bpy.ops.object.mode_set(mode='WEIGHT_PAINT')",
    ],
)
def test_a_selected_mesh_stands_for_its_armature(blender, setup):
    blender(f"rig = add_rig(); skin = add_skin(HUMAN, rig); {setup}; bpy.context.view_layer.objects.active = skin")
    assert "Keyed" in blender("generate()")["INFO"][0]
    assert blender("'hips' in keyed_bones(rig), skin.animation_data, bpy.context.active_object == skin") == [
        True,
        None,
        True,
    ]


def test_in_tweak_mode_the_clip_is_a_new_action_above_the_strip_which_still_plays_before_it(blender):
    blender("""
        rig = add_game_rig()
        animate(rig)
        animation, earlier = rig.animation_data, rig.animation_data.action
        track = animation.nla_tracks.new()
        strip = track.strips.new('Earlier', 101, earlier)
        animation.action, animation.nla_tracks.active, strip.select = None, track, True
        walked = deforming_heads(rig, range(101, 113))
        keys = [len(curve.keyframe_points) for curve in curves_of(earlier)]
        bpy.context.scene.frame_set(113)
        animation.use_tweak_mode = True
        take = animate(rig, seed=1)
    """)
    assert blender("take.warnings, animation.action.frame_range, strip.action == earlier") == [[], [113, 125], True]
    assert blender("keys == [len(curve.keyframe_points) for curve in curves_of(earlier)]")
    assert blender("np.abs(deforming_heads(rig, range(101, 113)) - walked).max()") < 1e-5


def test_a_failure_in_tweak_mode_goes_back_to_it(blender):
    blender("rig = add_rig(); layer_over_nla(rig, 1); rig.animation_data.use_tweak_mode = True")
    blender("with contextlib.suppress(MemoryError), keying(rig, current_changes(rig)): raise MemoryError")
    assert blender("rig.animation_data.use_tweak_mode, rig.animation_data.action_extrapolation") == [True, "HOLD"]


@pytest.mark.parametrize(("rig", "editable"), [("add_rig()", False), ("open_rigify('basic_human')", True)])
def test_a_library_override_keeps_its_clip_when_the_file_is_reopened(blender, tmp_path, rig, editable):
    blender(f"rig = override_of({rig}, folder, {editable})", folder=str(tmp_path))
    blender("take = animate(rig); rig = reopened(rig, folder)")
    assert blender("bool(rig.override_library), len([each for each in bpy.data.armatures if not each.users])") == [
        True,
        0,
    ]
    assert_follows(blender)


def test_a_linked_rig_is_refused(blender, tmp_path):
    blender("linked = override_of(add_rig(), folder).override_library.reference", folder=str(tmp_path))
    assert "library override" in blender("error_of(begin, linked)")


def test_names_stay_text_on_a_control_rig(blender):
    blender(r"""
        rig = add_layered_rig()
        rig.name = 'Björn "B" \\'
        for bone in rig.data.bones:
            if bone.name.startswith(('ik', 'c_', 'pole')):
                bone.name += ' "足"].x\\'
        take = animate(rig)
        set_on_bones(rig, 'use ik', 0.0)
    """)
    assert_follows(blender)


@pytest.mark.parametrize(
    ("mode", "attribute", "locked_index"),
    [("YZX", "rotation_euler", 2), ("QUATERNION", "rotation_quaternion", 3)],
)
def test_a_locked_axis_keeps_its_value_and_the_cost_is_told(blender, mode, attribute, locked_index):
    (warning,), values = blender(
        """
        rig = add_rig()
        bone = rig.pose.bones['upper_arm.L']
        bone.rotation_mode, bone.lock_rotation, bone.lock_rotations_4d = mode, (True, False, True), True
        bone.rotation_euler.z, bone.rotation_quaternion = 0.28, (0.96, 0, 0, 0.28)
        take = animate(rig)
        values = [(bpy.context.scene.frame_set(frame), getattr(bone, attribute)[:])[1] for frame in take.frames]
        take.warnings, values
        """,
        mode=mode,
        attribute=attribute,
    )
    np.testing.assert_allclose(np.array(values)[:, locked_index], 0.28, atol=1e-5)
    assert np.ptp(values, axis=0).max() > 1e-3, "the free axis still moves"
    assert "pose: upper_arm.L, forearm.L, hand.L (off by up to" in warning
    assert "Locked channels were left alone on upper_arm.L." in warning


def test_locks_that_cost_nothing_are_not_keyed_and_not_mentioned(blender):
    blender("""
        rig = add_rig()
        for bone in rig.pose.bones:
            bone.lock_scale, bone.lock_location = [True] * 3, [bone.name != 'hips'] * 3
        take = animate(rig)
    """)
    assert_follows(blender)
    paths = blender("{curve.data_path for curve in curves_of(rig.animation_data.action)}")
    assert [path for path in paths if "rotation" not in path] == ['pose.bones["hips"].location']


def test_hips_that_are_locked_sideways_do_not_lose_their_legs(blender):
    stretch = blender("""
        rig = add_rig()
        rig.pose.bones['hips'].lock_location = False, False, True
        take = animate(rig, seconds=1)
        np.ptp(np.linalg.norm(heads(rig, take.frames, 'hips') - heads(rig, take.frames, 'thigh.L'), axis=1))
    """)
    assert stretch < 1e-5
    assert "left alone on hips" in blender("take.warnings")[0]
