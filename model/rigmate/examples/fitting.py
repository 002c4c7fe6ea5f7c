"""Fits one chosen example to the time, count, speed and turn that are asked for."""

from functools import reduce
from itertools import cycle, islice, pairwise

import numpy as np
from scipy.spatial.distance import cdist

from ..anatomy.body import Body
from ..core.arrays import Floats, length, smoothstep
from ..core.rotations import inverse, scale_angles
from ..models.features import FPS, PATH, PATH_UNITS
from ..models.library.arm_poses import POSED
from ..models.library.clip import Clip
from ..models.library.editing import (
    apply_bends,
    bends_of,
    find_loop,
    find_widest,
    gesture_bones,
    graft,
    join,
    leg_bones,
    raise_by,
    resample,
    settle,
    states_of,
    steer,
)
from ..models.library.signals import FOUND_POSES, QUICK, SIGNALS, SWINGS, find_bouts
from ..models.library.tracks import Tracks
from ..models.library.traits import Traits
from .hurrying import FASTEST_TEMPO, hurry

BLEND, BRAKING = 8, 36  # frames
TRIMMED_MARGIN = 14  # frames that an event keeps at its ends, when it is trimmed so as not to be hurried
REACH_SCALES, FULL_STRENGTH = (1.25, 1.5, 1.75), 2.5
PLAIN_STRENGTH = 4.0  # of a nod or a shake of the head; a listener's real one is too slight to read on a character
PLAIN_GAZE = 2.0  # the strength of a look upward; performers make up some of it by leaning back, which is not taken
PLAIN_SIZE, BOLDEST = 0.7, 1.6  # hip heights that an event should move something; and the most that it is enlarged
SETTLED, PHASES = 0.1, 8
STRAY = 0.6  # the strength of a faint bout, and its share of that of the strongest
LONGEST_SWING = 14  # frames
HELD, RELEASING = 22, 12  # frames for which a repeated pose is held, and in which it is let go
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


def fit_count(event: Floats, body: Body, action: Traits, count: int, loops: bool = False) -> Floats:
    """Bouts are dropped or repeated from peak to peak, where they are most alike. A lone one is repeated whole."""
    laps = np.concatenate([event] * 3) if loops else event
    peaks, strays = _list_peaks(Tracks(body, laps), action.signal)
    if loops and (inner := [peak for peak in peaks if len(event) <= peak < 2 * len(event)]):
        inner += [peak for peak in peaks if peak > inner[-1]][:1]  # so that the lap closes
        event, peaks, strays = laps, inner, [*strays, *(peak for peak in peaks if peak not in inner)]
    elif loops:
        peaks = []
    pairs = [(a, b) for a, b in pairwise(peaks) if not any(a < stray < b for stray in strays)]
    if not pairs and peaks and action.bones and action.signal in SWINGS:
        return _swing_again(event, body, action.signal, peaks[0], count)
    if not pairs:
        event = event[_find_clear_span(peaks[:1], [*strays, *peaks[1:]])] if peaks else event
        once = _release(trim(event, body, action, 0), body, action) if count > 1 else event
        return reduce(lambda done, _: join(done, once, BLEND), range(count - 1), once)
    span = _find_clear_span(peaks, strays)
    parts = [event[span.start : peaks[0] + 1], *(event[a + 1 : b + 1] for a, b in islice(cycle(pairs), count - 1))]
    parts.append(event[peaks[-1] + 1 : span.stop])
    return reduce(lambda done, part: join(done, part, BLEND // 2), filter(len, parts))


def _list_peaks(tracks: Tracks, signal: str | None) -> tuple[list[int], list[int]]:
    """Of the plain bouts, and of the strays. Faint or cut off, a stray may or may not be seen as one more."""
    bouts = find_bouts(tracks, signal) or []
    plain = [bout for bout in bouts if bout.is_whole(len(tracks.features))] or bouts
    if signal not in SWINGS:  # a lesser peak is part of the action, as the crouch before a jump is
        return [bout.peak for bout in plain], [bout.peak for bout in bouts if bout not in plain]
    strongest = max((bout.strength for bout in plain), default=0)
    plain = [bout for bout in plain if bout.strength >= STRAY * strongest]
    others = [bout.peak for bout in (*bouts, *(find_bouts(tracks, signal, STRAY) or []))]
    strays = [peak for peak in others if not any(bout.start <= peak < bout.stop for bout in plain)]
    return [bout.peak for bout in plain], strays


def _find_clear_span(peaks: list[int], strays: list[int]) -> slice:
    """From half way to the stray before the first peak, until half way to that after the last."""
    start = max(((stray + peaks[0] + 1) // 2 for stray in strays if stray < peaks[0]), default=0)
    return slice(start, min(((stray + peaks[-1]) // 2 + 1 for stray in strays if stray > peaks[-1]), default=None))


def _swing_again(event: Floats, body: Body, signal: str, peak: int, count: int) -> Floats:
    """The way to a lone peak and back, so many times. What follows the peak may not return to where it began."""
    values = SIGNALS[signal](Tracks(body, event))[max(0, peak - LONGEST_SWING) : peak + 1][::-1]
    span = int(values.argmin())
    # A nod goes down from the level. A head that was lifted for it would drop once more at the end.
    depth = int(values.clip(0).argmin()) if signal == "nodding" else span
    turns = np.linspace(0, 2 * np.pi * count, 2 * max(span, BLEND // 2) * count + 1)
    return resample(event, peak - depth * (1 + np.cos(turns)) / 2)


def _release(gesture: Floats, body: Body, action: Traits) -> Floats:
    """A pose that is held all through, such as a pointing arm, is taken up and let go, or its repeats would be one."""
    bouts = find_bouts(Tracks(body, gesture), action.signal)
    if not (action.bones and bouts) or bouts[0].start > 0 or bouts[-1].stop < len(gesture):
        return gesture
    held = settle(gesture[:HELD], None, RELEASING, min(len(gesture), HELD) + 2 * RELEASING)
    frames = np.arange(len(held))
    shares = smoothstep(1 - np.minimum(frames, frames[::-1]) / RELEASING)[:, None] * gesture_bones(body, action.bones)
    return graft(held, np.zeros_like(held), body, shares)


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
    wanted = max(wanted, PLAIN_GAZE * (action.signal == "head up"))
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


def hold_peak(event: Floats, body: Body, action: Traits, frames: int) -> Floats:
    """So many frames, in which the pose is taken at once and kept: hands that are up stay up for the whole walk."""
    bout = max(find_bouts(Tracks(body, event), action.signal) or (), key=lambda each: each.strength, default=None)
    if bout and action.signal in FOUND_POSES:  # the capture may come to it from anywhere
        return resample(event, np.linspace(bout.peak, min(bout.peak + POSED // 2, len(event) - 1), frames))
    first, peak = (max(bout.start - BLEND, 0), bout.peak) if bout else (0, len(event) // 2)
    return resample(event, first + (peak - first) * np.tanh(np.arange(frames) / max(peak - first, 1)))


def fit_length(event: Floats, body: Body, action: Traits, frames: int) -> Floats:
    """To at most so many frames."""
    if len(event) > FASTEST_TEMPO * frames:
        event = trim(event, body, action, round(FASTEST_TEMPO * frames))
    return hurry(event, body, frames) if len(event) > frames else event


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


def follow_turns(motion: Floats, body: Body, turns: Floats) -> Floats:
    """A path's radians in each frame take the place of its own steady turn. Its sway stays."""
    return add_turns(motion, body, turns - motion[:, 0, PATH[2]].mean() * PATH_UNITS[2])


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
