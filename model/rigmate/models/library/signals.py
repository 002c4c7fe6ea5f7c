"""Signals that rise while something happens, such as a jump or a nod. They find events in clips, and count them.

Each gives (F,), or (F, 2) for the left and the right, and passes 1 where the thing is plain to see.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from ...anatomy.body import Part
from ...core.arrays import HORIZONTAL, Floats, find_runs, length, unit
from .arm_poses import ARM_POSES, POSED, ArmPose
from .tracks import RAISED, SIDES, MissingPartError, Tracks

RELEASE = 0.55  # a bout lasts until its signal falls below this
CUT_OFF = 3  # frames


@dataclass(frozen=True)
class Bout:
    start: int
    stop: int
    peak: int
    strength: float
    side: int  # 0 if the signal has none, or both sides do it

    def is_whole(self, frames: int) -> bool:
        """Not if it peaks at an end of its clip, which then shows only half of it."""
        return CUT_OFF <= self.peak < frames - CUT_OFF


def find_bouts(tracks: Tracks, signal: str | None, least: float = 1.0) -> list[Bout] | None:
    """None if there is no signal, or this body cannot show it."""
    try:
        values = SIGNALS[signal](tracks).reshape(len(tracks.features), -1) if signal else None
    except MissingPartError:
        return None
    if values is None:
        return None
    bouts = []
    for column, own in enumerate(values.T):
        for start, stop in find_runs(own > RELEASE * least):
            peak = int(start + own[start:stop].argmax())
            is_sided = values.shape[1] == 2 and values[peak, 1 - column] < min(1, 0.8 * own[peak])
            if own[peak] >= least and (is_sided or own[peak] >= values[start:stop].max()):
                bouts.append(Bout(int(start), int(stop), peak, float(own[peak]), SIDES[column] * bool(is_sided)))
    return sorted(bouts, key=lambda bout: bout.peak)


def _swing(values: Floats, frames: float = 10) -> Floats:
    """What is quicker than about so many frames."""
    return gaussian_filter1d(values, 1, axis=0, mode="nearest") - gaussian_filter1d(
        values, frames, axis=0, mode="nearest"
    )


def _span(values: Floats, frames: int) -> Floats:
    return maximum_filter1d(values, frames, axis=0) - minimum_filter1d(values, frames, axis=0)


def _fallen(values: Floats, frames: int) -> Floats:
    """How far, in the last so many frames."""
    return maximum_filter1d(values, frames, mode="nearest", origin=(frames - 1) // 2) - values


def _held(values: Floats, frames: int) -> Floats:
    """Without the peaks that are briefer."""
    return maximum_filter1d(minimum_filter1d(values, frames, axis=0), frames, axis=0)


def _airborne(tracks: Tracks) -> Floats:
    return np.minimum(tracks.clearances.min(axis=1) / 0.09, (tracks.heights.mean(axis=1) - 0.9) / 0.15)


def _rising(tracks: Tracks) -> Floats:
    levels = np.pad(tracks.levels, 15, mode="edge")
    return (levels[30:] - levels[:-30]) / RAISED


def _lowered(tracks: Tracks) -> Floats:
    return (1 - tracks.heights[:, 0]) / 0.25


def _leaning(tracks: Tracks) -> Floats:
    if not tracks.is_upright:
        raise MissingPartError
    now, built = (
        unit(tips[..., tracks.last_of(Part.HEAD), :] - tips[..., 0, :]) for tips in (tracks.tips, tracks.body.tips)
    )
    lean = np.degrees(np.arctan2(now[:, 2], now[:, 1]) - np.arctan2(built[2], built[1]))
    return np.minimum(
        lean / 35, 0.25 / (maximum_filter1d(tracks.clearances.max(axis=1), 61).clip(0.05))
    )  # on both feet


def _inverted(tracks: Tracks) -> Floats:
    return (1 - tracks.axes(0)[1][:, 1]) / 1.2


def _turning(tracks: Tracks) -> Floats:
    return np.degrees(gaussian_filter1d(tracks.rates[:, 2], 8, mode="nearest"))[:, None] * SIDES / 24


def _foot_raised(tracks: Tracks) -> Floats:
    if not tracks.is_upright:
        raise MissingPartError
    ankles = [tracks.last_of(Part.LEG, side) for side in SIDES]
    rises = tracks.tips[:, ankles, 1] - tracks.body.tips[ankles, 1]
    return np.minimum((rises - rises[:, ::-1]) / 0.3, length(tracks.tips[:, ankles] * HORIZONTAL) / 0.5)


def _hand_raised(tracks: Tracks) -> Floats:
    return (tracks.reaches[..., 1] + 0.6) / 0.6


def _waving(tracks: Tracks) -> Floats:
    sway = length(_span(_swing(tracks.reaches, 4), 21))
    return np.minimum(_held((tracks.reaches[..., 1] + 0.6) / 0.5, 9), sway / 0.08)


def _overhead(tracks: Tracks) -> Floats:
    return _held((tracks.reaches[..., 1] + 0.4) / 1.1, 7)


def _other_arm_hangs(tracks: Tracks) -> Floats:
    """Judged over a second and a half, or the signal would be cut short whenever the other arm rose."""
    return -maximum_filter1d(tracks.reaches[:, ::-1, 1], 45, axis=0) / 0.4


def _hand_out(tracks: Tracks) -> Floats:
    """Measured from the guard, which is already half way."""
    out = (length(tracks.reaches * HORIZONTAL) - 0.45) / 0.37
    return np.minimum(out, (tracks.reaches[..., 2] + 0.1) / 0.5)


def _pointing(tracks: Tracks) -> Floats:
    is_level, is_straight = (0.75 - np.abs(tracks.reaches[..., 1])) / 0.4, (length(tracks.reaches) - 0.6) / 0.27
    return np.minimum(
        _held(np.minimum.reduce([tracks.reaches[..., 2] / 0.6, is_level, is_straight]), 13), _other_arm_hangs(tracks)
    )


def _hand_at_head(tracks: Tracks) -> Floats:
    head = tracks.last_of(Part.HEAD)
    middle = (tracks.tips[:, head] + tracks.tips[:, tracks.body.parents[head]]) / 2
    size = length(tracks.body.vectors[head]) / 2
    gaps = (length(tracks.wrists - middle[:, None]) - size) / tracks.arm_length
    return _held((0.95 - gaps) / 0.6, 7)


def _hands_together(tracks: Tracks) -> Floats:
    """They must have just closed: hands that rest together, and then part, do not clap."""
    gap = length(tracks.wrists[:, 0] - tracks.wrists[:, 1]) / tracks.arm_length
    return np.minimum.reduce([(0.9 - gap) / 0.4, -_swing(gap, 4) / 0.02, _fallen(gap, 7) / 0.02])


def _in_pose(pose: ArmPose, tracks: Tracks) -> Floats:
    return _held(pose.measure(tracks), POSED)


def _nodding(tracks: Tracks) -> Floats:
    """The head must have just dropped: one that rests, and then lifts, does not nod."""
    yaw, pitch = _swing(tracks.gaze).T
    nods = -pitch / 3.5 * np.minimum(1, _span(pitch, 31) / (_span(yaw, 31) + 1e-6))
    return np.minimum(nods, _fallen(tracks.gaze[:, 1], 15) / 3.5)


def _head_shaking(tracks: Tracks) -> Floats:
    yaw, pitch = _swing(tracks.gaze).T
    return yaw / 4.5 * np.minimum(1, _span(yaw, 31) / (_span(pitch, 31) + 1e-6))


def _head_turned(tracks: Tracks) -> Floats:
    return tracks.gaze[:, :1] * SIDES / 25


def _head_tilted(degrees: float, tracks: Tracks) -> Floats:
    """Most where it faces ahead."""
    yaw, pitch = tracks.gaze.T
    return _held(pitch / degrees * np.cos(np.radians(yaw)), POSED)


def _looking_about(tracks: Tracks) -> Floats:
    """Widely, and to both sides."""
    left, right = maximum_filter1d(tracks.gaze[:, :1] * SIDES, 121, axis=0).T
    return np.minimum((left + right) / 55, np.minimum(left, right) / 15)


def _limping(tracks: Tracks) -> Floats:
    """The same in every frame: how unlike the hind legs are in how long they bear weight, and how far they lift."""
    lifts = tracks.clearances[:, :2] - tracks.clearances[:, :2].min(axis=0)
    ahead = tracks.tips[:, tracks.body.ankles[:2], 2]
    stances, heights = (np.gradient(ahead, axis=0) < 0).mean(axis=0), lifts.std(axis=0) + 0.005
    return np.full(len(lifts), (2 * np.ptp(stances) + np.ptp(heights) / heights.sum()) / 0.25)


def _trotting(tracks: Tracks) -> Floats:
    """The same in every frame: how well diagonal legs swing together, and the two hind legs by turns."""
    if len(tracks.body.legs) != 4:
        raise MissingPartError
    ahead = tracks.tips[:, tracks.body.ankles, 2]
    hind_left, hind_right, fore_left, fore_right = unit((ahead - ahead.mean(axis=0)).T)
    return np.full(len(ahead), min(hind_left @ fore_right, hind_right @ fore_left, -hind_left @ hind_right) / 0.6)


def _head_lowered(tracks: Tracks) -> Floats:
    head = tracks.last_of(Part.HEAD)
    return (1 - tracks.tips[:, head, 1] / max(tracks.body.tips[head, 1], 0.1)) / 0.45


def _rearing(tracks: Tracks) -> Floats:
    if len(tracks.body.legs) < 4:
        raise MissingPartError
    return (tracks.clearances[:, -2:].min(axis=1) - tracks.clearances[:, :2].min(axis=1)) / 0.35


def _wings_beating(tracks: Tracks) -> Floats:
    tips = [(tracks.body.bones_of(Part.HAND, side) or (tracks.last_of(Part.ARM, side),))[-1] for side in SIDES]
    return _swing(tracks.tips[:, tips, 1].mean(axis=1) - tracks.tips[:, tracks.chest, 1], 15) / tracks.arm_length / 0.2


def _tail(tracks: Tracks) -> Floats:
    """(F, 3): its tip's swing, in tail lengths."""
    tip, bones = tracks.last_of(Part.TAIL), list(tracks.body.bones_of(Part.TAIL))
    swing = tracks.tips[:, tip] - tracks.tips[:, 0]
    return (swing - swing.mean(axis=0)) / (length(tracks.body.vectors[bones]).sum() + 1e-6)


def _tail_beating(tracks: Tracks) -> Floats:
    sideways, up, _ = _tail(tracks).T
    return up / max(0.02, 2 * sideways.std())


SIGNALS: dict[str, Callable[[Tracks], Floats]] = {
    "airborne": _airborne,
    "rising": _rising,
    "descending": lambda tracks: -_rising(tracks),
    "lowered": _lowered,
    "leaning": _leaning,
    "inverted": _inverted,
    "turning": _turning,
    "foot raised": _foot_raised,
    "hand raised": _hand_raised,
    "both hands raised": lambda tracks: _hand_raised(tracks).min(axis=1),
    "one hand overhead": lambda tracks: np.minimum(_overhead(tracks), _other_arm_hangs(tracks)),
    "both hands overhead": lambda tracks: _overhead(tracks).min(axis=1),
    "waving": _waving,
    "hand out": _hand_out,
    "pointing": _pointing,
    "hand at head": _hand_at_head,
    "hands together": _hands_together,
    "nodding": _nodding,
    "head shaking": _head_shaking,
    "head turned": _head_turned,
    "head up": partial(_head_tilted, 25),
    "head down": partial(_head_tilted, -30),
    "looking about": _looking_about,
    "limping": _limping,
    "trotting": _trotting,
    "head lowered": _head_lowered,
    "rearing": _rearing,
    "wings beating": _wings_beating,
    "tail swinging": lambda tracks: _swing(_tail(tracks)[:, 0], 8) / 0.08,
    "tail beating": _tail_beating,
    **{name: partial(_in_pose, pose) for name, pose in ARM_POSES.items()},
}
SIDED = {
    "foot raised",
    "hand raised",
    "one hand overhead",
    "waving",
    "hand out",
    "pointing",
    "hand at head",
    "head turned",
    *(name for name, pose in ARM_POSES.items() if not pose.has_both),
}
STANCES = {"hands on hips", "arms folded", "hands joined", "head up", "head down"}  # poses that are not let go
FOUND_POSES = {*STANCES, *ARM_POSES}  # they were struck in passing, in captures of other actions
# They can be held. A look at a watch is over at once.
POSES = {"one hand overhead", "both hands overhead", "pointing", *FOUND_POSES} - {"wrist in view"}
BLOWS = {"hand out", "foot raised"}
STRIKING = {"hand out": Part.ARM, "pointing": Part.ARM, "foot raised": Part.LEG}  # the limb that is aimed
QUICK = {"nodding", "head shaking", "hands together"}  # several bouts make one gesture
SWINGS = {*QUICK, "tail swinging", "tail beating", "wings beating"}  # every move to and fro is a bout
