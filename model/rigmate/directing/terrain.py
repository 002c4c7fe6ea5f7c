"""The height of a ground mesh under any point."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..core.arrays import HORIZONTAL, UP, Floats, Ints, accumulate_steps, cross, length
from ..core.errors import InputError

HIGHEST_STEP, DEEPEST_DROP, HEADROOM = 0.45, 1.0, 1.2  # hip heights
WIDEST_CRACK = 0.15
STRIDE = 0.5  # from the hips to a foot
STEEPEST = 1.2  # rise over run; a face that is steeper is a wall
PAIRS_AT_ONCE, MOST_PAIRS = 500_000, 60_000_000  # of a point and a triangle that may be under it
USUAL_STEP, EASY_RISE, SHORTEST_STEP = 0.72, 0.19, 0.35  # its length; its rise on stairs; the least share of its length
SPACING, THICKEST_SOLE = 0.05, 0.12
TRAILING_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Terrain:
    """A ground mesh in the body's space. Where it has nothing to stand on, the rig's floor goes on.

    corners    (T, 3, 3) of the faces that can be stood on
    gradients  (T, 3) their rise along X and Z
    walls      (W, 3, 3) the corners of the others
    """

    corners: Floats
    gradients: Floats
    walls: Floats

    @classmethod
    def of(cls, vertices: Floats, triangles: Ints) -> "Terrain":
        corners = vertices[triangles]
        normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        is_floor = STEEPEST * np.abs(normals[:, 1]) > length(normals * HORIZONTAL)  # whichever way it is wound
        return cls(corners[is_floor], -normals[is_floor] * HORIZONTAL / normals[is_floor, 1:2], corners[~is_floor])

    def allow_for_soles(self, thickness: float, starts_at_rest: bool) -> "Terrain":
        """Raised to where the feet's bones will be. If no skin tells, a rig that rests just clear of it has soles."""
        if not thickness and starts_at_rest:
            height = self.measure(np.zeros((1, 3)), np.full(1, THICKEST_SOLE), np.zeros(1))[0][0]
            thickness = -height * (-THICKEST_SOLE < height < 0)
        return Terrain(self.corners + thickness * UP, self.gradients, self.walls + thickness * UP)

    def around(self, points: Floats, margin: float) -> "Terrain":
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        is_near = ((self.corners.max(axis=1) >= low) & (self.corners.min(axis=1) <= high))[:, [0, 2]].all(axis=1)
        return Terrain(self.corners[is_near], self.gradients[is_near], self.walls)

    def measure(self, points: Floats, ceilings: Floats, otherwise: Floats) -> tuple[Floats, Floats]:
        """For points (..., 3): the height of the highest surface under each one's ceiling, and its gradient."""
        flat, ceilings = points.reshape(-1, 3), np.broadcast_to(ceilings, points.shape[:-1]).ravel()
        heights, gradients = np.full(len(flat), -np.inf), np.zeros(flat.shape)
        for point, face, height in self._cast(flat):
            np.maximum.at(heights, point, np.where(height <= ceilings[point], height, -np.inf))
            gradients[point[height == heights[point]]] = self.gradients[face[height == heights[point]]]
        heights = heights.reshape(points.shape[:-1])
        bare = np.where(np.abs(otherwise) <= HIGHEST_STEP, 0.0, otherwise)
        return np.where(heights < otherwise - 2 * DEEPEST_DROP, bare, heights), gradients.reshape(points.shape)

    def follow(self, way: Floats, start: float = 0.0) -> tuple[Floats, list[tuple[int, str]]]:
        """(N,): the level of one who goes along the way, under bridges too; and the first place of each mishap."""
        surfaces: list[list[float]] = [[] for _ in way]
        for points, _, heights in self._cast(way):
            for point, height in zip(points.tolist(), heights.tolist(), strict=True):
                surfaces[point].append(height)
        below = [each for each in surfaces[0] if each <= start + HIGHEST_STEP]
        level = max(below) if below else min(surfaces[0], default=start)
        level = start if not below and level > start + HEADROOM and not start else level
        levels, mishaps, strides = np.zeros(len(way)), dict[str, int](), length(np.diff(way * HORIZONTAL, axis=0))
        gone = accumulate_steps(strides)
        for point, (own, stride) in enumerate(zip(surfaces, [0.0, *strides], strict=True)):
            step = HIGHEST_STEP + 0.5 * stride
            found = max((each for each in own if each <= level + step), default=0.0 if level > -step else -np.inf)
            ahead = surfaces[point : np.searchsorted(gone, gone[point] + WIDEST_CRACK) + 1]
            if (found < level - step or not own) and any(
                abs(each - level) <= step for there in ahead for each in there
            ):
                found = level  # a crack between planks, or between the treads of open stairs
            if found < level - step:
                mishaps.setdefault("goes over an edge that is too high to step down", point)
            level = found if found >= level - DEEPEST_DROP - stride else level
            if any(level + step < each < level + HEADROOM for each in own):
                mishaps.setdefault("runs into a part of the ground that is too high to step on", point)
            levels[point] = level
        return levels, [(point, mishap) for mishap, point in mishaps.items()]

    def measure_effort(self, way: Floats, start: float = 0.0) -> tuple[Floats, Floats]:
        """The way in even pieces; and how far one has gone at each, in level steps. Steep ground takes more of them."""
        gone = accumulate_steps(length(np.diff(way * HORIZONTAL, axis=0)))
        even = np.linspace(0, gone[-1], int(np.clip(gone[-1] / SPACING, 2, 20_000)))
        points, spacing = np.column_stack([np.interp(even, gone, each) for each in way.T]), max(even[1], 1e-3)
        rises = gaussian_filter1d(np.diff(self.follow(points, start)[0]), 0.25 / spacing, mode="nearest")
        slopes = maximum_filter1d(np.abs(rises) / spacing, 1 + round(0.3 / spacing))
        return points, accumulate_steps(np.diff(even) * np.clip(slopes * USUAL_STEP / EASY_RISE, 1, 1 / SHORTEST_STEP))

    def _cast(self, points: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Each point, with each face that is over or under it, and the height there. By sweep and prune."""
        axis = 0 if np.ptp(points[:, 0]) > np.ptp(points[:, 2]) else 2
        order, along, across = np.argsort(points[:, axis]), self.corners[..., axis], self.corners[..., 2 - axis]
        firsts = np.searchsorted(points[order, axis], along.min(axis=1) - 1e-9)
        counts = np.searchsorted(points[order, axis], along.max(axis=1) + 1e-9) - firsts
        counts *= (across.min(axis=1) <= points[:, 2 - axis].max()) & (across.max(axis=1) >= points[:, 2 - axis].min())
        if counts.sum() > MOST_PAIRS:
            raise InputError("Too many of the ground's triangles lie over each other. Use a simpler mesh.")
        batches = np.cumsum(counts) // PAIRS_AT_ONCE
        for faces in (np.flatnonzero(batches == each) for each in np.unique(batches)):
            face, ends = np.repeat(faces, counts[faces]), np.cumsum(counts[faces])
            point = order[firsts[face] + np.arange(len(face)) - np.repeat(ends - counts[faces], counts[faces])]
            spokes = self.corners[face] - points[point, None]
            x, z = spokes[..., 0], spokes[..., 2]
            sides = x * z[:, [1, 2, 0]] - z * x[:, [1, 2, 0]]
            slack = 1e-9 * np.abs(sides).sum(axis=1)
            is_inside = (sides.min(axis=1) >= -slack) | (sides.max(axis=1) <= slack)
            face, spoke = face[is_inside], spokes[is_inside, 0]
            yield point[is_inside], face, self.corners[face, 0, 1] - (spoke * self.gradients[face]).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Surface:
    """The ground about a body that is at `levels` (F,), with its hips at `hips` (F, 3)."""

    terrain: Terrain
    levels: Floats
    hips: Floats
    highest: Floats  # (F,) of the levels about that time, where other feet may still be

    @classmethod
    def of(cls, terrain: Terrain, levels: Floats, hips: Floats, fps: float) -> "Surface":
        return cls(terrain, levels, hips, maximum_filter1d(levels, 1 + 2 * round(TRAILING_SECONDS * fps)))

    def under(self, points: Floats, frames: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Heights and gradients at (frames, N, 3). The further from the hips, the higher the ground may be."""
        levels, away = self.levels[frames, None], length((points - self.hips[frames, None]) * HORIZONTAL)
        return self.terrain.measure(
            points,
            np.maximum(levels + STEEPEST * np.maximum(away - STRIDE, 0), self.highest[frames, None] - HIGHEST_STEP / 2)
            + HIGHEST_STEP,
            levels,
        )
