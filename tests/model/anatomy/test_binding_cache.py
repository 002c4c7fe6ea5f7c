import numpy as np
import pytest

from rigmate import Corrections, Skeleton
from rigmate.anatomy.understand import understand

RIG = {"names": "abc", "parents": [-1, 0, 1], "positions": [[0, 0, 0], [0, 0, 1], [0, 0, 2]]}
CHANGES = {
    "names": "abd",
    "parents": [-1, 0, 0],
    "positions": [[0, 0, 0], [0, 0, 1], [0, 0, 3]],
    "tips": [[0, 0, 1], [0, 0, 2], [0, 0, 3]],
    "weights": np.ones(3),
    "can_translate": [True, False, False],
    "floor": -1.0,
}


@pytest.mark.parametrize("field", CHANGES)
def test_only_an_equal_skeleton_shares_a_binding(field):
    binding = understand(Skeleton(**RIG))
    assert understand(Skeleton(**RIG | {field: CHANGES[field]})) is not binding
    assert understand(Skeleton(**RIG)) is binding


@pytest.mark.parametrize("correction", [{"forward": [1, 0, 0]}, {"hips": 1}, {"excluded": [2]}, {"fixed": True}])
def test_a_correction_gives_a_new_binding(correction):
    assert understand(Skeleton(**RIG), Corrections(**correction)) is not understand(Skeleton(**RIG))
