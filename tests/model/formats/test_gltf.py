import base64
import json
from urllib.parse import quote

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from rigmate.core.errors import FileError
from rigmate.formats import read_rig
from rigmate.formats.gltf.document import load

QUANTISED = np.array([[1e-3, 0, 0, 5], [0, 1e-3, 0, -3], [0, 0, 1e-3, 1], [0, 0, 0, 1]])
ARMATURE = np.array([[0.01, 0, 0, 0], [0, 0, 0.01, 0], [0, -0.01, 0, 0], [0, 0, 0, 1]])


@pytest.mark.parametrize("space", [np.eye(4), ARMATURE, QUANTISED])
def test_rest_is_the_bind_pose_in_the_world(leg, space):
    leg.bind_in(space)
    skeleton = read_rig(leg.write()).skeleton
    assert skeleton.names == ("Thigh", "Shin")
    assert skeleton.parents.tolist() == [-1, 0]
    assert_allclose(skeleton.positions, [[0, 2, 0], [0, 1, 0]], atol=1e-5)
    assert_allclose(skeleton.tips, [[np.nan] * 3, [0, 0, 0]], atol=1e-5)
    assert_allclose(skeleton.weights, [1, 4])


def test_without_bind_matrices_the_stored_pose_is_rest(leg):
    del leg.json["skins"][0]["inverseBindMatrices"]
    assert_allclose(read_rig(leg.write()).skeleton.positions, [[0, 2, 0], [0, 1, 0]], atol=1e-5)


def test_integers_may_be_written_with_a_point(leg, assert_same_motion):
    leg.animate(1, "rotation", [0, 1], [[0, 0, 0, 1], [0, 0.6, 0, 0.8]])
    leg.json["extras"] = {"speed": 1.0}
    plain = read_rig(path := leg.write())
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    read_rig(path).save(output := path.with_suffix(".glb"), plain.clip("move"), "again")
    for name in ("move", "again"):
        assert_same_motion(read_rig(output).clip(name), plain.clip("move"))
    assert isinstance(load(output).json["extras"]["speed"], float)


def test_a_mesh_that_hangs_from_a_joint_is_weight(leg):
    leg.nodes.append({"mesh": 0})
    leg.nodes[1]["children"].append(4)
    assert_allclose(read_rig(leg.write()).skeleton.weights, [6, 4])


@pytest.mark.parametrize(
    ("interpolation", "keys", "expected"),
    [
        ("LINEAR", [0, 4], [0, 1, 2, 3, 4]),
        ("STEP", [0, 4], [0, 0, 0, 0, 4]),
        ("CUBICSPLINE", [0, 0, 0, 12, 8, 0], [0, 0.125, 1, 3.375, 8]),  # t³
    ],
)
def test_interpolation_on_an_ancestor(leg, interpolation, keys, expected):
    leg.animate(0, "translation", [0, 2], [[key, 0, 0] for key in keys], interpolation)
    assert_allclose(read_rig(leg.write()).clip("move", fps=2).positions[:, 1, 0], expected, atol=1e-6)


def test_rotations_are_changes_from_rest_in_world_axes(leg):
    leg.animate(1, "rotation", [0, 1], [[0, 0, 0, 1], [0, 0, -0.6, -0.8]])
    rotations = read_rig(leg.write()).clip("move", fps=2).rotations
    assert_allclose(rotations[:, 0], [[0, 0, 0, 1], [0, 0.1**0.5, 0, 0.9**0.5], [0, 0.6, 0, 0.8]], atol=1e-6)
    assert_allclose(rotations[0, 1], [0.6, 0, 0, 0.8], atol=1e-6)


def test_scale_moves_children_and_may_reach_zero(leg):
    leg.animate(1, "scale", [0, 1], [[2, 2, 2], [0, 0, 0]])
    assert_allclose(read_rig(leg.write()).clip("move", fps=2).positions[:, 1, 1], [0, 1, 2], atol=1e-6)


@pytest.mark.parametrize(
    ("node", "change"),
    [
        (0, {}),
        (0, {"scale": [-0.01, 0.01, 0.01]}),
        (0, {"scale": [0.01, 0.02, 0.03]}),
        (1, {"scale": [1, -2, 1]}),
        (1, {"matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 200, 1]}),
    ],
)
def test_a_saved_clip_plays_back(leg, tmp_path, node, change, wild_motion, assert_same_motion):
    leg.nodes[node].update(change)
    rig = read_rig(leg.write())
    motion = wild_motion(rig.skeleton)
    rig.save(tmp_path / "out.glb", motion, "wild")
    assert_same_motion(read_rig(tmp_path / "out.glb").clip("wild"), motion)
    assert "matrix" not in load(tmp_path / "out.glb").json["nodes"][1]


def test_saving_only_appends_and_embeds(leg, tmp_path, wild_motion):
    leg.animate(1, "scale", [0], [[1, 1, 1]])
    leg.json["images"] = [{"uri": "my%20skin.png"}]
    Image.new("RGB", (1, 1)).save(tmp_path / "my skin.png")
    (tmp_path / "leg.bin").write_bytes(leg.binary)
    rig = read_rig(leg.write("leg.bin"))
    rig.save(tmp_path / "out.glb", wild_motion(rig.skeleton), "move")

    saved = load(tmp_path / "out.glb")
    assert read_rig(tmp_path / "out.glb").clip_names == ("move", "move.001")
    assert saved.buffers[0].startswith(leg.binary + (tmp_path / "my skin.png").read_bytes())
    assert "uri" not in saved.json["images"][0] | saved.json["buffers"][0]
    for key in ("asset", "extras", "nodes", "meshes", "skins"):
        assert saved.json[key] == leg.json[key]
    for key in ("accessors", "bufferViews", "animations"):
        assert saved.json[key][: len(leg.json[key])] == leg.json[key]


def test_several_roots_share_one_in_a_bvh(leg, tmp_path, wild_motion):
    leg.nodes[0]["children"] += leg.nodes[1].pop("children")
    rig = read_rig(leg.write())
    motion = wild_motion(rig.skeleton)
    rig.save(tmp_path / "out.bvh", motion, "")
    saved = read_rig(tmp_path / "out.bvh")
    assert saved.skeleton.names == ("Root", "Thigh", "Shin")
    assert_allclose(saved.clip("").positions[:, 1:], motion.positions, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"skins": []}, "no skin"),
        ({"skins": [{}]}, r"skins\[0\].joints is missing"),
        ({"skins": [{"joints": [1]}]}, "weighted to a joint that skin 0 does not have"),
        ({"nodes": [{"scale": [1, 1]}]}, r"nodes\[0\].scale is invalid .*3 items"),
        ({"nodes": [{}, {}, {"rotation": [0, 0, 0, 0]}]}, "not a unit quaternion"),
        ({"nodes": [*({"children": [node + 1]} for node in range(3000)), {}]}, "nested more than"),
        ({"buffers": [{"uri": "data:;base64,A", "byteLength": 4}]}, "data URI is damaged"),
        ({"skins": [{"joints": [-1]}]}, r"nodes\[-1\]"),
        ({"asset": {"version": "1.0"}}, "not glTF 2.0"),
        ({"extensionsUsed": ["EXT_meshopt_compression"]}, "without compression"),
        ({"nodes": [{}, {"children": [2]}, {"children": [1]}]}, "cycle"),
        ({"buffers": [{"uri": "lost.bin", "byteLength": 4}]}, "needs the file 'lost.bin'"),
    ],
)
def test_faults_name_the_file_and_cause(leg, change, message):
    leg.json.update(change)
    with pytest.raises(FileError, match=f"leg.gltf: .*{message}"):
        read_rig(leg.write())


@pytest.mark.parametrize(
    ("uri", "name"),
    [("b%C3%A4r%20%231.bin", "bär #1.bin"), ("100%25.bin", "100%25.bin"), ("data\\leg.bin", "data/leg.bin")],
)
def test_buffer_names_encoded_or_not(leg, tmp_path, uri, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(leg.binary)
    assert_allclose(read_rig(leg.write(uri)).skeleton.weights, [1, 4])


def test_data_uris_without_padding_or_base64(leg):
    leg.binary += b"\0" * (1 - len(leg.binary) % 3 + 3)
    for uri in ("data:;base64," + base64.b64encode(leg.binary).decode().rstrip("="), "data:," + quote(leg.binary)):
        assert_allclose(read_rig(leg.write(uri)).skeleton.weights, [1, 4])


def test_several_buffers_become_one(leg, tmp_path, wild_motion):
    (tmp_path / "a.bin").write_bytes(b"odd")
    (tmp_path / "b.bin").write_bytes(leg.binary)
    leg.json["buffers"] = [{"uri": "a.bin", "byteLength": 3}, {"uri": "b.bin", "byteLength": len(leg.binary)}]
    for view in leg.json["bufferViews"]:
        view["buffer"] = 1
    rig = read_rig(leg.write())
    rig.save(tmp_path / "out.glb", wild_motion(rig.skeleton), "wild")
    assert_allclose(read_rig(tmp_path / "out.glb").skeleton.tips, rig.skeleton.tips)


def test_buffers_must_be_relative(leg, tmp_path):
    buffer = tmp_path / "leg.bin"
    buffer.write_bytes(leg.binary)
    for uri in (buffer.as_uri(), str(buffer)):
        with pytest.raises(FileError, match="only relative files"):
            read_rig(leg.write(uri))
