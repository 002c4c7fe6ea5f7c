import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.rasteriser import rasterise

SIZE = 24


def draw_by_hand(points, triangles):
    """The nearest depth at each pixel, and how near the pixel is to any edge."""
    pixels = np.stack([*np.meshgrid(np.arange(SIZE) + 0.5, np.arange(SIZE) + 0.5), np.ones((SIZE, SIZE))], -1)
    depths, margins = np.full((SIZE, SIZE), np.inf), np.full((SIZE, SIZE), np.inf)
    for corners in points[triangles]:
        shares = pixels @ np.linalg.inv(np.column_stack([corners[:, :2], np.ones(3)]))
        depths = np.minimum(depths, np.where(shares.min(-1) >= 0, shares @ corners[:, 2], np.inf))
        margins = np.minimum(margins, np.abs(shares.min(-1)))
    return depths, margins


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**31), st.integers(1, 8))
def test_each_pixel_shows_the_nearest_triangle_even_of_those_that_leave_the_picture(seed, count):
    points = np.random.default_rng(seed).uniform(-SIZE / 2, 1.5 * SIZE, (3 * count, 3))
    triangles = np.arange(3 * count).reshape(-1, 3)
    fragments, (depths, margins) = rasterise(points, triangles, SIZE), draw_by_hand(points, triangles)
    found = np.full((SIZE, SIZE), np.inf)
    found[fragments.mask] = fragments.interpolate(points)[:, 2]
    np.testing.assert_allclose(found[margins > 1e-5], depths[margins > 1e-5], atol=1e-2)


def test_triangles_that_share_an_edge_through_pixels_leave_no_crack():
    square = np.array([[2.5, 2.5, 0], [10.5, 2.5, 0], [10.5, 10.5, 0], [2.5, 10.5, 0]])
    assert rasterise(square, np.array([[0, 1, 2], [0, 2, 3]]), SIZE).mask.sum() == 81


def test_a_mesh_without_area_covers_nothing():
    assert not rasterise(np.ones((3, 3)), np.array([[0, 1, 2]]), SIZE).mask.any()
