import numpy as np
import pytest
from scipy.spatial import ConvexHull

from rigmate import Mesh
from rigmate.core.hulls import DIRECTIONS


@pytest.fixture(scope="session")
def capsules():
    """`capsules(skeleton)`: a mesh with a capsule about each bone. Those of the middle are stouter."""

    def build(skeleton):
        parts = []
        for joint, (head, tip) in enumerate(zip(skeleton.positions, skeleton.tips, strict=True)):
            radius = skeleton.size * (0.06 if abs(tip[0]) < 1e-6 else 0.028)
            points = np.concatenate([head + radius * DIRECTIONS, tip + radius * DIRECTIONS])
            hull = ConvexHull(points)
            a, b, c = points[hull.simplices.T]
            is_outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(1, keepdims=True) > 0
            triangles = np.where(is_outward, hull.simplices, hull.simplices[:, ::-1]) + joint * len(points)
            count, colour = len(points), [0.8, 0.6, 0.5] if head[1] > 0.6 * skeleton.size else [0.2, 0.3, 0.5]
            parts.append(
                (points, triangles, np.full((count, 1), joint), np.ones((count, 1)), np.tile(colour, (count, 1)))
            )
        return Mesh(*map(np.concatenate, zip(*parts, strict=True)))

    return build
