"""Drawing animated meshes with Pillow.

Blender's quick renderers need EGL and abort without it, and Cycles would take minutes on a small CPU. Sorting
triangles back to front is enough for a mannequin, and works on every machine.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

TILE = 360  # pixels
SUPERSAMPLING = 2
SHEET_COLUMNS = 6
SQUARE = 0.5  # metres: the floor's pattern, against which sliding feet show
FLOOR_COLOURS = ((238, 236, 232), (226, 224, 219))
SHADOW_COLOUR = (192, 190, 188)
TEXT_COLOUR = (70, 70, 75)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


TO_LIGHT = _unit(np.array([0.35, -0.5, 1.0]))
TO_CAMERA = _unit(np.array([1.0, -0.6, 0.35]))
RIGHT = _unit(np.cross([0, 0, 1], TO_CAMERA))
UP = np.cross(TO_CAMERA, RIGHT)


@dataclass(frozen=True, eq=False)
class Figure:
    vertices: np.ndarray  # (frames, vertices, 3) in the world: metres, Z up, the floor at 0
    triangles: np.ndarray  # (triangles, 3) vertex indices, counter-clockwise from outside
    colour: np.ndarray  # linear RGB


class Camera:
    """Orthographic. It follows the figure over the floor and keeps all of it in view."""

    def __init__(self, figure: Figure) -> None:
        self.targets = figure.vertices.mean(axis=1)
        self.targets[:, 2] = 0.45 * figure.vertices[..., 2].max()
        offsets = figure.vertices - self.targets[:, None]
        self.half_width = 1.2 * np.abs(offsets @ np.column_stack([RIGHT, UP])).max()

    def pixels(self, frame: int, polygons: np.ndarray) -> list[list[float]]:
        """Polygons (N, corners, 3) as N flat lists of x, y."""
        view = (polygons - self.targets[frame]) @ np.column_stack([RIGHT, -UP]) / self.half_width
        return ((view + 1) * TILE * SUPERSAMPLING / 2).reshape(len(polygons), -1).tolist()


def save_previews(figures: list[Figure], fps: float, caption: str, gif: Path, sheet: Path) -> None:
    """The GIF shows the figures side by side; the contact sheet gives each a row."""
    films = [_film(figure) for figure in figures]
    frames = [_captioned(_grid([list(tiles)]), caption) for tiles in zip(*films, strict=True)]
    palette = frames[len(frames) // 2].quantize(128)  # one for all frames, or the shading flickers
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(gif, save_all=True, append_images=rest, duration=1000 / fps, loop=0)

    moments = np.linspace(0, len(frames) - 1, SHEET_COLUMNS).round().astype(int)
    _grid([[_captioned(film[frame], f"{frame / fps:.1f} s") for frame in moments] for film in films]).save(sheet)


def _film(figure: Figure) -> list[Image.Image]:
    camera = Camera(figure)
    tiles = []
    for frame, vertices in enumerate(figure.vertices):
        image = Image.new("RGB", (TILE * SUPERSAMPLING,) * 2, FLOOR_COLOURS[0])
        canvas = ImageDraw.Draw(image)
        _draw_floor(canvas, camera, frame)
        _draw_figure(canvas, camera, frame, vertices[figure.triangles], figure.colour)
        tiles.append(image.reduce(SUPERSAMPLING))
    return tiles


def _draw_floor(canvas: ImageDraw.ImageDraw, camera: Camera, frame: int) -> None:
    reach = 16  # squares each way
    x, y = (camera.targets[frame, :2] // SQUARE).astype(int)
    cells = product(range(x - reach, x + reach), range(y - reach, y + reach))
    dark = [[(i, j, 0), (i + 1, j, 0), (i + 1, j + 1, 0), (i, j + 1, 0)] for i, j in cells if (i + j) % 2]
    for square in camera.pixels(frame, SQUARE * np.array(dark)):
        canvas.polygon(square, fill=FLOOR_COLOURS[1])


def _draw_figure(
    canvas: ImageDraw.ImageDraw, camera: Camera, frame: int, triangles: np.ndarray, colour: np.ndarray
) -> None:
    normals = _unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    lit = triangles[normals @ TO_LIGHT > 0]
    for shadow in camera.pixels(frame, lit - lit[..., 2:] * TO_LIGHT / TO_LIGHT[2]):
        canvas.polygon(shadow, fill=SHADOW_COLOUR)

    facing = np.flatnonzero(normals @ TO_CAMERA > 0)
    far_to_near = facing[np.argsort(triangles[facing].mean(axis=1) @ TO_CAMERA)]
    normals = normals[far_to_near]
    light = 0.15 + 0.3 * (normals @ TO_CAMERA) + 0.7 * np.maximum(normals @ TO_LIGHT, 0)
    fills = (255 * np.clip(light[:, None] * colour, 0, 1) ** (1 / 2.2)).astype(int).tolist()
    for triangle, fill in zip(camera.pixels(frame, triangles[far_to_near]), fills, strict=True):
        canvas.polygon(triangle, fill=tuple(fill))


def _grid(rows: list[list[Image.Image]]) -> Image.Image:
    return Image.fromarray(np.vstack([np.hstack([np.asarray(tile) for tile in row]) for row in rows]))


def _captioned(image: Image.Image, text: str) -> Image.Image:
    image = image.copy()
    ImageDraw.Draw(image).text((12, 8), text, fill=TEXT_COLOUR, font=ImageFont.load_default(18))
    return image
