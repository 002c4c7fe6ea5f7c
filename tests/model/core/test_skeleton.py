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
