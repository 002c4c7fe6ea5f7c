import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rigmate.core.errors import SkeletonError
from rigmate.core.hulls import DIRECTIONS, MAX_HULL_POINTS, pick_outermost, stack_hulls
from rigmate.core.skeleton import Skeleton

BONES = (["a", "b"], [-1, 0], [[0, 0, 0], [0, 1, 0]])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(float, st.tuples(st.integers(1, 60), st.just(3)), elements=st.floats(-100, 100)))
def test_the_outermost_points_reach_as_far_as_all(points):
    picked = pick_outermost(points)
    assert len(picked) <= MAX_HULL_POINTS
    np.testing.assert_allclose((picked @ DIRECTIONS.T).max(axis=0), (points @ DIRECTIONS.T).max(axis=0), atol=1e-9)


@pytest.mark.parametrize(
    ("hulls", "message"),
    [
        (np.zeros((2, 27, 3)), "shape"),
        (np.zeros((3, 4, 3)), "shape"),
        (np.zeros((2, 3)), "shape"),
        (stack_hulls([None, [[0, np.inf, 0]]]), "'b'.*hull"),
        (stack_hulls([[[0, np.nan, 0]], None]), "'a'.*hull"),
    ],
)
def test_unusable_hulls_are_refused(hulls, message):
    with pytest.raises(SkeletonError, match=message):
        Skeleton(*BONES, hulls=hulls)


def test_hulls_do_not_outlast_the_positions_that_they_were_fitted_to():
    skeleton = Skeleton(*BONES, hulls=stack_hulls([None, [[1, 1, 1]]]))
    assert skeleton.replace(floor=0).hulls.shape == (2, 1, 3)
    assert skeleton.replace(positions=100 * skeleton.positions).hulls.size == 0
