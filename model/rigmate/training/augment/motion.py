"""Invents motion that the corpus lacks: turns, other upper bodies, and changes of action.

Sequences and edits are made of changes of action, and no clip has one.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Body, Part
from ...core.arrays import Bools, Floats, smoothstep
from ...core.rotations import from_columns, from_vectors, to_columns
from ...models.features import CONTACT, FPS, PATH, PATH_UNITS, decode_tips
from ...models.library.editing import apply_bends, bends_of, graft, leg_bones, resample, steer
from .key_masks import LIMBS

SHARPEST_RATE = 1.6  # radians a second
WEAVE_FRAMES = (70, 250)  # of a whole S
SWING_SPREAD = 0.3  # as a logarithm
POSTURE_SPREAD = {Part.SPINE: 0.1, Part.NECK: 0.2, Part.HEAD: 0.2, Part.TAIL: 0.3, Part.ARM: 0.35, Part.HAND: 0.3}
PHASE_SPREAD, LONGEST_BEAT = 0.08, 40  # as a share of a lap, or of so many frames
LOW_HIPS = 0.5  # below this, the upper body may be leaning on the floor
QUICKEST, SLOWEST = 9, 24  # frames that the change takes, from like poses to unlike ones
STILL_CHANCE = 0.2  # the opening is a held pose, as an animator's often is


def curve(features: Floats, body: Body, rng: Generator) -> Floats:
    return steer(features, body, np.full(len(features), rng.uniform(-1, 1) * _curvature(features, body, SHARPEST_RATE)))


def weave(features: Floats, body: Body, rng: Generator) -> Floats:
    phases = 2 * np.pi * (rng.random() + np.arange(len(features)) / rng.uniform(*WEAVE_FRAMES))
    return steer(features, body, rng.uniform(0.2, 1) * _curvature(features, body, SHARPEST_RATE) * np.sin(phases))


def restyle(window: Floats, body: Body, rng: Generator) -> Floats:
    """With other postures and other amounts of swing. An animator's keys are seldom poses that the corpus has."""
    if not _is_up(window, body):
        return window
    swings, postures = np.ones((len(body), 1)), np.zeros((len(body), 3))
    swing_of = {part: np.exp(rng.normal(0, SWING_SPREAD)) for part in POSTURE_SPREAD}
    for chain in (chain for chain in body.chains if chain.part in POSTURE_SPREAD):
        bones = list(chain.bones)
        swings[bones] = swing_of[chain.part]
        postures[bones] = rng.normal(0, POSTURE_SPREAD[chain.part] / len(bones) ** 0.5, (len(bones), 3))
    columns = to_columns(bends_of(window, body))
    swung = from_columns(columns.mean(axis=0) + swings * (columns - columns.mean(axis=0)))
    return apply_bends(window, body, from_vectors(rng.random() * postures) @ swung, ~_is_bearing(body))


def rephase(loop: Floats, body: Body, rng: Generator) -> Floats:
    """Each limb of a loop runs a little ahead or behind: another gait in the same rhythm."""
    result, shifts = loop.copy(), defaultdict[Hashable, float](lambda: rng.normal(0, PHASE_SPREAD))
    for chain in (chain for chain in body.chains if chain.part not in (Part.HIPS, Part.SPINE)):
        pair, bones = (LIMBS.get(chain.part, chain.part), chain.rank), list(chain.bones)
        delay = (shifts[pair] + shifts[pair, chain.side] / 3) * min(len(loop), LONGEST_BEAT)
        result[:, bones] = resample(loop, np.arange(len(loop)) + delay, loops=True)[:, bones]
    return result


def keep_bones(window: Floats, other: Floats, kept: Bools, body: Body) -> Floats:
    """The kept bones do as in `other`: an edit gives some bones a new action, and leaves the rest at the old one."""
    if len(set(kept[_is_bearing(body)])) > 1 or not (_is_up(window, body) and _is_up(other, body)):
        return window
    return graft(other, window, body, ~kept[None]) if kept[0] else graft(window, other, body, kept[None])


def splice(before: Floats, after: Floats, opening: int, rng: Generator) -> Floats:
    """As long as `after`: `opening` frames from `before`, then a blend into `after`, where their steps agree best."""
    if rng.random() < STILL_CHANCE:
        before = np.repeat(before[rng.integers(len(before))][None], len(before), axis=0)
        before[:, 0, PATH] = 0
    starts = np.arange(opening, max(opening + 1, len(before) - SLOWEST))
    nearby = np.minimum(starts[:, None] + np.arange(2, QUICKEST, 2), len(before) - 1)
    misfits = np.sqrt(((before[nearby] - after[2:QUICKEST:2])[..., :CONTACT] ** 2).mean(axis=(1, 2, 3)))
    best = int((misfits * rng.uniform(1, 1.1, len(misfits))).argmin())

    frames = np.arange(len(after)) - opening
    share = smoothstep((frames + 1) / np.interp(misfits[best], [0.4, 2.0], [QUICKEST, SLOWEST]))[:, None, None]
    old, new = before.take(starts[best] + frames, axis=0, mode="clip"), after.take(frames, axis=0, mode="clip")
    return old + share * (new - old)


def splice_ending(window: Floats, other: Floats, closing: int, rng: Generator) -> Floats:
    """The window blends into `other`, from which its last `closing` frames are."""
    return splice(other[::-1], np.roll(window[::-1], -closing, axis=0), closing, rng)[::-1].copy()


def _curvature(features: Floats, body: Body, rate: float) -> float:
    """No body turns on a circle whose radius is less than its own length."""
    speed = abs(features[:, 0, PATH[1]].mean()) * PATH_UNITS[1] * FPS
    return float(1 / max(speed / rate, np.ptp(body.tips[:, 2]), 0.7))


def _is_up(window: Floats, body: Body) -> bool:
    return not body.legs or bool(decode_tips(body, window)[:, 0, 1].min() > LOW_HIPS)


def _is_bearing(body: Body) -> Bools:
    bearing = leg_bones(body) | (np.arange(len(body)) == 0)
    for bone in range(len(body) - 1, 0, -1):
        bearing[body.parents[bone]] |= bearing[bone]
    return bearing
