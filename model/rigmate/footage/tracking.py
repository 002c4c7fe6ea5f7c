"""Follows a subject through one shot, in a window that moves with it."""

from collections import deque

import numpy as np
from torch import Tensor

from .boxes import Box, Pixels, box_about, crop, frame_box, middle, size
from .outlines import Outline, place_window, trace
from .prompting import Sighting
from .segmenter import MAX_POINTERS, SIZE, Features, Memory, Segment, Segmenter

SHRINKING_SECONDS = 2.0  # the window shrinks slowly, since limbs that were drawn in come out again
GROWTH = 1.3  # of a window that was too small
TRIES = 3
SURE_QUALITY = 0.6  # a worse mask is used, but not remembered
SLIVER = 0.4  # of the last area that was sure


class Track:
    def __init__(self, segmenter: Segmenter, sighting: Sighting, time: float) -> None:
        self._segmenter = segmenter
        self._first = segmenter.remember(sighting.features, sighting.segment, is_certain=True)
        self._recent: list[Memory] = []
        self._sure_area = sighting.outline.area
        self._pointers: deque[Tensor] = deque(maxlen=MAX_POINTERS - 1)
        self._time, self._sides, self._velocity = time, size(sighting.outline.box), np.zeros(2)
        self.outline, self.quality = sighting.outline, sighting.segment.quality  # when it was last seen

    def follow(self, pixels: Pixels, time: float) -> Outline | None:
        """None if it is not seen."""
        frame, seconds = frame_box(pixels), time - self._time
        step = (self._velocity * seconds).clip(-self._sides.max(), self._sides.max())
        expected = box_about(middle(self.outline.box) + step, self._sides)
        found, window = None, place_window(expected, frame)
        for _ in range(TRIES):
            seen = self._look(pixels, window)
            if seen is None:
                break
            found = seen
            if not (seen[2].touches(window) & ~seen[2].touches(frame)).any():
                break
            window = place_window(
                box_about(middle(seen[2].box), np.maximum(size(seen[2].box), self._sides) * GROWTH), frame
            )
        if found is None:
            return None
        features, segment, outline = found
        # Only as far as both sides of the box agree: one side alone is a limb that swings.
        before, after = (outline.box - self.outline.box).reshape(2, 2)
        moved = np.median([before, after, np.zeros(2)], axis=0)
        self._velocity = (self._velocity + moved / max(seconds, 1e-3)) / 2
        self._sides = np.maximum(size(outline.box), self._sides * np.exp(-seconds / SHRINKING_SECONDS))
        self._time, self.outline, self.quality = time, outline, segment.quality
        if segment.quality >= SURE_QUALITY:
            self._recent = [self._segmenter.remember(features, segment)]
            self._pointers.appendleft(segment.pointer)
            self._sure_area = outline.area
        return outline

    def _look(self, pixels: Pixels, window: Box) -> tuple[Features, Segment, Outline] | None:
        features = self._segmenter.encode(crop(pixels, window, SIZE))
        segments = self._segmenter.follow(features, self._first, self._recent, self._pointers)
        best = max(segments, key=lambda each: each.quality)
        outline = trace(best.logits, window) if best.is_present else None
        # Once the subject has gone, the segmenter may settle for a sliver of the background.
        if outline is None or (best.quality < SURE_QUALITY and outline.area < SLIVER * self._sure_area):
            return None
        return features, best, outline
