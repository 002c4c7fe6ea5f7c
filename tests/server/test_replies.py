import json

import numpy as np
import pytest

from rigmate import Take
from rigmate.core.motion import Motion
from rigmate_server.replies import write_take


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
def test_a_long_take_is_written_in_slices_and_keeps_its_precision_in_any_unit(size):
    random = np.random.default_rng(0)
    motion = Motion(24, random.uniform(-1, 1, (400, 100, 4)), random.uniform(0, size, (400, 100, 3)))
    slices = list(write_take(Take(motion=motion, seed=3, model="noise", warnings=('"Öhrchen" is loose',))))
    assert max(map(len, slices)) < sum(map(len, slices)) / 4

    reply = json.loads(b"".join(slices))
    assert (reply["seed"], reply["model"], reply["warnings"]) == (3, "noise", ['"Öhrchen" is loose'])
    np.testing.assert_allclose(reply["motion"]["rotations"], motion.rotations, rtol=0, atol=1e-8)
    np.testing.assert_allclose(reply["motion"]["positions"], motion.positions, rtol=0, atol=1e-7 * size)
