"""All the clean-up of a generated motion, in its order."""

from dataclasses import replace

import numpy as np

from ..anatomy.body import BodyMotion
from ..core.arrays import HORIZONTAL, Bools, length, short_gaps
from ..models.base import Sample
from ..models.sampling.known_motion import held_to
from .contacts import planted_frames, planted_steps
from .feet import plant_feet
from .floor import bearing_legs, limbs_above_the_floor, no_deeper_than, raised_clear, resting_on_the_floor
from .outline import Outline
from .pops import SHARPEST_AT_THE_FLOOR, without_pops

LYING_SPEED = 0.3  # hip heights a second
CLEAR = 0.03  # hip heights


def clean(outline: Outline, sample: Sample) -> BodyMotion:
    """Eases pops. Unless it flies or swims, plants the feet and keeps the rest above the floor. Keys stay."""
    body, fps = outline.body, sample.fps
    motion = without_pops(body, sample.motion, sample.posed, fps)
    outline = outline.allowing(motion, sample.posed)
    planted = (
        planted_steps(outline, motion, sample.contacts, fps) if body.legs else np.zeros((len(motion) - 1, 0), bool)
    )
    if sample.is_free or (sample.is_free is None and not planted.any() and not _lies_still(outline, motion, fps)):
        return motion
    down = planted_frames(planted)
    is_borne = down.any(axis=1) | (not body.legs) | _is_seated(outline, sample)
    is_borne = is_borne if sample.is_aloft is None else is_borne | sample.is_aloft
    motion = resting_on_the_floor(outline, motion, is_borne, fps)
    if planted.any():
        motion = plant_feet(outline, replace(sample, motion=_to_keys(outline, motion, sample)), planted)
        motion = without_pops(body, motion, sample.posed | body.in_legs(down), fps)  # a swinging leg's IK can snap
    down = bearing_legs(body, motion, down)
    motion = limbs_above_the_floor(outline, motion, down, fps)
    motion = no_deeper_than(outline, without_pops(body, motion, sample.posed, fps, SHARPEST_AT_THE_FLOOR), motion, fps)
    return _to_keys(outline, raised_clear(outline, motion, down, fps), sample)


def _to_keys(outline: Outline, motion: BodyMotion, sample: Sample) -> BodyMotion:
    return held_to(outline.body, motion, sample.motion, sample.posed, sample.placed)


def _is_seated(outline: Outline, sample: Sample) -> Bools:
    """(F,): between keys that are clear of the floor, the body may be on a chair or a ladder."""
    is_keyed, hovers = sample.posed[:, 0] & sample.placed, -outline.depths(sample.motion).max(axis=1) > CLEAR
    is_seated = is_keyed.copy()
    for start, stop in short_gaps(is_keyed, np.inf):
        is_seated[start:stop] = hovers[start - 1] and hovers[stop]
    return is_seated


def _lies_still(outline: Outline, motion: BodyMotion, fps: float) -> bool:
    speed = length((motion.hips[-1] - motion.hips[0]) * HORIZONTAL) * fps / len(motion)
    return bool(outline.body.legs and speed < LYING_SPEED and motion.hips[:, 1].mean() < 0.5 * outline.body.tips[0, 1])
