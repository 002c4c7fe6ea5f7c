"""Settles, over time, what one picture leaves open: front or back, and which of two limbs is the left."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from ...anatomy.body import MIRROR, Body
from ...core.arrays import Bools, Floats, length
from .detections import Detections
from .limb_pairs import find_pairs, find_twins

IN_DEPTH = np.array([1, 1, -1])
FLIP_COST = 1.0  # of a second that is turned against the network's word; a jump from front to back costs 4
SWAP_TRUST = 2.5  # a second of the network's logits counts as so many frames, since its errors last
HISTORY = 5  # frames
LEAST_ERROR = 0.02


def settle_sides(body: Body, found: Detections, times: Floats) -> tuple[Floats, Floats, Detections]:
    """The tips (N, B, 3), the rotations (N, B, 3, 3), and the rest to go with them."""
    twins, pairs = find_twins(body), find_pairs(body)
    found = _flip(found, twins, _choose_flips(found.heading[:, 2], times))
    is_swapped = np.zeros(found.swaps.shape, bool)
    lefts = np.isin(range(len(body)), [bone for chain in body.chains if chain.side > 0 for bone in chain.bones])
    for pair in pairs:
        own = np.flatnonzero(pair & lefts)
        spreads = np.hypot(found.errors[:, own], found.errors[:, twins[own]]) + LEAST_ERROR
        gaps = found.places[:, own] - found.places[:, twins[own]]
        is_swapped[:, pair] = _choose_swaps(gaps, spreads, found.swaps[:, pair].mean(axis=1), times)[:, None]
    frames, bones = np.arange(len(times))[:, None], np.where(is_swapped, twins, np.arange(len(body)))
    tips = np.dstack([found.places[frames, bones], found.depths[frames, bones, is_swapped.astype(int)]])
    rotations = found.rotations[frames, bones, is_swapped.astype(int)]
    return tips, rotations, replace(found, errors=found.errors[frames, bones])


def _flip(found: Detections, twins: np.ndarray, is_flipped: Bools) -> Detections:
    """Seen from the other side, with the same outline: nearer for farther, and left for right."""
    flipped = Detections(
        found.places[:, twins],
        -found.depths[:, twins],
        found.swaps[:, twins],
        found.errors[:, twins],
        found.presences[:, twins],
        found.rotations[:, twins] * IN_DEPTH[:, None] * MIRROR,
        found.up,
        found.heading * IN_DEPTH,
        found.camera_errors,
    )
    pairs = zip(vars(flipped).values(), vars(found).values(), strict=True)
    return Detections(*(np.where(is_flipped, one.T, other.T).T for one, other in pairs))


def _choose_flips(away: Floats, times: Floats) -> Bools:
    """`away` is how far the body seems to face away from the camera."""
    steps = np.diff(times, prepend=times[0])

    def cost(frame: int, signs: Floats) -> Floats:
        jump = (signs[:, -1] * away[frame] - signs[:, -2] * away[max(frame - 1, 0)]) ** 2 / max(1, 15 * steps[frame])
        return jump + FLIP_COST * steps[frame] * abs(away[frame]) * (signs[:, -1] < 0) + 1e-3 * (signs[:, -1] < 0)

    return choose_signs(len(times), 2, cost) < 0


def _choose_swaps(gaps: Floats, spreads: Floats, logits: Floats, times: Floats) -> Bools:
    """From the left limb's places less the right's (N, bones, 2). Limbs that meet pass, and do not bounce."""

    steps = np.diff(times, prepend=times[0] - 0.03)

    def cost(frame: int, signs: Floats) -> Floats:
        total = -SWAP_TRUST * steps[frame] * logits[frame] * (signs[:, -1] < 0)
        for lag in range(1, min(HISTORY // 2, frame // 2) + 1):
            frames = frame - lag * np.array([2, 1, 0])
            share = (times[frames[1]] - times[frames[0]]) / (times[frames[2]] - times[frames[0]])
            weights = signs[:, frames - frame - 1] * [1 - share, -1, share]
            misses = length(np.tensordot(weights, gaps[frames], 1)) / spreads[frames].mean(axis=0)
            total = total + np.log1p(4 * misses**2).mean(axis=1)
        return total

    return choose_signs(len(times), HISTORY, cost) < 0


def choose_signs(count: int, history: int, cost: Callable[[int, Floats], Floats]) -> Floats:
    """The cheapest row of 1 and -1, by Viterbi. `cost` prices a frame for each row (rows, history) that ends in it."""
    signs = np.array(list(product((1.0, -1.0), repeat=history)))
    earlier = np.arange(len(signs)) // 2 + np.array([[0], [len(signs) // 2]])
    totals, choices = np.zeros(len(signs)), []
    for frame in range(count):
        choices.append(np.choose(totals[earlier].argmin(axis=0), earlier))
        totals = totals[choices[-1]] + cost(frame, signs)
    state, chosen = totals.argmin(), []
    for choice in reversed(choices):
        chosen.append(signs[state, -1])
        state = choice[state]
    return np.array(chosen[::-1])
