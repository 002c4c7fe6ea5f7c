"""Cuts training windows from clips, and hides all but some keys in them."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body
from ..core.arrays import Floats
from ..models.features import PATH, POSITION
from ..models.keys import Keys
from .catalogue import Action
from .clips import SLOWEST_TEMPO, Clip

TEMPO_SPREAD = 0.07
KEY_KINDS = {"none": 0.5, "opening": 0.15, "gap": 0.11, "poses": 0.13, "bones": 0.05, "path": 0.06}


def fits(clip: Clip, frames: int) -> bool:
    return clip.beyond_ends != "cut" or len(clip.features) >= SLOWEST_TEMPO * frames


def cut_window(clip: Clip, action: Action, frames: int, rng: Generator) -> Floats:
    """A little faster or slower than the clip, and from where the action happens."""
    count, tempo = len(clip.features), np.exp(rng.normal(0, TEMPO_SPREAD))
    if clip.beyond_ends == "cut":
        tempo = min(tempo, (count - 1) / frames)
    spare = count - 1 - tempo * (frames - 1)
    if clip.beyond_ends == "loop":
        start = rng.uniform(0, count)
    elif spare <= 0:
        start = -rng.uniform(0, min(-spare, 15))  # a short action begins soon, and its last pose is held
    elif action.kind == "event" and count < 2 * frames and action.travel is None:
        start = min(spare, _lively_start(clip, action, frames, rng) * rng.uniform(0.5, 1))
    else:
        start = min(spare, _lively_start(clip, action, frames, rng))

    times = start + tempo * np.arange(frames)
    before = np.floor(times).astype(int)
    mode: Literal["wrap", "clip"] = "wrap" if clip.beyond_ends == "loop" else "clip"
    earlier, later = (clip.features.take(at, axis=0, mode=mode).astype(float) for at in (before, before + 1))
    window = earlier + (times - before)[:, None, None] * (later - earlier)
    moving = (clip.beyond_ends == "loop") | ((times >= 0) & (times <= count - 1))
    window[:, 0, PATH] *= tempo * moving[:, None]
    return window


def _lively_start(clip: Clip, action: Action, frames: int, rng: Generator) -> float:
    """A caption describes a whole take, most of which may be waiting; so favour the busy stretches."""
    activity = np.convolve(_activity(clip), np.hanning(min(frames, len(clip.features))), mode="valid")
    focus = 4 if action.kind == "event" else 0 if action.travel else -2 if action.name == "idle" else 1.5
    chances = (activity / activity.max()) ** focus
    return rng.choice(len(chances), p=chances / chances.sum()) + rng.random()


@cache
def _activity(clip: Clip) -> Floats:
    return np.abs(np.gradient(clip.features[..., POSITION].astype(float), axis=0)).mean(axis=(1, 2)) + 1e-4


def random_keys(body: Body, window: Floats, rng: Generator) -> Keys:
    frames = len(window)
    keyed, bones = np.zeros(frames, bool), np.ones(len(body), bool)
    kind = rng.choice(list(KEY_KINDS), p=list(KEY_KINDS.values()))
    if kind == "opening":
        keyed[: rng.choice([1, rng.integers(2, 16), 12], p=[0.15, 0.35, 0.5])] = True
    elif kind == "gap":
        start = rng.integers(1, 16)
        stop = min(frames - 1, start + rng.integers(4, frames))
        keyed[:start] = keyed[stop : stop + rng.choice([1, frames])] = True
    elif kind == "poses":
        keyed[rng.integers(frames, size=rng.integers(0, 5))] = True
        keyed[[0, -1]] |= rng.random() < 0.6 or not keyed.any()  # also how a loop's ends are given
    elif kind == "bones":
        keyed[rng.integers(frames, size=3) if rng.random() < 0.3 else slice(None)] = True
        for chain in body.chains:
            bones[list(chain.bones)] = rng.random() < 0.5
    elif kind == "path":
        keyed[:: rng.choice([1, 10, frames - 1])] = True
        bones[:] = False
    return Keys.taken_from(window, keyed[:, None] & bones, keyed & (kind == "path" or bones[0]))
