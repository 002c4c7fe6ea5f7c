"""A subject's mask, and the window of the frame in which it is looked for."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from ..core.arrays import Bools, Floats
from .boxes import Box, Pixels, area, bound, box_about, contains, crop, from_shares, middle, size, to_shares
from .segmenter import SIZE, Logits

MARGIN = 0.15  # of the subject's longer side, all round it
MAX_STRETCH = 1.7  # SAM 2 was trained on video that was stretched to a square
LEAST_WINDOW = 48.0  # pixels
LEAST_AREA = 0.002  # of the window
LARGE_PIECE = 0.1  # of the largest piece
LEAST_PIECE = 0.002
NEAR = SIZE // 16  # pixels between the pieces of a limb
LARGEST_HOLE = 0.003  # of the mask
TOUCHING = 0.01  # of the window
COLOUR_STEPS = 6
UNDECIDED = 2.0  # logits, on either side of zero
BROAD = 5  # logits across: more than any edge
NEAR_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Outline:
    window: Box
    mask: Bools  # (SIZE, SIZE) across the window
    box: Box

    @property
    def area(self) -> float:
        return float(self.mask.mean()) * area(self.window)

    def covers(self, point: Floats) -> bool:
        column, row = (to_shares(point, self.window) * SIZE).astype(int).clip(0, SIZE - 1)
        return contains(self.box, point) and bool(self.mask[row, column])

    def touches(self, box: Box) -> Bools:
        """Which of its sides the subject reaches: left, top, right, bottom."""
        return (self.box - box) * [1, 1, -1, -1] < np.tile(TOUCHING * size(self.window), 2)

    def draw(self, box: Box, width: int, height: int) -> Bools:
        """The mask across another box of the frame."""
        extent = tuple(to_shares(box, self.window) * SIZE)
        picture = Image.fromarray(self.mask.astype(np.uint8) * 255)
        return (
            np.asarray(picture.transform((width, height), Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR))
            > 127
        )

    def count_colours(self, pixels: Pixels) -> Floats:
        """The product of two such vectors is 1 for the same colours, and 0 if they share none."""
        colours = crop(pixels, self.window, SIZE)[self.mask].astype(int) * COLOUR_STEPS // 256
        counts = np.bincount(colours @ COLOUR_STEPS ** np.arange(3), minlength=COLOUR_STEPS**3)
        return np.sqrt(counts / counts.sum())


def place_window(box: Box, frame: Box) -> Box:
    """About the box, and within the frame."""
    sides = np.maximum(size(box) + 2 * MARGIN * size(box).max(), LEAST_WINDOW)
    sides = np.minimum(np.maximum(sides, sides.max() / MAX_STRETCH), size(frame))
    return box_about(middle(box).clip(sides / 2, size(frame) - sides / 2), sides)


def settle(logits: Logits) -> Logits:
    """Takes in the broad parts that the segmenter half takes, such as a blurred face or a leg behind a flare."""
    parts, count = ndimage.label(ndimage.binary_opening(np.abs(logits) < UNDECIDED, np.ones((BROAD, BROAD))))
    near = ndimage.maximum_filter(logits > 0, BROAD)
    is_taken = np.append(False, ndimage.mean(near, parts, np.arange(1, count + 1)) > NEAR_SHARE)
    taken = ndimage.binary_dilation(is_taken[parts])
    return np.where(taken, logits + np.float32(2 * UNDECIDED), logits)


def trace(logits: Logits, window: Box) -> Outline | None:
    """Without specks and pinholes. None if next to nothing is left."""
    mask = np.asarray(Image.fromarray(logits).resize((SIZE, SIZE), Image.Resampling.BICUBIC)) > 0
    if mask.mean() < LEAST_AREA:
        return None
    pieces = ndimage.label(mask)[0]
    areas = np.bincount(pieces[mask])
    is_kept = areas >= LARGE_PIECE * areas.max()
    near = np.unique(pieces[ndimage.maximum_filter(is_kept[pieces], 2 * NEAR + 1)])
    is_kept[near] = areas[near] >= LEAST_PIECE * areas.max()
    mask = is_kept[pieces]
    holes = ndimage.label(~mask)[0]
    mask |= (np.bincount(holes.ravel()) < LARGEST_HOLE * mask.sum())[holes]
    return Outline(window, mask, from_shares(bound(mask), window))
