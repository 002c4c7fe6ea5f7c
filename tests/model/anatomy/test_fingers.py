"""Hand shapes, on hands of any build."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.anatomy.fingers import POSES, Fingers, Hand, Shape
from rigmate.anatomy.joint_runs import JointRun
from rigmate.core.arrays import accumulate_steps

quick = settings(max_examples=30, deadline=None, derandomize=True)


def build_hand(count, bones, bend, side=1, has_thumb=True):
    """Along X with the palm down, and each finger's joints bent by so many degrees."""
    angles = np.radians(bend) * np.arange(1, bones + 1)
    line = accumulate_steps(np.column_stack([side * np.cos(angles), -np.sin(angles), 0 * angles]) / bones)
    fingers = [JointRun([10 * at + bone for bone in range(bones)], line - [0, 0, 0.3 * at]) for at in range(count)]
    thumb = JointRun([90, 91], np.array([[-0.7, 0, 0.1], [-0.4, 0, 0.4], [-0.1, 0, 0.7]]) * [side, 1, 1])
    return Hand(fingers, thumb if has_thumb else None, np.array([[side, 0, 0], [0, 0, 1], [0, -1, 0]], float))


def pose_bones(hand, digit, shape):
    curls, carried, bones = hand.blend(np.array([[float(each == shape) for each in Shape]])), np.eye(3), []
    for joint, bone in zip(digit.joints, digit.vectors, strict=True):
        carried = carried @ curls[joint][0]
        bones.append(carried @ bone)
    return np.array(bones)


@quick
@given(st.integers(1, 6), st.integers(1, 3), st.floats(0, 100), st.sampled_from([1, -1]), st.booleans())
def test_a_hand_opens_and_points_however_it_was_built(count, bones, bend, side, has_thumb):
    hand = build_hand(count, bones, bend, side, has_thumb)
    for number, finger in enumerate(hand.fingers):
        opened, pointing = (
            np.degrees(hand.measure_bends(pose_bones(hand, finger, shape)).sum()) for shape in (Shape.OPEN, Shape.POINT)
        )
        assert 0 < opened < 15
        assert pointing > 115 if number else 0 < pointing < 15


@pytest.mark.parametrize("side", [1, -1])
def test_an_open_hand_spreads_its_fingers(side):
    hand = build_hand(4, 3, 0, side)
    first, last = (pose_bones(hand, hand.fingers[at], Shape.OPEN).sum(axis=0) @ hand.axes[1] for at in (0, -1))
    assert first > 0.1 and last < -0.1


@pytest.mark.parametrize("shape", POSES)
def test_left_and_right_are_mirror_images(shape):
    left, right = (
        np.concatenate([pose_bones(hand, digit, shape) for digit in (*hand.fingers, hand.thumb)])
        for hand in (build_hand(4, 3, 10, side) for side in (1, -1))
    )
    np.testing.assert_allclose(left * [-1, 1, 1], right, atol=1e-9)


@pytest.mark.parametrize("name", ["relaxed", "fist"])
def test_a_blend_of_one_shape_is_the_chosen_pose(name):
    hand = build_hand(4, 3, 20)
    blended = hand.blend(np.array([[float(shape == name) for shape in Shape]]))
    for joint, curl in hand.curls(Fingers(name)).items():
        np.testing.assert_allclose(blended[joint][0], curl, atol=1e-9)
