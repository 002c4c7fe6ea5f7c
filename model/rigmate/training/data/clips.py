"""Turns a rig's clip into training features: on the floor, really travelling, and looped where it can be."""

from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.body import Body, BodyMotion, Part, Plan
from ...core.arrays import HORIZONTAL, UP, Floats, length, unit
from ...core.rotations import from_vectors, inverse, rotate
from ...models import features
from ...models.features import FPS
from ...models.library.evidence import find_fault
from ...models.library.tracks import Tracks
from ...models.library.traits import Traits
from .excerpts import find_excerpts

DIRECTIONS = {
    "forward": [(0, 0, 1)],
    "any": [(0, 0, 1)],
    "backward": [(0, 0, -1)],
    "sideways": [(1, 0, 0), (-1, 0, 0)],
}
LEGLESS_SPEED = 0.8  # units a second, for a body that has no feet to tell its speed by
TOP_SPEED = 9.0  # units a second; a cartoon sprint's one-frame stance suggests even more
MOST_ENERGY = 9.0  # mean square of the features; a backflip has about 4
LIFTED_BACK = 0.3  # the correlation of an ankle's height and backward speed, above which the gait goes the other way
AT_REST = 0.5  # units a second
STILL_FOOT, ON_THE_SPOT, STEEPEST_TILT = 0.15, 0.6, np.radians(12)
CONTRADICTED = "motion that does not show its caption"


class UnusableClip(Exception):
    """The message says why, in a few words."""


def prepare_keyframed(body: Body, motion: BodyMotion, action: Traits) -> tuple[Floats, str]:
    """The clip's features, and what lies beyond its ends."""
    _check_plausible(motion)
    if body.legs and not action.free:
        motion = _put_on_floor(body, motion, captured=False)
    encoded, ends = _encode_keyframed(body, motion, action)
    if np.mean(encoded**2) > MOST_ENERGY:
        raise UnusableClip("implausible")
    if action.travel and encoded[..., features.ROTATION].std(axis=0).max() < 0.1:
        raise UnusableClip("static")
    if find_fault(body, np.concatenate([encoded] * (3 if ends == "loop" else 1)), action):
        raise UnusableClip(CONTRADICTED)
    return encoded, ends


def prepare_captured(body: Body, motion: BodyMotion) -> Floats:
    _check_plausible(motion)
    if body.plan == Plan.HUMANOID:
        motion = _level(body, _straighten_knees(body, motion))
    return features.encode(body, _put_on_floor(body, motion, captured=True) if body.legs else motion)


def cut_excerpts(body: Body, take: Floats, action: Traits) -> list[tuple[int, Floats, str]]:
    """The stretches of a captured take that show the action: their first frames, features, and what lies beyond."""
    tracks, found = Tracks(body, take), []
    for start, stop in find_excerpts(tracks, action):
        excerpt, speeds = take[start:stop], length(tracks.rates[start:stop, :2])
        if np.mean(excerpt**2) < MOST_ENERGY and not find_fault(body, excerpt, action):
            is_whole = action.kind == "event" and max(speeds[:3].mean(), speeds[-3:].mean()) < AT_REST
            found.append((start, excerpt, "hold" if is_whole else "cut"))
    return found


def _check_plausible(motion: BodyMotion) -> None:
    if len(motion) < 8:
        raise UnusableClip("too short")
    if np.ptp(motion.tips, axis=0).max() < 0.004:
        raise UnusableClip("static")
    if length(np.diff(motion.tips, axis=0)).max() > 2.5 or np.abs(motion.tips - motion.hips[:, None]).max() > 12:
        raise UnusableClip("implausible")


def clearance(body: Body, motion: BodyMotion) -> Floats:
    """(F,): how far the lowest sole is above its neutral height."""
    return body.measure_clearances(motion.tips).min(axis=1)


def _straighten_knees(body: Body, motion: BodyMotion) -> BodyMotion:
    """Fitted to markers, many skeletons never straighten a knee, and so seem to creep. Real deep bends stay."""
    rotations = motion.rotations.copy()
    for thigh, shin in (leg.upper for leg in body.legs if len(leg.upper) == 2):
        upper, lower = (unit(rotate(rotations[:, bone], body.vectors[bone])) for bone in (thigh, shin))
        bends = np.arccos(np.clip((upper * lower).sum(axis=1), -1, 1))
        least = np.percentile(bends, 5)
        excess = np.interp(least, np.radians([7, 22, 35]), np.radians([0, 15, 0]))
        eased = np.minimum(bends, excess * np.clip((np.radians(75) - bends) / np.radians(45), 0, 1))
        turn = from_vectors(unit(np.cross(upper, lower)) * eased[:, None] / 2)
        rotations[:, thigh], rotations[:, shin] = turn @ rotations[:, thigh], inverse(turn) @ rotations[:, shin]
    before, after = (body.forward_kinematics(each, motion.hips).tips for each in (motion.rotations, rotations))
    return BodyMotion(rotations, motion.tips + after - before)


def _level(body: Body, motion: BodyMotion) -> BodyMotion:
    """Some takes on the spot were captured askew: one still foot hangs in the air, and the body leans away from it."""
    ankles = motion.tips[:, body.ankles]
    is_still = length(np.diff(ankles, axis=0)).max(axis=1) * FPS < STILL_FOOT
    if len(body.legs) != 2 or is_still.mean() < 0.5 or length(np.ptp(ankles.mean(axis=1), axis=0)) > ON_THE_SPOT:
        return motion
    left, right = body.measure_clearances(motion.tips).T
    across, pivot = np.median(ankles[:, 0] - ankles[:, 1], axis=0) * HORIZONTAL, np.median(ankles, axis=0).mean(axis=0)
    trunk = np.median(motion.tips[:, (0, *body.bones_of(Part.SPINE))[-1]], axis=0) - pivot
    slope, lean = np.arctan2(np.median(left - right), length(across)), np.arctan2(-trunk @ unit(across), trunk[1])
    if abs(slope) > STEEPEST_TILT or trunk[1] < 1:  # a foot is raised on purpose, or the body does not stand
        return motion
    tilt = np.median([0, slope, lean])  # as much as both show
    return motion.translate(-pivot).rotate(from_vectors(tilt * np.cross(UP, unit(across)))).translate(pivot)


def _put_on_floor(body: Body, motion: BodyMotion, captured: bool) -> BodyMotion:
    """A file's floor need not be its rest pose's, so take it from where the feet come down."""
    upright = motion.rotations[:, 0, 1, 1] > 0.7
    if upright.sum() > 3:
        floor = np.percentile(clearance(body, motion)[upright], 12 if captured else 5)
    else:
        floor = np.percentile(motion.tips[..., 1].min(axis=1), 20) if captured else 0.0
    return motion.translate(np.array([0, -floor, 0]))


def _encode_keyframed(body: Body, motion: BodyMotion, action: Traits) -> tuple[Floats, str]:
    travel = (motion.hips[-1] - motion.hips[0]) * HORIZONTAL
    if action.travel and length(travel) < 0.15:
        direction = max(
            np.array(DIRECTIONS[action.travel], float), key=lambda way: _stance_slides(body, motion, way).sum()
        )
        step = _stance_speed(body, motion, direction) if body.legs and not action.free else LEGLESS_SPEED / FPS
        motion = motion.translate(np.arange(len(motion))[:, None] * step * direction)
        travel = travel + (len(motion) - 1) * step * direction
    encode = partial(_encode_along_its_way if action.travel and not body.legs else features.encode, body)
    if action.kind != "cycle":
        return encode(motion), "cut" if action.travel else "hold"

    seam = length(motion.tips[-1] - travel - motion.tips[0]).mean()
    if seam > 0.02 + 2.5 * length(np.diff(motion.tips - motion.hips[:, None], axis=0)).mean():
        return encode(motion), "cut" if action.travel else "hold"
    period = len(motion) - 1
    # Encoded as the middle of three repeats, so that heading and contacts see across the seam.
    repeats = np.concatenate([motion.tips[:-1] + lap * travel for lap in range(3)])
    looped = encode(BodyMotion(np.tile(motion.rotations[:-1], (3, 1, 1, 1)), repeats))
    return looped[period : 2 * period], "loop"


def _encode_along_its_way(body: Body, motion: BodyMotion) -> Floats:
    """A snake's hips point now left and now right, so its heading is the way that its middle goes."""
    steps = gaussian_filter1d(np.gradient(motion.tips.mean(axis=1), axis=0), FPS / 2, axis=0, mode="nearest")
    return features.encode(
        body, motion, features.Trajectory(motion.hips * HORIZONTAL, np.unwrap(np.arctan2(*steps.T[::2])))
    )


def _stance_speed(body: Body, motion: BodyMotion, direction: Floats) -> float:
    """How far a gait played in place would go each frame: as far as its planted feet slide back."""
    slides = _stance_slides(body, motion, direction)
    if not len(slides) or (slides > 0).mean() < 0.45:  # a toe may be lowest as it swings; but a walk is mostly stance
        ankles = motion.tips[:, body.ankles]
        slides, heights = -np.diff(ankles, axis=0).reshape(-1, 3) @ direction, ankles[1:, :, 1] + ankles[:-1, :, 1]
        if (slides > 0).mean() < 0.45 or unit(slides) @ unit((heights - heights.mean(axis=0)).ravel()) > LIFTED_BACK:
            raise UnusableClip("a gait whose feet do not push")
    return float(min(np.percentile(slides[slides > 0], 55), TOP_SPEED / FPS))


def _stance_slides(body: Body, motion: BodyMotion, direction: Floats) -> Floats:
    feet = motion.tips[:, [leg.soles[-1] for leg in body.legs]]
    heights = (feet[1:, :, 1] + feet[:-1, :, 1]) / 2
    heights -= heights.min(axis=0)
    return (-np.diff(feet, axis=0) @ direction)[heights < np.clip(0.3 * heights.max(axis=0), 0.005, 0.06)]
