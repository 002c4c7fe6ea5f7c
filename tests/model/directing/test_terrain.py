import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.errors import InputError
from rigmate.directing.terrain import Terrain

SQUARE = np.array([[-1.0, 0, -1], [1, 0, -1], [-1, 0, 1], [1, 0, 1]])
WAY = np.linspace([0, 0, 0], [0, 0, 6], 61)


def slabs(*levels):
    """Each is a height, and the range of z that it covers."""
    vertices = [SQUARE * [2, 0, (last - first) / 2] + [0, y, (first + last) / 2] for y, first, last in levels]
    triangles = [4 * number + np.array([[0, 1, 2], [1, 2, 3]]) for number in range(len(levels))]
    return Terrain.of(np.concatenate(vertices), np.concatenate(triangles))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(-0.8, 0.8), st.floats(-0.8, 0.8), st.integers(0, 1000))
def test_a_plane_has_its_height_and_gradient_everywhere_however_it_is_wound(along_x, along_z, seed):
    rng, gradient = np.random.default_rng(seed), np.array([along_x, 0, along_z])
    vertices = SQUARE + (SQUARE @ gradient)[:, None] * [0, 1, 0]
    terrain = Terrain.of(vertices, rng.permuted([[0, 1, 2], [1, 2, 3]], axis=1))
    points = np.vstack([rng.uniform(-1, 1, (20, 3)), SQUARE, np.zeros(3)])  # corners, and the shared edge
    heights, gradients = terrain.measure(points, np.full(len(points), 9.0), np.zeros(len(points)))
    np.testing.assert_allclose(heights, points @ gradient, atol=1e-9)
    np.testing.assert_allclose(gradients, np.tile(gradient, (len(points), 1)), atol=1e-9)


def test_a_way_goes_under_a_bridge_and_up_a_step():
    levels, mishaps = slabs((0, -1, 9), (2.5, 1, 2), (0.2, 4, 9)).follow(WAY)
    assert not mishaps
    np.testing.assert_allclose(levels[[0, 15, 35, 45]], [0, 0, 0, 0.2])


def test_where_there_is_no_ground_the_floor_goes_on():
    levels, mishaps = slabs((0.2, 2, 3)).follow(WAY)
    assert not mishaps
    np.testing.assert_allclose(levels[[0, 25, 45]], [0, 0.2, 0])


@pytest.mark.parametrize(("height", "words"), [(0.9, "to step on"), (-4, "to step down")])
def test_a_wall_or_a_cliff_is_told_and_the_level_is_kept(height, words):
    levels, [(place, mishap)] = slabs((0, -1, 2.95), (height, 2.95, 9)).follow(WAY)
    assert place == 30 and words in mishap
    assert not levels.any()


def test_stairs_take_more_steps_than_their_length():
    stairs = slabs(*((0.18 * step, 2 + 0.3 * (step - 1), 9) for step in range(1, 7)))
    assert slabs((0, -1, 9)).measure_effort(WAY)[1][-1] == pytest.approx(6)
    assert stairs.measure_effort(WAY)[1][-1] > 7.5


def test_a_heap_of_large_triangles_is_refused():
    terrain = Terrain.of(SQUARE, np.tile([0, 1, 2], (50_000, 1)))
    with pytest.raises(InputError, match="over each other"):
        terrain.measure(np.zeros((2000, 3)), np.ones(2000), np.zeros(2000))
