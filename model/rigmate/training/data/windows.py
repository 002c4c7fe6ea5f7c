"""Cuts training windows from clips."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.random import Generator

from ...core.arrays import Floats
from ...models.features import PATH, POSITION, ROTATION
from .catalogue import Action
from .clips import SLOWEST_TEMPO, Clip

TEMPO_SPREAD, KEYED_TEMPO_SPREAD = 0.07, 0.14  # keys and paths set a pace of their own
ALIGNED_TEMPO_SPREAD, START_SPREAD = 0.03, 0.7  # the second in frames


def fits(clip: Clip, frames: int) -> bool:
    return clip.beyond_ends != "cut" or len(clip.features) >= SLOWEST_TEMPO * frames


def cut_window(clip: Clip, action: Action, frames: int, is_keyed: bool, rng: Generator) -> Floats:
    """A little faster or slower than the clip, and from where the action happens. Keys may catch it at any moment."""
    spread = KEYED_TEMPO_SPREAD if is_keyed else TEMPO_SPREAD
    count, tempo = len(clip.features), _tempo(clip, frames, spread, rng)
    spare = count - 1 - tempo * (frames - 1)
    if clip.beyond_ends == "loop":
        start = rng.uniform(0, count)
    elif spare <= 0:
        # A short action begins soon, and its last pose is held. A steady start makes a quick strike easier to learn.
        start = rng.uniform(spare, 0.5 * count) if is_keyed else max(spare, -rng.uniform(3, 8))
    elif action.kind == "event" and count < 2 * frames and action.travel is None:
        start = min(spare, _draw_lively_start(clip, action, frames, rng) * rng.uniform(0.5, 1))
    else:
        start = min(spare, _draw_lively_start(clip, action, frames, rng))
    return _resample(clip, start, tempo, frames, rng)


def cut_window_at(clip: Clip, start: float, frames: int, rng: Generator) -> Floats:
    """From very near that frame, if the clip is long enough."""
    tempo, start = _tempo(clip, frames, ALIGNED_TEMPO_SPREAD, rng), start + rng.normal(0, START_SPREAD)
    if clip.beyond_ends == "cut":
        start = np.clip(start, 0, len(clip.features) - 1 - tempo * (frames - 1))
    return _resample(clip, start, tempo, frames, rng)


def _tempo(clip: Clip, frames: int, spread: float, rng: Generator) -> float:
    tempo = clip.tempo * float(np.exp(rng.normal(0, spread)))
    return min(tempo, (len(clip.features) - 1) / frames) if clip.beyond_ends == "cut" else tempo


def _resample(clip: Clip, start: float, tempo: float, frames: int, rng: Generator) -> Floats:
    times = start + tempo * np.arange(frames)
    before = np.floor(times).astype(int)
    mode: Literal["wrap", "clip"] = "wrap" if clip.beyond_ends == "loop" else "clip"
    earlier, later = (clip.features.take(at, axis=0, mode=mode).astype(float) for at in (before, before + 1))
    window = earlier + (times - before)[:, None, None] * (later - earlier)
    moving = (clip.beyond_ends == "loop") | ((times >= 0) & (times <= len(clip.features) - 1))
    window[:, 0, PATH] *= tempo * moving[:, None]
    if clip.morphology == "marine":  # most of the corpus's fish barely wag
        turns = window[..., ROTATION]
        turns += rng.uniform(0, 0.8) * (turns - turns.mean(axis=0))
    return window


def _draw_lively_start(clip: Clip, action: Action, frames: int, rng: Generator) -> float:
    """A caption describes a whole take, most of which may be waiting; so favour the busy stretches."""
    activity = np.convolve(_activity(clip), np.hanning(min(frames, len(clip.features))), mode="valid")
    focus = 4 if action.kind == "event" else 0 if action.travel else -2 if action.name == "idle" else 1.5
    chances = (activity / activity.max()) ** focus
    return rng.choice(len(chances), p=chances / chances.sum()) + rng.random()


@cache
def _activity(clip: Clip) -> Floats:
    return np.abs(np.gradient(clip.features[..., POSITION].astype(float), axis=0)).mean(axis=(1, 2)) + 1e-4
