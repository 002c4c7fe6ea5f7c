import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rigmate.core import rotations
from rigmate.core.arrays import unit

quick = settings(max_examples=60, derandomize=True, deadline=None)
vectors = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)
directions = vectors.filter(lambda vector: np.linalg.norm(vector) > 0.01)


@quick
@given(directions, directions)
@example(np.array([0.0, 0, 1]), np.array([0.0, 0, -1]))
@example(np.array([1.0, 2, 3]), np.array([-1.0, -2, -3]))
def test_between_takes_one_direction_to_the_other(source, target):
    np.testing.assert_allclose(rotations.rotation_between(source, target) @ unit(source), unit(target), atol=1e-6)


def test_between_does_nothing_for_a_bone_of_no_length():
    np.testing.assert_array_equal(rotations.rotation_between(np.zeros(3), np.ones(3)), np.eye(3))


@quick
@given(vectors, vectors, vectors)
def test_noisy_columns_still_give_a_rotation(vector, first_noise, second_noise):
    exact = rotations.from_vectors(vector)
    np.testing.assert_allclose(rotations.from_columns(rotations.to_columns(exact)), exact, atol=1e-9)
    noisy = rotations.from_columns(rotations.to_columns(exact) + 0.1 * np.concatenate([first_noise, second_noise]))
    np.testing.assert_allclose(noisy @ noisy.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(noisy) > 0


def test_quaternions_keep_their_sign_through_whole_turns():
    turns = rotations.about_y(np.linspace(0, 4 * np.pi, 50))[:, None]
    quaternions = rotations.to_quaternions(turns)
    assert np.abs(np.diff(quaternions, axis=0)).max() < 0.2
    np.testing.assert_allclose(rotations.from_quaternions(quaternions), turns, atol=1e-9)


@pytest.mark.parametrize("noise", [0, 1e-7, 1e-6, 0.05])
def test_matrices_convert_as_in_scipy_even_if_they_are_not_quite_rotations(noise):
    random = np.random.default_rng(0)
    half_turns = [np.diag([1.0, -1, -1]), np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, -1]])]
    matrices = np.array([np.eye(3), *half_turns, *rotations.from_vectors(random.normal(0, 2, (200, 3)))])
    matrices += random.normal(0, noise, matrices.shape)
    expected = Rotation.from_matrix(matrices)
    np.testing.assert_allclose(rotations.to_quaternions(matrices[None])[0], expected.as_quat(True), atol=1e-9)
    np.testing.assert_allclose(rotations.to_vectors(matrices), expected.as_rotvec(), atol=1e-9)
