"""Boxes in a frame, in pixels rightwards and downwards, and the pictures in them."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..core.arrays import Bools, Floats

Pixels = NDArray[np.uint8]
Box = Floats  # left, top, right, bottom
GREY = (128, 128, 128)


def box_about(point: Floats, sides: Floats | float) -> Box:
    return np.concatenate([point - sides / 2, point + sides / 2])


def frame_box(pixels: Pixels) -> Box:
    return np.array([0.0, 0.0, pixels.shape[1], pixels.shape[0]])


def middle(box: Box) -> Floats:
    return (box[:2] + box[2:]) / 2


def size(box: Box) -> Floats:
    return np.maximum(box[2:] - box[:2], 0)


def area(box: Box) -> float:
    return float(size(box).prod())


def contains(box: Box, point: Floats) -> bool:
    return bool((box[:2] <= point).all() and (point <= box[2:]).all())


def intersect(first: Box, second: Box) -> Box:
    return np.concatenate([np.maximum(first[:2], second[:2]), np.minimum(first[2:], second[2:])])


def unite(*boxes: Box) -> Box:
    return np.concatenate([np.min(boxes, 0)[:2], np.max(boxes, 0)[2:]])


def overlap(first: Box, second: Box) -> float:
    """Their intersection over their union."""
    shared = area(intersect(first, second))
    return shared / max(area(first) + area(second) - shared, 1e-9)


def to_shares(places: Floats, box: Box) -> Floats:
    """A point or a box, from 0 to 1 across `box`."""
    return ((places.reshape(-1, 2) - box[:2]) / size(box)).reshape(places.shape)


def from_shares(shares: Floats, box: Box) -> Floats:
    return (shares.reshape(-1, 2) * size(box) + box[:2]).reshape(shares.shape)


def bound(mask: Bools) -> Box:
    """The box of a mask that is not empty, from 0 to 1 across it."""
    columns, rows = np.flatnonzero(mask.any(0)), np.flatnonzero(mask.any(1))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) / np.tile(mask.shape[::-1], 2)


def crop(pixels: Pixels, box: Box, side: int) -> Pixels:
    """Stretched to a square, and grey beyond the frame."""
    left, top = math.floor(box[0]), math.floor(box[1])
    right, bottom = math.ceil(box[2]), math.ceil(box[3])
    whole = Image.new("RGB", (right - left, bottom - top), GREY)
    inside = pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    if inside.size:
        whole.paste(Image.fromarray(inside), (max(-left, 0), max(-top, 0)))
    within = (box[0] - left, box[1] - top, box[2] - left, box[3] - top)
    return np.asarray(whole.resize((side, side), Image.Resampling.BICUBIC, within))


def scale(pixels: Pixels, count: int) -> Pixels:
    """To about so many pixels, in the same shape."""
    height, width = pixels.shape[:2]
    factor = math.sqrt(count / (height * width))
    sides = max(1, round(width * factor)), max(1, round(height * factor))
    return np.asarray(Image.fromarray(pixels).resize(sides, Image.Resampling.BILINEAR, reducing_gap=2))
