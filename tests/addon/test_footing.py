"""The height and the tilt at which a clip starts."""

import numpy as np
import pytest

LOWEST_TOE = (  # of either foot, since one may be in the air all through so short a clip
    "(lambda frames: min(heads(rig, frames, toe)[:, 2].min() for toe in ('toe.L', 'toe.R')))"
    "(animate(rig, seconds=0.3, root_motion=carrier).frames)"
)
ON_A_PLATFORM = "rig = add_game_rig(); [move(rig, name, (0, 0, 2)) for name in ('hips', 'ik foot.L', 'ik foot.R')]"


def floor_of_next_clip(blender, carrier: str = "HIPS"):
    return pytest.approx(blender(LOWEST_TOE, carrier=carrier) - 0.03, abs=0.04)


@pytest.mark.parametrize(
    ("rig", "root"), [("add_game_rig()", "root"), ("add_rooted_rig()", "root"), ("add_rig()", None)]
)
def test_a_crouch_does_not_move_the_floor(blender, rig, root):
    blender(f"""
        rig = {rig}
        with editing(rig) as bones:
            bones['hips'].parent = add_bone(bones, 'cog', (0, 0, 0.96), (0, 0.3, 0.96), {root!r}, deform=False)
        move(rig, 'cog', (0, 0, -0.3))
    """)
    assert floor_of_next_clip(blender) == 0


def test_a_root_bone_takes_the_floor_down(blender):
    blender("rig = add_rooted_rig(); move(rig, 'root', (0, 0, -1))")
    assert floor_of_next_clip(blender) == -1


@pytest.mark.parametrize("carrier", ["HIPS", "ROOT", "OBJECT"])
def test_a_body_on_a_platform_stays_there_from_clip_to_clip(blender, carrier):
    blender(ON_A_PLATFORM)
    assert [floor_of_next_clip(blender, carrier) for _ in range(2)] == [2, 2]


def test_a_body_can_be_lifted_after_a_clip(blender):
    blender("rig = add_rig(); animate(rig); [bone.matrix_basis.identity() for bone in rig.pose.bones]")
    blender("move(rig, 'hips', (0, 0, 1))")
    assert floor_of_next_clip(blender) == 1


@pytest.mark.parametrize("is_pushed_down", [False, True])
def test_the_top_of_an_earlier_clips_jump_does_not_move_the_floor(blender, is_pushed_down):
    blender(
        """
        rig = add_rig()
        animate(rig)
        animation = rig.animation_data
        animation.action['rigmate']['heights']['highest_step'] = 0.6  # whatever the model makes of a jump
        if is_pushed_down:
            animation.nla_tracks.new().strips.new('Jump', 1, animation.action)
            animation.action = None
        bpy.context.scene.frame_set(13)
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
        move(rig, 'hips', (0, 0, 0.5))
        """,
        is_pushed_down=is_pushed_down,
    )
    assert floor_of_next_clip(blender) == 0


def test_a_pose_in_mid_air_comes_down_with_a_warning(blender):
    blender("rig = add_rig(); move(rig, 'hips', (0, 0, 1), tilt=0.5); take = animate(rig)")
    assert "mid-air" in blender("take.warnings")[0]
    assert blender("heads(rig, take.frames, 'toe.L')[:, 2].min()") < 0.07


@pytest.mark.parametrize("posed", ["root", "base"])
def test_a_fixed_object_keeps_its_whole_placement(blender, posed):
    before, warnings, after = blender(
        """
        points = [(0, 0, -0.01), (0, 0, 0), (0, 0, 0.06), (0, 0.15, 0.4), (0, -0.15, 0.65), (0, -0.28, 0.52)]
        rig = add_chain(['root', 'base', 'lower', 'upper', 'shade'], points)
        rig.data.bones['root'].use_deform, rig.rigmate_base = False, 'FIXED'
        move(rig, posed, (0.5, 0, 0.8), tilt=1.2)
        world_matrices(rig, [1], ['base']), animate(rig).warnings, world_matrices(rig, [9], ['base'])
        """,
        posed=posed,
    )
    assert warnings == []
    np.testing.assert_allclose(after, before, atol=1e-4)


def test_a_legless_body_keeps_its_height(blender):
    blender("""
        rig = add_chain(['head', *(f'spine{n}' for n in range(5))], [(0, 0.2 * n, 0) for n in range(7)])
        low = heads(rig, animate(rig, prompt='swims').frames, 'head')
        rig.animation_data_clear()
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
        move(rig, 'head', (0, 0, 3))
    """)
    rise = blender("(heads(rig, animate(rig, prompt='swims').frames, 'head') - low)[:, 2]")
    np.testing.assert_allclose(rise, 3, atol=1e-4)
