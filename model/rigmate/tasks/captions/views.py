"""Draws a clip for a vision model: a row for each of four cameras, 90 degrees apart, with time from left to right."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from ...anatomy.binding import Binding
from ...core.arrays import HORIZONTAL, UP, Floats, Ints, length, unit
from ...core.mesh import Mesh
from ...core.motion import Motion
from ...core.rasteriser import rasterise
from ...core.rotations import about_y, from_vectors
from ...formats.preview_figure import PreviewFigure
from ...formats.preview_renderer import GRID, PAPER, VIEW, Renderer
from ...models.captions.landmarks import is_closed
from ...models.features import heading_of
from ..source import Source

CAMERAS = (0, 90, 180, 270)  # degrees to the left of the first facing
MOMENTS, CELL, OVERSAMPLING = 4, 128, 2
TILT = from_vectors(np.radians([15.0, 0, 0]))
LIGHT = unit(np.array([0.3, 0.6, 0.75]))
TILES = 8  # across the floor


def draw_views(source: Source, binding: Binding, motion: Motion, mesh: Mesh | None) -> Image.Image:
    """`motion` is the source's, in the binding's terms. The cameras follow the hips, over a floor that stays."""
    given = binding.to_body(motion)
    frames = np.linspace(0, len(motion) - 1, MOMENTS, endpoint=not is_closed(given)).round().astype(int)
    turns = about_y(-np.radians(CAMERAS) - heading_of(given.rotations[:, 0])[0])
    if mesh is None:
        body = binding.body
        sticks = np.stack([body.locate_heads(given, np.arange(len(body))), given.tips], axis=2)[frames]
        sides = np.sign(body.tips[:, 0].round(2)).astype(int)
        cells = _draw_sticks(sticks, sides, float(np.ptp(body.tips, axis=0).max()) or 1.0, turns)
    else:
        skins = _pose_skin(source, binding, motion, mesh, frames)
        cells = _draw_skins(skins, given.hips[frames] * HORIZONTAL, mesh, turns)
    sheet = Image.new("RGB", (MOMENTS * CELL, len(CAMERAS) * CELL))
    for number, cell in enumerate(cells):
        sheet.paste(cell, (number % MOMENTS * CELL, number // MOMENTS * CELL))
    return sheet  # without labels, which a small model reads out in place of an answer


def _draw_sticks(sticks: Floats, sides: Ints, size: float, turns: Floats) -> Iterator[Image.Image]:
    own = about_y(np.arctan2(VIEW[2, 0], VIEW[2, 2]))  # the renderer's camera stands so far round
    for turn in turns:
        figure = PreviewFigure(sticks @ (own @ turn).T, sides, np.full(len(sides), 2.0), size, 0.0)
        yield from map(Renderer(figure, 0.1, (CELL, CELL)).render, range(len(sticks)))


def _pose_skin(source: Source, binding: Binding, motion: Motion, mesh: Mesh, frames: Ints) -> Floats:
    """(frames, V, 3) in the body's space. Binding may have stood the clip up and lifted it, which its joints show."""
    given, bound = (each.positions[frames].reshape(-1, 3) for each in (source.motion, motion))
    skins = np.stack([mesh.pose(source.skeleton, source.motion, frame) for frame in frames]) - given.mean(axis=0)
    if not np.allclose(given - given.mean(axis=0), bound - bound.mean(axis=0), atol=1e-6 * binding.unit):
        skins = skins @ Rotation.align_vectors(bound - bound.mean(axis=0), given - given.mean(axis=0))[0].as_matrix().T
    return binding.to_body_space(skins + bound.mean(axis=0))


def _draw_skins(skins: Floats, centres: Floats, mesh: Mesh, turns: Floats) -> Iterator[Image.Image]:
    skins, size = skins - centres[:, None], CELL * OVERSAMPLING
    low, high = min(skins[..., 1].min(), 0.0), skins[..., 1].max()
    reach = 0.55 * max(high - low, 2 * length(skins * HORIZONTAL).max(), 1e-6)
    for turn in turns:
        for skin, centre in zip(skins, centres, strict=True):
            floor = _lay_tiles(centre, reach) + low * UP
            points = (np.vstack([skin, floor]) - [0, (low + high) / 2, 0]) @ (TILT @ turn).T
            triangles = np.vstack([mesh.triangles, len(skin) + np.arange(len(floor)).reshape(-1, 3)])
            seen = rasterise((points * [1, -1, -1] / reach + 1) * size / 2, triangles, size)
            corners = points[seen.corners]
            normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
            colours = seen.interpolate(np.vstack([255 * mesh.colours, np.tile(GRID, (len(floor), 1))]))
            shades = np.where(seen.corners[:, 0] < len(skin), 0.35 + 0.6 * np.abs(normals @ LIGHT), 1.15)
            pixels = np.full((size, size, 3), PAPER, np.uint8)
            pixels[seen.mask] = (colours * shades[:, None]).clip(0, 255)
            yield Image.fromarray(pixels).reduce(OVERSAMPLING)


def _lay_tiles(centre: Floats, reach: float) -> Floats:
    """The corners of the triangles of a chequered floor around `centre`, from there."""
    side = 2 * reach / TILES
    places = np.array([(x, 0, z) for x in range(TILES) for z in range(TILES) if (x + z) % 2]) - TILES / 2 * HORIZONTAL
    square = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 1], [0, 0, 0], [1, 0, 1], [1, 0, 0]])
    return (places[:, None] + square).reshape(-1, 3) * side - (centre + side) % (2 * side) + side
