"""The part of the ground that a clip can reach. In the server's space, where Y is up."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Floats, Ints, length
from ..client.messages.directing import MOST_GROUND_TRIANGLES, Surface
from ..errors import RigmateError
from ..rig.surfaces import Piece

CELLS = 256  # along each side of a region's grid
FLAT = [0, 2]  # the axes of the floor


class Region:
    """The floor within a radius of some lines and points, rounded outwards to the cells of a grid."""

    def __init__(self, lines: Sequence[tuple[Floats, float]]) -> None:
        """Each is points (N, 3), and a radius."""
        self._low = np.min([points[:, FLAT].min(axis=0) - radius for points, radius in lines], axis=0)
        self._high = np.max([points[:, FLAT].max(axis=0) + radius for points, radius in lines], axis=0)
        self._cell = (self._high - self._low) / CELLS
        middles, diagonal = self._low + self._cell * (np.arange(CELLS)[:, None] + 0.5), float(length(self._cell))
        is_inside = np.zeros((CELLS, CELLS), dtype=bool)
        for points, radius in lines:
            for centre in _resample(points[:, FLAT], diagonal):
                (x0, z0), (x1, z1) = (
                    self._cells(centre - radius - diagonal),
                    self._cells(centre + radius + diagonal) + 1,
                )
                squares = (middles - centre) ** 2
                is_inside[x0:x1, z0:z1] |= squares[x0:x1, :1] + squares[z0:z1, 1] <= (radius + diagonal) ** 2
        # With a summed-area table, a box of any size is tested in four look-ups.
        self._sums = np.pad(is_inside.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))

    def touches(self, low: Floats, high: Floats) -> np.ndarray:
        """Of boxes on the floor, given by their corners as (N, 2)."""
        is_near = ((high >= self._low) & (low <= self._high)).all(axis=1)
        (x0, z0), (x1, z1), sums = self._cells(low[is_near]).T, self._cells(high[is_near]).T + 1, self._sums
        is_near[is_near] = sums[x1, z1] - sums[x0, z1] - sums[x1, z0] + sums[x0, z0] > 0
        return is_near

    def touches_box(self, corners: Floats) -> bool:
        return bool(self.touches(corners[None, :, FLAT].min(axis=1), corners[None, :, FLAT].max(axis=1))[0])

    def contains(self, points: Floats) -> bool:
        return bool(self.touches(points[:, FLAT], points[:, FLAT]).all())

    def _cells(self, points: Floats) -> Ints:
        return np.clip((points - self._low) / self._cell, 0, CELLS - 1).astype(np.int64)


def _resample(points: Floats, spacing: float) -> Floats:
    along = np.concatenate([[0], length(np.diff(points, axis=0)).cumsum()])
    stops = np.linspace(0, along[-1], int(np.ceil(along[-1] / spacing)) + 1)
    return np.column_stack([np.interp(stops, along, values) for values in points.T])


def select_ground(pieces: Iterable[Piece], wide: Region, narrow: Region) -> tuple[Surface | None, Region]:
    """What lies in the wide region, or in the narrow one if that would be too much; and which of the two it was."""
    found: list[tuple[Piece, np.ndarray, np.ndarray]] = []
    counts: Counter[str] = Counter()
    for piece in pieces:
        a, b, c = piece.vertices[:, FLAT].astype(np.float32)[piece.triangles.T]
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        is_needed = narrow.touches(low, high)
        counts[piece.owner] += int(is_needed.sum())
        if counts.total() > MOST_GROUND_TRIANGLES:
            raise RigmateError(
                f"The ground has at least {counts.total():,} triangles near the character's way, most of them in "
                f"'{counts.most_common(1)[0][0]}'. The limit is {MOST_GROUND_TRIANGLES:,}. Choose a simpler mesh, "
                "add a Decimate modifier, or narrow the way with Follow, Speed or a shorter clip."
            )
        found.append((piece, is_needed if wide is narrow else wide.touches(low, high), is_needed))
    if sum(is_near.sum() for _, is_near, _ in found) <= MOST_GROUND_TRIANGLES:
        return _join([(piece, is_near) for piece, is_near, _ in found]), wide
    return _join([(piece, is_needed) for piece, _, is_needed in found]), narrow


def _join(chosen: list[tuple[Piece, np.ndarray]]) -> Surface | None:
    vertices, triangles, count = [], [], 0
    for piece, is_chosen in chosen:
        used, corners = np.unique(piece.triangles[is_chosen], return_inverse=True)
        vertices.append(piece.vertices[used])
        triangles.append(count + corners.reshape(-1, 3))
        count += len(used)
    return Surface(np.concatenate(vertices), np.concatenate(triangles)) if count else None


def heights_at(ground: Surface, point: Floats) -> Floats:
    """Of every triangle that is straight above or below the point."""
    corners = ground.vertices[ground.triangles]
    x, z = corners[..., 0] - point[0], corners[..., 2] - point[2]
    # A corner's weight is the area that the point spans with the opposite side.
    weights = x[:, [1, 2, 0]] * z[:, [2, 0, 1]] - z[:, [1, 2, 0]] * x[:, [2, 0, 1]]
    is_over = np.abs(weights).sum(axis=1) < (1 + 1e-6) * np.abs(weights.sum(axis=1))
    return (weights * corners[..., 1])[is_over].sum(axis=1) / weights[is_over].sum(axis=1)
