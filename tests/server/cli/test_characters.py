"""Commands on a file with two characters, each made of parented parts."""

import base64
import json

import numpy as np
import pytest

from rigmate.formats import read_rig
from rigmate.formats.gltf.document import load


@pytest.fixture
def couple(tmp_path, joints):
    """Ann and Bob are named by their hips. Bob has a clip, in which he raises an arm."""
    nodes = []
    for name, x in (("Ann", -2), ("Bob", 2)):
        first = len(nodes)
        for joint in joints:
            parent = joint["parent"]
            origin = [-x, 0, 0] if parent is None else joints[parent]["position"]
            offset = np.subtract(joint["position"], origin).tolist()
            nodes.append({"name": name if parent is None else joint["name"], "translation": offset, "mesh": 0})
            if parent is not None:
                nodes[first + parent].setdefault("children", []).append(len(nodes) - 1)
    arrays = {"VEC3": [[-0.03] * 3, [0.03] * 3], "SCALAR": [0, 0.5], "VEC4": [[0, 0, 0, 1], [0, 0, 0.6, 0.8]]}
    data = [np.array(rows, "<f4").tobytes() for rows in arrays.values()]
    channel = {"sampler": 0, "target": {"node": len(joints) + 4, "path": "rotation"}}
    document = {
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [{"name": "raises", "samplers": [{"input": 1, "output": 2}], "channels": [channel]}],
        "buffers": [
            {"byteLength": len(each), "uri": "data:;base64," + base64.b64encode(each).decode()} for each in data
        ],
        "bufferViews": [{"buffer": number, "byteLength": len(each)} for number, each in enumerate(data)],
        "accessors": [
            {"bufferView": number, "componentType": 5126, "count": 2, "type": kind}
            for number, kind in enumerate(arrays)
        ],
    }
    (tmp_path / "couple.gltf").write_text(json.dumps(document))
    return tmp_path / "couple.gltf"


def list_moved_nodes(path):
    return {channel["target"]["node"] for channel in load(path).json["animations"][-1]["channels"]}


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ("inspect FILE", "--armature"),
        ("animate FILE --prompt=walks -o OUT", "--armature"),
        ("phases FILE", "--armature"),
        ("finetune FILE --name=couple", "--armature"),
        ("match FILE FILE", "--source-armature"),
        ("match FILE FILE --source-armature=Bob", "--armature"),
        ("transfer FILE FILE -o OUT", "--source-armature"),
        ("transfer FILE FILE -o OUT --source-armature=Bob", "--armature"),
        ("transfer FILE FILE -o OUT --source-armature=Bob --mix=arms --mix-source FILE", "--mix-armature"),
    ],
)
def test_the_error_names_the_option_that_chooses(heavy_command, couple, arguments, option):
    paths = {"FILE": couple, "OUT": couple.with_name("out.glb")}
    run = heavy_command(*(paths.get(word, word) for word in arguments.split()))
    assert run.returncode == 1
    assert f"choose with {option} among 'Ann' (18 joints), 'Bob' (18 joints)" in run.stderr


def test_the_chosen_one_is_inspected(heavy_command, couple):
    assert "2 legs, 2 arms" in heavy_command("inspect", couple, "--armature=Bob").stdout


def test_a_clip_goes_from_one_to_the_other(heavy_command, couple):
    output = couple.with_name("out.glb")
    run = heavy_command("transfer", couple, couple, "-o", output, "--source-armature=Bob", "--armature=Ann")
    assert run.returncode == 0, run.stderr
    assert list_moved_nodes(output) == set(range(18))
    ann = read_rig(output, armature="Ann")
    heights = ann.clip(*ann.clip_names).positions[:, ann.skeleton.names.index("LeftHand"), 1]
    assert heights[-1] - heights[0] > 0.3


def test_each_row_of_a_list_chooses_its_own(heavy_command, couple):
    rows = "rig,armature,output\ncouple.gltf,Ann,ann\ncouple.gltf,Bob,bob\ncouple.gltf,,nobody\n"
    (listing := couple.with_name("list.csv")).write_text(rows)
    run = heavy_command("batch", listing, "--prompt=walks", "--seconds=0.5", "-o", couple.parent)
    assert "Written: 2. Done before: 0. Failed: 1." in run.stdout
    assert "choose with the armature column among 'Ann'" in run.stderr
    assert list_moved_nodes(couple.with_name("ann.glb")) == set(range(18))
    assert list_moved_nodes(couple.with_name("bob.glb")) == set(range(18, 36))


def test_a_corpus_has_no_option_that_chooses(heavy_command, couple):
    run = heavy_command("corpus", couple.parent, "-o", couple.with_name("corpus"))
    assert "export each to a file of its own: 'Ann' (18 joints), 'Bob' (18 joints)" in run.stderr
