import numpy as np
import pytest

from rigmate.core.hulls import DIRECTIONS, pick_outermost, stack_hulls

RADII = {"spine0": 0.27, "spine1": 0.27, "spine2": 0.2, "spine4": 0.16, "leg0": 0.09}


@pytest.fixture(scope="session")
def stout(rigs):
    """A person whose belly is wider than the shoulders, with a capsule of skin on every bone."""
    person, hulls = rigs["person"], []
    for name, head, tip in zip(person.names, person.positions, person.tips, strict=True):
        ball = RADII.get(name.partition(".")[0], 0.04) * DIRECTIONS * ([1, 0.3, 1] if "spine" in name else 1)
        hulls.append(pick_outermost(np.concatenate([head + ball, tip + ball])))
    return person.replace(hulls=stack_hulls(hulls))
