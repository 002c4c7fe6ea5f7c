"""The few poses from its own clips that a skeleton carries, as evidence of how it stands."""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.limits import MAX_COORDINATE
from ..core.motion import Motion

MAX_SAMPLE_POSES = 12
SAMPLE_FPS = 1.0  # the poses are no clip, so this means nothing


def spread(count: int, most: int) -> Ints:
    """At most so many of `count` indices, evenly from the first to the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))


def keep_usable(rotations: Floats, positions: Floats) -> Motion | None:
    """Without the poses that a damaged clip throws out of range. None if none is left."""
    is_usable: Bools = (np.abs(positions) <= MAX_COORDINATE).all(axis=(1, 2)) & np.isfinite(rotations).all(axis=(1, 2))
    return Motion(SAMPLE_FPS, rotations[is_usable], positions[is_usable]) if is_usable.any() else None
