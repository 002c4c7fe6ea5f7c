import numpy as np
import pytest
from scipy.signal import find_peaks

import rigmate


@pytest.mark.parametrize(
    ("prompt", "count"), [("claps once", 1), ("claps three times", 3), ("walks and claps twice", 2)]
)
def test_the_hands_meet_as_often_as_asked(model, rigs, prompt, count):
    rig = rigs["person"]
    for seed in range(3):
        take = rigmate.generate(model, rig, prompt, seed=seed)
        left, right = (take.motion.positions[:, rig.names.index(name)] for name in ("arm3.L", "arm3.R"))
        meetings, _ = find_peaks(-np.linalg.norm(left - right, axis=1), height=-0.25, prominence=0.015)
        assert (len(meetings), take.warnings) == (count, ())


@pytest.mark.parametrize("prompt", ["walks and nods twice", "points twice"])
def test_other_gestures_are_counted_without_a_warning(model, rigs, prompt):
    takes = [rigmate.generate(model, rigs["person"], prompt, seconds=3.5, seed=seed) for seed in range(3)]
    assert [take.warnings for take in takes] == [()] * 3
