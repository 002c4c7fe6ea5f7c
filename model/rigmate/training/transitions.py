"""Windows that change their action. The corpus has none, and sequences and edits are made of them."""

import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, eased
from ..models.features import CONTACT, PATH

QUICKEST, SLOWEST = 9, 24  # frames that the change takes, from like poses to unlike ones
STILL_CHANCE = 0.2  # the opening is a held pose, as an animator's often is


def spliced(before: Floats, after: Floats, opening: int, rng: Generator) -> Floats:
    """As long as `after`: `opening` frames from `before`, then a blend into `after`, where their steps agree best."""
    if rng.random() < STILL_CHANCE:
        before = np.repeat(before[rng.integers(len(before))][None], len(before), axis=0)
        before[:, 0, PATH] = 0
    starts = np.arange(opening, max(opening + 1, len(before) - SLOWEST))
    nearby = np.minimum(starts[:, None] + np.arange(2, QUICKEST, 2), len(before) - 1)
    misfits = np.sqrt(((before[nearby] - after[2:QUICKEST:2])[..., :CONTACT] ** 2).mean(axis=(1, 2, 3)))
    best = int((misfits * rng.uniform(1, 1.1, len(misfits))).argmin())

    frames = np.arange(len(after)) - opening
    share = eased((frames + 1) / np.interp(misfits[best], [0.4, 2.0], [QUICKEST, SLOWEST]))[:, None, None]
    old, new = before.take(starts[best] + frames, axis=0, mode="clip"), after.take(frames, axis=0, mode="clip")
    return old + share * (new - old)


def closed_with(window: Floats, other: Floats, closing: int, rng: Generator) -> Floats:
    """The window blends into `other`, from which its last `closing` frames are."""
    return spliced(other[::-1], np.roll(window[::-1], -closing, axis=0), closing, rng)[::-1].copy()
