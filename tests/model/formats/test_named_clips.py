"""Several clips in one GLB, and a root bone for them."""

import numpy as np
import pytest

from rigmate.core.errors import FileError
from rigmate.core.motion import GroundPath
from rigmate.core.rotations import about_y, from_quaternions
from rigmate.formats import read_rig
from rigmate.formats.gltf.bind_pose import inverse_binds
from rigmate.formats.gltf.document import load
from rigmate.formats.named_clips import NamedClip

PATH = GroundPath(np.linspace([0, 0, 0], [1, 0, 2], 5), np.linspace(0, 2, 5))


@pytest.fixture
def rig(leg):
    leg.animate(1, "translation", [0, 1], [[0, 0, 200], [50, 0, 180]])
    return read_rig(leg.write())


def test_clips_keep_their_notes_and_take_no_name_from_the_files_own(rig, wild_motion, assert_same_motion, tmp_path):
    motion = wild_motion(rig.skeleton)
    rig.save_clips(out := tmp_path / "set.glb", [NamedClip(name, motion, PATH, {"speed": 2}) for name in ("move", "b")])
    saved = read_rig(out)
    assert saved.clip_names == ("move", "move.001", "b")
    assert_same_motion(saved.clip("b"), motion)
    assert load(out).all("animations")[2]["extras"] == {"rigmate": {"speed": 2}}


def test_a_new_root_takes_the_path_and_changes_neither_skin_nor_clips(rig, wild_motion, tmp_path):
    motion = wild_motion(rig.skeleton)
    rig.save_clips(out := tmp_path / "set.glb", [NamedClip("new", motion, PATH, {})], adds_root=True)
    saved = read_rig(out)
    assert (saved.skeleton.names, saved.skeleton.parents.tolist()) == (("Thigh", "Shin", "Root"), [2, 0, -1])
    assert saved.skeleton.positions == pytest.approx(np.array([*rig.skeleton.positions, [0, 0, 0]]), abs=1e-5)
    assert saved.skeleton.weights.tolist() == [*rig.skeleton.weights, 0]
    before, after = (inverse_binds(load(path), 0) for path in (rig.path, out))
    assert all(np.array_equal(after[node], matrix) for node, matrix in before.items())
    assert saved.clip("move").positions[:, :2] == pytest.approx(rig.clip("move").positions, abs=1e-5)

    played = saved.clip("new")
    assert played.positions == pytest.approx(np.hstack([motion.positions, PATH.positions[:, None]]), abs=1e-4)
    wanted = np.hstack([from_quaternions(motion.rotations), about_y(PATH.headings)[:, None]])
    assert from_quaternions(played.rotations) == pytest.approx(wanted, abs=1e-4)


def test_no_file_is_replaced_unasked_and_the_rigs_own_never(rig, wild_motion, tmp_path):
    clips = [NamedClip("a", wild_motion(rig.skeleton), PATH, {})]
    rig.save_clips(out := tmp_path / "set.glb", clips)
    content = out.read_bytes()
    with pytest.raises(FileError, match="is there now"):
        rig.save_clips(out, clips * 2)
    with pytest.raises(FileError, match="own file"):
        read_rig(out).save_clips(out, clips, overwrite=True)
    with pytest.raises(FileError, match="holds one clip"):
        rig.save_clips(tmp_path / "set.bvh", clips)
    assert out.read_bytes() == content
