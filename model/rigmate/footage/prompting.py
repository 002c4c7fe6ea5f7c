"""The first mask of a subject, from its box or from a click. The masks that follow take after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..core.arrays import Bools, Floats
from .boxes import (
    Box,
    Pixels,
    area,
    bound,
    box_about,
    contains,
    crop,
    frame_box,
    from_shares,
    intersect,
    middle,
    overlap,
    size,
    to_shares,
    unite,
)
from .finding import SAME_OVERLAP, Candidate, is_inside, keep_inside
from .outlines import Outline, place_window, settle, trace
from .segmenter import SIZE, Features, Logits, Segment, Segmenter

LEAST_QUALITY = 0.6
LARGEST_GROWTH = 1.3  # of a mask, by the limbs that it lacked
KEPT_SHARE = 0.9
MOSTLY = 0.7
LARGEST_PASSENGER = 0.5  # of the subject's box
MOST_TRIED = 3
WHOLE_QUALITY, QUALITY_LOSS = 0.7, 0.03  # a whole that is less distinct than its part has taken in scenery
EDGE_WEIGHT, COVER_WEIGHT, NEAR_MOTION = 0.3, 0.8, 7  # the last in pixels of a small frame
MOST_COVERED = 0.85  # the rest of the motion is where the subject is about to be
GROWTHS, INNER = (2, 3, 5), 0.8  # boxes to try: in a moving part's sizes, and in the frame's


@dataclass(frozen=True, eq=False)
class Sighting:
    features: Features
    segment: Segment
    outline: Outline
    candidate: Candidate


def sight(segmenter: Segmenter, pixels: Pixels, chosen: Candidate, candidates: Sequence[Candidate]) -> Sighting | None:
    """None if there is no distinct thing in its box."""
    frame, boxes, moving = frame_box(pixels), [chosen.box], chosen.moving
    if moving is not None:  # the detector's box of what it does not know may lack limbs, or hold scenery
        boxes += [each.box for each in candidates if not each.label and overlap(each.box, chosen.box) > SAME_OVERLAP]
        moving = keep_inside(moving, to_shares(unite(*boxes), frame))
        boxes.append(from_shares(bound(moving), frame))
    window = place_window(unite(*boxes), frame)
    features = segmenter.encode(crop(pixels, window, SIZE))

    def read(*boxes: Box, moving: Bools | None = None) -> Sighting | None:
        found = {}
        for box in np.unique(boxes, axis=0):
            for each in segmenter.segment(features, to_shares(box, window)):
                if outline := trace(each.logits, window):
                    fit = overlap(outline.box, box) / 2 if moving is None else _rate_motion(outline, moving, frame)
                    found[Sighting(features, each, outline, chosen)] = each.quality + fit
        return max(found, key=found.__getitem__, default=None)

    best = read(*boxes, moving=moving)
    if best is None or best.segment.quality < LEAST_QUALITY:
        return None
    best = _prefer_whole(best, _redraw(best, settle(best.segment.logits)))
    for other in candidates if chosen.label else ():  # the legs of an unknown animal may be taken for a person
        is_smaller = area(other.box) < LARGEST_PASSENGER * area(chosen.box)
        if other.label and is_smaller and area(intersect(other.box, chosen.box)) and (rider := read(other.box)):
            best = _subtract(best, rider)
    return best


def sight_whole(
    segmenter: Segmenter, pixels: Pixels, chosen: Candidate, candidates: Sequence[Candidate]
) -> Sighting | None:
    """What moves may be only a limb of a creature that the detector does not know."""
    found = sight(segmenter, pixels, chosen, candidates)
    if found is None or chosen.is_detected:
        return found
    part, frame = found.outline, frame_box(pixels)

    def is_whole(outline: Outline) -> bool:
        is_larger = outline.area >= LARGEST_GROWTH * part.area and not outline.touches(frame).any()
        return is_larger and bool(outline.draw(part.window, SIZE, SIZE)[part.mask].mean() > MOSTLY)

    # A point gives only the piece that it lies on, but a loose box gives the main thing inside it.
    features, inner = segmenter.encode(crop(pixels, frame, SIZE)), box_about(middle(frame), INNER * size(frame))
    boxes = [unite(part.box, *(each.box for each in candidates if not each.is_detected)), inner]
    boxes += [intersect(box_about(middle(part.box), growth * size(part.box)), inner) for growth in GROWTHS]
    segments = (each for box in boxes for each in segmenter.segment(features, to_shares(box, frame)))
    least = max(WHOLE_QUALITY, found.segment.quality - QUALITY_LOSS)
    best_first = sorted((each for each in segments if each.quality >= least), key=lambda each: -each.quality)
    if not (best := next(filter(is_whole, filter(None, (trace(each.logits, frame) for each in best_first))), None)):
        return found
    others = [each for each in candidates if each is not chosen]
    whole = sight(segmenter, pixels, Candidate(best.box, "", 0.0, is_detected=False), others)
    return replace(whole, candidate=chosen) if whole and is_whole(whole.outline) else found


def sight_at(segmenter: Segmenter, pixels: Pixels, point: Floats, candidates: Sequence[Candidate]) -> Sighting | None:
    """The whole of what was clicked."""
    around = sorted(
        (each for each in candidates if each.label and contains(each.box, point)), key=lambda c: area(c.box)
    )
    missed = []
    for candidate in around[:MOST_TRIED]:
        if found := sight(segmenter, pixels, candidate, candidates):
            if found.outline.covers(point):
                return found
            missed.append(found)
    thing = _sight_thing(segmenter, pixels, point, candidates)
    # A click between a creature's legs, or on a part that its mask lacks, means the creature.
    near = (each for each in missed if thing is None or is_inside(thing.outline.box, each.candidate.box))
    return next(near, thing)


def _sight_thing(
    segmenter: Segmenter, pixels: Pixels, point: Floats, candidates: Sequence[Candidate]
) -> Sighting | None:
    """The largest distinct thing at the point that is not the sky, a wall or the floor."""
    frame = frame_box(pixels)
    around = [each for each in candidates if not each.label and contains(each.box, point)][:MOST_TRIED]
    segments = segmenter.segment(segmenter.encode(crop(pixels, frame, SIZE)), None, [to_shares(point, frame)])
    outlines = filter(None, (trace(each.logits, frame) for each in segments if each.quality >= LEAST_QUALITY))
    if largest := max((each for each in outlines if _is_thing(each, frame)), key=lambda each: each.area, default=None):
        around.append(Candidate(largest.box, "", 0.0, is_detected=False))
    sightings = filter(None, (sight(segmenter, pixels, each, candidates) for each in around))
    things = [each for each in sightings if each.outline.covers(point) and _is_thing(each.outline, frame)]
    return max(things, key=lambda each: each.outline.area * each.segment.quality**2, default=None)


def _rate_motion(outline: Outline, moving: Bools, frame: Box) -> float:
    """How much of its edge moves, and how much of what moves it covers. Plain skin seems still inside."""
    mask = outline.draw(frame, *moving.shape[::-1])
    edge = mask & ~ndimage.binary_erosion(mask)
    moving_edge = ndimage.maximum_filter(moving, NEAR_MOTION)[edge].sum() / max(edge.sum(), 1)
    covered = min(ndimage.maximum_filter(mask, 3)[moving].mean(), MOST_COVERED)
    return float(EDGE_WEIGHT * moving_edge + COVER_WEIGHT * covered)


def _is_thing(outline: Outline, frame: Box) -> bool:
    return bool(outline.touches(frame).sum() < 2)


def _prefer_whole(found: Sighting, other: Sighting | None) -> Sighting:
    if other is None or other.segment.quality < LEAST_QUALITY:
        return found
    mask, larger = found.outline.mask, other.outline.mask
    is_whole = (mask & larger).sum() > KEPT_SHARE * mask.sum() and 1 < larger.sum() / mask.sum() < LARGEST_GROWTH
    return other if is_whole else found


def _subtract(found: Sighting, other: Sighting) -> Sighting:
    rest = _redraw(found, np.minimum(found.segment.logits, -other.segment.logits))
    return rest if rest and rest.outline.area * LARGEST_GROWTH > found.outline.area else found


def _redraw(found: Sighting, logits: Logits) -> Sighting | None:
    outline = trace(logits, found.outline.window)
    return replace(found, segment=replace(found.segment, logits=logits), outline=outline) if outline else None
