"""Loose chains get keys, unless they are the animator's or a VRM's; and the skin's shape is sent."""

import numpy as np
import pytest

ADD_BRAID = """
    rig, parent = add_rig(), 'head'
    with editing(rig) as bones:
        for link in range(3):
            head, tail = ((0, 0.14 + 0.02 * step, 1.7 - 0.12 * step) for step in (link, link + 1))
            parent = add_bone(bones, f'braid{link}', head, tail, parent).name
"""
SPRINGS = {
    "0.x": {"vrm0": {"secondary_animation": {"bone_groups": [{"bones": [{"bone_name": "braid0"}]}]}}},
    "1.0": {"spring_bone1": {"springs": [{"joints": [{"node": {"bone_name": "braid0"}}]}]}},
}


def swing_of_braid(blender) -> float:
    assert blender("animate(rig, prompt='runs', seconds=1).warnings") == []
    return np.ptp(blender("[sum(bend(rig, f'braid{n}', frame) for n in range(3)) for frame in range(1, 24, 2)]"))


def test_a_braid_is_keyed_again_over_a_take_that_swings_it(blender):
    blender(ADD_BRAID)
    assert swing_of_braid(blender) > 3
    blender("bpy.context.scene.frame_set(15)")
    assert blender("[joint.name for joint in animate(rig).request.skeleton.joints if not joint.can_swing]") == []


def test_a_posed_braid_keeps_its_pose_through_several_takes(blender):
    blender(ADD_BRAID)
    blender("bone = rig.pose.bones['braid1']; bone.rotation_quaternion = np.cos(0.2), np.sin(0.2), 0, 0")
    blender("bone.keyframe_insert('rotation_quaternion')")
    for _ in range(2):
        assert swing_of_braid(blender) < 0.1
        assert blender("bend(rig, 'braid1', 9)") == pytest.approx(np.degrees(0.4), abs=0.1)


@pytest.mark.parametrize("version", SPRINGS)
def test_the_springs_of_a_vrm_get_no_keys(blender, version):
    blender(ADD_BRAID)
    blender("rig.data['vrm_addon_extension'] = springs", springs=SPRINGS[version])
    assert swing_of_braid(blender) < 0.1
    assert not [name for name in blender("keyed_bones(rig)") if name.startswith("braid")]


def test_the_ears_of_a_rigify_animal_swing_through_their_controls(blender):
    assert blender("rig = open_rigify('horse'); take = animate(rig, prompt='runs', seconds=1); take.warnings") == []
    ear, head = (
        np.array(blender("world_matrices(rig, range(1, 24), [n])", n=n)) for n in ("DEF-ear.L.001", "DEF-head")
    )
    assert np.ptp((np.linalg.inv(head) @ ear)[:, 0, :3, :3], axis=0).max() > 0.1


def test_a_hull_is_the_outermost_skin_that_its_bone_moves_most(blender):
    joints = blender("""
        rig, mesh = add_rig(), add_mesh(4)
        rig.location.x = mesh.location.x = 2
        for vertex, place in zip(mesh.data.vertices, [(-0.3, 0, 1), (0, 0, 1), (0.3, 0, 1), (0.5, 0, 1)]):
            vertex.co = place
        mesh.modifiers.new('', 'ARMATURE').object = rig
        mesh.vertex_groups.new(name='hips').add([0, 1, 2, 3], 0.2, 'REPLACE')
        mesh.vertex_groups.new(name='spine').add([3], 0.6, 'REPLACE')
        mesh.vertex_groups.new(name='a mask').add([0], 1, 'REPLACE')
        take = begin(rig, seconds=0.1)
        take.job.cancel()
        take.request.skeleton.to_json()['skeleton']['joints']
    """)
    hulls = {joint["name"]: joint["hull"] for joint in joints if "hull" in joint}
    assert hulls == {"hips": [[1.7, 1, 0], [2.3, 1, 0]], "spine": [[2.5, 1, 0]]}


def test_a_shoulder_with_no_collar_bone_gets_its_slide_as_location_keys(blender):
    blender("""
        rig = add_rig(skinned=True)
        skin = rig.children[0]
        trunk = {skin.vertex_groups[name].index for name in ('hips', 'spine', 'chest')}
        for vertex in (each for each in skin.data.vertices if each.groups[0].group in trunk):
            vertex.co.x *= 1.6
        with editing(rig) as bones:
            for side in 'LR':
                bones[f'upper_arm.{side}'].use_connect = False
                bones.remove(bones[f'shoulder.{side}'])
        take = animate(rig, seconds=1)
    """)
    assert 0.01 < np.linalg.norm(blender("keyed_values(rig, 'upper_arm.L', 'location')"), axis=1).max() < 0.1
    assert blender("misses(rig, take)['percent']") < 0.05
