"""Finds the stretches of a captured take that show an action. A caption covers a take, most of which may be waiting."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...core.arrays import Bools, Floats, find_runs, length
from ...models.library.evidence import BEARINGS, OFF_COURSE
from ...models.library.measures import angle_between
from ...models.library.postures import find_postures, is_posture
from ...models.library.signals import QUICK, Bout, find_bouts
from ...models.library.tracks import Tracks
from ...models.library.traits import Traits

SHORTEST, LONGEST_EVENT, LONGEST_CYCLE = 36, 180, 270  # frames
LEAST_MARGIN, MOST_MARGIN = 8, 54  # around an event, for its wind-up and its recovery
QUIET = 0.25  # of an event's greatest activity
PAUSE = {"event": 36, "cycle": 75}  # frames between two bouts that still make one gesture
MOST_REPEATS = 3
RESTING = 11  # frames; the body is still for less at the bottom of a crouch
SETTLED = 6  # frames for which a posture is kept

Span = tuple[int, int]


def find_excerpts(tracks: Tracks, action: Traits) -> list[Span]:
    """Each an event from its start to its end, or a steady stretch of a cycle. They may overlap."""
    activity = gaussian_filter1d(tracks.activity, 2.5, mode="nearest")
    if action.kind == "cycle" and action.travel:
        spans = _split(_is_under_way(tracks, action))
    elif action.is_transition:
        spans = _find_transitions(tracks, action, activity)
    elif (bouts := find_bouts(tracks, action.signal)) is not None:
        spans = _find_events(bouts, action, activity)
    elif action.kind == "cycle":
        spans = _split(is_posture(find_postures(tracks), action.start))
    else:
        spans = _find_lively(activity)
    return list(dict.fromkeys((int(start), int(stop)) for start, stop in spans if stop - start >= SHORTEST // 2))


def _is_under_way(tracks: Tracks, action: Traits) -> Bools:
    velocity = gaussian_filter1d(tracks.rates[:, :2], 8, axis=0, mode="nearest")
    speed, bearing = length(velocity), np.abs(np.degrees(np.arctan2(*velocity.T)))
    is_on_course = angle_between(bearing, BEARINGS[action.travel]) < OFF_COURSE if action.travel in BEARINGS else True
    return is_on_course & (speed > 0.6 * np.percentile(speed, 75))


def _split(is_wanted: Bools) -> Iterator[Span]:
    for start, stop in find_runs(is_wanted):
        if stop - start >= min(SHORTEST, len(is_wanted) - 4):
            yield from pairwise(np.linspace(start, stop, 1 - (start - stop) // LONGEST_CYCLE).round().astype(int))


def _find_transitions(tracks: Tracks, action: Traits, activity: Floats) -> Iterator[Span]:
    """From the end of each stay in a starting posture to the next stay in a final one."""
    postures = find_postures(tracks)
    stays = sorted(
        (start, stop, posture)
        for posture in np.unique(postures)
        for start, stop in find_runs(postures == posture)
        if stop - start >= (1 if start == 0 or stop == len(postures) else SETTLED)
    )
    for number, (first, left, posture) in enumerate(stays):
        if not is_posture(posture, action.start):
            continue
        for arrival, last, reached in stays[number + 1 :]:
            if reached == posture or arrival - left > LONGEST_EVENT:
                break
            if (
                is_posture(reached, action.end)
                and _is_kept(activity, first, left)
                and _is_kept(activity, arrival, last)
            ):
                yield _widen(activity, (left - 1, arrival + 1), (first, last))


def _is_kept(activity: Floats, start: int, stop: int) -> bool:
    """A posture that is only passed through, as a crouch is on the way up, neither starts nor ends anything."""
    return (
        start == 0 or stop == len(activity) or stop - start > 30 or activity[start:stop].min() < QUIET * activity.max()
    )


def _find_events(bouts: list[Bout], action: Traits, activity: Floats) -> Iterator[Span]:
    """Quick bouts, and those of a cycle, are kept together. Others are cut out alone, and in twos and threes."""
    edges = [0, *((one.stop + other.start) // 2 for one, other in pairwise(bouts)), len(activity)]
    if action.signal in QUICK or action.kind == "cycle":
        runs, longest = [[0, 0]], LONGEST_EVENT - 2 * LEAST_MARGIN
        for number in range(1, len(bouts)):
            is_apart = bouts[number].start - bouts[number - 1].stop > PAUSE[action.kind]
            if is_apart or bouts[number].stop - bouts[runs[-1][0]].start > longest:
                runs.append([number, number])
            runs[-1][1] = number
    else:
        repeats = range(1 if action.signal == "turning" else MOST_REPEATS)
        runs = [[first, first + more] for more in repeats for first in range(0, len(bouts) - more, more + 1)]
    for first, last in runs if bouts else ():
        core = bouts[first].start, max(bout.stop for bout in bouts[first : last + 1])
        if first == last or core[1] - core[0] <= LONGEST_EVENT:
            yield _widen(activity, core, (min(edges[first], core[0]), max(edges[last + 1], core[1])))


def _find_lively(activity: Floats) -> Iterator[Span]:
    if not len(busy := np.flatnonzero(activity > QUIET * activity.max())):
        return
    start, stop = max(0, busy[0] - LEAST_MARGIN), min(len(activity), busy[-1] + LEAST_MARGIN)
    if stop - start <= LONGEST_EVENT:
        yield start, stop
        return
    left = gaussian_filter1d(activity, 10)
    while left.max() > 0.6 * gaussian_filter1d(activity, 10).max():
        peak = int(left.argmax())
        start, stop = _widen(activity, (max(0, peak - 20), min(len(left), peak + 20)), (0, len(left)))
        left[max(0, start - MOST_MARGIN) : stop + MOST_MARGIN] = 0
        yield start, stop


def _widen(activity: Floats, core: Span, bounds: Span) -> Span:
    """On each side, to where the body first comes to rest, or else to where it moves least."""
    quiet = QUIET * activity[max(0, core[0] - LEAST_MARGIN) : core[1] + LEAST_MARGIN].max()

    def margin(beyond: Floats) -> int:
        if len(beyond) <= 2 * LEAST_MARGIN:
            return len(beyond)
        beyond = maximum_filter1d(beyond, RESTING, mode="nearest")[LEAST_MARGIN:MOST_MARGIN]
        return LEAST_MARGIN + (int((beyond < quiet).argmax()) + 3 if beyond.min() < quiet else int(beyond.argmin()))

    before, after = margin(activity[bounds[0] : core[0]][::-1]), margin(activity[core[1] : bounds[1]])
    return max(bounds[0], core[0] - before), min(bounds[1], core[1] + after)
