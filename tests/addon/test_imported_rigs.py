"""Nothing depends on a bone's tail where the joints or the skin contradict it."""

import numpy as np
import pytest

from rigmate.formats import read_rig
from rigmate_server.schemas.skeleton import InspectRequest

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


READ = """
    bpy.context.view_layer.objects.active = next(each for each in bpy.data.objects if each.type == 'ARMATURE')
    bpy.context.view_layer.update()
    found, name_of = inspected().understanding.result(), inspected().name_of
    limbs = sorted((limb.kind, str(limb.side), *map(name_of, limb.joints)) for limb in found.limbs)
    (found.plan, name_of(found.hips), limbs, found.warnings), [*found.forward, found.floor]
"""


@pytest.mark.parametrize("body", ["human", "quadruped"])
def test_an_fbx_file_with_leaf_bones_is_read_like_one_without(blender, tmp_path, body):
    readings = []
    for has_leaves in (False, True):
        blender(
            """
            bpy.ops.wm.read_homefile(use_empty=True)
            add_rig(body, skinned=True)
            bpy.ops.export_scene.fbx(filepath=path, add_leaf_bones=has_leaves)
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.import_scene.fbx(filepath=path)
            """,
            body=body,
            has_leaves=has_leaves,
            path=str(tmp_path / "rig.fbx"),
        )
        readings.append(blender(READ))
    (plain, plain_numbers), (leafy, leafy_numbers) = readings
    assert leafy == plain
    assert leafy_numbers == pytest.approx(plain_numbers, abs=0.01)


@pytest.mark.parametrize("scale", [1, 1.3])
def test_an_imported_glb_has_the_tips_and_weights_of_its_file(blender, tmp_path, scale):
    sent = blender(
        """
        add_rig('quadruped', skinned=True).scale = [scale] * 3
        bpy.ops.export_scene.gltf(filepath=path)
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=path)
        rig = next(each for each in bpy.data.objects if each.type == 'ARMATURE')
        bpy.context.view_layer.update()
        RigSnapshot.of(rig, Skin.of(rig)).skeleton.to_json()
        """,
        scale=scale,
        path=str(tmp_path / "rig.glb"),
    )
    imported, own = InspectRequest.model_validate(sent).skeleton.to_skeleton(), read_rig(tmp_path / "rig.glb").skeleton
    order = list(map(imported.names.index, own.names))
    for name in ("positions", "tips", "weights"):
        np.testing.assert_allclose(getattr(imported, name)[order], getattr(own, name), atol=1e-3, err_msg=name)
