"""Keeps planted feet still and on the floor, for any number of legs."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..anatomy.body import Body, BodyMotion, Leg
from ..anatomy.legs import place_ankles
from ..core.arrays import HORIZONTAL, UP, Floats, length

PLANTED = 0.5  # the contact value from which a foot counts as planted
HIGHEST_PLANTED = 0.15  # in hip heights; a foot above this is in the air, whatever the model says
LONGEST_PULL = 0.25  # a foot that the model drags further than this from its place goes along
DEEPEST_DIP = 0.03  # any more and a walk turns into a creep, which is worse than a heel that leaves early
RELEASE_SECONDS = 0.12  # a correction fades over about this long before and after a contact
BODY_BLUR_SECONDS = 0.12


def plant_feet(body: Body, motion: BodyMotion, contacts: Floats, fps: float) -> BodyMotion:
    """`contacts` (F, B) is the model's own opinion. Where it plants no foot, as in flight, nothing changes."""
    if not body.legs:
        return motion
    contacts = contacts * (_clearances(body, motion) < HIGHEST_PLANTED)
    motion = motion.moved(_travel_correction(motion, contacts, fps) + _height_correction(body, motion, contacts, fps))
    shifts = np.stack([_foot_shift(body, motion, leg, contacts, fps) for leg in body.legs], axis=1)
    ankles = motion.tips[:, body.ankles] + shifts
    reached = place_ankles(body, motion, ankles)

    # Legs that cannot stretch to their planted feet bring the hips down instead.
    planted = _leg_contacts(body, contacts) > PLANTED
    shortfall = ((reached.tips[:, body.ankles] - ankles)[..., 1] * planted).max(axis=1)
    lowered = reached.moved(-_envelope(np.minimum(shortfall, DEEPEST_DIP), fps)[:, None] * UP)
    return place_ankles(body, lowered, ankles)


def _envelope(values: Floats, fps: float) -> Floats:
    """A smooth curve that covers the positive peaks of `values`."""
    radius = max(1, round(RELEASE_SECONDS * fps))
    widened = maximum_filter1d(np.maximum(values, 0), 2 * radius + 1, axis=0)
    return gaussian_filter1d(widened, radius / 2, axis=0, radius=radius)


def _clearances(body: Body, motion: BodyMotion) -> Floats:
    return motion.tips[..., 1] - body.tips[:, 1]


def _travel_correction(motion: BodyMotion, contacts: Floats, fps: float) -> Floats:
    """What all planted feet slide in common is an error of the body's travel, not of the legs."""
    slides = _common(np.diff(motion.tips, axis=0) * HORIZONTAL, np.minimum(contacts[1:], contacts[:-1]), fps)
    return -_accumulated(slides)


def _height_correction(body: Body, motion: BodyMotion, contacts: Floats, fps: float) -> Floats:
    """Likewise, what they all hover or sink is an error of the body's height."""
    clearances = _clearances(body, motion)
    heights = np.stack([clearances[:, leg.soles].min(axis=1) for leg in body.legs], axis=1)
    return -_common(heights[..., None] * UP, _leg_contacts(body, contacts), fps)


def _common(errors: Floats, contacts: Floats, fps: float) -> Floats:
    """The mean of (F, feet, 3) over the firmly planted feet and the neighbouring frames; zero where there are none."""
    weights = contacts[..., None] ** 4
    total, support = (
        gaussian_filter1d(x.sum(axis=1), BODY_BLUR_SECONDS * fps, axis=0) for x in (errors * weights, weights)
    )
    return total / (support + 0.02)


def _accumulated(steps: Floats) -> Floats:
    return np.cumsum(np.concatenate([np.zeros((1, 3)), steps]), axis=0)


def _leg_contacts(body: Body, contacts: Floats) -> Floats:
    return np.stack([contacts[:, leg.soles].max(axis=1) for leg in body.legs], axis=1)


def _foot_shift(body: Body, motion: BodyMotion, leg: Leg, contacts: Floats, fps: float) -> Floats:
    """(F, 3): the move that holds the foot's lowest point still through each contact, as it rolls from heel to toe."""
    soles, frames = list(leg.soles), np.arange(len(motion))
    clearances = _clearances(body, motion)[:, soles]
    planted = contacts[:, soles].max(axis=1) > PLANTED
    bearing = np.exp(-(clearances - clearances.min(axis=1, keepdims=True)) / 0.01)
    bearing = (bearing[1:] + bearing[:-1])[..., None]
    slides = (np.diff(motion.tips[:, soles], axis=0) * bearing).sum(axis=1) / bearing.sum(axis=1) * HORIZONTAL

    shift = np.zeros((len(motion), 3))
    for start, stop in np.flatnonzero(np.diff(planted, prepend=False, append=False)).reshape(-1, 2):
        drift = _accumulated(slides[start : stop - 1])
        pull = drift.mean(axis=0) - drift
        shift[start:stop] = pull * np.minimum(1, LONGEST_PULL / (length(pull) + 1e-9))[:, None]
    shift[planted, 1] = -clearances[planted].min(axis=1)

    if planted.any():
        held = frames[planted]
        nearest = np.abs(frames - held[np.round(np.interp(frames, held, np.arange(len(held)))).astype(int)])
        between = np.stack([np.interp(frames, held, axis) for axis in shift[planted].T], axis=1)
        shift = between * np.exp(-((nearest / (RELEASE_SECONDS * fps)) ** 2))[:, None]
    sunk = clearances.min(axis=1) + shift[:, 1]
    shift[:, 1] -= np.minimum(0, sunk) * (motion.rotations[:, 0, 1, 1] > 0.3) * planted.any()
    return shift
