"""Rest poses that are no pose, in the conventions of real captures, and the pose that takes their place."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rigmate.core.motion import Motion
from rigmate.core.rest_poses import find_neutral_pose, is_no_pose
from rigmate.core.rotations import from_vectors, inverse, rotate, rotation_between, to_quaternions
from rigmate.core.skeleton import Skeleton

X = np.array([1.0, 0, 0])
# The bones that run along -X.
CONVENTIONS = {
    "all one way": lambda name: False,
    "right side back": lambda name: name.endswith(".R"),
    "left leg and right arm back": lambda name: name[:3] + name[-2:] in ("leg.L", "arm.R", "hin.L", "for.R"),
}
ARMS_DOWN = {"arm1.L": (0, 0, -90), "arm1.R": (0, 0, 90)}
SITTING = {"leg0.L": (-90, 0, 0), "leg0.R": (-90, 0, 0), "leg1.L": (100, 0, 0), "leg1.R": (100, 0, 0)}
STRIDE = {"leg0.L": (-25, 0, 0), "leg0.R": (25, 0, 0), **ARMS_DOWN}


def pose(skeleton, *frames):
    """Each frame gives some joints' turns against their parents, as rotation vectors in degrees."""
    turns = from_vectors(np.radians([[frame.get(name, (0, 0, 0)) for name in skeleton.names] for frame in frames]))
    positions = np.tile(skeleton.positions, (len(frames), 1, 1))
    for joint in skeleton.order:
        if (parent := skeleton.parents[joint]) >= 0:
            bone = skeleton.positions[joint] - skeleton.positions[parent]
            positions[:, joint] = positions[:, parent] + turns[:, parent] @ bone
            turns[:, joint] = turns[:, parent] @ turns[:, joint]
    return Motion(30, to_quaternions(turns), positions)


def with_rest(skeleton, poses, axes):
    """The same poses, of a rig whose joints are turned from its rest pose by the inverses of `axes` (J, 3, 3)."""
    heads = np.array(skeleton.positions)
    for joint in skeleton.order:
        if (parent := skeleton.parents[joint]) >= 0:
            heads[joint] = heads[parent] + (skeleton.positions[joint] - skeleton.positions[parent]) @ axes[parent]
    turns = Rotation.from_quat(np.array(poses.rotations).reshape(-1, 4)).as_matrix().reshape(len(poses), -1, 3, 3)
    tips = heads + rotate(inverse(axes), skeleton.tips - skeleton.positions)
    return skeleton.replace(positions=heads, tips=tips), Motion(30, to_quaternions(turns @ axes), poses.positions)


def along_bones(skeleton, poses, runs_back=lambda name: False, axis=X):
    signs = np.array([-1 if runs_back(name) else 1 for name in skeleton.names])
    return with_rest(skeleton, poses, rotation_between(signs[:, None] * axis, skeleton.tips - skeleton.positions))


def add_joints(skeleton, *joints):
    """Each is a name, its parent's name or None, and its position. A new root carries the old one."""
    names = [*skeleton.names, *(name for name, *_ in joints)]
    parents = [*skeleton.parents, *(names.index(parent) if parent else -1 for _, parent, _ in joints)]
    if parents.count(-1) > 1:
        parents[0] = parents.index(-1, 1)
    heads = np.array([head for *_, head in joints], float)
    tips = np.vstack([skeleton.tips, heads + np.array([0, 0.05, 0])])
    return Skeleton(names, parents, np.vstack([skeleton.positions, heads]), tips)


@pytest.mark.parametrize("name", ["person", "dog"])
@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, 0, -1), (0.6, 0, 0.8)])
def test_bones_along_their_own_axis_are_no_pose(rigs, name, convention, axis):
    for frames in ([{}], [STRIDE], [SITTING], [{}, STRIDE, SITTING]):
        assert is_no_pose(*along_bones(rigs[name], pose(rigs[name], *frames), CONVENTIONS[convention], np.array(axis)))


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_far_root_twist_bones_and_ik_helpers_do_not_hide_it(rigs, convention):
    rig = add_joints(
        rigs["person"],
        ("root", None, (3, 0, -4)),
        ("ik", "root", (0, 0, 0)),
        ("gun", "ik", (0.5, 1.2, 0.3)),
        *((f"twist{bone}{side}", f"{bone}{side}", (sign * x, y, 0))
          for bone, x, y in (("leg0", 0.1, 0.7), ("leg1", 0.1, 0.3), ("arm1", 0.3, 1.43), ("arm2", 0.6, 1.43))
          for side, sign in ((".L", 1), (".R", -1))),
    )  # fmt: skip
    skeleton, poses = along_bones(rig, pose(rig, STRIDE), CONVENTIONS[convention])
    assert is_no_pose(skeleton, poses)
    assert is_no_pose(skeleton.replace(tips=None), poses)
    assert not is_no_pose(rig, pose(rig, SITTING))


def test_joints_in_one_place_are_no_pose(rigs):
    person = rigs["person"]
    assert is_no_pose(person.replace(positions=0 * person.positions), pose(person, {}))


def test_true_rest_poses_stay_whatever_the_body_does(rigs):
    random = np.random.default_rng(0)
    for name, rig in rigs.items():
        wild = {joint: random.normal(0, 70, 3) for joint in rig.names}
        assert not is_no_pose(rig, pose(rig, wild)), name


def test_standing_with_arms_down_is_a_pose_though_it_is_straight(rigs):
    person = rigs["person"]
    hanging = Rotation.from_quat(np.array(pose(person, ARMS_DOWN).rotations[0])).as_matrix()
    for frame in (SITTING | ARMS_DOWN, {}):
        assert not is_no_pose(*with_rest(person, pose(person, frame), inverse(hanging)))


def test_spread_arms_without_legs_are_a_pose(rigs):
    person = rigs["person"]
    kept = [joint for joint, name in enumerate(person.names) if not name.startswith("leg")]
    torso = Skeleton(person.names[: len(kept)], person.parents[kept], person.positions[kept], person.tips[kept])
    long_arms = torso.replace(positions=torso.positions * [3, 1, 1], tips=torso.tips * [3, 1, 1])
    assert not is_no_pose(long_arms, pose(long_arms, ARMS_DOWN))


@pytest.mark.parametrize(
    "first",
    [
        STRIDE,
        SITTING,
        {"leg1.L": (70, 0, 0)},
        {"spine1": (60, 0, 0)},
        {"spine0": (-90, 0, 0)},
        {"spine0": (180, 0, 0)},
        {"arm1.L": (0, 0, -80), "arm1.R": (0, 0, -60)},
    ],
    ids=["stride", "sitting", "one leg", "bowing", "lying", "upside down", "one arm up"],
)
def test_standing_is_preferred(rigs, first):
    poses = pose(rigs["person"], first, STRIDE, ARMS_DOWN | {"spine0": (0, 50, 0)}, SITTING)
    assert find_neutral_pose(rigs["person"], poses) == 2
    assert find_neutral_pose(*along_bones(rigs["person"], poses, CONVENTIONS["right side back"])) == 2


def test_the_first_pose_stays_unless_another_is_clearly_better(rigs):
    nearly = {"leg0.L": (-3, 0, 0), "leg1.L": (6, 0, 0), "arm1.R": (0, 0, 4)}
    assert find_neutral_pose(rigs["person"], pose(rigs["person"], nearly, {}, ARMS_DOWN)) == 0
    assert find_neutral_pose(rigs["dog"], pose(rigs["dog"], {}, {"spine1": (-70, 0, 0)}, *[{}] * 8)) == 0
    assert find_neutral_pose(rigs["lamp"], pose(rigs["lamp"], {})) == 0


def test_an_animal_or_a_chain_is_straightened_too(rigs):
    trot = {"hind0.L": (30, 0, 0), "hind0.R": (-30, 0, 0), "fore0.L": (-30, 0, 0), "fore0.R": (30, 0, 0)}
    assert find_neutral_pose(rigs["dog"], pose(rigs["dog"], trot, {})) == 1
    assert find_neutral_pose(rigs["eel"], pose(rigs["eel"], {"spine8": (0, 80, 0)}, {})) == 1
