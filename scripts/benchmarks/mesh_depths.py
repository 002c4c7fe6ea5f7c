"""Points on a mesh, and how deep they lie inside another."""

import numpy as np

from rigmate.core.arrays import Floats, Ints, cross, length, unit


def measure_areas(corners: Floats) -> Floats:
    return length(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2


def scatter_points(corners: Floats, count: int) -> tuple[Ints, Floats]:
    """Evenly over triangles (T, 3, 3): each point's triangle, and its shares (3,) of the corners."""
    random = np.random.default_rng(0)
    areas = measure_areas(corners)
    return random.choice(len(areas), count, p=areas / areas.sum()), random.dirichlet(np.ones(3), count)


def measure_depths(points: Floats, corners: Floats) -> Floats:
    """(N,) under the surface of triangles (T, 3, 3); 0 outside it. The surface may have holes, as at the shoulders."""
    depths = np.zeros(len(points))
    near = np.flatnonzero(((points > corners.min(axis=(0, 1))) & (points < corners.max(axis=(0, 1)))).all(axis=1))
    inside = near[_count_windings(points[near], corners) > 0.5]
    depths[inside] = [_measure_distance(points[each], corners) for each in inside]
    return depths


def _count_windings(points: Floats, corners: Floats) -> Floats:
    """The generalised winding number (Jacobson et al. 2013): the triangles' solid angles, as a share of a sphere."""
    middle = corners.mean(axis=(0, 1))
    points, (a, b, c) = (points - middle).astype(np.float32), (corners - middle).astype(np.float32).swapaxes(0, 1)
    squares = (points**2).sum(axis=1, keepdims=True)

    def multiply(one: Floats, other: Floats) -> Floats:
        return (one * other).sum(axis=1) - points @ (one + other).T + squares

    la, lb, lc = (np.sqrt(np.maximum(multiply(each, each), 0)) for each in (a, b, c))
    normals = cross(b - a, c - a)
    volumes = (a * normals).sum(axis=1) - points @ normals.T
    cosines = la * lb * lc + multiply(a, b) * lc + multiply(b, c) * la + multiply(c, a) * lb
    return np.abs(np.arctan2(volumes, cosines).sum(axis=1)) / (2 * np.pi)


def _measure_distance(point: Floats, corners: Floats) -> float:
    spokes = point - corners
    nearest = length(spokes.reshape(-1, 3)).min()
    spokes = spokes[((spokes.min(axis=1) < nearest) & (spokes.max(axis=1) > -nearest)).all(axis=1)]
    edges = spokes - np.roll(spokes, -1, axis=1)
    along = np.clip((spokes * edges).sum(axis=-1) / (length(edges) ** 2 + 1e-30), 0, 1)
    normals = unit(cross(edges[:, 0], edges[:, 1]))
    is_over = ((cross(edges, spokes) * normals[:, None]).sum(axis=-1) > 0).all(axis=1)
    to_faces = np.abs((spokes[:, 0] * normals).sum(axis=-1))[is_over]
    return float(min(length(spokes - along[..., None] * edges).min(initial=nearest), to_faces.min(initial=np.inf)))
