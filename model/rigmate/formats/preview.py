"""Pictures of motion: looping GIFs and contact sheets."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..core.motion import Motion
from ..core.skeleton import Skeleton
from .disk import check_destination, write_atomically
from .preview_figure import build_figure
from .preview_renderer import GRID, INK, PAPER, Renderer

GIF_SIZE, CELL_SIZE = (480, 400), (200, 200)
LABEL_HEIGHT, MARGIN = 26, 10
TIME_COLOUR = (120, 130, 150)
MAX_GIF_FPS = 50  # browsers slow down frames shorter than 20 ms
MAX_GIF_FRAMES = 900


def check_preview(path: Path) -> None:
    """Refuses, before any long work, a path that `write_preview` would refuse."""
    check_destination(path, (".gif", ".png"))


def write_preview(path: Path, skeleton: Skeleton, motion: Motion, caption: str = "", *, overwrite: bool = True) -> None:
    """A .gif that loops in real time, or a .png contact sheet."""
    check_preview(path)
    content = io.BytesIO()
    if path.suffix.lower() == ".png":
        contact_sheet([(caption, skeleton, motion)]).save(content, "PNG")
    else:
        _save_gif(content, skeleton, motion, caption)
    write_atomically(path, content.getvalue(), overwrite=overwrite)


def contact_sheet(rows: Sequence[tuple[str, Skeleton, Motion]], columns: int = 8) -> Image.Image:
    """One labelled row per clip: evenly spaced poses from its first frame to its last, each with its time."""
    width, height = CELL_SIZE
    sheet = Image.new("RGB", (columns * width, max(len(rows), 1) * (LABEL_HEIGHT + height)), PAPER)
    draw, small = ImageDraw.Draw(sheet), ImageFont.load_default(11)
    for row, (label, skeleton, motion) in enumerate(rows):
        top = row * (LABEL_HEIGHT + height)
        renderer = Renderer(build_figure(skeleton, motion), motion.fps, CELL_SIZE)
        for column, frame in enumerate(np.linspace(0, len(motion) - 1, columns).round().astype(int)):
            sheet.paste(renderer.render(frame), (column * width, top + LABEL_HEIGHT))
            draw.text((column * width + MARGIN, top + LABEL_HEIGHT), f"{frame / motion.fps:.2f} s", TIME_COLOUR, small)
        if row:
            draw.line([0, top, sheet.width, top], GRID)
        _draw_label(sheet, label, top)
    return sheet


def _save_gif(content: io.BytesIO, skeleton: Skeleton, motion: Motion, caption: str) -> None:
    renderer = Renderer(build_figure(skeleton, motion), motion.fps, GIF_SIZE)
    step = math.ceil(max(motion.fps / MAX_GIF_FPS, len(motion) / MAX_GIF_FRAMES))
    frames = range(0, len(motion), step)

    def picture(frame: int) -> Image.Image:
        return _draw_label(renderer.render(frame), caption, top=4)

    # One palette for all frames keeps still areas from flickering.
    samples = np.vstack([np.asarray(picture(frame)) for frame in frames[:: math.ceil(len(frames) / 4)]])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE)
    pictures = [picture(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    # A GIF counts in hundredths of a second. Rounding the instants, not the gaps, keeps the pace true.
    instants = np.round(np.arange(len(frames) + 1) * step / motion.fps * 100).astype(int) * 10
    pictures[0].save(
        content, "GIF", save_all=True, append_images=pictures[1:], duration=np.diff(instants).tolist(), loop=0
    )


def _draw_label(picture: Image.Image, text: str, top: int) -> Image.Image:
    """Writes one line, shortened to fit."""
    font, text = ImageFont.load_default(15), " ".join(text.split())[:300]
    while len(text) > 3 and font.getlength(text) > picture.width - 2 * MARGIN:
        text = text[:-4] + "..."
    ImageDraw.Draw(picture).text((MARGIN, top + 5), text, INK, font)
    return picture
