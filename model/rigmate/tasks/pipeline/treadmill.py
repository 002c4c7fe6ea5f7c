"""Keys that were made in place. They are given travel, as if on a belt, so that the model sees a body that moves on."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.body import Body, BodyMotion
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, Floats, accumulate_steps, length
from ...core.curve_correction import EXACT, fit_correction
from ...core.rotations import about_y, inverse, rotate
from ...examples.beat import swings_limbs
from ...models.features import FPS, Trajectory, encode, heading_of
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion

ON_THE_SPOT = 0.35  # hip heights within which the hips stay
DRIFT = 0.3  # hip heights a second, from the first key to the last; any faster is travel
LOW = 0.06  # a foot that bears weight
SLIP, CREEP, STRIDING = 0.005, 0.1, 0.5  # a standing foot may move so far, and so fast; a striding one is faster
LONGEST_STEP = 30  # frames
STEADY_FRAMES = 20.0


def is_on_a_treadmill(collider: Collider, known: KnownMotion) -> bool:
    """The hips stay; yet from key to key, mostly, no foot does, and they go to and fro."""
    body = collider.body
    frames = np.flatnonzero(known.pose_mask[:, body.soles].all(axis=1) | (known.likeness is not None))
    if not body.legs or len(frames) < 2:
        return False
    keys, seconds = known.motion[frames], np.diff(frames) / FPS
    if not _stays(keys, seconds.sum()):
        return False
    is_low = collider.clearances(keys) < LOW
    speeds = collider.slides(keys) * HORIZONTAL / seconds[:, None, None]
    stands = (is_low[1:] & is_low[:-1] & (length(speeds) < CREEP + SLIP / seconds[:, None])).any(axis=1)
    strides = np.abs((speeds * keys.rotations[1:, :1, :, 2]).sum(axis=2)).max(axis=1) > STRIDING
    strides &= (is_low[1:] | is_low[:-1]).any(axis=1) & (keys.rotations[1:, 0, 1, 1] > 0.7)
    return bool(seconds[~stands & strides & (seconds <= LONGEST_STEP / FPS)].sum() > 0.45 * seconds.sum())


def steps_on_the_spot(body: Body, known: KnownMotion, conditions: Sequence[TextCondition]) -> bool:
    """An edit keeps hips that stay, and its new legs are to walk: the prompt says so, or else the kept limbs do."""
    kept = known.pose_mask.all(axis=0)
    if not kept[0] or kept[body.soles].all() or not _stays(known.motion, len(known) / FPS):
        return False
    actions = [match.action for each in conditions if each.request for match in each.request.actions if match.is_known]
    if actions and not kept[body.ankles].any():
        return all(action.travel and action.kind == "cycle" for action in actions)
    return swings_limbs(body, encode(body, known.motion), kept)


def _stays(keys: BodyMotion, seconds: float) -> bool:
    places = keys.hips * HORIZONTAL
    return bool(length(np.ptp(places, axis=0)) <= ON_THE_SPOT and length(places[-1] - places[0]) <= DRIFT * seconds)


def interpolate_keyed_path(known: KnownMotion) -> Trajectory:
    """Smoothly through the keyed root positions, and still beyond them."""
    headings = np.zeros(len(known))
    headings[known.root_mask] = heading_of(known.motion.rotations[known.root_mask, 0], blur=0)
    weights = EXACT * known.root_mask
    return Trajectory(fit_correction(known.motion.hips * HORIZONTAL, weights), fit_correction(headings, weights))


def estimate_travel(keyed: Trajectory, free: BodyMotion, is_steady: bool) -> Floats:
    """(F, 3): the travel to add to keys, given a take through their poses that was free to go where it would."""
    facing = about_y(keyed.heading[:-1])
    wanted = rotate(inverse(about_y(heading_of(free.rotations[:-1, 0]))), np.diff(free.hips * HORIZONTAL, axis=0))
    lacks = wanted - rotate(inverse(facing), np.diff(keyed.ground, axis=0))
    lacks = lacks.mean(axis=0) if is_steady else gaussian_filter1d(lacks, STEADY_FRAMES, axis=0)
    return accumulate_steps(rotate(facing, lacks))
