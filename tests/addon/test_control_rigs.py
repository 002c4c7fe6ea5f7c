"""Hand-built control rigs go through the same solver."""

import numpy as np
import pytest


def assert_follows(blender) -> None:
    missed = blender("misses(rig, take)")
    assert missed["percent"] < 0.1
    assert missed["degrees"] < 1


@pytest.mark.parametrize("body", ["pass", "add_skin(HUMAN, rig)"])
def test_ik_limbs_with_poles_and_copied_rotation(blender, body):
    assert blender(f"rig = add_game_rig(); {body}; take = animate(rig, seconds=1); take.warnings") == []
    assert_follows(blender)
    assert not [name for name in blender("take.roles") if name.startswith(("ik", "pole"))]
    keyed = blender("keyed_bones(rig)")
    assert {"ik foot.L", "pole shin.L", "ik hand.R", "hips"} <= set(keyed)
    assert "foot.L" not in keyed
    knees, poles = blender("[heads(rig, take.frames, name) for name in ('shin.L', 'pole shin.L')]")
    assert (np.subtract(knees, poles)[:, 1] > 0.1).all(), "the pole stays ahead of the knee"


def test_ik_without_poles_and_a_hand_that_is_a_child_of_the_chest(blender):
    blender("""
        rig = add_game_rig()
        for _, lower, _, _ in LIMBS:
            rig.pose.bones[lower].constraints[0].pole_target = None
        with editing(rig) as bones:
            bones['ik hand.L'].parent = None
            for _, lower, _, _ in LIMBS:
                bones.remove(bones[f'pole {lower}'])
        inverse = rig.data.bones['chest'].matrix_local.inverted()
        constrain(rig, 'ik hand.L', 'CHILD_OF', 'chest', inverse_matrix=inverse, set_inverse_pending=False)
    """)
    assert blender("take = animate(rig); take.warnings") == []
    assert_follows(blender)


@pytest.mark.parametrize(("holder", "left_at"), [("bone", 10.0), ("bone", 0.0), ("data", 0.0)])
def test_a_skeleton_that_copies_its_controls_shows_one_pose_in_ik_and_fk(blender, holder, left_at):
    blender(
        """
        rig = add_layered_rig(holder)
        def switch(value):
            set_on_bones(rig, 'use ik', value)
            rig.data['use ik'] = value
            rig.data.update_tag()
        switch(left_at)
        take = animate(rig, seconds=1)
        """,
        holder=holder,
        left_at=left_at,
    )
    assert blender("take.warnings") == []
    assert blender("{each['use ik'] for each in (rig.data, *rig.pose.bones) if 'use ik' in each}") == [left_at]
    assert blender("[name for name in keyed_bones(rig) if rig.data.bones[name].use_deform]") == []
    assert_follows(blender)
    blender("switch(10 - left_at)")
    assert_follows(blender)


def test_skinned_feet_that_are_their_legs_ik_targets(blender):
    blender("""
        rig = add_game_rig()
        with editing(rig) as bones:
            for side in 'LR':
                bones[f'foot.{side}'].use_connect, bones[f'foot.{side}'].parent = False, bones['root']
                bones.remove(bones[f'ik foot.{side}'])
        for side in 'LR':
            foot, shin = (rig.pose.bones[f'{name}.{side}'] for name in ('foot', 'shin'))
            foot.constraints.remove(foot.constraints[0])
            shin.constraints[0].target, shin.constraints[0].subtarget, shin.constraints[0].influence = rig, foot.name, 1
    """)
    assert blender("take = animate(rig); take.warnings") == []
    assert_follows(blender)


def test_a_twist_bone_that_the_rig_drives_is_left_to_it_and_hips_without_skin_are_sent(blender):
    blender("""
        rig = add_rig()
        with editing(rig) as bones:
            add_bone(bones, 'twist.L', bones['forearm.L'].center, bones['forearm.L'].tail, 'forearm.L')
            bones['hips'].use_deform = False
        local = {'owner_space': 'LOCAL', 'target_space': 'LOCAL'}
        constrain(rig, 'twist.L', 'COPY_ROTATION', 'hand.L', use_x=False, use_z=False, influence=0.5, **local)
    """)
    assert blender("take = animate(rig); take.warnings, 'twist.L' in keyed_bones(rig)") == [[], False]
    assert blender("take.roles['hips']") == "hips"
    assert_follows(blender)


def test_a_clip_that_is_solved_in_several_parts(blender):
    blender("rig = add_game_rig(); bpy.context.scene.render.fps = 240")
    assert blender("take = animate(rig, seconds=1.1); take.warnings") == []
    assert len(blender("take.frames")) > blender("addon.controls.solver.FRAMES_AT_ONCE")
    assert_follows(blender)


def test_a_limb_left_in_fk_follows_even_if_its_ik_cannot(blender):
    (warning,) = blender("""
        rig = add_layered_rig()
        set_on_bones(rig, 'use ik', 0.0)
        constrain(rig, 'ik foot.L', 'COPY_LOCATION', 'root')
        take = animate(rig)
        take.warnings
    """)
    assert "IK cannot give the pose of thigh.L" in warning
    assert_follows(blender)


def test_a_constraint_that_defeats_the_solver_is_reported_with_the_error(blender):
    (warning,) = blender("""
        rig = add_game_rig()
        limit = rig.pose.bones['ik foot.L'].constraints.new('LIMIT_LOCATION')
        limit.use_min_y, limit.min_y = True, 0
        animate(rig, seconds=1).warnings
    """)
    assert "pose: thigh.L, shin.L, foot.L, toe.L (off by up to" in warning
    assert "ik foot.L" in warning.partition("Check the constraints on")[2]


def test_a_switch_that_the_earlier_action_animated_is_held_where_it_stood(blender):
    assert (
        blender("""
        rig = add_layered_rig()
        bone = rig.pose.bones['ik foot.L']
        for frame, bone['use ik'] in (1, 10.0), (10, 0.0), (20, 10.0):
            bone.keyframe_insert('["use ik"]', frame=frame)
        bpy.context.scene.frame_set(10)
        animate(rig)
        bone['use ik'] = 5.0
        bpy.context.scene.frame_set(20)
        bone['use ik']
    """)
        == 0
    )


def test_deforming_bones_named_as_in_rigify_are_keyed_if_nothing_else_poses_them(blender):
    blender("""
        rig = add_game_rig()
        for bone in rig.data.bones:
            if not bone.name.startswith(('ik', 'pole', 'root')):
                bone.name = f'DEF-{bone.name}'
    """)
    assert blender("take = animate(rig); take.warnings") == []
    assert_follows(blender)


@pytest.mark.parametrize("body", ["pass", "add_skin(HUMAN, rig)"])
def test_a_foot_that_hangs_from_its_ik_control_stays_on_the_leg(blender, body):
    blender(f"""
        rig = add_game_rig()
        {body}
        with editing(rig) as bones:
            for side in 'LR':
                bones['foot.' + side].use_connect, bones['foot.' + side].parent = False, bones['ik foot.' + side]
        for side in 'LR':
            foot = rig.pose.bones['foot.' + side]
            foot.constraints.remove(foot.constraints[0])
    """)
    assert blender("take = animate(rig); take.warnings, 'ik foot.L' in take.roles") == [[], False]
    assert_follows(blender)
    assert blender("(rig.pose.bones['foot.L'].head - rig.pose.bones['shin.L'].tail).length") < 1e-3


@pytest.mark.parametrize(
    ("looker", "parent", "deform"), [("eye", "root", True), ("eye", None, False), ("head", "root", True)]
)
def test_a_target_that_is_looked_at_travels_with_the_head(blender, looker, parent, deform):
    blender(
        """
        rig = add_rooted_rig()
        with editing(rig) as bones:
            add_bone(bones, 'eye', (0, -0.05, 1.59), (0, -0.1, 1.59), 'head')
            add_bone(bones, 'gaze', (0, -1, 1.5), (0, -1.1, 1.5), parent, deform)
            add_bone(bones, 'look', (0, -1, 1.59), (0, -1.1, 1.59), 'gaze', deform)
        constrain(rig, looker, 'DAMPED_TRACK', 'look', track_axis='TRACK_Y' if looker == 'eye' else 'TRACK_Z')
        """,
        looker=looker,
        parent=parent,
        deform=deform,
    )
    assert blender("take = animate(rig, seconds=1); take.warnings") == []
    head, look = np.swapaxes(blender("world_matrices(rig, take.frames, ['head', 'look'])"), 0, 1)
    assert np.ptp(np.linalg.inv(head) @ look, axis=0).max() < 1e-3
