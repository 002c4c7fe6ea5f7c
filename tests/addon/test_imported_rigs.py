"""Nothing depends on a bone's tail where the joints or the skin contradict it."""

import numpy as np
import pytest

RESIZE = """
    with editing(rig) as bones:
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.length *= factor if names is None or bone.name in names else 1
"""
WALK = """
    take = succeed('generate', prompt='walks forward', seconds=2, seed=1, **options)
    joints = [joint.name for joint in take.request.skeleton.joints]
    path = heads(rig, range(1, 50), joints[take.reply.understanding.hips])
    rest = (rig.matrix_world @ rig.data.bones[joints[take.reply.understanding.hips]].head_local).z
    (path[-1, :2] - path[0, :2]) / rest, path[:, 2] / rest
"""


def assert_walks(blender, **options):
    """Distances are in heights of the hips."""
    (aside, back), heights = blender(WALK, options=options)
    assert 1.8 < -back < 3.6 and abs(aside) < 0.3
    assert min(heights) > 0.85 and max(heights) < 1.05


@pytest.mark.parametrize("skinned", [False, True])
@pytest.mark.parametrize(("factor", "names"), [(100, None), (0.01, None), (100, ["toe.L", "toe.R", "hips", "head"])])
def test_a_person_with_false_tails_walks_and_keeps_its_size(blender, skinned, factor, names):
    size = "RigSnapshot.of(rig, Skin.of(rig)).rest.size"
    true_size = blender(f"rig = add_rig(skinned=skinned); {size}", skinned=skinned)
    blender(RESIZE, factor=factor, names=names)
    assert blender(size) == pytest.approx(true_size, rel=0.2)
    assert_walks(blender)


@pytest.mark.slow
def test_keys_are_reduced_as_far_with_long_tails_as_with_true_ones(blender):
    counts = []
    for factor in (1, 100):
        blender("bpy.context.scene.frame_set(1); rig = add_rig(skinned=True)")
        blender(RESIZE, factor=factor, names=None)
        assert_walks(blender, tolerance=0.01)
        counts.append(blender("len(all_keys(rig))"))
    assert counts[1] == pytest.approx(counts[0], rel=0.2)


@pytest.mark.parametrize("factor", [100, 0.01])
def test_false_tails_are_noticed_on_a_rig_without_chains(blender, factor):
    blender("""
        rig = add_chain(['root', 'torso', 'head'], [(0, 0, 0), (0, 0, 0.3), (0, 0, 0.6), (0, 0, 0.9)])
        with editing(rig) as bones:
            for x in (-0.1, 0.1):
                add_bone(bones, f'leg {x}', (x, 0, 0.3), (x, 0, 0), 'root')
                add_bone(bones, f'arm {x}', (x, 0, 0.5), (4 * x, 0, 0.5), 'torso')
    """)
    tips = "[joint.tip for joint in RigSnapshot.of(rig, Skin.of(rig)).skeleton.joints]"
    assert None not in blender(tips)
    blender(RESIZE, factor=factor, names=None)
    assert blender(tips) == [None] * 7


def test_a_body_of_single_bones_keeps_its_tails(blender):
    tips = blender("""
        rig = add_chain(['centre'], [(0, 0, 0), (0, 0, 0.02)])
        with editing(rig) as bones:
            for number, angle in enumerate(np.arange(5) * 2 * np.pi / 5):
                out = np.array([np.sin(angle), np.cos(angle), 0])
                add_bone(bones, f'arm {number}', 0.01 * out, out, 'centre')
        [joint.tip for joint in RigSnapshot.of(rig, Skin.of(rig)).skeleton.joints[1:]]
    """)
    assert np.linalg.norm(tips, axis=1) == pytest.approx(1, abs=1e-5)


def test_a_character_at_a_hundredth_of_its_size_walks_after_a_trip_through_gltf(blender, shared, tmp_path):
    blender(
        """
        bpy.ops.import_scene.gltf(filepath=character)
        rig = next(each for each in bpy.data.objects if each.type == 'ARMATURE')
        rig.animation_data_clear()
        for action in list(bpy.data.actions):
            bpy.data.actions.remove(action)
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
        rig.scale = [0.01] * 3
        bpy.ops.export_scene.gltf(filepath=path)
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=path)
        rig = next(each for each in bpy.data.objects if each.type == 'ARMATURE')
        bpy.context.view_layer.objects.active = rig
        """,
        character=str(shared / "corpus" / "mesh2motion" / "human.glb"),
        path=str(tmp_path / "small.glb"),
    )
    bone, gap = blender(
        "thigh = rig.data.bones['thigh_l']; thigh.length, (thigh.children[0].head_local - thigh.head_local).length"
    )
    assert bone > 30 * gap, "the importer no longer makes long tails, so this proves nothing"
    assert_walks(blender)
