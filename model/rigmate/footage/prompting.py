"""The first mask of a subject, from its box or from a click. The masks that follow take after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from .boxes import Box, Pixels, area, contains, crop, frame_box, intersect, overlap, size, to_shares
from .finding import SAME_OVERLAP, Candidate
from .outlines import Outline, place_window, trace
from .segmenter import SIZE, Features, Segment, Segmenter

LEAST_QUALITY = 0.6
SHORTFALL = 0.07  # of a box's longer side
LARGEST_GROWTH = 1.3  # of a mask, by the limbs that it lacked
KEPT_SHARE = 0.9
LARGEST_PASSENGER = 0.5  # of the subject's box
MOST_TRIED = 3


@dataclass(frozen=True, eq=False)
class Sighting:
    features: Features
    segment: Segment
    outline: Outline
    candidate: Candidate


def sight(segmenter: Segmenter, pixels: Pixels, chosen: Candidate, candidates: Sequence[Candidate]) -> Sighting | None:
    """None if there is no distinct thing in its box."""
    motion = [] if chosen.label else [each.box for each in candidates if not each.is_detected]
    wider = [box for box in motion if box is not chosen.box and overlap(box, chosen.box) > SAME_OVERLAP]
    window = place_window(chosen.box, frame_box(pixels))
    features = segmenter.encode(crop(pixels, window, SIZE))

    def read(box: Box, points: Sequence[Floats] = ()) -> Sighting | None:
        segments = segmenter.segment(features, to_shares(box, window), points)
        found = [
            Sighting(features, each, outline, chosen) for each in segments if (outline := trace(each.logits, window))
        ]
        return max(found, key=lambda each: each.segment.quality + overlap(each.outline.box, box) / 2, default=None)

    best = read(chosen.box)
    if best is None or best.segment.quality < LEAST_QUALITY:
        return None
    # The segmenter may leave out a head of another colour, and the detector the limbs of a creature it does not know.
    if chosen.is_detected and (points := _find_missed(best, chosen.box)):
        best = _prefer_whole(best, read(chosen.box, points))
    for box in wider:
        best = _prefer_whole(best, read(box))
    for other in candidates:
        is_smaller = area(other.box) < LARGEST_PASSENGER * area(chosen.box)
        if other.label and is_smaller and area(intersect(other.box, chosen.box)) and (rider := read(other.box)):
            best = _subtract(best, rider)
    return best


def sight_at(segmenter: Segmenter, pixels: Pixels, point: Floats, candidates: Sequence[Candidate]) -> Sighting | None:
    """The whole of what was clicked."""
    around = sorted(
        (each for each in candidates if contains(each.box, point)), key=lambda each: (not each.label, area(each.box))
    )
    missed = []
    for candidate in around[:MOST_TRIED]:
        if found := sight(segmenter, pixels, candidate, candidates):
            if found.outline.covers(point):
                return found
            missed.append(found)
    if creature := next((each for each in missed if each.candidate.label), None):
        return creature  # as after a click between its legs
    frame = frame_box(pixels)
    segments = segmenter.segment(segmenter.encode(crop(pixels, frame, SIZE)), None, [to_shares(point, frame)])
    outlines = [trace(each.logits, frame) for each in segments if each.quality >= LEAST_QUALITY]
    things = [each for each in outlines if each and each.touches(frame).sum() < 2]  # not the sky or the floor
    if not things:
        return next(iter(missed), None)
    whole = max(things, key=lambda each: each.area)
    return sight(segmenter, pixels, Candidate(whole.box, "", 0.0, is_detected=False), candidates)


def _find_missed(found: Sighting, box: Box) -> list[Floats]:
    """At each side of the box that the mask stops short of, the point that is likeliest to be the subject's."""
    logits, points = found.segment.logits, []
    for side, shortfall in enumerate((found.outline.box - box) * [1, 1, -1, -1]):
        if shortfall > SHORTFALL * size(box).max():
            strip = box.copy()
            strip[(side + 2) % 4] = (box[side] + found.outline.box[side]) / 2
            left, top, right, bottom = (to_shares(strip, found.outline.window).clip(0, 1) * len(logits)).astype(int)
            if (part := logits[top:bottom, left:right]).size:
                row, column = np.unravel_index(part.argmax(), part.shape)
                points.append((np.array([left + column, top + row]) + 0.5) / len(logits))
    return points


def _prefer_whole(found: Sighting, other: Sighting | None) -> Sighting:
    if other is None or other.segment.quality < LEAST_QUALITY:
        return found
    mask, larger = found.outline.mask, other.outline.mask
    is_whole = (mask & larger).sum() > KEPT_SHARE * mask.sum() and 1 < larger.sum() / mask.sum() < LARGEST_GROWTH
    return other if is_whole else found


def _subtract(found: Sighting, other: Sighting) -> Sighting:
    logits = np.minimum(found.segment.logits, -other.segment.logits)
    outline = trace(logits, found.outline.window)
    if outline is None or outline.area * LARGEST_GROWTH < found.outline.area:
        return found
    return replace(found, segment=replace(found.segment, logits=logits), outline=outline)
