import numpy as np
import pytest

import rigmate


@pytest.fixture(scope="session")
def walk(model, rigs):
    return rigmate.generate(model, rigs["person"], "walks forward", seconds=2.5, seed=1).motion


@pytest.fixture(scope="session")
def jolt():
    """The worst acceleration at those frames, against the 95th percentile of the others."""

    def measure(positions, frames):
        sizes = np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).mean(axis=1)
        is_at = np.isin(np.arange(1, len(positions) - 1), frames)
        return sizes[is_at].max() / np.percentile(sizes[~is_at], 95)

    return measure
