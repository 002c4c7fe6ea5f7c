"""Cuts training windows from clips, and hides all but some keys in them."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats
from ..models.features import PATH, POSITION, ROTATION
from .catalogue import Action
from .clips import SLOWEST_TEMPO, Clip

TEMPO_SPREAD, KEYED_TEMPO_SPREAD = 0.07, 0.14  # keys and paths set a pace of their own


def fits(clip: Clip, frames: int) -> bool:
    return clip.beyond_ends != "cut" or len(clip.features) >= SLOWEST_TEMPO * frames


def cut_window(clip: Clip, action: Action, frames: int, is_keyed: bool, rng: Generator) -> Floats:
    """A little faster or slower than the clip, and from where the action happens. Keys may catch it at any moment."""
    spread = KEYED_TEMPO_SPREAD if is_keyed else TEMPO_SPREAD
    count, tempo = len(clip.features), clip.tempo * np.exp(rng.normal(0, spread))
    if clip.beyond_ends == "cut":
        tempo = min(tempo, (count - 1) / frames)
    spare = count - 1 - tempo * (frames - 1)
    if clip.beyond_ends == "loop":
        start = rng.uniform(0, count)
    elif spare <= 0:
        # A short action begins soon, and its last pose is held. A steady start makes a quick strike easier to learn.
        start = rng.uniform(spare, 0.5 * count) if is_keyed else max(spare, -rng.uniform(3, 8))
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
    if clip.morphology == "marine":  # most of the corpus's fish barely wag
        turns = window[..., ROTATION]
        turns += rng.uniform(0, 0.8) * (turns - turns.mean(axis=0))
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
