"""Rigs that do not stand in their rest pose, and what the add-on sends to show how they do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

SENT = "RigSnapshot.of(rig, Skin.of(rig)).skeleton"
WALK = """
    bpy.context.scene.frame_set(1)
    take = animate(rig, seconds=1, **options)
    take.warnings, [heads(rig, take.frames, name) for name in ('hips', 'head', 'foot.L')]
"""


def walk(blender, **options):
    """The way of the hips, once it is clear that the rig walks upright on the ground."""
    warnings, tracks = blender(WALK, options=options)
    hips, head, foot = map(np.array, tracks)
    assert warnings == []
    assert head[:, 2].min() > 1.4 and hips[:, 2].max() < 1.1 and 0 < foot[:, 2].min() < 0.15
    assert np.linalg.norm(hips[-1] - hips[0]) > 0.5
    return hips


@pytest.mark.parametrize(
    ("degrees", "axis", "up", "facing"),
    [(-90, "X", "POS_Y", "POS_Z"), (180, "Y", "NEG_Z", "NEG_Y"), (90, "Y", "POS_X", "NEG_Y")],
)
def test_a_rig_that_lies_at_rest_walks_upright_and_each_take_starts_there(blender, degrees, axis, up, facing):
    blender("rig = add_rooted_rig(); turn_rest_pose(rig, degrees, axis)", degrees=degrees, axis=axis)
    blender("rig.rigmate_up, rig.rigmate_facing = up, facing", up=up, facing=facing)
    assert blender("inspected().up(), inspected().facing()") == [up, [facing, pytest.approx(0, abs=0.01)]]
    first = walk(blender)
    assert (first[-1] - first[0])[1] < -0.5
    assert_allclose(walk(blender), first, atol=0.01)


def test_its_root_bone_can_carry_the_travel(blender):
    blender("rig = add_rooted_rig(); turn_rest_pose(rig, -90, 'X'); rig.rigmate_up = 'POS_Y'")
    hips = walk(blender, root_motion="ROOT")
    root = np.array(blender("heads(rig, take.frames, 'root')"))
    assert_allclose(root[-1] - root[0], hips[-1] - hips[0], atol=0.1)


def test_its_take_can_be_extended(blender):
    blender("rig = add_rig(); turn_rest_pose(rig, -90, 'X'); rig.rigmate_up = 'POS_Y'; animate(rig)")
    blender("succeed('generate', start='END', prompt='walks forward', seconds=0.5, seed=0)")
    assert blender("heads(rig, range(1, 26), 'head')[:, 2].min()") > 1.4


@pytest.mark.parametrize("is_folded", [False, True])
def test_a_capture_walks_on_the_floor_of_its_action_take_after_take(blender, is_folded):
    blender("rig = add_capture(is_folded)", is_folded=is_folded)
    assert "2 legs, 2 arms" in blender("inspected().understanding.result().summary")
    assert_allclose(walk(blender), walk(blender), atol=0.01)


def test_without_an_action_the_present_pose_unfolds_a_rig(blender):
    blender("rig = add_capture(is_folded=True); rig.animation_data_clear()")
    assert blender(f"len({SENT}.poses.positions)") == 1
    walk(blender)


def test_an_ordinary_rig_sends_neither_its_present_pose_nor_its_takes(blender):
    assert blender(f"rig = add_rig(); move(rig, 'thigh.L', (0, 0, 0), 1); {SENT}.poses") is None
    assert blender(f"animate(rig); {SENT}.poses") is None


def test_the_poses_sent_are_those_that_blender_plays_and_the_file_stays_as_it_is(blender):
    blender("""
        rig = add_rig()
        make_awkward(rig)
        rig.location, rig.rotation_euler, rig.scale = (1, 2, 3), (0.1, 0.2, 0.3), (2, 2, 2)
        dice = np.random.default_rng(0)
        for bone in rig.pose.bones:
            for frame in (1, 13):
                for name in ('location', 'rotation_quaternion', 'rotation_euler', 'rotation_axis_angle', 'scale'):
                    setattr(bone, name, getattr(bone, name)[:] + dice.uniform(-0.2, 0.2, len(getattr(bone, name))))
                    bone.keyframe_insert(name, frame=frame)
        bpy.context.view_layer.update()
        before = file_contents()
    """)
    sent = blender(f"{SENT}.poses.positions")
    assert blender("file_contents() == before")
    played = np.array(blender("world_matrices(rig, range(1, 13))"))[..., :3, 3]
    assert_allclose(sent, played[..., [0, 2, 1]] * [1, 1, -1], atol=1e-3)


def test_a_capture_is_transferred_onto_the_floor(blender):
    blender("""
        source, rig = add_capture(), add_rig()
        bpy.ops.rigmate.transfer(source=source.name)
    """)
    assert blender("heads(rig, range(1, 21), 'foot.L')[:, 2].min()") == pytest.approx(0.09, abs=0.05)


VRM_MAPS = {
    "0.x": """
        entries = [{'bone': 'leftUpperLeg', 'node': {'bone_uuid': 'a'}}, {'bone': 'jaw', 'node': {'bone_name': 'x'}}]
        entries.append({'bone': 'head', 'node': {'bone_name': 'head'}})
        extension = {'vrm0': {'humanoid': {'human_bones': entries}}}
    """,
    "1.0": """
        entries = {'left_upper_leg': {'node': {'bone_uuid': 'a'}}, 'head': {'node': {'bone_name': 'head'}}, 'hips': 7}
        extension = {'vrm0': {'humanoid': 'damaged'}, 'vrm1': {'humanoid': {'human_bones': entries}}}
    """,
}


@pytest.mark.parametrize("version", VRM_MAPS)
def test_a_humanoid_map_is_sent_as_aliases(blender, version):
    assert blender(f"rig = add_rig(); {SENT}.aliases") is None
    blender(VRM_MAPS[version])
    blender(
        "rig.data['vrm_addon_extension'], rig.data.bones['thigh.L']['vrm_addon_extension'] = extension, {'uuid': 'a'}"
    )
    aliases = blender(f"sent = {SENT}; {{j.name: alias for j, alias in zip(sent.joints, sent.aliases) if alias}}")
    assert aliases == {"thigh.L": "leftUpperLeg", "head": "head"}
    assert blender("inspected().is_answered")


def test_a_rig_that_rests_high_above_its_action_walks_on_the_ground(blender):
    blender("""
        rig = add_rig()
        with editing(rig) as bones:
            for bone, ends in [(bone, np.add([bone.head, bone.tail], (0, 0, 5))) for bone in bones]:
                bone.head, bone.tail = ends
        move(rig, 'hips', (0, 0, -5))
        for frame in (1, 20):
            rig.pose.bones['hips'].keyframe_insert('location', frame=frame)
    """)
    walk(blender)
