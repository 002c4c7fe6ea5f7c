"""Pictures of motion: looping GIFs and contact sheets."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..core.arrays import Ints
from ..core.motion import Motion
from ..core.skeleton import Skeleton
from ..core.video import Video
from .disk import check_destination, write_atomically
from .preview_figure import build_figure
from .preview_footage import read_pictures
from .preview_renderer import GRID, INK, PAPER, Renderer

GIF_SIZE, CELL_SIZE = (480, 400), (200, 200)
LABEL_HEIGHT, MARGIN, COLUMNS = 26, 10, 8
TIME_COLOUR = (120, 130, 150)
MAX_GIF_FPS = 50  # browsers slow down frames shorter than 20 ms
MAX_GIF_FRAMES = 900


def check_preview(path: Path) -> None:
    """Refuses, before any long work, a path that `write_preview` would refuse."""
    check_destination(path, (".gif", ".png"))


def write_preview(
    path: Path,
    skeleton: Skeleton,
    motion: Motion,
    caption: str = "",
    *,
    video: Video | None = None,
    overwrite: bool = True,
) -> None:
    """A .gif that loops in real time, or a .png contact sheet. A `video` plays beside the motion, from its start."""
    check_preview(path)
    content = io.BytesIO()
    if path.suffix.lower() == ".png":
        sheet = contact_sheet([(caption, skeleton, motion)])
        (_add_footage_row(sheet, motion, video) if video else sheet).save(content, "PNG")
    else:
        _save_gif(content, skeleton, motion, caption, video)
    write_atomically(path, content.getvalue(), overwrite=overwrite)


def contact_sheet(rows: Sequence[tuple[str, Skeleton, Motion]], columns: int = COLUMNS) -> Image.Image:
    """One labelled row per clip: evenly spaced poses from its first frame to its last, each with its time."""
    width, height = CELL_SIZE
    sheet = Image.new("RGB", (columns * width, max(len(rows), 1) * (LABEL_HEIGHT + height)), PAPER)
    draw, small = ImageDraw.Draw(sheet), ImageFont.load_default(11)
    for row, (label, skeleton, motion) in enumerate(rows):
        top = row * (LABEL_HEIGHT + height)
        renderer = Renderer(build_figure(skeleton, motion), motion.fps, CELL_SIZE)
        for column, frame in enumerate(_spread_frames(motion, columns)):
            sheet.paste(renderer.render(frame), (column * width, top + LABEL_HEIGHT))
            draw.text((column * width + MARGIN, top + LABEL_HEIGHT), f"{frame / motion.fps:.2f} s", TIME_COLOUR, small)
        if row:
            draw.line([0, top, sheet.width, top], GRID)
        _draw_label(sheet, label, top)
    return sheet


def _spread_frames(motion: Motion, count: int) -> Ints:
    return np.linspace(0, len(motion) - 1, count).round().astype(int)


def _add_footage_row(sheet: Image.Image, motion: Motion, video: Video) -> Image.Image:
    """Above the sheet's one row."""
    whole = Image.new("RGB", (sheet.width, 2 * sheet.height), PAPER)
    whole.paste(sheet, (0, sheet.height))
    for column, picture in enumerate(read_pictures(video, _spread_frames(motion, COLUMNS) / motion.fps, CELL_SIZE)):
        whole.paste(ImageOps.pad(picture, CELL_SIZE, color=PAPER), (column * CELL_SIZE[0], LABEL_HEIGHT))
    return _draw_label(whole, video.title, top=0)


def _save_gif(content: io.BytesIO, skeleton: Skeleton, motion: Motion, caption: str, video: Video | None) -> None:
    renderer = Renderer(build_figure(skeleton, motion), motion.fps, GIF_SIZE)
    step = math.ceil(max(motion.fps / MAX_GIF_FPS, len(motion) / MAX_GIF_FRAMES))
    frames = range(0, len(motion), step)
    footage = read_pictures(video, np.array(frames) / motion.fps, GIF_SIZE) if video else []

    def picture(frame: int) -> Image.Image:
        figure = _draw_label(renderer.render(frame), caption, top=4)
        if not footage:
            return figure
        filmed = ImageOps.pad(footage[frame // step], GIF_SIZE, color=PAPER)
        return Image.fromarray(np.hstack([np.asarray(filmed), np.asarray(figure)]))

    # One palette for all frames keeps still areas from flickering.
    samples = [picture(frame) for frame in frames[:: math.ceil(len(frames) / 4)]]
    samples += [each.resize((16, 16), Image.Resampling.NEAREST) for each in footage]  # whose colours may change
    pixels = np.vstack([np.asarray(each).reshape(-1, 16, 3) for each in samples])
    palette = Image.fromarray(pixels).quantize(255, Image.Quantize.MAXCOVERAGE)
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
