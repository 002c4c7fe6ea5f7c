"""The body's motion, spread over the joints that the model does not see."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rigmate.anatomy.body import Part
from rigmate.anatomy.fingers import Fingers
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import length
from rigmate.core.rotations import about_y, from_vectors, inverse

from .conventions import CONVENTIONS, build, rig


def posed(binding, turns=(), fingers=Fingers.REST):
    """The rest pose, with some of the body's bones turned; as rotations and positions by name."""
    rotations = inverse(binding.to_neutral).copy()
    for bones, vector in turns:
        rotations[list(bones)] = from_vectors(np.array(vector, float)) @ rotations[list(bones)]
    motion = binding.to_rig(binding.body.forward_kinematics(rotations[None], binding.body.tips[:1]), 30, fingers)
    names = binding.skeleton.names
    vectors = Rotation.from_quat(motion.rotations[0].copy()).as_rotvec()
    return dict(zip(names, vectors, strict=True)), dict(zip(names, motion.positions[0], strict=True))


def wobbled(binding, fingers=Fingers.REST):
    rng, body = np.random.default_rng(0), binding.body
    motion = body.forward_kinematics(from_vectors(rng.normal(0, 0.4, (4, len(body), 3))), rng.normal(1, 0.3, (4, 3)))
    return motion, binding.to_rig(motion, 30, fingers)


@pytest.mark.parametrize(
    ("convention", "joint"),
    [
        ("Unreal", "lowerarm_twist_01_l"),  # beside the hand
        ("Daz", "lForearmTwist"),  # in line
        ("3ds Max Biped", "Bip01 L ForeTwist1"),  # under the upper arm
        ("MMD", "左手捩"),
    ],
)
def test_a_twist_bone_halfway_down_the_forearm_takes_half_the_hands_twist(convention, joint):
    binding = understand(rig(convention))
    hand = binding.body.bones_of(Part.HAND, 1)
    turns, _ = posed(binding, [(hand, (1.2, 0, 0))])
    np.testing.assert_allclose(turns[joint], [0.6, 0, 0], atol=0.03)

    turns, places = posed(binding, [((hand[0] - 1, *hand), (0, 0, 1.0))])  # a bent elbow is no twist
    np.testing.assert_allclose(turns[joint], [0, 0, 1.0], atol=0.03)
    np.testing.assert_allclose(places[joint][:2], [0.46 + 0.13 * np.cos(1), 1.44 + 0.13 * np.sin(1)], atol=0.06)


def test_the_shoulder_does_not_twist_with_the_arm():
    binding = understand(rig("Unreal"))
    turns, _ = posed(binding, [(binding.body.bones_of(Part.ARM, 1), (1.0, 0, 0))])
    assert length(turns["upperarm_l"]) == pytest.approx(1)
    assert length(turns["upperarm_twist_01_l"]) < 0.05


def test_twist_bones_do_not_jump_as_an_arm_swings_right_round():
    binding = understand(rig("Unreal"))
    arm = binding.body.bones_of(Part.ARM, 1)
    turns = [posed(binding, [(arm, (0.1, 0, angle))])[0]["upperarm_twist_01_l"] for angle in np.arange(2.5, 3.8, 0.02)]
    steps = Rotation.from_rotvec(turns[1:]) * Rotation.from_rotvec(turns[:-1]).inv()
    assert steps.magnitude().max() < 0.1


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_feet_land_where_the_body_has_them(convention):
    binding = understand(rig(convention))
    motion, on_rig = wobbled(binding)
    back, soles = binding.to_body(on_rig), binding.body.soles
    np.testing.assert_allclose(back.tips[:, soles], motion.tips[:, soles], atol=1e-6)


@pytest.mark.parametrize(
    ("convention", "follower", "leader"),
    [
        ("Unreal", "ik_foot_l", "foot_l"),
        ("Unreal", "ik_hand_r", "hand_r"),
        ("Maya, with IK and FK chains", "rt_ankle_fk", "rt_ankle_jnt"),
        ("MMD", "左足首", "左足首D"),
        ("Rigify, deform bones only", "DEF-upper_arm.L", "DEF-shoulder.L_end"),
    ],
)
def test_joints_in_one_place_stay_together(convention, follower, leader):
    binding = understand(rig(convention))
    positions, names = wobbled(binding)[1].positions, binding.skeleton.names
    np.testing.assert_allclose(positions[:, names.index(follower)], positions[:, names.index(leader)], atol=1e-6)


def test_a_prop_goes_with_the_hand_that_it_lies_in():
    binding = understand(rig("3ds Max Biped"))
    positions, names = wobbled(binding)[1].positions, binding.skeleton.names
    gaps = length(positions[:, names.index("Bip01 Prop1")] - positions[:, names.index("Bip01 L Hand")])
    np.testing.assert_allclose(gaps, 0.082, atol=0.001)


def test_a_long_spine_bends_evenly(rigs):
    binding = understand(rigs["long-backed person"])
    lower, upper = binding.body.bones_of(Part.SPINE)
    turns, _ = posed(binding, [((lower,), (0.3, 0, 0)), (range(upper, upper + 3), (0.75, 0, 0))])  # an arc
    bends = np.diff([turns[f"spine{number}"][0] for number in range(7)])
    np.testing.assert_allclose(bends, 0.15, atol=0.02)


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize("degrees", [0, 180])
def test_fingers_close_towards_the_palm(altered, degrees, nameless):
    named = rig("Unreal")
    names = [f"Bone.{joint}" for joint in range(len(named))] if nameless else named.names
    binding = understand(altered(named, names=names, positions=named.positions @ about_y(np.radians(degrees)).T))
    for side in "lr":
        knuckle, last, wrist = (names[named.names.index(f"{n}_{side}")] for n in ("index_01", "index_03", "hand"))
        flat, relaxed, fist = (posed(binding, fingers=Fingers(pose))[1] for pose in ("rest", "relaxed", "fist"))
        assert flat[last][1] == pytest.approx(flat[knuckle][1])
        assert 0.01 < relaxed[knuckle][1] - relaxed[last][1] < 0.045
        assert length(fist[last] - fist[wrist]) < length(fist[knuckle] - fist[wrist])


def test_a_hand_that_was_built_closed_is_not_closed_twice(altered):
    flat = rig("Mixamo")
    _, fist = posed(understand(flat), fingers=Fingers.FIST)
    turns, _ = posed(understand(altered(flat, positions=list(fist.values()))), fingers=Fingers.RELAXED)
    assert length(turns["m:LeftHandIndex2"]) < 1e-6


def test_fingers_without_a_hand_bone_turn_together_at_the_wrist():
    chains = """> hips@hips chest@chest head@head
        hips > thigh#@hip shin#@knee foot#@ankle toe#@ball
        chest > arm#@shoulder forearm#@elbow
        forearm# > a1#@wrist a2#@index0 a3#@index1
        forearm# > b1#@wrist b2#@pinky0 b3#@pinky1
        forearm# > c1#@wrist c2#@thumb1"""
    binding = understand(build("L R", chains))
    turns, _ = posed(binding, [(binding.body.bones_of(Part.HAND, 1), (0, 0, 0.7))])
    np.testing.assert_allclose([turns[name] for name in ("a3L", "b3L", "c2L")], [[0, 0, 0.7]] * 3, atol=1e-6)
    assert length(turns["forearmL"]) < 1e-6
