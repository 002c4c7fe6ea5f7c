"""All the clean-up of a generated motion, in its order."""

from dataclasses import replace

import numpy as np

from ..anatomy.body import BodyMotion
from ..core.arrays import HORIZONTAL, Bools, find_short_gaps, length
from ..models.base import Sample
from ..models.sampling.known_motion import snap_to_keys
from .collider import Collider
from .contacts import LOW, detect_planted_steps, planted_frames
from .floor import find_bearing_legs, lift_body, lift_limbs, limit_depth, rest_on_floor
from .foot_locking import plant_feet
from .foot_scraping import find_running, lift_scraping_feet
from .pops import SHARPEST_AT_THE_FLOOR, smooth_pops

LYING_SPEED = 0.3  # hip heights a second
CLEAR = 0.03  # hip heights


def clean(collider: Collider, sample: Sample) -> BodyMotion:
    """Eases pops. Unless it flies or swims, plants the feet and keeps the rest above the floor. Keys stay."""
    body, fps = collider.body, sample.fps
    motion = smooth_pops(body, sample.motion, sample.pose_mask, fps)
    collider = collider.allow_keyed_depths(motion, sample.pose_mask)
    planted = (
        detect_planted_steps(collider, motion, sample.contacts, fps, sample.pose_mask.all(axis=1) & sample.root_mask)
        if body.legs
        else np.zeros((len(motion) - 1, 0), bool)
    )
    if sample.is_aloft is not None and body.legs:  # a foot on a stair stays on it
        planted &= ~sample.is_aloft[1:, None] | (collider.clearances(motion)[1:] < LOW)
    if sample.is_free or (sample.is_free is None and not planted.any() and not _lies_still(collider, motion, fps)):
        return motion
    down = planted_frames(planted)
    is_borne = down.any(axis=1) | (not body.legs) | _is_seated(collider, sample)
    is_borne = is_borne if sample.is_aloft is None else is_borne | sample.is_aloft
    motion = rest_on_floor(collider, motion, is_borne, fps)
    if planted.any():
        motion = plant_feet(collider, replace(sample, motion=_restore_keys(collider, motion, sample)), planted)
        if not sample.pose_mask.any():  # else the keys say when a runner's feet leave the floor
            motion = lift_scraping_feet(collider, motion, fps, find_running(motion, fps))
        motion = smooth_pops(body, motion, sample.pose_mask | body.in_legs(down), fps)  # a swinging leg's IK can snap
    down = find_bearing_legs(body, motion, down)
    motion = lift_limbs(collider, motion, down, fps)
    motion = limit_depth(collider, smooth_pops(body, motion, sample.pose_mask, fps, SHARPEST_AT_THE_FLOOR), motion, fps)
    return _restore_keys(collider, lift_body(collider, motion, down, fps), sample)


def _restore_keys(collider: Collider, motion: BodyMotion, sample: Sample) -> BodyMotion:
    return snap_to_keys(collider.body, motion, sample.motion, sample.pose_mask, sample.root_mask)


def _is_seated(collider: Collider, sample: Sample) -> Bools:
    """(F,): between keys that are clear of the floor, the body may be on a chair or a ladder."""
    is_keyed, hovers = sample.pose_mask[:, 0] & sample.root_mask, -collider.depths(sample.motion).max(axis=1) > CLEAR
    is_seated = is_keyed.copy()
    for start, stop in find_short_gaps(is_keyed, np.inf):
        is_seated[start:stop] = hovers[start - 1] and hovers[stop]
    return is_seated


def _lies_still(collider: Collider, motion: BodyMotion, fps: float) -> bool:
    speed = length((motion.hips[-1] - motion.hips[0]) * HORIZONTAL) * fps / len(motion)
    return bool(
        collider.body.legs and speed < LYING_SPEED and motion.hips[:, 1].mean() < 0.5 * collider.body.tips[0, 1]
    )
