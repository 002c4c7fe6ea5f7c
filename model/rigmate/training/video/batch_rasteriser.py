"""Finds the nearest triangle at each pixel of many pictures at once, by the method of `core.rasteriser`."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

DEPTH_BITS, TRIANGLE_BITS = 16, 14
EMPTY = 2**31 - 1


@dataclass(frozen=True)
class Fragments:
    """The P pixels of N square pictures that their meshes cover.

    masks     (N, size, size)
    pixels    (P,) places in the flattened masks
    pictures  (P,)
    corners   (P, 3) the vertices of each one's triangle, counted through all the meshes
    shares    (P, 3) their barycentric weights
    """

    masks: Tensor
    pixels: Tensor
    pictures: Tensor
    corners: Tensor
    shares: Tensor

    def interpolate(self, values: Tensor) -> Tensor:
        """From the vertices (N, V, C) to the pixels (P, C)."""
        return F.embedding_bag(self.corners, values.flatten(0, 1).float(), per_sample_weights=self.shares, mode="sum")

    def to_pictures(self, values: Tensor, background: float) -> Tensor:
        """From (P, ...) to (N, size, size, ...)."""
        pictures = values.new_full((self.masks.numel(), *values.shape[1:]), background)
        return pictures.index_copy_(0, self.pixels, values).unflatten(0, self.masks.shape)


def rasterise(points: Tensor, triangles: Tensor, size: int) -> Fragments:
    """Points (N, V, 3) are in pixels rightwards and downwards, with a depth. Triangles (N, T, 3) may have no area."""
    count, device, each = len(points), points.device, triangles.shape[1]
    corners = (triangles + points.shape[1] * torch.arange(count, device=device)[:, None, None]).flatten(0, 1)
    nearest, farthest = points[..., 2:].aminmax(dim=1, keepdim=True)
    levels = (points[..., 2:] - nearest) * (2**DEPTH_BITS - 1) / (farthest - nearest + 1e-9)
    x, y, depth = torch.cat([points[..., :2], levels], -1).flatten(0, 1)[corners.T].unbind(-1)
    # A corner's weight at a pixel is a x + b y + c, counted from the first corner.
    left, top = x[0], y[0]
    first_rows, last_rows = (y.amin(0) - 0.5).ceil().clamp(0, size), (y.amax(0) - 0.5).floor().clamp(-1, size - 1)
    x1, y1, x2, y2 = (values.roll(-step, 0) for step in (1, 2) for values in (x - left, y - top))
    areas = x1[0] * y2[0] - x2[0] * y1[0]
    a, b, c = (y1 - y2) / areas, (x2 - x1) / areas, (x1 * y2 - x2 * y1) / areas

    owners, rows = _expand(first_rows, last_rows.masked_fill(areas.abs() < 1e-4, -1))
    slopes, offsets = a[:, owners], b[:, owners] * (rows + 0.5 - top[owners]) + c[:, owners]
    edges = left[owners] - 0.5 - offsets / slopes
    firsts = (torch.where(slopes > 0, edges, 0).amax(0) - 1e-3).ceil().clamp(0, size)
    lasts = (torch.where(slopes < 0, edges, size).amin(0) + 1e-3).floor().clamp(-1, size - 1)
    spans, columns = _expand(firsts, lasts)

    rises, starts = (slopes * depth[:, owners]).sum(0), (offsets * depth[:, owners]).sum(0)
    levels = (rises[spans] * (columns + (0.5 - left[owners])[spans]) + starts[spans]).clamp(0, 2**DEPTH_BITS - 1)
    keys = (levels.int() << TRIANGLE_BITS) + (owners % each).int()[spans]
    places = ((owners // each * size + rows) * size)[spans] + columns
    shown = keys.new_full((count * size * size,), EMPTY).scatter_reduce_(0, places, keys, "amin")

    pixels = (masks := shown < EMPTY).nonzero()[:, 0]
    own = (pictures := pixels // size**2) * each + shown[pixels] % 2**TRIANGLE_BITS
    across, down = pixels % size + 0.5 - left[own], pixels // size % size + 0.5 - top[own]
    shares = (a[:, own] * across + b[:, own] * down + c[:, own]).clamp(0, 1).T.contiguous()
    return Fragments(masks.view(count, size, size), pixels, pictures, corners[own], shares)


def _expand(firsts: Tensor, lasts: Tensor) -> tuple[Tensor, Tensor]:
    """Every whole number of each range, after the number of its range."""
    counts = (lasts - firsts + 1).clamp(min=0).long()
    ends = counts.cumsum(0)
    numbers = torch.arange(int(ends[-1]), device=counts.device)
    ranges = torch.searchsorted(ends, numbers, right=True)
    return ranges, numbers + (firsts.long() - ends + counts)[ranges]
