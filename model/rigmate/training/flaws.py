"""Scores how poor an example a clip would be. About 1 is a clip that is only just worth using."""

import numpy as np

from ..anatomy.body import Part, Plan
from ..core.arrays import UP, Floats, length
from ..models import features
from ..models.features import FPS, POSITION
from ..models.library.library import Entry
from ..models.library.measures import Measures
from ..models.library.postures import Posture
from ..models.library.signals import QUICK
from ..models.library.tracks import Tracks
from ..models.library.traits import Traits
from .data.body_groups import quality_of

SKATING, ODDNESS, WEAKNESS, UNREST, ROLLING, POOR_RIG = 2.0, 0.5, 0.9, 1.5, 2.5, 0.4
DRAWN_ODDNESS = 0.3  # times the usual
LOW_SEAT, CHAIR = 15.0, 0.6  # for each hip height by which seated hips are lower than that
TURNING = 0.01  # for each degree
CLEAR = 2.5  # a signal's strength beyond which more is no better
HASTE, FASTEST = 0.3, 5.0  # for each hip height a second beyond that, which is a cartoon's run


def measure_own_flaws(entry: Entry, action: Traits) -> float:
    clip, found, tracks = entry.clip, entry.measures, _tracks_of(entry)
    flaw = HASTE * max(0.0, found.speed - FASTEST)
    if clip.body.legs and not clip.is_free:
        flaw += SKATING * _measure_skating(tracks) + POOR_RIG * (len(clip.body.legs[0].foot) < 2)
    if found.count:
        flaw += WEAKNESS * (np.log(CLEAR / min(found.strength, CLEAR)) + (action.signal in QUICK and found.count < 2))
    if action.kind == "event" and not action.travel and action.end != "down":
        flaw += UNREST * _measure_unrest(tracks, found) * (not is_a_drawn_strike(entry, action))
    if action.isolated:  # it is laid on an upright body, so one that was made leaning would point elsewhere
        flaw += UNREST * float(np.percentile(length(tracks.axes(tracks.chest)[1] - UP), 60))
        flaw += found.activity * (action.kind == "event")
    elif action.kind == "event" and action.signal not in ("turning", "airborne", "inverted"):
        flaw += min(1.5, TURNING * abs(found.turn))
    if action.is_transition and action.end != "down" and clip.body.plan != Plan.HUMANOID:
        flaw += ROLLING * (1 - tracks.axes(0)[1][:, 1].min())  # flat on its side, it looks dead
    if action.is_transition and tracks.is_upright:  # a seat much lower than a chair looks like a squat
        seats = tracks.heights[[0, -1], 0][np.equal([found.start, found.end], Posture.SEATED)]
        flaw += LOW_SEAT * np.maximum(CHAIR - seats, 0).sum()
    return float(flaw)


def compare_flaws(entries: list[Entry], action: Traits) -> Floats:
    """Of clips of one action, on top of their own: an odd style, or little going on. The best keeps only its rig's."""
    styles = np.array(list(map(_describe_style, entries)))
    is_drawn = is_a_drawn_strike(entries[0], action)
    oddness = ODDNESS * (DRAWN_ODDNESS if is_drawn else 1)
    flaws = oddness * np.minimum(length(styles - np.median(styles, axis=0)), 3) + [entry.flaw for entry in entries]
    if not (action.signal or action.travel or action.start):  # then only liveliness tells the action from the waiting
        sizes = [_measure_size(entry) if is_drawn else entry.measures.activity for entry in entries]
        liveliness = np.log(np.add(sizes, 0.02)) * (1 + is_drawn / 2)  # a twitch is quick, but it is no blow
        flaws += WEAKNESS * np.maximum(np.percentile(liveliness, 75) - liveliness, 0)
    qualities = np.array([quality_of(entry.clip) * entry.clip.weight for entry in entries])
    return flaws - flaws.min() - POOR_RIG * np.log(np.minimum(qualities, 1))


def is_a_drawn_strike(entry: Entry, action: Traits) -> bool:
    """An artist's attack or reaction is whole though it starts on bent knees, and the boldest is not the worst."""
    is_strike = action.kind == "event" and action.signal in (None, "hand out")
    return is_strike and not (entry.clip.captured or action.is_transition or action.travel)


def _tracks_of(entry: Entry) -> Tracks:
    return Tracks(entry.clip.body, entry.clip.features.astype(float))


def _measure_size(entry: Entry) -> float:
    """Of a movement, against the body's. Most bones count, or a dinosaur's tail would outdo any lunge."""
    tips = _tracks_of(entry).tips
    return float(np.median(length(tips - tips[0]).max(axis=0)) / np.ptp(entry.clip.body.tips, axis=0).max())


def _measure_unrest(tracks: Tracks, measures: Measures) -> float:
    """How far from being at rest an event is at its two ends: still moving, or with its knees still bent."""
    moving = tracks.activity[[1, -2]].sum() / (tracks.activity.max() + 0.1)
    is_standing = np.equal([measures.start, measures.end], Posture.STANDING)
    return float(moving + 6 * (np.maximum(0.96 - tracks.heights[[0, -1], 0], 0) * is_standing).sum())


def _measure_skating(tracks: Tracks) -> float:
    """The speed of the slowest foot while any is down, as a share of the body's own or of a stroll's."""
    soles = features.Trajectory.of(tracks.features).to_world(features.decode_poses(tracks.body, tracks.features)).tips
    slides = length(np.diff(soles[:, tracks.body.soles], axis=0)).min(axis=1) * FPS
    is_down = tracks.clearances.min(axis=1)[1:] < 0.03
    return float(slides[is_down].mean() / max(1, length(tracks.rates[:, :2]).mean())) if is_down.any() else 0.0


def _describe_style(entry: Entry) -> Floats:
    """How the hips, the trunk and the head are held, and how fast and lively it is."""
    tracks = _tracks_of(entry)
    trunk = [0, tracks.chest, next((c.bones[-1] for c in entry.clip.body.chains if c.part == Part.HEAD), 0)]
    leans = np.concatenate([3 * tracks.axes(bone)[1].mean(axis=0)[[0, 2]] for bone in trunk])
    arms = np.abs(tracks.features[..., POSITION].mean(axis=0)).mean()
    pace = np.log([entry.measures.speed + 0.5, entry.measures.activity + 0.3])
    return np.array([*leans, 6 * tracks.heights[:, 0].mean(), arms, *2 * pace])
