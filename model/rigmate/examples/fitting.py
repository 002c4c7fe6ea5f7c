"""Fits one chosen example to the time, count, speed and turn that are asked for."""

from functools import reduce

import numpy as np
from scipy.spatial.distance import cdist

from ..anatomy.body import Body
from ..core.arrays import Floats, length
from ..core.rotations import inverse, scale_angles
from ..models.features import FPS, PATH, PATH_UNITS
from ..models.library.clip import Clip
from ..models.library.editing import (
    apply_bends,
    bends_of,
    find_loop,
    find_widest,
    gesture_bones,
    join,
    leg_bones,
    raise_by,
    resample,
    retime,
    states_of,
    steer,
)
from ..models.library.signals import QUICK, find_bouts
from ..models.library.tracks import Tracks
from ..models.library.traits import Traits

BLEND, BRAKING = 8, 36  # frames
FASTEST_TEMPO, TRIMMED_MARGIN = 1.25, 14  # before an event is made any faster, it loses its ends down to that margin
REACH_SCALES, FULL_STRENGTH = (1.25, 1.5, 1.75), 2.5
PLAIN_STRENGTH = 4.0  # of a nod or a shake of the head; a listener's real one is too slight to read on a character
PLAIN_SIZE, BOLDEST = 0.7, 1.6  # hip heights that an event should move something; and the most that it is enlarged
SETTLED, PHASES = 0.1, 8
CLIMBING_FRAMES = (30, 80)  # of a step with each foot


def fit_cycle(loop: Floats, frames: int, before: Floats | None, phase: float, whole_laps: bool = False) -> Floats:
    """It goes on from the frames `before` it, in step; or else starts at that share of a lap."""
    start = phase * len(loop)
    if before is not None and len(before):
        start = 1 + int(cdist(states_of(before)[-1:], states_of(loop))[0].argmin())
    tempo = len(loop) * max(1, round(frames / len(loop))) / max(frames - 1, 1) if whole_laps else 1.0
    return resample(loop, start + (tempo if 0.6 < tempo < 1.6 else 1.0) * np.arange(frames), loops=True)


def fit_stop(event: Floats, body: Body, before: Floats | None) -> Floats:
    """The last steps of an event that ends at rest, from where they are in step with the frames `before`."""
    speeds = length(Tracks(body, event).rates[:, :2])
    rest = int(np.flatnonzero(speeds >= 0.25 * speeds.max())[-1]) + BLEND
    starts = np.arange(max(0, rest - BRAKING - 12), max(1, rest - BRAKING + 14))
    misfits = cdist(states_of(before)[-1:], states_of(event)[starts])[0] if before is not None else starts
    return event[starts[misfits.argmin()] : rest]


def loop_climb(climb: Floats, body: Body) -> Floats:
    """A lap of it, as on an escalator that runs the other way."""
    steepest = find_widest(climb, body, CLIMBING_FRAMES[1] + BLEND)
    levels = Tracks(body, steepest).levels
    level = raise_by(steepest, body, -np.linspace(levels[0], levels[-1], len(levels)))
    return loop[0] if (loop := find_loop(level, *CLIMBING_FRAMES)) else level


def find_change(event: Floats, body: Body) -> slice:
    """The frames in which its hips and chest go from their first heights to their last."""
    heights = Tracks(body, event).heights
    done, left = (length(heights - heights[end]) > SETTLED * length(heights[-1] - heights[0]) for end in (0, -1))
    return slice(max(0, int(done.argmax()) - BLEND), len(event) - max(0, int(left[::-1].argmax()) - BLEND // 2))


def fit_phase(loop: Floats, body: Body, signal: str, frames: int, offset: float) -> float:
    """The share of a lap from which so many frames show the signal best. `offset` moves the ones that are tried."""
    phases = (offset + np.arange(PHASES)) / PHASES
    return float(max(phases, key=lambda phase: _strength_of(fit_cycle(loop, frames, None, phase), body, signal)))


def fit_count(event: Floats, body: Body, action: Traits, count: int) -> Floats:
    """Bouts are dropped or repeated from peak to peak, where they are most alike. A lone one is repeated whole."""
    peaks = [bout.peak for bout in find_bouts(Tracks(body, event), action.signal) or []]
    if len(peaks) < 2:
        once = trim(event, body, action, 0) if count > 1 else event
        return reduce(lambda done, _: join(done, once, BLEND), range(count - 1), once)
    parts = [event[: peaks[0] + 1]]
    parts += [event[peaks[at] + 1 : peaks[at + 1] + 1] for at in np.arange(count - 1) % (len(peaks) - 1)]
    parts.append(event[peaks[-1] + 1 :])
    return reduce(lambda done, part: join(done, part, BLEND // 2), filter(len, parts))


def measure_repeat(clip: Clip, action: Traits) -> float:
    """The frames that each further count takes in `fit_count`."""
    event = np.concatenate([clip.features.astype(float)] * (1 + (clip.beyond_ends == "loop")))
    peaks = [bout.peak for bout in find_bouts(Tracks(clip.body, event), action.signal) or []]
    return max(1.0, float(np.diff(peaks).mean())) if len(peaks) > 1 else len(trim(event, clip.body, action, 0))


def fit_reach(motion: Floats, body: Body, action: Traits, strength: float) -> Floats:
    """Bends a head or a tail further, until it shows as in the source: a short neck must still reach the grass."""
    if action.bones not in ("head", "tail") or not action.signal:
        return motion
    bones, bends = gesture_bones(body, action.bones), bends_of(motion, body)
    best, reached = motion, _strength_of(motion, body, action.signal)
    wanted = PLAIN_STRENGTH if action.signal in QUICK else min(strength, FULL_STRENGTH)
    for scale in REACH_SCALES:
        if reached >= 0.9 * wanted:
            break
        further = apply_bends(motion, body, scale_angles(bends, scale), bones)
        if (found := _strength_of(further, body, action.signal)) < 1.05 * reached:
            break
        best, reached = further, found
    return best


def fit_size(event: Floats, body: Body) -> Floats:
    """Bends all but the legs further from their first pose, if the event is only a twitch."""
    scale = min(BOLDEST, PLAIN_SIZE / max(Tracks(body, event).excursion, 1e-3))
    if scale <= 1:
        return event
    bends = bends_of(event, body)
    return apply_bends(event, body, scale_angles(bends @ inverse(bends[:1]), scale) @ bends[:1], ~leg_bones(body))


def _strength_of(motion: Floats, body: Body, signal: str) -> float:
    return max((bout.strength for bout in find_bouts(Tracks(body, motion), signal, 0.2) or []), default=0.0)


def prolong(event: Floats, body: Body, action: Traits, frames: int) -> Floats:
    """To about so many frames, if its middle can go round: a wave goes on for as long as the walk does."""
    bouts = find_bouts(Tracks(body, event), action.signal)
    if not bouts or len(event) >= frames:
        return event
    first, last = bouts[0].start + BLEND // 2, bouts[-1].stop - BLEND // 2
    if last - first < 2 * BLEND:
        return event
    gaps = cdist(states := states_of(event[first:last]), states)
    gaps[np.tril_indices(len(gaps), BLEND)] = np.inf
    start, stop = first + np.array(np.unravel_index(gaps.argmin(), gaps.shape))
    laps = [event[start:stop]] * ((frames - len(event)) // (stop - start))
    return reduce(lambda done, part: join(done, part, BLEND // 2), [event[:stop], *laps, event[stop:]])


def fit_length(event: Floats, body: Body, action: Traits, frames: int) -> Floats:
    """To at most so many frames."""
    if len(event) > FASTEST_TEMPO * frames:
        event = trim(event, body, action, round(FASTEST_TEMPO * frames))
    return retime(event, len(event) / frames)[:frames] if len(event) > frames else event


def trim(event: Floats, body: Body, action: Traits, frames: int) -> Floats:
    """Towards so many frames, by dropping the quieter end, as long as the event itself stays whole."""
    tracks = Tracks(body, event)
    if bouts := find_bouts(tracks, action.signal):
        first, last = bouts[0].start - TRIMMED_MARGIN, max(bout.stop for bout in bouts) + TRIMMED_MARGIN
    else:
        first, last = np.flatnonzero(tracks.activity >= 0.3 * tracks.activity.max())[[0, -1]] + [-3, 4]
    start, stop = 0, len(event)
    while stop - start > frames and (start < first or stop > last):
        if stop <= last or (start < first and tracks.activity[start] < tracks.activity[stop - 1]):
            start += 1
        else:
            stop -= 1
    return event[start:stop]


def fit_turn(motion: Floats, body: Body, degrees: float, rates: Floats | None = None) -> Floats:
    """Adds what it lacks of that turn: at those relative rates, or else where it turns already."""
    own = motion[:, 0, PATH[2]] * PATH_UNITS[2]
    rates = np.maximum(own * np.sign(degrees), 0) + 1e-4 if rates is None else rates
    return add_turns(motion, body, (np.radians(degrees) - own[:-1].sum()) * rates / rates[:-1].sum())


def add_turns(motion: Floats, body: Body, turns: Floats) -> Floats:
    """Radians in each frame. A body that is under way bends its path, as far as its length lets it; the rest pivots."""
    forward = float(motion[:, 0, PATH[1]].mean() * PATH_UNITS[1])
    wanted = motion[:, 0, PATH[2]] + turns / PATH_UNITS[2]
    if abs(forward) * FPS > 0.25:
        most = 1 / max(0.8 * np.ptp(body.tips[:, 2]), 0.5)
        motion = steer(motion, body, np.clip(turns / forward, -most, most))
    motion = motion.copy()
    motion[:, 0, PATH[2]] = wanted
    return motion
