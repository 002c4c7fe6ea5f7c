import lzma
from itertools import permutations

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from rigmate.core.errors import FileError
from rigmate.core.motion import Motion
from rigmate.formats import read_rig
from rigmate.formats.bvh.motion_export import euler_angles

ORDERS = ["".join(order) for order in permutations("XYZ")]


def channel_lines(path):
    return [line.split() for line in path.read_text().splitlines() if "CHANNELS" in line]


def test_the_skeleton_is_the_zero_pose(bvh_file):
    skeleton = read_rig(bvh_file()).skeleton
    assert skeleton.names == ("Hips", "Left Leg", "Spine")
    assert skeleton.can_translate.tolist() == [True, False, False]
    assert_allclose(skeleton.tips, [[np.nan] * 3, [1, -5, 0], [0, 3, 0]])
    assert np.isnan(skeleton.weights).all()


def test_a_clip_is_resampled_in_world_space(bvh_file):
    motion = read_rig(bvh_file()).clip("", fps=4)
    assert_allclose(motion.positions[:, 2], [[0, 7, 0], [1 - 2**0.5, 5 + 2**0.5, 0], [0, 5, 0]], atol=1e-9)


@pytest.mark.parametrize("order", ORDERS)
def test_any_channel_order(bvh_file, bvh_text, order):
    text = bvh_text.replace("Xrotation Yrotation Zrotation", " ".join(f"{axis}rotation" for axis in order))
    expected = Rotation.from_euler("Z", 90, degrees=True) * Rotation.from_euler(order, [10, 20, 30], degrees=True)
    assert Rotation.from_quat(read_rig(bvh_file(text)).clip("").rotations[-1, 1].copy()).approx_equal(expected)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").replace(" ", "\t"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.lower(),
        lambda text: "# exported\n" + text.replace("\n  {", " {"),
        lambda text: text.replace("Frames: 2", "Frames:1"),
        lambda text: text.replace("Time:", "Time :"),
        lambda text: text.replace("Frames: 2", "Frames: 3"),
        lambda text: text.replace("Frames: 2", "Frames: 99999999999"),
        lambda text: text.replace("Frames: 2", "Frames: 0"),
        lambda text: text.replace("End Site", "EndSite"),
        lambda text: text.replace(" 90 ", "\n90 "),
        lambda text: " ".join(text.split()),
        lambda text: text + "\x1a\0\0",
    ],
)
def test_other_spellings_read_the_same(bvh_file, bvh_text, respell, assert_same_motion):
    assert_same_motion(read_rig(bvh_file()).clip(""), read_rig(bvh_file(respell(bvh_text))).clip(""))


@pytest.mark.parametrize("position", ["0 2 0", "0 0 0"])
def test_six_channels_on_a_limb(bvh_file, bvh_text, position, assert_same_motion):
    text = bvh_text.replace(
        "3 Yrotation Xrotation Zrotation", "6 Yrotation Xrotation Zrotation Xposition Yposition Zposition"
    )
    *header, first, second = text.splitlines()
    rig = read_rig(bvh_file("\n".join([*header, f"{first} {position}", f"{second} {position}"])))
    assert rig.skeleton.can_translate[2]
    assert_same_motion(rig.clip(""), read_rig(bvh_file()).clip(""))


def test_position_channels_that_add_to_the_offsets(bvh_file, bvh_text):
    text = bvh_text.replace(
        "3 Yrotation Xrotation Zrotation", "6 Yrotation Xrotation Zrotation Xposition Yposition Zposition"
    )
    *header, first, second = text.splitlines()
    rig = read_rig(bvh_file("\n".join([*header, f"{first} 0 0.01 0", f"{second} 0 0 0"])))
    assert_allclose(rig.clip("").positions[0, 2], [0, 7.01, 0])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_wide_text(tmp_path, bvh_text, encoding):
    (tmp_path / "rig.bvh").write_text(bvh_text.replace("Hips", "Hüfte"), encoding)
    assert read_rig(tmp_path / "rig.bvh").skeleton.names[0] == "Hüfte"


# In Shift JIS, the second bytes of "ボ" and "マ" are braces.
CODE_PAGE_NAMES = [("Hüfte é", "cp1252"), ("ボーン", "cp932"), ("マント\u3000ボ", "cp932"), ("Позвоночник", "cp1251")]


@pytest.mark.parametrize(("name", "encoding"), CODE_PAGE_NAMES)
def test_names_in_a_named_code_page_are_read_and_written_back(tmp_path, bvh_text, name, encoding):
    (tmp_path / "rig.bvh").write_text(bvh_text.replace("Hips", name), encoding)
    rig = read_rig(tmp_path / "rig.bvh", encoding=encoding)
    for output in ("out.bvh", "out.glb"):
        rig.save(tmp_path / output, rig.clip(""), "")
    assert rig.skeleton.names[0] == read_rig(tmp_path / "out.glb").skeleton.names[0] == " ".join(name.split())
    assert f"ROOT {name}\n" in (tmp_path / "out.bvh").read_text(encoding)


@pytest.mark.parametrize(("name", "encoding"), CODE_PAGE_NAMES)
@pytest.mark.parametrize("before_brace", ["\n", " ", ""])
def test_no_code_page_is_guessed(tmp_path, bvh_text, name, encoding, before_brace):
    (tmp_path / "rig.bvh").write_text(bvh_text.replace("Hips\n", name + before_brace), encoding)
    rig = read_rig(tmp_path / "rig.bvh")
    assert rig.skeleton.names[0] == name.encode(encoding).decode("ascii", "backslashreplace")
    rig.save(tmp_path / "out.bvh", rig.clip(""), "")
    assert f"ROOT {name}\n".encode(encoding) in (tmp_path / "out.bvh").read_bytes()
    with pytest.raises(FileError, match=r"line 2 is not UTF-8.*--encoding"):
        rig.check_output(tmp_path / "out.glb")


@settings(max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*range(0x80, 0x100), *b"ab \t_:"]), max_size=8).map(bytes))
def test_any_name_keeps_its_bytes(tmp_path, bvh_text, middle):
    line = b"ROOT A" + middle + b"z\n"
    (tmp_path / "rig.bvh").write_bytes(bvh_text.encode().replace(b"ROOT Hips\n", line))
    rig = read_rig(tmp_path / "rig.bvh")
    rig.save(tmp_path / "out.bvh", rig.clip(""), "")
    assert line in (tmp_path / "out.bvh").read_bytes()


def test_a_comment_in_a_code_page_spoils_no_name(tmp_path, bvh_text):
    (tmp_path / "rig.bvh").write_bytes("# café\n".encode("cp1252") + bvh_text.replace("Hips", "Hüfte").encode())
    rig = read_rig(tmp_path / "rig.bvh")
    rig.save(tmp_path / "out.glb", rig.clip(""), "")
    assert read_rig(tmp_path / "out.glb").skeleton.names[0] == "Hüfte"


@pytest.mark.parametrize("frame_time", ["0", "-0.5", "30"])
def test_an_unusable_frame_time_costs_only_the_clip(bvh_file, bvh_text, frame_time):
    rig = read_rig(bvh_file(bvh_text.replace("0.5", frame_time)))
    assert len(rig.skeleton) == 3
    with pytest.raises(FileError, match="Frame Time must be the seconds"):
        rig.clip("")


@pytest.mark.parametrize("between", ["", "HIERARCHY\n"])
def test_several_roots_and_no_end_site(bvh_file, bvh_text, between, tmp_path, assert_same_motion):
    prop = f"{between}ROOT Prop {{ OFFSET 3 0 0 CHANNELS 0 }}\nMOTION"
    rig = read_rig(bvh_file(bvh_text.replace("MOTION", prop)))
    assert rig.skeleton.parents.tolist() == [-1, 0, 0, -1]
    rig.save(tmp_path / "out.bvh", rig.clip(""), "")
    assert_same_motion(read_rig(tmp_path / "out.bvh").clip(""), rig.clip(""))


@pytest.mark.parametrize("ending", ["", "MOTION", "MOTION\nFrames: 0", "MOTION\nFrames: 0\nFrame Time: 0\n"])
def test_no_frames_means_no_clip(bvh_file, bvh_text, ending):
    assert read_rig(bvh_file(bvh_text.partition("MOTION")[0] + ending)).clip_names == ()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("20 30 0 0 0", "20", "line 29: the frame has 8 values.*cut short"),
        ("90", "nan", "line 29: expected a number"),
        ("0.5", "0,5", "line 27: .*decimal point"),
        ("}\nMOTION", "MOTION", "line 24: joint 'Hips' has no closing brace"),
        ("3 Xrotation", "3 Wrotation", "line 9: expected a channel"),
    ],
)
def test_faults_name_the_file_and_line(bvh_file, bvh_text, old, new, message):
    with pytest.raises(FileError, match=f"rig.bvh: {message}"):
        read_rig(bvh_file(bvh_text.replace(old, new)))


def test_compressed_files(tmp_path, bvh_text):
    path, packed = tmp_path / "RIG.BVH.XZ", lzma.compress(bvh_text.encode())
    path.write_bytes(packed)
    assert read_rig(path).clip_names == ("",)
    path.write_bytes(packed[:-30])
    with pytest.raises(FileError, match="ended before"):
        read_rig(path)


def test_saving_keeps_the_channels(bvh_file, tmp_path, assert_same_motion):
    rig = read_rig(bvh_file())
    rig.save(tmp_path / "out.bvh", rig.clip(""), "")
    assert channel_lines(tmp_path / "out.bvh") == channel_lines(rig.path)
    assert_same_motion(read_rig(tmp_path / "out.bvh").clip(""), rig.clip(""))


def test_only_a_joint_that_slides_gains_position_channels(bvh_file, tmp_path, assert_same_motion):
    rig = read_rig(bvh_file())
    motion = Motion(30, rig.clip("").rotations, rig.clip("").positions + np.array([[0], [0], [0.5]]))
    rig.save(tmp_path / "out.bvh", motion, "")
    saved = read_rig(tmp_path / "out.bvh")
    assert saved.skeleton.can_translate.tolist() == [True, False, True]
    assert_same_motion(saved.clip(""), motion)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("direction", [1, -1])
def test_euler_angles_pass_through_gimbal_lock_without_a_flip(order, direction):
    angles = np.radians([[20, direction * middle, 30] for middle in range(0, 720, 10)])
    assert_allclose(euler_angles(Rotation.from_euler(order, angles).as_matrix(), order), angles, atol=1e-6)
