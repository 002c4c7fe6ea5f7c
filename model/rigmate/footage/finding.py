"""Finds what could be the subject in a frame: people and animals, and other things that move."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..core.arrays import Bools, Floats
from .background import find_moving
from .boxes import Box, area, bound, frame_box, from_shares, intersect, middle, overlap, size, to_shares, unite
from .detector import Detection, Detector
from .shots import ShotFrame

LEAST_CREATURE = 0.5
LEAST_SIDE = 0.04  # of the frame's longer side
LEAST_THING_SIDE = 0.1  # leaves and specks of light move too
LARGEST_THING = 0.8  # of the frame
MOVING_SHARE = 0.02  # of its box, more than of the rest of the frame
MOVING_RATIO = 3.0
MOVING_GAP = 15  # pixels between the moving parts of one thing, in a small frame
MOST_MOVING = 6
SAME_OVERLAP = 0.5
SPANNED = 0.4
INSIDE = 0.85
# What each kind counts for beside a creature that moves.
STILL_WEIGHT = 0.4
THING_WEIGHT = 0.6
UNKNOWN_WEIGHT = 0.35


@dataclass(frozen=True, eq=False)
class Candidate:
    box: Box
    label: str  # "" unless it is a person or an animal that the detector knows
    prominence: float  # 0 for a thing that does not move, which only a click or its moving part can choose
    is_detected: bool = True  # or else its box is only that of some motion, and loose
    moving: Bools | None = None  # the small frame's pixels that move, if it is a thing that was found by its motion


def find_candidates(detector: Detector, shown: ShotFrame) -> list[Candidate]:
    """The most prominent first: large, near the middle, and moving."""
    frame = frame_box(shown.frame.pixels)
    moving = find_moving(shown.small, shown.ahead)
    found, all_moving = [], moving.copy()

    def add(box: Box, label: str, weight: float, is_detected: bool = True) -> None:
        if size(box).max() >= (LEAST_SIDE if label else LEAST_THING_SIDE) * size(frame).max():
            off_centre = float(np.linalg.norm(to_shares(middle(box), frame) - 0.5))
            prominence = weight * (area(box) / area(frame)) ** 0.5 * (1 - off_centre)
            found.append(Candidate(box, label, prominence, is_detected, all_moving if weight and not label else None))

    detections = detector.detect(shown.frame.pixels)
    for each in _merge([each for each in detections if each.creature >= LEAST_CREATURE]):
        inside, _ = _measure_motion(moving, to_shares(each.box, frame))
        add(each.box, each.label, each.creature * float(np.interp(inside, [0, MOVING_SHARE], [STILL_WEIGHT, 1])))
    creatures = [each.box for each in found]

    for creature in creatures:
        moving[_to_slices(to_shares(creature, frame), moving)] = False

    def is_mover(box: Box) -> bool:
        inside, outside = _measure_motion(moving, to_shares(box, frame))
        return area(box) < LARGEST_THING * area(frame) and inside > MOVING_SHARE + MOVING_RATIO * outside

    groups = [from_shares(each, frame) for each in _group(moving)]
    for each in sorted(detections, key=lambda each: -each.score):
        parts = [box for box in groups if area(intersect(box, each.box)) > area(box) / 2]
        if each.creature >= LEAST_CREATURE or area(each.box) > LARGEST_THING * area(frame):
            continue
        # Furniture behind something that moves has motion in its box too, but the motion does not span it.
        if parts and overlap(unite(*parts), each.box) > SPANNED and is_mover(each.box):
            add(each.box, "", THING_WEIGHT * each.score)
            groups = [*(box for box in groups if not any(box is part for part in parts)), unite(each.box, *parts)]
        else:
            add(each.box, "", 0.0)
    for box in filter(is_mover, groups):
        add(box, "", UNKNOWN_WEIGHT, is_detected=False)
    return sorted(found, key=lambda each: -each.prominence)


def is_inside(inner: Box, outer: Box) -> bool:
    return area(intersect(inner, outer)) > INSIDE * area(inner)


def keep_inside(moving: Bools, shares: Box) -> Bools:
    kept, at = np.zeros_like(moving), _to_slices(shares, moving)
    kept[at] = moving[at]
    return kept


def _merge(creatures: list[Detection]) -> list[Detection]:
    """The detector often finds an animal twice: a part of it under one name, and all of it under another."""
    kept: list[Detection] = []
    for each in sorted(creatures, key=lambda each: -area(each.box)):
        for index, other in enumerate(kept):
            are_people = each.label == other.label == "person" and min(each.creature, other.creature) > 0.9
            is_rider = (each.label == "person") != (other.label == "person") and overlap(each.box, other.box) < INSIDE
            if (
                overlap(each.box, other.box) > SAME_OVERLAP
                and is_inside(each.box, other.box)
                and not (are_people or is_rider)
            ):
                kept[index] = replace(other, creature=max(each.creature, other.creature))
                break
        else:
            kept.append(each)
    return kept


def _group(moving: Bools) -> list[Box]:
    """The boxes of the largest groups of moving pixels, from 0 to 1."""
    groups = ndimage.label(ndimage.maximum_filter(moving, MOVING_GAP))[0] * moving
    counts = np.bincount(groups[moving])
    return [bound(groups == group) for group in np.argsort(-counts)[:MOST_MOVING] if counts[group]]


def _measure_motion(moving: Bools, shares: Box) -> tuple[float, float]:
    """The share of the pixels that move, inside the box and outside."""
    inside = moving[_to_slices(shares, moving)]
    return inside.sum() / max(inside.size, 1), (moving.sum() - inside.sum()) / max(moving.size - inside.size, 1)


def _to_slices(shares: Floats, picture: Bools) -> tuple[slice, slice]:
    left, top, right, bottom = (shares * np.tile(picture.shape[::-1], 2)).round().astype(int)
    return slice(top, bottom), slice(left, right)
