import json

import numpy as np
import pytest

import rigmate
from rigmate import Take
from rigmate.core.motion import GroundPath, Motion
from rigmate_server.api.responses import write_take


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
def test_a_long_take_is_written_in_slices_and_keeps_its_precision_in_any_unit(size):
    random = np.random.default_rng(0)
    motion = Motion(24, random.uniform(-1, 1, (400, 100, 4)), random.uniform(0, size, (400, 100, 3)))
    path = GroundPath(motion.positions[:, 0], np.zeros(len(motion)))
    understanding = rigmate.inspect(rigmate.Skeleton("ab", [-1, 0], [[0, 0, 0], [0, 1, 0]]))
    take = Take(motion, 3, "noise", ('"Öhrchen" is loose',), path, understanding)
    slices = list(write_take(take))
    assert max(map(len, slices)) < sum(map(len, slices)) / 4

    reply = json.loads(b"".join(slices))
    assert (reply["seed"], reply["model"], reply["warnings"]) == (3, "noise", ['"Öhrchen" is loose'])
    np.testing.assert_allclose(reply["motion"]["rotations"], motion.rotations, rtol=0, atol=1e-8)
    np.testing.assert_allclose(reply["motion"]["positions"], motion.positions, rtol=0, atol=1e-7 * size)
