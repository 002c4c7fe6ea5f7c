"""Drawing a stick figure on a floor, seen by a camera that follows it."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter1d

from ..core.arrays import Floats, unit
from ..core.rotations import about_y, from_vectors
from .preview_figure import PreviewFigure

PAPER, GRID, INK = (248, 248, 252), (172, 182, 200), (44, 52, 70)
SIDE_COLOURS = {0: INK, 1: (240, 112, 40), -1: (30, 122, 220)}

VIEW = from_vectors(np.radians([17.0, 0, 0])) @ about_y(np.radians(-42.0))  # world to camera, which looks down -Z
OVERSAMPLING = 4  # Pillow's lines are not antialiased
FOLLOW_SECONDS = 0.3
# In figure sizes:
GRID_STEP, FLOOR_RADIUS, STICK_RADIUS = 0.25, 1.25, 0.0135


class Renderer:
    """One zoom for the whole clip, so that the figure keeps its size and never leaves the picture."""

    def __init__(self, figure: PreviewFigure, fps: float, size: tuple[int, int]) -> None:
        self.figure, self.size = figure, size
        sticks = (figure.sticks - [0, figure.floor, 0]) / figure.size
        middles = (sticks.min(axis=(1, 2)) + sticks.max(axis=(1, 2))) / 2 * [1, 0, 1]
        self.track = _smooth(middles, FOLLOW_SECONDS * fps)
        self.sticks = sticks - self.track[:, None, None]  # from here on, the origin is the floor below the body
        self.distance = 3 * max(FLOOR_RADIUS, np.abs(self.sticks).max())

        seen = self._perspective(np.vstack([self.sticks.reshape(-1, 3), [[0.2, 0, 0.2], [-0.2, 0, -0.2]]]))[:, :2]
        low, high = seen.min(axis=0), seen.max(axis=0)
        self.zoom = float((np.array(size) * 0.8 / np.maximum(high - low, 0.5)).min())
        self.origin = np.array(size) / 2 - self.zoom * (low + high) / 2
        self.floor_mask = self._draw_floor_mask()

    def render(self, frame: int) -> Image.Image:
        picture = Image.new("RGB", self.size, PAPER)
        picture.paste(GRID, mask=ImageChops.multiply(self._draw_grid(frame), self.floor_mask))
        picture.paste(INK, mask=self._draw_shadow(frame))
        body = self._draw_body(frame)
        picture.paste(body, mask=body)
        return picture

    def _perspective(self, points: Floats) -> Floats:
        """To (right, down, magnification)."""
        x, y, z = np.moveaxis(points @ VIEW.T, -1, 0)
        magnification = self.distance / (self.distance - z)
        return np.stack([x * magnification, -y * magnification, magnification], axis=-1)

    def _pixels(self, points: Floats, oversampling: int = OVERSAMPLING) -> Floats:
        return (self.origin + self.zoom * self._perspective(points)[..., :2]) * oversampling

    def _canvas(self, mode: str) -> Image.Image:
        return Image.new(mode, (self.size[0] * OVERSAMPLING, self.size[1] * OVERSAMPLING))

    def _draw_floor_mask(self) -> Image.Image:
        """A disc that fades towards its rim."""
        mask = self._canvas("L")
        draw = ImageDraw.Draw(mask)
        circle = about_y(np.linspace(0, 2 * np.pi, 64))[:, 0]
        for share in np.linspace(1, 0, 64, endpoint=False):
            outline = self._pixels(circle * share * FLOOR_RADIUS)
            draw.polygon(outline.ravel().tolist(), fill=round(255 * (1 - share**2) ** 2))
        return mask.reduce(OVERSAMPLING)

    def _draw_grid(self, frame: int) -> Image.Image:
        """Fixed to the world, so it passes under a figure that travels."""
        mask = self._canvas("L")
        draw = ImageDraw.Draw(mask)
        for across, along in ((0, 2), (2, 0)):
            for place in np.arange(-FLOOR_RADIUS, FLOOR_RADIUS, GRID_STEP) + -self.track[frame, across] % GRID_STEP:
                line = np.zeros((2, 3))
                line[:, across], line[:, along] = place, (-FLOOR_RADIUS, FLOOR_RADIUS)
                draw.line(self._pixels(line).ravel().tolist(), fill=255, width=OVERSAMPLING)
        return mask.reduce(OVERSAMPLING)

    def _draw_shadow(self, frame: int) -> Image.Image:
        """Cast straight down, and darkest under what touches the floor."""
        mask = Image.new("L", self.size)
        draw = ImageDraw.Draw(mask)
        sticks = self.sticks[frame]
        heights = np.maximum(sticks[..., 1].mean(axis=1), 0)
        ends = self._pixels(sticks * [1, 0, 1], oversampling=1)
        for stick in np.argsort(-heights):
            darkness = round(36 + 70 * np.exp(-heights[stick] / 0.08))
            _draw_capsule(draw, ends[stick], 1.3 * STICK_RADIUS * self.zoom, darkness)
        return mask.filter(ImageFilter.GaussianBlur(0.012 * self.zoom))

    def _draw_body(self, frame: int) -> Image.Image:
        """Far sticks first, paler and thinner."""
        layer = self._canvas("RGBA")
        draw = ImageDraw.Draw(layer)
        sticks = self.sticks[frame]
        ends, nearness = self._pixels(sticks), self._perspective(sticks)[..., 2].mean(axis=1)
        depths = (sticks.mean(axis=1) * [1, 0, 1]) @ -VIEW[2]
        radii = np.maximum(STICK_RADIUS * self.zoom * self.figure.girths * nearness, 0.6) * OVERSAMPLING
        for stick in np.argsort(-depths):
            colour = np.array(SIDE_COLOURS[self.figure.sides[stick]])
            haze = np.clip(0.12 + 0.8 * depths[stick], 0, 0.45)
            _draw_capsule(draw, ends[stick], radii[stick], _mix(colour, haze))
            if self.figure.girths[stick] > 0.5:  # on fingers, dots for the joints would be clutter
                for end in ends[stick]:
                    _draw_dot(draw, end, 0.45 * radii[stick], _mix(colour, 0.75))
        return layer.reduce(OVERSAMPLING)


def _smooth(path: Floats, frames: float) -> Floats:
    """Without its jitter. The steady part is taken out first, or the camera would lag at both ends."""
    steady = np.linspace(path[0], path[-1], len(path))
    return steady + gaussian_filter1d(path - steady, frames, axis=0, mode="nearest")


def _mix(colour: Floats, paleness: float) -> tuple[int, ...]:
    return tuple(np.rint(colour + (PAPER - colour) * paleness).astype(int).tolist())


def _draw_capsule(draw: ImageDraw.ImageDraw, ends: Floats, radius: float, fill: int | tuple[int, ...]) -> None:
    across = unit(ends[1] - ends[0])[::-1] * [radius, -radius]
    draw.polygon(np.concatenate([ends + across, ends[::-1] - across]).ravel().tolist(), fill=fill)
    for end in ends:
        _draw_dot(draw, end, radius, fill)


def _draw_dot(draw: ImageDraw.ImageDraw, centre: Floats, radius: float, fill: int | tuple[int, ...]) -> None:
    draw.ellipse([*(centre - radius), *(centre + radius)], fill=fill)
