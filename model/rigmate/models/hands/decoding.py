"""From the network's chances to one clear shape at a time, with eased changes."""

from itertools import pairwise

import numpy as np

from ...core.arrays import Floats, Ints, smoothstep

CHANGE_COST = 6.0  # in log odds, summed over samples
LEAST_CHANCE = 0.08  # is added, so that no shape is worth two changes for a moment, however sure the network is
EASE = 0.24  # seconds


def choose_shapes(chances: Floats, loop: bool) -> Ints:
    """Viterbi's path (hands, samples) through (hands, samples, shapes). A loop's last sample is its first."""
    scores, period = np.log(chances + LEAST_CHANCE), chances.shape[1] - 1
    best = scores.argmax(axis=-1)
    if (best == best[:, :1]).all():
        return best
    totals = (np.tile(scores[:, :-1], (1, 3, 1)) if loop else scores).swapaxes(0, 1).copy()
    for before, now in pairwise(totals):
        before -= before.max(axis=1, keepdims=True)
        now += np.maximum(before, -CHANGE_COST)
    leaders, can_stay = totals.argmax(axis=-1), totals > -CHANGE_COST
    paths = leaders.T.copy()
    for hand, path in enumerate(paths):
        for sample in range(len(path) - 2, -1, -1):
            if can_stay[sample, hand, path[sample + 1]]:
                path[sample] = path[sample + 1]
    return paths[:, period + np.arange(period + 1) % period] if loop else paths


def ease_changes(path: Ints, shapes: int, frames: int, fps: float, loop: bool) -> Floats:
    """Weights (frames, shapes) that sum to 1, from a path whose samples run evenly from the first frame to the last."""
    times, one_hot, seconds = np.arange(frames) / fps, np.eye(shapes), (frames - 1) / fps
    weights = np.tile(one_hot[path[0]], (frames, 1))
    for sample in np.flatnonzero(np.diff(path)):
        since = (times - (sample + 0.5) * seconds / (len(path) - 1)) / EASE + 0.5
        share = smoothstep(since)
        if loop:  # the same change in the laps before and after
            share += smoothstep(since + seconds / EASE) - 1 + smoothstep(since - seconds / EASE)
        weights += share[:, None] * (one_hot[path[sample + 1]] - one_hot[path[sample]])
    return weights
