"""Damaged files are used or refused with a cause. `FUZZ_EXAMPLES=5000 pytest ...` looks for longer."""

import json
import lzma
import os
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rigmate.core.errors import FileError, InputError
from rigmate.core.motion import Motion
from rigmate.formats import disk, read_rig
from rigmate.formats.unique_names import make_all_unique

seeded = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 100)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
NUMBERS = [-1, 0, 1, 2, 3, 7, 5126, 10**6, 10**12, 10**400, 0.5, 1e-320, 1e-30, 1e30, 1e308, float("nan")]
WORDS = ["", "{", "}", "\n", "JOINT", "ROOT", "End", "MOTION", "OFFSET", "CHANNELS", "Xscale", "Yposition", "é", "\0"]
VALUES = [None, True, "x", "\0", "\ud800", "data:", "VEC3", "scale", "CUBICSPLINE", [], {}, [0], [0] * 3, [0] * 4]
DELETED = "deleted"


def use_or_refuse(path):
    try:
        rig = read_rig(path)
        still = Motion(30, [[[0, 0, 0, 1]] * len(rig.skeleton)], [rig.skeleton.positions])
        for suffix in (".bvh", ".glb"):
            rig.save(path.with_name(f"out{suffix}"), still, "still")
        for name in rig.clip_names:
            assert np.isfinite(rig.clip(name, fps=2).positions).all()
    except FileError as error:  # one raised on purpose, and not the catch-all that quotes Python
        assert isinstance(error.__cause__, InputError | OSError), repr(error)


def spliced(content, data):
    content = bytearray(content)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.binary(min_size=1, max_size=4))
        content[start : start + data.draw(st.sampled_from([len(patch)] * 6 + [0, 40]))] = patch
    return content


def slots(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from slots(value)


@pytest.fixture
def gltf(leg):
    """With one of each thing that is read."""
    leg.animate(1, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    leg.animate(0, "scale", [0], [[0] * 3, [1] * 3, [0] * 3], "CUBICSPLINE")
    leg.nodes.append({"mesh": 0, "matrix": np.eye(4).ravel().tolist()})
    leg.nodes[2]["children"] = [4]
    sparse = {"count": 1, "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 0}}
    leg.json["accessors"][0]["sparse"] = sparse
    leg.json["images"] = [{"uri": "data:,"}]
    leg.json["extensions"] = {
        "VRM": {"humanoid": {"humanBones": [{"node": 1}]}, "secondaryAnimation": {"boneGroups": [{"bones": [2]}]}},
        "VRMC_vrm": {"humanoid": {"humanBones": {"hips": {"node": 1}}}},
        "VRMC_springBone": {"springs": [{"joints": [{"node": 4}]}]},
    }
    return leg.write()


@seeded
@given(data=st.data())
def test_damaged_bvh_words(bvh_file, bvh_text, data):
    words = re.split(r"(\s+)", bvh_text)
    edits = st.tuples(st.integers(0, len(words) // 2), st.sampled_from([*WORDS, *map(str, NUMBERS)]))
    for index, word in data.draw(st.lists(edits, min_size=1, max_size=3)):
        words[2 * index] = word
    use_or_refuse(bvh_file("".join(words)))


@seeded
@given(data=st.data())
def test_damaged_bvh_bytes(tmp_path, bvh_text, data):
    (tmp_path / "rig.bvh").write_bytes(spliced(bvh_text.encode(data.draw(st.sampled_from(["utf-8", "utf-16"]))), data))
    use_or_refuse(tmp_path / "rig.bvh")


@pytest.fixture
def glb(gltf):
    rig = read_rig(gltf)
    rig.save(gltf.with_suffix(".glb"), rig.clip("move", fps=1), "again")
    return gltf.with_suffix(".glb")


@seeded
@given(data=st.data())
def test_damaged_glb_bytes(glb, data):
    content = glb.read_bytes()
    intact = data.draw(st.sampled_from([0, content.index(b"BIN\0")]))  # most damage to the JSON ends the reading early
    glb.with_name("damaged.glb").write_bytes(content[:intact] + spliced(content[intact:], data))
    use_or_refuse(glb.with_name("damaged.glb"))


@pytest.mark.parametrize("is_skinned", [True, False])
@seeded
@given(data=st.data())
def test_damaged_gltf_values(gltf, is_skinned, data):
    tree = json.loads(gltf.read_text())
    if not is_skinned:
        del tree["skins"], tree["extensions"], tree["nodes"][3]["skin"]
        tree["nodes"][1]["mesh"] = tree["nodes"][2]["mesh"] = 0
    for _ in range(data.draw(st.integers(1, 2))):
        places = list(slots(tree))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = json.loads(json.dumps(data.draw(st.sampled_from([DELETED, *NUMBERS, *VALUES]))))
        if holder[key] == DELETED:
            del holder[key]
    gltf.with_name("damaged.gltf").write_text(json.dumps(tree))
    use_or_refuse(gltf.with_name("damaged.gltf"))


@pytest.fixture
def frugal():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_a_huge_accessor_without_data(leg, frugal):
    leg.json["accessors"][3] = {"componentType": 5126, "type": "MAT4", "count": 9_000_000}
    with pytest.raises(FileError, match="has no data"):
        read_rig(leg.write())


def test_one_mesh_used_without_end(leg, frugal):
    leg.json["meshes"][0]["primitives"] *= 1000
    leg.nodes += [{"mesh": 0, "skin": 0}] * 1000
    with pytest.raises(FileError, match="lighter mesh"):
        read_rig(leg.write())


def test_a_clip_of_two_keys_and_many_days(leg, frugal):
    leg.animate(1, "scale", [0, 1e5], [[1, 1, 1]] * 2)
    with pytest.raises(FileError, match="too long"):
        read_rig(leg.write()).clip("move")


def test_an_archive_that_unpacks_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MAX_UNPACKED_BYTES", 2**20)
    (tmp_path / "rig.bvh.xz").write_bytes(lzma.compress(bytes(2**21), preset=0))
    with pytest.raises(FileError, match="more than 1 MB"):
        read_rig(tmp_path / "rig.bvh.xz")


def test_endless_joints(bvh_file):
    with pytest.raises(FileError, match="line 1002: there are more than 1000 joints"):
        read_rig(bvh_file("HIERARCHY\nROOT a {\n" + "JOINT b {\n" * 5000))


def test_many_equal_names():
    assert make_all_unique(["a.002", *["a"] * 30_000])[:4] == ("a.002", "a", "a.001", "a.003")
