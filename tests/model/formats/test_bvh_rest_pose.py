"""The up axis and the rest pose, which a BVH file does not state."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from rigmate.core.errors import FileError, InputError
from rigmate.core.rotations import rotation_between
from rigmate.formats import read_rig

SAME = np.eye(3)
Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
STEPS = [(0, 0, 0), (0, 0.01, 0.5), (0, 0, 1)]


@pytest.fixture
def write(tmp_path):
    """A rig that glides along in its rest pose. `world` turns the frames, and `axes` are each joint's own."""

    def write(skeleton, world=SAME, axes=None, steps=STEPS, hanging=False, offsets=True):
        axes = np.broadcast_to(world.T if axes is None else axes, (len(skeleton), 3, 3))
        heads, channels = skeleton.positions, []

        def numbers(values):
            return " ".join(f"{value:.8f}" for value in values)

        def block(joint):
            parent = skeleton.parents[joint]
            above = world.T if parent < 0 else axes[parent]
            offset = above.T @ (heads[joint] - (0 if parent < 0 else heads[parent]))
            channels.extend([*offset, *Rotation.from_matrix(above.T @ axes[joint]).as_euler("YXZ", degrees=True)])
            stated = offset * (offsets and not (hanging and parent < 0))
            tip = f"End Site {{ OFFSET {numbers(axes[joint].T @ (skeleton.tips[joint] - heads[joint]))} }}"
            inner = "\n".join(map(block, skeleton.children[joint])) or tip
            return (
                f"{'ROOT' if parent < 0 else 'JOINT'} {skeleton.names[joint]} {{ OFFSET {numbers(stated)}\n"
                f"CHANNELS 6 Xposition Yposition Zposition Yrotation Xrotation Zrotation\n{inner} }}"
            )

        lines = ["HIERARCHY", block(0), "MOTION", f"Frames: {len(steps)}", "Frame Time: 0.5"]
        lines += [numbers([*(channels[:3] + world @ step), *channels[3:]]) for step in steps]
        (tmp_path / "rig.bvh").write_text("\n".join(lines))
        return tmp_path / "rig.bvh"

    return write


def assert_stands_as(rig, skeleton):
    """Wherever the root is."""
    order = [rig.skeleton.names.index(name) for name in skeleton.names]
    shift = skeleton.positions[0] - rig.skeleton.positions[0]
    assert_allclose(rig.skeleton.positions[order] + shift, skeleton.positions, atol=1e-6)
    assert_allclose(rig.skeleton.tips[order[-1]] + shift, skeleton.tips[-1], atol=1e-6)
    if rig.clip_names:
        motion = rig.clip("", fps=2)
        assert_allclose(motion.positions[:, order], skeleton.positions + np.array(STEPS)[:, None], atol=1e-6)
        assert_allclose(motion.rotations[..., :3], 0, atol=1e-6)


@pytest.mark.parametrize("name", ["person", "dog", "beetle"])
@pytest.mark.parametrize("world", [SAME, Z_UP], ids=["y", "z"])
@pytest.mark.parametrize("layout", [{}, {"steps": []}, {"hanging": True}], ids=["standing", "still", "hanging"])
def test_up_is_told_from_the_body(rigs, write, name, world, layout):
    rig = read_rig(write(rigs[name], world, **layout))
    assert_stands_as(rig, rigs[name])
    assert rig.skeleton.floor == (0 if "hanging" in layout else None)


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize(("world", "axes"), [(Z_UP, SAME), (SAME, Z_UP.T)])
def test_a_zero_pose_that_the_root_stands_up(rigs, write, world, axes):
    assert_stands_as(read_rig(write(rigs["person"], world, axes)), rigs["person"])


def along_bones(skeleton, axis):
    return rotation_between(np.array(axis, float), skeleton.tips - skeleton.positions)


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize("name", ["person", "dog"])
@pytest.mark.parametrize(("world", "axis"), [(SAME, (1, 0, 0)), (SAME, (0, 1, 0)), (Z_UP, (1, 0, 0))])
def test_offsets_along_each_bones_own_axis_are_no_pose(rigs, write, name, world, axis):
    assert_stands_as(read_rig(write(rigs[name], world, along_bones(rigs[name], axis))), rigs[name])


def test_offsets_left_to_the_position_channels(rigs, write):
    assert_stands_as(read_rig(write(rigs["person"], offsets=False)), rigs["person"])


def test_a_file_is_written_back_in_its_own_axes(rigs, write, tmp_path, wild_motion, assert_same_motion):
    rig = read_rig(write(rigs["dog"], Z_UP, along_bones(rigs["dog"], (1, 0, 0))))
    rig.save(tmp_path / "out.bvh", rig.clip(""), "")
    before, after = (read_rig(path, up="y", rest="offsets") for path in (rig.path, tmp_path / "out.bvh"))
    assert_allclose(after.skeleton.positions, before.skeleton.positions, atol=1e-5)
    assert_same_motion(after.clip(""), before.clip(""))


def test_what_cannot_be_told_can_be_stated(rigs, write):
    assert_stands_as(read_rig(write(rigs["eel"], Z_UP, steps=[]), up="Z"), rigs["eel"])
    twisted = Rotation.from_rotvec(np.random.default_rng(0).normal(size=(len(rigs["dog"]), 3))).as_matrix()
    assert_stands_as(read_rig(write(rigs["dog"], axes=twisted), rest="first-frame"), rigs["dog"])


def test_wrong_statements(rigs, write):
    path = write(rigs["eel"], steps=[])
    with pytest.raises(InputError, match="must be x or y or z or -x or -y or -z, not 'w'"):
        read_rig(path, up="w")
    with pytest.raises(FileError, match="it has no frames"):
        read_rig(path, rest="first-frame")


@pytest.mark.parametrize("name", ["cmu/126_09.bvh.xz", "cmu/90_18.bvh.xz", "accad/Male1_A9_LieDown.bvh.xz"])
def test_swimming_and_lying_are_not_taken_for_z_up(shared, name):
    told, stated = read_rig(shared / "corpus" / name), read_rig(shared / "corpus" / name, up="y", rest="offsets")
    assert_allclose(told.skeleton.positions, stated.skeleton.positions)
    assert np.ptp(told.skeleton.positions, axis=0)[1] > 2 * np.ptp(told.skeleton.positions, axis=0)[2]


def lift_a_leg_in_the_first_frame(path, skeleton):
    head, _, frames = path.read_text().partition("Frame Time: 0.5\n")
    first, *others = frames.splitlines()
    values = np.array(first.split(), float).reshape(-1, 6)
    values[read_rig(path).skeleton.names.index(skeleton.names[-4]), 3:] += 50
    path.write_text("\n".join([head + "Frame Time: 0.5", " ".join(map(str, values.ravel())), *others]))
    return path


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize("world", [SAME, Z_UP], ids=["y", "z"])
@pytest.mark.parametrize("rest", [None, "first-frame"])
def test_the_frame_that_stands_is_the_rest_pose_if_the_first_is_mid_step(rigs, write, world, rest):
    person = rigs["person"]
    rig = read_rig(
        lift_a_leg_in_the_first_frame(write(person, world, along_bones(person, (1, 0, 0))), person), rest=rest
    )
    order = [rig.skeleton.names.index(name) for name in person.names]
    assert_allclose(np.ptp(rig.skeleton.positions[order] - person.positions, axis=0), 0, atol=1e-6)


def test_the_first_frame_is_taken_as_it_is_in_place_of_offsets_that_are_a_pose(rigs, write):
    rig = read_rig(lift_a_leg_in_the_first_frame(write(rigs["person"]), rigs["person"]), rest="first-frame")
    assert_allclose(rig.skeleton.positions, rig.clip("").positions[0], atol=1e-6)


@pytest.mark.parametrize(("name", "frame"), [("bones_along_x.bvh", 0), ("first_frame_mid_step.bvh", 1)])
@pytest.mark.parametrize("rest", [None, "first-frame"])
def test_a_right_side_along_minus_x_under_a_root_on_the_floor(shared, name, frame, rest):
    rig = read_rig(shared / "cases" / name, rest=rest)
    assert_allclose(rig.skeleton.positions, rig.clip("").positions[frame], atol=1e-3)


def test_a_torso_with_spread_arms_keeps_its_offsets(shared):
    path = shared / "corpus" / "reachy2" / "yes1.bvh.xz"
    assert_allclose(read_rig(path).skeleton.positions, read_rig(path, rest="offsets").skeleton.positions)


@pytest.mark.parametrize("world", [SAME, Z_UP], ids=["y", "z"])
def test_the_skeleton_carries_a_few_of_the_frames(rigs, write, world):
    rig = read_rig(write(rigs["person"], world, steps=[(0, 0, 0.01 * frame) for frame in range(100)]))
    poses, clip = rig.skeleton.poses, rig.clip("", fps=2)
    frames = np.rint((poses.positions[:, 0, 2] - clip.positions[0, 0, 2]) / 0.01).astype(int)
    assert (len(frames), frames[0], frames[-1]) == (12, 0, 99) and np.diff(frames).max() < 15
    assert_allclose(poses.positions, clip.positions[frames], atol=1e-6)
    assert_allclose(poses.rotations[..., :3], 0, atol=1e-6)


def test_frames_that_are_missing_or_out_of_range_give_no_poses(rigs, write):
    assert read_rig(write(rigs["person"], steps=[])).skeleton.poses is None
    assert len(read_rig(write(rigs["person"], steps=[(0, 0, 0), (0, 0, 1e14)]), up="y").skeleton.poses) == 1
