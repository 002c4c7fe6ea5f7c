"""The mesh around one part of a body. It needs no Blender."""

import numpy as np

from .bodies import Part

SIDES = 14
CAP_RINGS = 4
SHAFT_RINGS = 3


def _profile() -> list[tuple[float, float]]:
    """Each ring's fraction of the way along the bone, and its latitude on the ball there."""
    latitudes = [0.47 * np.pi * ring / CAP_RINGS for ring in range(1, CAP_RINGS + 1)]
    shaft = [(ring / SHAFT_RINGS, 0.0) for ring in range(SHAFT_RINGS + 1)]
    return [*((0.0, -each) for each in reversed(latitudes)), *shaft, *((1.0, each) for each in latitudes)]


def _faces(rings: int) -> list[list[int]]:
    def vertex(ring: int, side: int) -> int:
        return ring * SIDES + side % SIDES

    ends = [[vertex(0, -side) for side in range(SIDES)], [vertex(rings - 1, side) for side in range(SIDES)]]
    return ends + [
        [vertex(ring, side), vertex(ring, side + 1), vertex(ring + 1, side + 1), vertex(ring + 1, side)]
        for ring in range(rings - 1)
        for side in range(SIDES)
    ]


FACES = _faces(len(_profile()))  # the same for every part, counter-clockwise from outside


def vertices_of(part: Part) -> np.ndarray:
    head, tail = np.array(part.head), np.array(part.tail)
    axis = (tail - head) / np.linalg.norm(tail - head)
    across = np.cross([0, 0, 1], axis) if axis[:2].any() else np.array([1.0, 0, 0])
    across /= np.linalg.norm(across)
    along, latitude = np.array(_profile()).T[..., None, None]
    longitude = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
    ring = np.cos(longitude) * across + np.sin(longitude) * np.cross(axis, across)
    outward = (np.cos(latitude) * ring + np.sin(latitude) * axis) * [part.breadth, 1, part.height]
    return (head + along * (tail - head) + np.interp(along, [0, 1], part.radii) * outward).reshape(-1, 3)
