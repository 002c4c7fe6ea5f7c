"""Blender's glTF importer leaves a root bone as the file poses it. Such a rig is read and moves as it was bound."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from rigmate.formats import read_rig
from rigmate_server.schemas.skeleton import InspectRequest

EXPORT = """
    rig = add_rig(skinned=True)
    if top == 'root':
        with editing(rig) as bones:
            bones['hips'].parent = add_bone(bones, 'root', (0, 0, 0), (0, 0.3, 0), deform=False)
    bpy.ops.export_scene.gltf(filepath=path, export_format='GLTF_SEPARATE')
"""
IMPORT = """
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    rig = bpy.context.view_layer.objects.active = next(each for each in bpy.data.objects if each.type == 'ARMATURE')
    bpy.context.view_layer.update()
"""
SENT = "RigSnapshot.of(rig, Skin.of(rig)).skeleton"
WALK = """
    bpy.context.scene.frame_set(1)
    take = animate(rig, seconds=1)
    take.warnings, [heads(rig, take.frames, name) for name in ('hips', 'head', 'foot.L')]
"""


@pytest.fixture
def load(blender, tmp_path):
    def load(top="hips", shift=(0.1, -0.25, 0.2), turn=(0.2, 0.3, 0.1)):
        path = tmp_path / "rig.gltf"
        blender(EXPORT, top=top, path=str(path))
        document = json.loads(path.read_text())
        node, hand = (next(each for each in document["nodes"] if each["name"] == name) for name in (top, "hand.L"))
        hand["rotation"] = [0, 0, 0.6, 0.8]  # or the whole rig would only have been put elsewhere
        node["translation"] = np.add(node.get("translation", 0), shift).tolist()
        rotation = Rotation.from_rotvec(turn) * Rotation.from_quat(node.get("rotation", (0, 0, 0, 1)))
        node["rotation"] = rotation.as_quat().tolist()
        path.write_text(json.dumps(document))
        blender(IMPORT, path=str(path))
        return read_rig(path).skeleton

    return load


def test_the_bind_pose_is_the_rest_pose_that_the_library_reads(blender, load):
    own = load()
    sent = InspectRequest.model_validate(blender(f"{SENT}.to_json()")).skeleton.to_skeleton()
    order = list(map(sent.names.index, own.names))
    assert np.abs(sent.positions[order] - own.positions).max() > 0.2, "the importer is mended, so this proves nothing"
    assert_allclose(sent.bind_pose.positions[0, order], own.positions, atol=1e-3)


@pytest.mark.parametrize("top", ["hips", "root"])
@pytest.mark.parametrize(("turn", "is_cleared"), [((0, 0, 0), False), ((0.2, 0.3, 0.1), True)])
def test_it_walks_upright_on_its_floor_and_each_take_starts_there(blender, load, top, turn, is_cleared):
    load(top, turn=turn)
    if is_cleared:
        blender("for bone in rig.pose.bones: bone.matrix_basis.identity()")
    warnings, tracks = blender(WALK)
    hips, head, foot = map(np.array, tracks)
    aside, back, _ = hips[-1] - hips[0]
    assert warnings == []
    assert back < -0.5 and abs(aside) < 0.1 and 0 < foot[:, 2].min() < 0.15
    assert np.abs(head - hips)[:, 0].max() < 0.05
    assert_allclose(blender(WALK)[1], tracks, atol=0.01)


def test_a_rig_that_rests_as_it_was_bound_is_left_unmarked(blender, load):
    load(shift=(0, 0, 0), turn=(0, 0, 0))
    assert blender("[key for bone in rig.data.bones for key in bone.keys()]") == []


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ("rig.data.bones['hips'].name = 'pelvis'; rig.location.x = 3", True),
        ("with editing(rig) as bones: add_bone(bones, 'hat', (0, 0, 2), (0, 0, 2.1), 'head')", True),
        ("with editing(rig) as bones: bones['hips'].head.z += 0.1", False),
        ("rig.data.bones['hips']['rigmate_bind_pose'] = 'damaged'", False),
    ],
)
def test_it_holds_until_the_rest_pose_is_edited(blender, load, change, holds):
    load()
    blender(change)
    assert blender(f"{SENT}.bind_pose is not None") == holds


def test_it_allows_for_a_first_clip_that_holds_the_armature_otherwise(blender, tmp_path):
    path = tmp_path / "rig.gltf"
    key = "rig.keyframe_insert('rotation_euler', frame={})"
    keyed = f"{key.format(0)}; rig.rotation_euler.x = 0.1; {key.format(90)}"
    export = "bpy.ops.export_scene.gltf(filepath=path, export_format='GLTF_SEPARATE')"
    blender(f"rig = add_rig(skinned=True); {keyed}; {export}", path=str(path))
    document = json.loads(path.read_text())
    nodes = {each["name"]: each for each in document["nodes"]}
    nodes[blender("rig.name")]["rotation"], nodes["hand.L"]["rotation"] = [0.1, 0, 0, 0.995], [0, 0, 0.6, 0.8]
    nodes["hips"]["translation"][1] -= 0.25
    path.write_text(json.dumps(document))
    blender(IMPORT, path=str(path))
    own = read_rig(path).skeleton
    sent = InspectRequest.model_validate(blender(f"{SENT}.to_json()")).skeleton.to_skeleton()
    assert_allclose(sent.bind_pose.positions[0, list(map(sent.names.index, own.names))], own.positions, atol=1e-3)
