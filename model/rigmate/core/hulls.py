"""The outermost vertices of the skin that each joint carries. Their convex hull is the shape of its flesh.

The add-on picks them by the same rules in `rig/skin.py`. Change them together.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, unit

# Towards the faces, edges and corners of a cube.
DIRECTIONS = unit(np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)]))
MAX_HULL_POINTS = len(DIRECTIONS)
FIRM_SHARE = 0.8  # of a vertex's greatest weight; it belongs to the joints that have so much


def pick_outermost(points: Floats) -> Floats:
    """Of (N, 3) points, the furthest in each of the directions, without repeats."""
    return points[np.unique((DIRECTIONS @ points.T).argmax(axis=1))] if len(points) else points


def stack_hulls(hulls: Sequence[ArrayLike | None]) -> Floats:
    """(J, N, 3) from each joint's points. Rows that a joint does not need are NaN."""
    own = [np.array([] if hull is None else hull, float).reshape(-1, 3) for hull in hulls]
    stacked = np.full((len(own), max(map(len, own), default=0), 3), np.nan)
    for joint, points in enumerate(own):
        stacked[joint, : len(points)] = points
    return stacked
