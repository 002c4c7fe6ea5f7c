"""Turns a rig's clip into training features: on the floor, really travelling, and looped where it can be."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.body import Body, BodyMotion, Plan
from ...core.arrays import HORIZONTAL, Floats, length, unit
from ...core.rotations import from_vectors, inverse, rotate
from ...models import features
from ...models.builtin.denoiser import MAX_ROWS, MIN_ROWS
from ...models.builtin.spline import FRAMES_PER_TOKEN
from ...models.features import FPS, PATH
from .catalogue import Action

DIRECTIONS = {"forward": (0, 0, 1), "backward": (0, 0, -1), "left": (1, 0, 0), "right": (-1, 0, 0)}
LEGLESS_SPEED = 0.8  # units a second, for a body that has no feet to tell its speed by
TOP_SPEED = 9.0  # units a second; a cartoon sprint's one-frame stance suggests even more
MOST_ENERGY = 9.0  # mean square of the features; a backflip has about 4
SHORTEST_CYCLE = 16  # frames
SLOWEST_TEMPO = 0.9  # to which a clip is slowed to fill a window
LONGEST_WINDOW = MAX_ROWS * FRAMES_PER_TOKEN


class UnusableClip(Exception):
    """The message says why, in a few words."""


@dataclass(frozen=True, eq=False)
class Clip:
    body: Body
    features: Floats
    action: str
    family: str
    morphology: str
    captured: bool
    beyond_ends: str  # "loop", "hold" (the first and last poses go on) or "cut" (nothing is known)
    is_free: bool = False  # it flies or swims, and the floor is nothing to it
    tempo: float = 1.0
    weight: float = 1.0


def prepare_clip(body: Body, motion: BodyMotion, action: Action, captured: bool) -> tuple[Floats, str]:
    """The clip's features, and what lies beyond its ends."""
    if len(motion) < 8:
        raise UnusableClip("too short")
    if np.ptp(motion.tips, axis=0).max() < 0.004:
        raise UnusableClip("static")
    if length(np.diff(motion.tips, axis=0)).max() > 2.5 or np.abs(motion.tips - motion.hips[:, None]).max() > 12:
        raise UnusableClip("implausible")
    if captured and body.plan == Plan.HUMANOID:
        motion = _straighten_knees(body, motion)
    if body.legs and not action.free:
        motion = _put_on_floor(body, motion, captured)
        if action.name == "jump" and (clearance(body, motion).max() < 0.1 or np.ptp(motion.hips[:, 1]) < 0.2):
            raise UnusableClip("a jump with no height")
    encoded, ends = _encode_captured(body, motion, action) if captured else _encode_keyframed(body, motion, action)
    if np.mean(encoded**2) > MOST_ENERGY:
        raise UnusableClip("implausible")
    if action.travel and encoded[..., features.ROTATION].std(axis=0).max() < 0.1:
        raise UnusableClip("static")
    if ends == "cut" and len(encoded) < SLOWEST_TEMPO * MIN_ROWS * FRAMES_PER_TOKEN:
        raise UnusableClip("too short")
    sideways, forward, turn = encoded[:, 0, PATH].mean(axis=0) * features.PATH_UNITS
    if action.travel == "forward" and action.kind == "cycle" and forward < 0.5 * abs(sideways) + 0.05 / FPS:
        raise UnusableClip("a forward gait that goes elsewhere")
    if action.name in ("turn left", "turn right") and abs(turn) * len(encoded) < 0.3:
        raise UnusableClip("a turn played in place")
    return encoded, ends


def clearance(body: Body, motion: BodyMotion) -> Floats:
    """(F,): how far the lowest sole is above its neutral height."""
    return (motion.tips[:, body.soles, 1] - body.tips[body.soles, 1]).min(axis=1)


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


def _put_on_floor(body: Body, motion: BodyMotion, captured: bool) -> BodyMotion:
    """A file's floor need not be its rest pose's, so take it from where the feet come down."""
    upright = motion.rotations[:, 0, 1, 1] > 0.7
    if upright.sum() > 3:
        floor = np.percentile(clearance(body, motion)[upright], 12 if captured else 5)
    else:
        floor = np.percentile(motion.tips[..., 1].min(axis=1), 20) if captured else 0.0
    return motion.translate(np.array([0, -floor, 0]))


def _encode_keyframed(body: Body, motion: BodyMotion, action: Action) -> tuple[Floats, str]:
    travel = (motion.hips[-1] - motion.hips[0]) * HORIZONTAL
    if action.travel and length(travel) < 0.15:
        direction = np.array(DIRECTIONS[action.travel], float)
        step = _stance_speed(body, motion, direction) if body.legs and not action.free else LEGLESS_SPEED / FPS
        motion = motion.translate(np.arange(len(motion))[:, None] * step * direction)
        travel = travel + (len(motion) - 1) * step * direction
    if action.kind != "cycle":
        return features.encode(body, motion), "cut" if action.travel else "hold"

    seam = length(motion.tips[-1] - travel - motion.tips[0]).mean()
    if seam > 0.02 + 2.5 * length(np.diff(motion.tips - motion.hips[:, None], axis=0)).mean():
        return features.encode(body, motion), "cut" if action.travel else "hold"
    period = len(motion) - 1
    # Encoded as the middle of three repeats, so that heading and contacts see across the seam.
    repeats = np.concatenate([motion.tips[:-1] + lap * travel for lap in range(3)])
    looped = features.encode(body, BodyMotion(np.tile(motion.rotations[:-1], (3, 1, 1, 1)), repeats))
    return looped[period : 2 * period], "loop"


def _stance_speed(body: Body, motion: BodyMotion, direction: Floats) -> float:
    """How far a gait played in place would go each frame: as far as its planted feet slide back."""
    feet = motion.tips[:, [leg.soles[-1] for leg in body.legs]]
    slides = -np.diff(feet, axis=0) @ direction
    heights = (feet[1:, :, 1] + feet[:-1, :, 1]) / 2
    heights -= heights.min(axis=0)
    planted = heights < np.clip(0.3 * heights.max(axis=0), 0.005, 0.06)
    backwards = slides[planted & (slides > 0)]
    if len(backwards) < 0.45 * planted.sum() or not len(backwards):
        raise UnusableClip("a gait whose feet do not push")
    return float(min(np.percentile(backwards, 55), TOP_SPEED / FPS))


def _encode_captured(body: Body, motion: BodyMotion, action: Action) -> tuple[Floats, str]:
    encoded = features.encode(body, motion)
    speed = length(encoded[:, 0, PATH[:2]])
    if action.kind == "cycle" and action.travel:
        first, last = np.flatnonzero(speed >= 0.6 * np.percentile(speed, 75))[[0, -1]]
        encoded = encoded[first : last + 1]  # without the standing before and after
        if len(encoded) < LONGEST_WINDOW and (cycle := _find_best_cycle(encoded)) is not None:
            return cycle, "loop"
        return encoded, "cut"
    return encoded, "hold" if max(speed[:3].mean(), speed[-3:].mean()) < 0.8 else "cut"


def _find_best_cycle(encoded: Floats) -> Floats | None:
    """The stretch whose ends match best, with the remaining mismatch spread over it."""
    if len(encoded) < SHORTEST_CYCLE + 2:
        return None
    poses = encoded[:, 1:, features.POSITION].reshape(len(encoded), -1)
    states = np.concatenate([poses, 4 * np.gradient(poses, axis=0)], axis=1)
    gaps = length(states[:, None] - states)
    typical = gaps.mean()
    gaps[np.tril_indices(len(states), SHORTEST_CYCLE - 1)] = np.inf
    start, stop = np.unravel_index(gaps.argmin(), gaps.shape)
    if gaps[start, stop] > 0.3 * typical:
        return None
    drift = np.linspace(0, 1, stop - start, endpoint=False)[:, None, None] * (encoded[stop] - encoded[start])
    drift[:, 1:, features.CONTACT] = 0
    return encoded[start:stop] - drift
