"""Makes an example of a training window: the same motion, retimed and re-posed, with parts left out.

The network learns to undo this. So, given a real clip, it makes one of the motions that the clip might have come from.
"""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from ...anatomy.body import Body, Part
from ...core.arrays import Bools, Floats
from ...models.features import CONTACT, HEIGHT, PATH
from ...models.library.editing import GESTURE_PARTS, gesture_bones, leg_bones, resample, scale_stride
from ...models.sampling.conditioning import Example

LOOSENESS = (0.12, 0.9)
# Spreads at a looseness of 1:
DELAY, SWING, STRIDE, TURN = 3.0, 0.8, 0.55, 1.0  # frames; logarithms of scales; units of the features
POSTURE, WANDER = 1.1, 0.8  # the size of what is taken from another window, in the units of the features
MARGINS = (5, 16)  # frames without an example around a key
HOLE_CHANCE, HOLE_FRAMES = 0.35, (8, 26)
SOME_BONES_CHANCE, WHOLE_BODY_CHANCE = 0.1, 0.3


def make_example(window: Floats, other: Floats, body: Body, poses: Bools, rng: Generator) -> Example:
    """`other` is any window of the same size. Errors along real motion cannot be told by their look, as noise can."""
    looseness, frames = float(np.exp(rng.uniform(*np.log(LOOSENESS)))), len(window)
    rough = resample(window, (np.arange(frames) + looseness * DELAY * _wander(frames, rng)).clip(0, frames - 1))
    if body.legs:
        rough = scale_stride(rough, body, float(np.exp(looseness * STRIDE * rng.normal())))
    path = rough[:, 0, PATH] + looseness * TURN * rng.normal() * np.array([0, 0, 0.5])

    limbs, is_bearing = _number_limbs(body), leg_bones(body) | (np.arange(len(body)) == 0)
    swing, posture, wander = (looseness * rng.normal(size=(3, limbs.max() + 1))[:, limbs])[..., None]
    own, theirs = rough[..., :CONTACT], gaussian_filter1d(other[..., :CONTACT], 3, axis=0)
    offset = _limit(theirs.mean(axis=0) - own.mean(axis=0))
    change = np.expm1(SWING * swing) * (own - own.mean(axis=0)) + POSTURE * posture * offset
    change += WANDER * wander * _limit(theirs - theirs.mean(axis=0))
    change[:, is_bearing] *= 0.5
    change[:, 0, HEIGHT] *= 0.5
    own += change
    rough[:, 0, PATH] = path
    return Example(rough, _draw_mask(body, frames, rng), looseness).away_from(poses, int(rng.integers(*MARGINS)))


def free_pinned_limbs(example: Example, pinned: Bools, body: Body, rng: Generator) -> Example:
    """Around its pins, a limb has no example, and often the whole body has none, so that it can lean or step."""
    limbs = _number_limbs(body)
    is_freed = (limbs[:, None] == limbs) | (rng.random() < WHOLE_BODY_CHANCE)
    return example.away_from(pinned @ is_freed, int(rng.integers(*MARGINS)))


def _draw_mask(body: Body, frames: int, rng: Generator) -> Bools:
    mask = np.ones((frames, len(body)), bool)
    while rng.random() < HOLE_CHANCE:
        start = rng.integers(frames)
        mask[start : start + rng.integers(*HOLE_FRAMES)] = False
    if rng.random() < SOME_BONES_CHANCE:
        mask &= gesture_bones(body, str(rng.choice(list(GESTURE_PARTS)))) ^ (rng.random() < 0.5)
    return mask


def _number_limbs(body: Body) -> np.ndarray:
    """(B,): the legs count as one with the hips, so that they keep in step."""
    numbers = np.zeros(len(body), int)
    for chain in body.chains:
        if chain.part in GESTURE_PARTS["arms"]:
            numbers[list(chain.bones)] = 1 + (chain.side > 0)
        elif chain.part in (Part.SPINE, Part.NECK, Part.HEAD, Part.TAIL):
            numbers[list(chain.bones)] = 3 + (chain.part != Part.SPINE) + (chain.part == Part.TAIL)
    return numbers


def _wander(frames: int, rng: Generator) -> Floats:
    """Smooth, and of about unit size."""
    return np.sin(np.arange(frames)[:, None] / rng.uniform(6, 25, 2) + rng.uniform(0, 7, 2)).sum(axis=1)


def _limit(values: Floats) -> Floats:
    """To a root mean square of at most 1 in each bone."""
    sizes = np.sqrt((values**2).reshape(-1, *values.shape[-2:]).mean(axis=(0, 2)))
    return values / np.maximum(sizes, 1)[:, None]
