import pytest

from rigmate.core.errors import FileError, InputError
from rigmate.formats import check_output, read_rig


@pytest.fixture
def glb(leg, tmp_path, wild_motion):
    rig = read_rig(leg.write())
    rig.save(tmp_path / "leg.glb", wild_motion(rig.skeleton), "wild")
    return tmp_path / "leg.glb"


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


@pytest.mark.parametrize("suffix", [".glb", ".bvh"])
@pytest.mark.parametrize("fps", [24, 25, 50])
def test_a_clip_ends_on_its_last_key_at_any_rate(glb, wild_motion, suffix, fps):
    rig, output = read_rig(glb), glb.with_name(f"out{suffix}")
    motion = wild_motion(rig.skeleton, 9)
    rig.save(output, motion, "new")
    saved = read_rig(output)
    assert saved.clip(saved.clip_names[-1], fps).positions[-1] == pytest.approx(motion.positions[-1], abs=1e-3)
