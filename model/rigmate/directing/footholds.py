"""Chooses where each foot lands on uneven ground."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import BodyMotion
from ..cleanup.collider import Collider
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, cross, find_runs, length, unit
from ..core.rotations import rotation_between, to_vectors
from .terrain import Surface

# Along the way and across it, among which a foothold is chosen.
SHIFTS = np.array(
    [*((along, 0) for along in np.linspace(-0.36, 0.36, 49)), *((0, aside) for aside in (-0.1, -0.05, 0.05, 0.1))]
)
OVERHANG_SHARE = 0.15
# Against the square of a shift: a hip height of unevenness under a foot; the squares of a step's change, and its rise.
UNEVEN_COST, CHANGE_COST, RISE_COST = 20.0, 2.07, 4.0  # with a round second, rounding errors would settle ties
KEY_COST, KEY_REACH = 40.0, 0.3  # likewise, of the square of the way to a key; and hip heights in which one counts
HEEL = 0.2  # behind the ankle, as a share of the foot's length
TOE, ROOM = 0.015, 0.03  # hip heights of flesh ahead of the toes' bones, and of air between that and a riser


@dataclass(frozen=True, eq=False)
class Foothold:
    """A footprint on the level floor is tilted about its centre by a rotation vector, and moved."""

    frames: slice
    centre: Floats
    move: Floats
    tilt: Floats
    is_keyed: bool


@dataclass(frozen=True, eq=False)
class _Options:
    """A stance's possible footholds, one for each of SHIFTS."""

    leg: int
    frames: slice
    centre: Floats
    moves: Floats
    gradients: Floats
    costs: Floats
    stairs: Floats  # how high each is, but for what it gains by shifting along a slope
    is_keyed: bool


def choose_footholds(
    motion: BodyMotion, outlines: list[Floats], down: Bools, keyed: Floats, surface: Surface
) -> list[list[Foothold]]:
    """For each leg. A pair of legs chooses together, so that it takes stairs evenly, one at a time.

    `keyed` (F, legs) is how far the ground raises a keyed foot, and NaN for any other.
    """
    chosen: list[list[Foothold]] = [[] for _ in outlines]
    for first in range(0, len(outlines), 2):
        legs = range(len(outlines))[first : first + 2]
        steps = [
            each
            for leg in legs
            for each in _list_options(motion, leg, outlines[leg], down[:, leg], keyed[:, leg], surface)
        ]
        steps.sort(key=lambda each: each.frames.start)
        for step, at in zip(steps, _find_cheapest(steps), strict=True):
            tilt = tilt_to(step.gradients[at])
            chosen[step.leg].append(Foothold(step.frames, step.centre, step.moves[at], tilt, step.is_keyed))
    return chosen


def find_ways(motion: BodyMotion) -> Floats:
    """(F, 3): the direction in which the body goes, or else faces."""
    travel = gaussian_filter1d(motion.hips, 5, axis=0, order=1, mode="nearest")
    return unit((travel + 0.003 * motion.rotations[:, 0, :, 2]) * HORIZONTAL)


def tilt_to(gradients: Floats) -> Floats:
    return to_vectors(rotation_between(UP, UP - gradients))


def outline_foot(collider: Collider, motion: BodyMotion, leg: int) -> Floats:
    """(F, N, 3): the points that it stands on, with a heel, which few rigs have a bone for, and room for the toes."""
    sole, bones = collider.soles[leg], collider.body.legs[leg].soles
    points, ahead = (
        collider.points(motion)[:, sole],
        collider.body.tips[collider.bones[sole], 2] + collider.offsets[sole, 2],
    )
    heel = points[:, ahead.argmin()] - HEEL * np.ptp(ahead) * motion.rotations[:, bones[min(1, len(bones) - 1)], :, 2]
    toe = points[:, ahead.argmax()] + TOE * motion.rotations[:, bones[-1], :, 2]
    ends = np.stack([heel, toe], axis=1)
    ends[..., 1] = np.maximum(ends[..., 1], points[..., 1].min(axis=1, keepdims=True))
    return np.concatenate([points, ends], axis=1)


def _list_options(
    motion: BodyMotion, leg: int, outline: Floats, down: Bools, keyed: Floats, surface: Surface
) -> list[_Options]:
    if not (stances := [slice(*run) for run in find_runs(down)]):
        return []
    frames = np.array([each.start + outline[each, :, 1].sum(axis=1).argmin() for each in stances])
    prints = outline[frames] * HORIZONTAL
    centres = prints.mean(axis=1)
    ways = find_ways(motion)[frames, None]
    shifts = SHIFTS[:, :1] * ways + SHIFTS[:, 1:] * cross(UP, ways)
    rolled = outline[[min(each.stop, len(down) - 1) for each in stances]] + ROOM * ways  # as it leaves
    tried = np.concatenate([prints, rolled], axis=1)[:, None] + shifts[:, :, None]
    heights, gradients = surface.under(tried.reshape(len(frames), -1, 3), frames)
    slopes = gradients.reshape(tried.shape)[:, :, : prints.shape[1]].mean(axis=2)
    rises = np.einsum("ski,skni->skn", slopes, tried - (centres[:, None] + shifts)[:, :, None])
    under, ahead = np.split(heights.reshape(rises.shape) - rises, 2, axis=2)
    tops = under.max(axis=2)
    # Where a foot is longer than its stair, the heel or the toes hang over, and the rest is borne.
    gaps = tops[..., None] - under
    unevenness = gaps[..., :-2].mean(axis=2) + gaps[..., :-2].min(axis=2) + OVERHANG_SHARE * gaps[..., -2:].sum(axis=2)
    stubs = (ahead - tops[..., None] - rolled[:, None, :, 1].clip(0)).max(axis=2).clip(0)
    costs = UNEVEN_COST * (unevenness + OVERHANG_SHARE * stubs) + (SHIFTS**2).sum(axis=1)
    are_keyed = [bool(np.isfinite(keyed[each]).any()) for each in stances]
    costs[np.ix_(are_keyed, np.abs(SHIFTS).max(axis=1) > 1e-9)] = np.inf
    for number in np.flatnonzero(are_keyed):  # its keys tell which stair bears a foot that reaches over an edge
        tops[number] = np.nanmedian(keyed[stances[number]])
    moves, stairs = shifts + tops[..., None] * UP, tops - (shifts * slopes).sum(axis=2)
    costs += _measure_key_costs(outline.mean(axis=1), stances, moves, keyed)
    return [
        _Options(leg, *each) for each in zip(stances, centres, moves, slopes, costs, stairs, are_keyed, strict=True)
    ]


def _measure_key_costs(foot: Floats, stances: list[slice], moves: Floats, keyed: Floats) -> Floats:
    """(stances, SHIFTS). A key that has only just left a foothold, or is nearly on it, says where that is."""
    costs, keys = np.zeros(moves.shape[:2]), np.flatnonzero(np.isfinite(keyed))
    firsts, lasts = [0, *(each.stop for each in stances)], [*(each.start for each in stances[1:]), len(foot)]
    for number, (stance, first, last) in enumerate(zip(stances, firsts, lasts, strict=False)):
        before, after = keys[(keys >= first) & (keys < stance.start)], keys[(keys >= stance.stop) & (keys < last)]
        for key, end in (*((key, stance.start) for key in before[-1:]), *((key, stance.stop - 1) for key in after[:1])):
            nearness = np.exp(-((length((foot[key] - foot[end]) * HORIZONTAL) / KEY_REACH) ** 2))
            costs[number] += KEY_COST * nearness * length(moves[number] - keyed[key] * UP) ** 2
    return costs


def _find_cheapest(steps: list[_Options]) -> list[int]:
    """By Viterbi's algorithm."""
    if not steps:
        return []
    totals, sources, changes = steps[0].costs, [], CHANGE_COST * ((SHIFTS[:, None] - SHIFTS) ** 2).sum(axis=2)
    for before, step in pairwise(steps):
        ways = totals + changes + RISE_COST * (step.stairs[:, None] - before.stairs) ** 2
        totals = ways.min(axis=1) + step.costs
        sources.append(ways.argmin(axis=1))
    path = [int(totals.argmin())]
    for each in reversed(sources):
        path.append(int(each[path[-1]]))
    return path[::-1]
