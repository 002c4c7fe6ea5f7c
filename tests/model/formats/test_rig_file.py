import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rigmate.core.errors import FileError, InputError
from rigmate.formats import check_output, read_rig

quick = settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def glb(leg, tmp_path, wild_motion):
    rig = read_rig(leg.write())
    rig.save(tmp_path / "leg.glb", wild_motion(rig.skeleton), "wild")
    return tmp_path / "leg.glb"


@pytest.fixture
def gltf(leg):
    leg.animate(1, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    return leg.write()


@pytest.mark.parametrize("suffix", [".glb", ".bvh"])
@pytest.mark.parametrize("frames", [1, 5])
def test_every_format_saves_as_every_other(glb, bvh_file, suffix, frames, wild_motion, assert_same_motion):
    for rig in (read_rig(glb), read_rig(bvh_file())):
        motion, output = wild_motion(rig.skeleton, frames), glb.with_name(f"out{suffix}")
        rig.save(output, motion, "new")
        saved = read_rig(output)
        assert saved.skeleton.positions == pytest.approx(rig.skeleton.positions, abs=1e-5)
        assert_same_motion(saved.clip(saved.clip_names[-1]), motion)
    assert not list(glb.parent.glob("*.tmp"))


@pytest.mark.parametrize(("name", "message"), [("lost.glb", "No such file"), ("rig.fbx", "must end in")])
def test_unreadable_paths(tmp_path, name, message):
    with pytest.raises(FileError, match=f"{name}.*{message}"):
        read_rig(tmp_path / name)


@pytest.mark.parametrize(("name", "message"), [("out.fbx", "must end in"), ("lost/out.glb", "does not exist")])
def test_unwritable_paths(tmp_path, name, message):
    with pytest.raises(FileError, match=message):
        check_output(tmp_path / "rig.glb", tmp_path / name)


def test_paths_may_be_strings(glb, assert_same_motion):
    rig, output = read_rig(str(glb)), str(glb.with_name("out.glb"))
    check_output(str(glb), output)
    rig.save(output, rig.clip("wild"), "again")
    assert_same_motion(read_rig(output).clip("again"), rig.clip("wild"))


def test_a_truncated_glb(glb):
    glb.write_bytes(glb.read_bytes()[:-8])
    with pytest.raises(FileError, match="cut short"):
        read_rig(glb)


def test_an_unknown_clip_lists_the_known(glb):
    with pytest.raises(FileError, match="Its clips: 'wild'"):
        read_rig(glb).clip("tame")


def test_another_rigs_motion_leaves_the_file_alone(glb, bvh_file):
    before = glb.read_bytes()
    with pytest.raises(InputError, match="each of the 2 joints"):
        read_rig(glb).save(glb, read_rig(bvh_file()).clip(""), "wrong")
    assert glb.read_bytes() == before


def use_or_refuse(path):
    with suppress(FileError):
        rig = read_rig(path)
        for name in rig.clip_names:
            motion = rig.clip(name, fps=2)
            assert motion.positions.shape[1] == len(rig.skeleton)
            if len(motion) < 100:
                rig.save(path.with_name(f"out{path.suffix.replace('gltf', 'glb')}"), motion, name)


@quick
@given(data=st.data())
def test_damaged_bvh_words(bvh_file, bvh_text, data):
    words = bvh_text.split(" ")
    replacements = st.sampled_from(["", "{", "}", "\n", "-1", "7", "1e308", "nan", "JOINT", "End", "MOTION", "é"])
    for index, word in data.draw(st.lists(st.tuples(st.integers(0, len(words) - 1), replacements), max_size=2)):
        words[index] = word
    use_or_refuse(bvh_file(" ".join(words)))


@quick
@given(data=st.data())
def test_damaged_glb_bytes(glb, data):
    content = bytearray(glb.read_bytes())
    start = data.draw(st.integers(0, len(content) - 4))
    content[start : start + 4] = data.draw(st.binary(min_size=3, max_size=4))
    glb.with_name("damaged.glb").write_bytes(content)
    use_or_refuse(glb.with_name("damaged.glb"))


def slots(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from slots(value)


@quick
@given(data=st.data())
def test_damaged_gltf_values(gltf, data):
    tree = json.loads(gltf.read_text())
    places = list(slots(tree))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(st.sampled_from([None, -1, 0, 1, 2, 10**12, 1e308, float("nan"), "x", [], {}, [0]]))
    gltf.with_name("damaged.gltf").write_text(json.dumps(tree))
    use_or_refuse(gltf.with_name("damaged.gltf"))
