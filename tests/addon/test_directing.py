"""Directed clips, measured in Blender's world, on a rig that is moved, turned and scaled.

`placed` takes a point from around the rest pose to the same place around that rig, which is 1.2 times as large.
"""

import pytest

CARRIERS = ["HIPS", "ROOT", "OBJECT"]
HIP_HEIGHT = 1.2 * 0.96


@pytest.fixture(autouse=True)
def rig(blender):
    blender("rig = add_rooted_rig(); placed = misplace(rig); ops = bpy.ops.rigmate; at = lambda *p: placed @ Vector(p)")


def test_speed_and_direction_are_the_worlds(blender):
    travel = blender("""
        succeed('generate', seconds=1, loop=True, speed=0.9, direction=radians(90), root_motion='ROOT')
        np.diff(heads(rig, [1, 25], 'root'), axis=0)[0]
    """)
    assert travel == pytest.approx(blender("0.9 * (at(1, 0, 0) - at(0, 0, 0)).normalized()"), abs=0.045)


@pytest.mark.parametrize("root_motion", [*CARRIERS, "IN_PLACE"])
def test_a_pinned_hand_is_on_its_moving_target(blender, root_motion):
    miss = blender(
        """
        mover = add_mover(at(0.3, -0.35, 1.1), at(0.15, -0.35, 1.3), (13, 25))
        ops.add_pin(bone='hand.L', target='Mover', frame_start=13)
        succeed('generate', prompt='stands idle', seconds=1, root_motion=mode)
        distance(heads(rig, range(13, 26), 'hand.L'), places_of(mover, range(13, 26)))
        """,
        mode=root_motion,
    )
    assert miss < 0.005 * HIP_HEIGHT


def test_the_head_turns_to_what_it_looks_at(blender):
    degrees = blender("""
        lamp = add_object('Lamp', None, at(2, -1.5, 2))
        ops.add_look(target='Lamp', frame_start=15)
        succeed('generate', prompt='stands idle', seconds=1)
        head = Matrix(world_matrices(rig, [20], ['head'])[0, 0])
        gaze = (head @ rig.data.bones['head'].matrix_local.inverted()).to_3x3() @ Vector((0, -1, 0))
        np.degrees(gaze.angle(lamp.location - head.translation))
    """)
    assert degrees < 10


@pytest.mark.parametrize("root_motion", CARRIERS)
def test_the_feet_keep_to_a_slope_that_the_rig_stands_above_and_extend_goes_on_up_it(blender, root_motion):
    clearances = blender(
        """
        slope = add_boxes('Slope', ((-9, -9, -1), (9, 9, 0)))
        slope.matrix_world = placed @ Matrix.Translation((0, 0, -0.3)) @ Matrix.Rotation(-np.arctan(0.25), 4, 'X')
        succeed('generate', seconds=1.5, ground='Slope', root_motion=mode)
        succeed('generate', seconds=1, ground='Slope', root_motion=mode, start='END')
        toes = np.array([heads(rig, range(1, 62), name) for name in ('toe.L', 'toe.R')])
        heights = (toes @ np.array(slope.matrix_world.inverted())[2, :3] + slope.matrix_world.inverted()[2][3]) - 0.03
        assert toes[0, -1, 2] - toes[0, 0, 2] > 0.3
        heights.min(), np.median(heights.min(axis=0)[:37]), np.median(heights.min(axis=0)[37:])
        """,
        mode=root_motion,
    )
    assert clearances == pytest.approx([0, 0, 0], abs=0.03 * 0.96)


def test_it_sits_on_the_chair_facing_away_from_its_back(blender):
    hips, facing = blender("""
        chair = add_chair()
        chair.matrix_world = placed @ Matrix.Translation((0.6, -1.2, 0)) @ Matrix.Rotation(radians(-90), 4, 'Z')
        succeed('generate', prompt='walks, then sits down', seconds=5, seat='Chair')
        hips = chair.matrix_world.inverted() @ Matrix(world_matrices(rig, [121], ['hips'])[0, 0])
        hips.translation, (hips @ rig.data.bones['hips'].matrix_local.inverted()).col[0][:3]
    """)
    assert hips == pytest.approx([0, 0, 0.45 + 0.13], abs=0.1)
    assert facing == pytest.approx([1, 0, 0], abs=0.2)


def test_inbetweens_act_out_each_gaps_prompt(blender):
    highest = blender("""
        rig = add_rig()
        for name, angle in (('upper_arm.L', -1.3), ('upper_arm.R', -1.3)):
            for frame in (1, 49, 97):
                key_rotation(rig.pose.bones[name], (angle, 0, 0), frame)
        succeed('inbetween', gap_prompts='stands idle\\nwaves with the right hand')
        heights = heads(rig, range(1, 98), 'hand.R')[:, 2]
        heights[:49].max(), heights[49:].max()
    """)
    assert highest[0] < 1.1 and highest[1] > 1.3
