"""What a camera and a segmenter do to a clean render: blur, noise, haze, a rough mask, shadows and occluders."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from ...core.arrays import Bools, Floats
from ...core.video import CUTOUT_SIZE

SHAPE = (CUTOUT_SIZE, CUTOUT_SIZE)
GREY_CHANCE, DARK_CHANCE, HAZE_CHANCE, SMALL_CHANCE, SMEAR_CHANCE = 0.2, 0.12, 0.2, 0.4, 0.2
SHADOW_CHANCE, OCCLUDER_CHANCE, LOAD_CHANCE = 0.1, 0.12, 0.15


def film(mask: Bools, colours: Floats, rng: Generator, load: Floats | None = None) -> tuple[np.ndarray, Bools]:
    """The picture and its mask, from the colours (P, 3) of the true mask's pixels. `load` is where a rider may sit."""
    if rng.random() < DARK_CHANCE:
        colours = colours * rng.uniform(0.1, 0.4) + rng.uniform(0, 0.15)
    pixels = np.array(_draw_blobs(rng, "RGB", int(rng.integers(2, 12))))
    pixels[mask] = (255 * colours).clip(0, 255)
    picture, outline = Image.fromarray(pixels), Image.fromarray(mask.view(np.uint8) * 255)
    _add_clutter(picture, outline, mask, load, rng)
    return _spoil_picture(picture, rng), _spoil_mask(outline, rng)


def _add_clutter(picture: Image.Image, outline: Image.Image, mask: Bools, load: Floats | None, rng: Generator) -> None:
    rows, columns = np.nonzero(mask)

    def add(x: float, y: float, width: float, height: float, brightest: int, is_subject: bool) -> None:
        box = (x - width, y - height, x + width, y + height)
        ImageDraw.Draw(picture).ellipse(box, tuple(rng.integers(brightest, size=3).tolist()))
        ImageDraw.Draw(outline).ellipse(box, 255 * is_subject)

    if load is not None:
        for rise in np.linspace(-0.05, rng.uniform(0.1, 0.25), 4) * CUTOUT_SIZE:
            add(load[0] + rng.normal(0, 5), load[1] - rise, rng.uniform(6, 16), rng.uniform(9, 18), 255, True)
    if len(rows) and rng.random() < SHADOW_CHANCE:
        add(columns[-1] + rng.normal(0, 10), rows[-1], rng.uniform(8, 40), rng.uniform(1, 5), 80, True)
    for chance, is_subject, largest in ((OCCLUDER_CHANCE, False, 24), (LOAD_CHANCE, True, 15)):
        if len(rows) and rng.random() < chance:
            at = rng.integers(len(rows))
            add(columns[at], rows[at], rng.uniform(4, largest), rng.uniform(4, largest), 255, is_subject)


def _spoil_picture(picture: Image.Image, rng: Generator) -> np.ndarray:
    if rng.random() < SMALL_CHANCE:
        side = int(rng.integers(70, 170))
        picture = picture.resize((side, side), Image.Resampling.BOX).resize(SHAPE, Image.Resampling.BICUBIC)
    else:
        picture = picture.filter(ImageFilter.BoxBlur(rng.uniform(0.15, 0.6)))
    if rng.random() < SMEAR_CHANCE:
        picture = picture.filter(ImageFilter.BoxBlur((rng.uniform(0, 3), rng.uniform(0, 1))))
    if rng.random() < GREY_CHANCE:
        picture = picture.convert("L").convert("RGB")
    contrast = rng.uniform(0.3, 0.8) if rng.random() < HAZE_CHANCE else rng.uniform(0.9, 1.15)
    tint = np.column_stack([np.diag(contrast * rng.normal(1, 0.05, 3)), [(1 - contrast) * rng.uniform(60, 170)] * 3])
    picture = picture.convert("RGB", tuple(tint.ravel()))
    noise = _draw_blobs(rng, "L", int(rng.integers(60, 200))).convert("RGB")
    return np.asarray(Image.blend(picture, noise, rng.uniform(0, 0.07)))


def _spoil_mask(outline: Image.Image, rng: Generator) -> Bools:
    """Rounder, with narrow gaps filled or thin ends lost, and a little too large or too small."""
    soft = np.asarray(outline.filter(ImageFilter.GaussianBlur(rng.uniform(0.7, 2.4))), np.float32)
    noise = np.asarray(_draw_blobs(rng, "L", int(rng.integers(6, 30))), np.float32) - 128
    return soft > (rng.uniform(75, 135) + rng.uniform(0, 0.6) * noise).clip(20, 230)


def _draw_blobs(rng: Generator, mode: str, count: int) -> Image.Image:
    pixels = rng.integers(256, size=(count, count), dtype=np.uint8)
    if mode == "RGB":
        pixels = (0.6 * pixels[..., None] + rng.uniform(0, 100, (count, count, 3))).astype(np.uint8)
    return Image.fromarray(pixels).resize(SHAPE, Image.Resampling.BILINEAR)
