"""Drawing animated meshes with Pillow.

Blender's quick renderers need EGL and abort without it, and Cycles would take minutes on a small CPU. Sorting
triangles back to front is enough for a mannequin, and works on every machine.
"""

import io
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

TILE = (360, 360)  # pixels
SUPERSAMPLING = 2
FILL, CENTRE = (0.88, 0.76), (0.5, 0.54)  # of a tile: the figure leaves room for a caption
HORIZON = 0.5  # of a tile, from its top
SHEET_COLUMNS = 6
GIF_COLOURS = 128
SQUARE = 0.5  # metres: the floor's pattern, against which sliding feet show
FLOOR_COLOURS = ((240, 236, 232), (224, 220, 216))
WALL_COLOUR = (248, 248, 248)
SHADOW_COLOUR = (188, 184, 184)
TEXT_COLOUR = (70, 70, 75)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


TO_LIGHT = _unit(np.array([0.35, -0.5, 1.0]))
TO_CAMERA = _unit(np.array([1.0, -0.6, 0.35]))
RIGHT = _unit(np.cross([0, 0, 1], TO_CAMERA))
TO_SCREEN = np.column_stack([RIGHT, np.cross(RIGHT, TO_CAMERA)])  # to right and down


@dataclass(frozen=True, eq=False)
class Figure:
    vertices: np.ndarray  # (frames, vertices, 3) in the world: metres, Z up, the floor at 0
    triangles: np.ndarray  # (triangles, 3) vertex indices, counter-clockwise from outside
    colour: np.ndarray  # linear RGB, for the whole or for each triangle


class Camera:
    """Orthographic. It glides over the floor with the figure, and keeps all of it and the floor below it in view."""

    def __init__(self, figure: Figure, size: tuple[int, int]) -> None:
        frames, middles = np.linspace(-1, 1, len(figure.vertices)), figure.vertices.mean(axis=1) * [1, 1, 0]
        travels = np.ptp(middles, axis=0).max() > 0.5 * np.ptp(figure.vertices[0], axis=0).max()
        powers = np.vander(frames, 4 if travels else 1)  # a cubic path, or none
        self.targets = powers @ np.linalg.lstsq(powers, middles, rcond=None)[0]
        seen = (figure.vertices - self.targets[:, None]) @ TO_SCREEN
        low, high = np.minimum(seen.min(axis=(0, 1)), 0), np.maximum(seen.max(axis=(0, 1)), 0)
        self.size = SUPERSAMPLING * np.array(size)
        self.zoom = (FILL * self.size / (high - low)).min()
        self.origin = self.size * CENTRE - self.zoom * (low + high) / 2

    def pixels(self, frame: int, polygons: np.ndarray) -> list[list[float]]:
        """Polygons (N, corners, 3) as N flat lists of x, y."""
        view = self.origin + self.zoom * (polygons - self.targets[frame]) @ TO_SCREEN
        return view.reshape(len(polygons), -1).tolist()


def save_previews(figures: list[Figure], fps: float, caption: str, gif: Path, sheet: Path) -> None:
    """The GIF shows the figures side by side; the contact sheet gives each a row."""
    films = [film_of(figure) for figure in figures]
    frames = [captioned(grid([list(tiles)]), caption) for tiles in zip(*films, strict=True)]
    gif.write_bytes(as_gif(frames, fps))

    moments = np.linspace(0, len(frames) - 1, SHEET_COLUMNS).round().astype(int)
    grid([[captioned(film[frame], f"{frame / fps:.1f} s") for frame in moments] for film in films]).save(sheet)


def as_gif(frames: list[Image.Image], fps: float) -> bytes:
    # One palette for all frames, or the shading flickers. The floor's colours are too alike to be chosen for it.
    fixed = [channel for colour in (*FLOOR_COLOURS, WALL_COLOUR, SHADOW_COLOUR) for channel in colour]
    palette = frames[len(frames) // 2].quantize(GIF_COLOURS - len(fixed) // 3, Image.Quantize.MAXCOVERAGE, kmeans=1)
    palette.putpalette([*fixed, *(palette.getpalette() or ())])
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(content := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
    return content.getvalue()


def film_of(figure: Figure, size: tuple[int, int] = TILE) -> list[Image.Image]:
    camera = Camera(figure, size)
    colours = np.broadcast_to(figure.colour, figure.triangles.shape)
    tiles = []
    for frame, vertices in enumerate(figure.vertices):
        floor = Image.new("RGB", size, FLOOR_COLOURS[0])
        _draw_floor(ImageDraw.Draw(floor), camera, frame)
        image = floor.resize(camera.size.tolist(), Image.Resampling.NEAREST)
        _draw_figure(ImageDraw.Draw(image), camera, frame, vertices[figure.triangles], colours)
        tiles.append(image.reduce(SUPERSAMPLING))
    return tiles


def _draw_floor(canvas: ImageDraw.ImageDraw, camera: Camera, frame: int) -> None:
    """Moving edges take up much of a GIF, so the floor is not supersampled, and ends at a plain wall."""
    reach = 16  # squares each way
    x, y = (camera.targets[frame, :2] // SQUARE).astype(int)
    cells = product(range(x - reach, x + reach), range(y - reach, y + reach))
    dark = [[(i, j, 0), (i + 1, j, 0), (i + 1, j + 1, 0), (i, j + 1, 0)] for i, j in cells if (i + j) % 2]
    for square in camera.pixels(frame, SQUARE * np.array(dark)):
        canvas.polygon([each / SUPERSAMPLING for each in square], fill=FLOOR_COLOURS[1])
    width, height = camera.size / SUPERSAMPLING
    canvas.rectangle([0, 0, width, HORIZON * height], fill=WALL_COLOUR)


def _draw_figure(
    canvas: ImageDraw.ImageDraw, camera: Camera, frame: int, triangles: np.ndarray, colours: np.ndarray
) -> None:
    normals = _unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    lit = triangles[normals @ TO_LIGHT > 0]
    for shadow in camera.pixels(frame, lit - lit[..., 2:] * TO_LIGHT / TO_LIGHT[2]):
        canvas.polygon(shadow, fill=SHADOW_COLOUR)

    facing = np.flatnonzero(normals @ TO_CAMERA > 0)
    far_to_near = facing[np.argsort(triangles[facing].mean(axis=1) @ TO_CAMERA)]
    normals = normals[far_to_near]
    light = 0.15 + 0.3 * (normals @ TO_CAMERA) + 0.7 * np.maximum(normals @ TO_LIGHT, 0)
    fills = (255 * np.clip(light[:, None] * colours[far_to_near], 0, 1) ** (1 / 2.2)).astype(int).tolist()
    for triangle, fill in zip(camera.pixels(frame, triangles[far_to_near]), fills, strict=True):
        canvas.polygon(triangle, fill=tuple(fill))


def grid(rows: list[list[Image.Image]]) -> Image.Image:
    return Image.fromarray(np.vstack([np.hstack([np.asarray(tile) for tile in row]) for row in rows]))


def captioned(image: Image.Image, text: str) -> Image.Image:
    image = image.copy()
    ImageDraw.Draw(image).text((12, 8), text, fill=TEXT_COLOUR, font=ImageFont.load_default(18))
    return image
