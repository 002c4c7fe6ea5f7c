import numpy as np
import pytest

from rigmate.core.errors import SkeletonError
from rigmate.core.skeleton import Skeleton

GOOD = {"names": ["hand", "arm", "chest"], "parents": [1, 2, -1], "positions": np.eye(3)}


def test_joints_may_come_in_any_order():
    assert Skeleton(**GOOD).order == (2, 1, 0)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"parents": [1, 2, 1]}, "'(arm|chest)'.* cycle"),
        ({"parents": [1, 3, -1]}, "'arm'.* parent"),
        ({"positions": np.diag([1, np.nan, 1])}, "'arm'.* position"),
        ({"tips": np.diag([np.inf, 1, 1])}, "'hand'.* tip"),
        ({"weights": [1, 1, -1]}, "'chest'.* weight"),
        ({"positions": np.ones((3, 3))}, "no extent"),
        ({"positions": np.eye(2)}, "positions have shape"),
        ({"floor": np.nan}, "floor"),
        ({"names": [], "parents": [], "positions": []}, "no joints"),
    ],
)
def test_a_fault_is_named(fault, message):
    with pytest.raises(SkeletonError, match=message):
        Skeleton(**GOOD | fault)


CHAIN = {"names": "abcde", "parents": [-1, 0, 1, 2, 3], "positions": np.outer(range(5), [0, 1, 0])}


@pytest.mark.parametrize(
    ("lengths", "believed"),
    [
        ([1, 1, 1, 1, 5], [True] * 5),
        ([1, 1, 1, 1, 100], [True] * 4 + [False]),
        ([100] * 5, [False] * 5),
        ([0.01] * 5, [False] * 5),
    ],
)
def test_tips_that_the_joints_contradict_count_as_unknown(lengths, believed):
    skeleton = Skeleton(**CHAIN, tips=CHAIN["positions"] + np.outer(lengths, [0, 1, 0]))
    assert np.isfinite(skeleton.tips).all(axis=1).tolist() == believed
    assert skeleton.size < 10
