import numpy as np
import pytest

from rigmate.core.arrays import length
from rigmate.core.rotations import from_quaternions, rotate
from rigmate.formats import read_rig

SAMPLES = [
    "cmu/01_01.bvh.xz",
    "gdquest_mannequin/mannequiny.glb",  # stored mid-stride
    "khronos_fox/Fox.glb",
    "quaternius_humans/Cyberpunk_Character.glb",  # four skins, each bound in its own scaled space
]


@pytest.mark.parametrize("name", SAMPLES)
def test_rest_bones_turned_by_the_clip_are_the_clips_bones(shared, name):
    rig = read_rig(shared / "corpus" / name)
    skeleton, motion = rig.skeleton, rig.clip(rig.clip_names[0])
    children = np.flatnonzero(skeleton.parents >= 0)
    parents = skeleton.parents[children]
    rest = skeleton.positions[children] - skeleton.positions[parents]
    posed = motion.positions[:, children] - motion.positions[:, parents]
    errors = length(rotate(from_quaternions(motion.rotations[:, parents]), rest) - posed)
    assert np.median(errors) < 1e-4 * skeleton.size


@pytest.mark.parametrize("name", SAMPLES)
def test_round_trip(shared, name, tmp_path, wild_motion, assert_same_motion):
    rig = read_rig(shared / "corpus" / name)
    motion = wild_motion(rig.skeleton)
    rig.save(tmp_path / "out.glb", motion, "wild")
    assert_same_motion(read_rig(tmp_path / "out.glb").clip("wild"), motion, rig.skeleton.size)


def test_the_mannequin_rests_with_its_feet_side_by_side(shared):
    skeleton = read_rig(shared / "corpus" / SAMPLES[1]).skeleton
    left, right = (skeleton.positions[skeleton.names.index(name)] for name in ("foot.l", "foot.r"))
    assert left == pytest.approx(right * [-1, 1, 1], abs=1e-3)
