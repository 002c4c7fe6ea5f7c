import numpy as np
import pytest

import rigmate


@pytest.fixture(scope="session")
def vectors(shared):
    return lambda name: np.load(shared / "unimate" / "vectors" / f"{name}.npz")


@pytest.fixture(scope="session")
def tiny(shared):
    """Random weights in the released layout: they prove the arithmetic, and make no sensible motion."""
    return rigmate.load_model(shared / "unimate" / "tiny", "cpu")
