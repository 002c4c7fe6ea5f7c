"""What carries the travel, and where a clip starts."""

import numpy as np
import pytest

CARRIERS = ["HIPS", "ROOT", "OBJECT"]
TRAVEL = """
    def travel(points):
        return np.linalg.norm(np.ptp(points, axis=0))
    origins = [(bpy.context.scene.frame_set(frame), rig.matrix_world.translation[:])[1] for frame in take.frames]
    {
        'HIPS': travel(keyed_values(rig, 'hips', 'location')),
        'ROOT': travel(keyed_values(rig, 'root', 'location')),
        'OBJECT': travel(origins),
    }
"""


@pytest.mark.parametrize("carrier", CARRIERS)
def test_one_thing_carries_the_travel_and_the_body_moves_the_same(blender, carrier):
    blender("rig = add_game_rig(); placed = rig.matrix_world.copy()")
    assert blender("take = animate(rig, seconds=1.5, root_motion=carrier); take.warnings", carrier=carrier) == []
    assert blender("misses(rig, take, placed)['percent']") < 0.05
    travel = blender(TRAVEL)
    assert travel.pop(carrier) > 0.5
    assert travel.pop("HIPS", 0) < 0.2
    assert max(travel.values()) < 1e-6


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "ZXY"])
def test_the_object_travels_under_a_parent_and_with_delta_transforms(blender, mode):
    blender(
        """
        rig = add_rig()
        rig.parent = add_mesh(0)
        rig.parent.location, rig.parent.rotation_euler, rig.parent.scale = (3, -2, 1), (0, 0, 2), (50,) * 3
        rig.rotation_euler.z, rig.scale, rig.rotation_mode = 1, (-0.02, 0.02, 0.02), mode
        rig.delta_location.x, rig.delta_rotation_euler.z, rig.delta_rotation_quaternion = 0.1, 0.5, (0.8, 0, 0, 0.6)
        bpy.context.view_layer.update()
        placed = rig.matrix_world.copy()
        take = animate(rig, prompt='walks and turns left', root_motion='OBJECT')
        """,
        mode=mode,
    )
    assert blender("misses(rig, take, placed)['percent']") < 0.05


def test_in_place_from_the_panels_setting(blender):
    hips, foot = blender("""
        rig = add_rig()
        bpy.context.scene.rigmate.root_motion = 'IN_PLACE'
        generate(seconds=1.5)
        [np.ptp(heads(rig, range(1, 38), name)[:, 1]) for name in ('hips', 'foot.L')]
    """)
    assert hips < 0.1 < foot


@pytest.mark.parametrize(
    ("carrier", "setup", "reason"),
    [
        ("ROOT", "rig = add_rig()", "no root bone"),
        ("ROOT", "rig = add_rooted_rig(); rig.pose.bones['root'].lock_location = [True] * 3", "no root bone"),
        ("OBJECT", "rig = add_rig(); rig.lock_location[0] = True", "locked"),
        ("OBJECT", "rig = add_rig(); rig.driver_add('location', 1).driver.expression = '0'", "Drivers"),
        ("OBJECT", "rig = add_rig(); add_mesh(1).modifiers.new('', 'ARMATURE').object = rig", "its skin (Mesh)"),
    ],
)
def test_the_hips_stand_in_for_a_carrier_that_cannot_move(blender, carrier, setup, reason):
    (warning,) = blender(f"{setup}; take = animate(rig, root_motion=carrier); take.warnings", carrier=carrier)
    assert reason in warning
    assert blender("misses(rig, take)['percent']") < 0.05


@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("posed", ["rig", "rig.pose.bones['root']", "rig.pose.bones['hips']"])
def test_the_clip_starts_where_the_earlier_action_has_the_character_stand_and_face(blender, posed, carrier):
    blender(f"rig = add_rooted_rig(); posed = {posed}")
    missed = blender(
        """
        from mathutils import Matrix
        start = Matrix.Translation((4, -3, 0)) @ Matrix.Rotation(2.5, 4, 'Z')
        rest = Matrix() if posed == rig else posed.bone.matrix_local
        posed.rotation_mode = 'QUATERNION'
        for frame, posed.matrix_basis in (1, Matrix()), (30, rest.inverted() @ start @ rest), (60, Matrix()):
            posed.keyframe_insert('location', frame=frame)
            posed.keyframe_insert('rotation_quaternion', frame=frame)
        bpy.context.scene.frame_set(30)
        take = animate(rig, root_motion=carrier)
        posed.matrix_basis = Matrix()  # as another action would leave it
        misses(rig, take, placed=start) if posed == rig else misses(rig, take, Matrix(), start)
        """,
        carrier=carrier,
    )
    assert missed["percent"] < 0.05


def test_a_second_clip_carries_on_from_the_first(blender):
    end, start, later = blender("""
        rig = add_game_rig()
        end = heads(rig, animate(rig, seconds=1).frames, 'hips')[-1]
        end, *heads(rig, animate(rig, seconds=1, root_motion='ROOT').frames, 'hips')[[0, -1]]
    """)
    np.testing.assert_allclose(start[:2], end[:2], atol=0.02)
    assert later[1] < end[1] - 0.3 < -0.6


@pytest.mark.parametrize("carrier", CARRIERS)
def test_trying_again_does_not_creep(blender, carrier):
    first, _, again = blender(
        """
        rig = add_rooted_rig()
        def take_with(seed):
            bpy.context.scene.frame_set(1)
            return deforming_heads(rig, animate(rig, seed=seed, root_motion=carrier).frames)
        [take_with(seed) for seed in (0, 1, 0)]
        """,
        carrier=carrier,
    )
    np.testing.assert_allclose(again, first, atol=1e-4)


@pytest.mark.parametrize("asked", ["HIPS", "OBJECT"])
def test_a_root_bone_with_stray_skin_goes_along_in_a_take_and_its_extension(blender, asked):
    blender("asked", asked=asked)
    hips, root = blender("""
        rig = add_rig(skinned=True)
        with editing(rig) as bones:
            bones['hips'].parent = add_bone(bones, 'root', (0, 0, 0), (0, 0.3, 0))
        rig.children[0].vertex_groups.new(name='root').add([0], 0.3, 'REPLACE')
        rig.lock_location[0] = True
        generate(seconds=1, root_motion=asked)
        run('generate', start='END', seconds=1, root_motion=asked)
        [heads(rig, range(1, 50), name) for name in ('hips', 'root')]
    """)
    assert hips[-1][1] < -1.5
    assert np.subtract(hips, root)[:, :2] == pytest.approx(0, abs=0.12)
