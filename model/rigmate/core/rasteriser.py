"""Finds the nearest triangle at each pixel, so that a mesh can be drawn without Blender or a GPU."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, Ints

DEPTH_LEVELS, TRIANGLE_BITS = 2**24, 24


@dataclass(frozen=True)
class Fragments:
    """The P pixels of a square picture that a mesh covers.

    mask     (size, size)
    corners  (P, 3) the vertices of each one's triangle, in the mask's order
    shares   (P, 3) their barycentric weights
    """

    mask: Bools
    corners: Ints
    shares: Floats

    def interpolate(self, values: Floats) -> Floats:
        """From the vertices (V, C) to the pixels (P, C)."""
        return (self.shares[:, None] @ values.astype(np.float32).take(self.corners, axis=0))[:, 0]


def rasterise(points: Floats, triangles: Ints, size: int) -> Fragments:
    """Points (V, 3) are in pixels rightwards and downwards, with a depth. A pixel's middle is at 0.5."""
    x, y, depth = (each.take(triangles.T) for each in points.T)
    first_rows, last_rows = np.ceil(y.min(axis=0) - 0.5).clip(0, size), np.floor(y.max(axis=0) - 0.5).clip(-1, size - 1)
    areas = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    drawn = np.flatnonzero((last_rows >= first_rows) & (np.abs(areas) > 1e-6))
    x, y, depth, areas = x[:, drawn], y[:, drawn], depth[:, drawn], areas[drawn]
    # A corner's weight at a pixel is a x + b y + c.
    x1, y1, x2, y2 = x[[1, 2, 0]], y[[1, 2, 0]], x[[2, 0, 1]], y[[2, 0, 1]]
    a, b, c = (y1 - y2) / areas, (x2 - x1) / areas, (x1 * y2 - x2 * y1) / areas

    owners, rows = _expand(first_rows[drawn], last_rows[drawn])
    slopes, offsets = a[:, owners], b[:, owners] * (rows + 0.5) + c[:, owners]
    edges = -offsets / np.where(slopes == 0, 1e-30, slopes) - 0.5
    left, right = np.where(slopes > 0, edges, 0).max(axis=0), np.where(slopes < 0, edges, size - 1).min(axis=0)
    spans, columns = _expand(np.ceil(left - 1e-6).clip(0, size), np.floor(right + 1e-6).clip(-1, size - 1))

    depth = (depth[:, owners] - points[:, 2].min()) * DEPTH_LEVELS / (np.ptp(points[:, 2]) + 1e-12)
    levels = (slopes * depth).sum(axis=0)[spans] * (columns + 0.5) + (offsets * depth).sum(axis=0)[spans]
    nearest = np.full(size * size, empty := np.iinfo(np.int64).max)
    np.minimum.at(nearest, rows[spans] * size + columns, (levels.astype(np.int64) << TRIANGLE_BITS) + owners[spans])

    pixels = np.flatnonzero(mask := nearest < empty)
    shown = nearest[pixels] & (2**TRIANGLE_BITS - 1)
    shares = a.T[shown] * (pixels[:, None] % size + 0.5) + b.T[shown] * (pixels[:, None] // size + 0.5) + c.T[shown]
    return Fragments(mask.reshape(size, size), triangles[drawn[shown]], shares.astype(np.float32))


def _expand(firsts: Floats, lasts: Floats) -> tuple[Ints, Ints]:
    """Every whole number of each range, after the number of its range."""
    counts = np.maximum(lasts - firsts + 1, 0).astype(np.int64)
    ranges = np.repeat(np.arange(len(counts)), counts)
    return ranges, np.arange(len(ranges)) + (firsts.astype(np.int64) - np.cumsum(counts) + counts)[ranges]
