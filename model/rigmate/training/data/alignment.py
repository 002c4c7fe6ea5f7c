"""Aligns the clips of one action, so that it happens at the same time and on the same side in all of them.

Windows are aligned on the event, such as a punch's strike. Cut anywhere and mirrored at random, they would average to
a still pose, and a small network learns that mean first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...anatomy.body import Body, Part
from ...core.arrays import Floats, Ints, length, unit
from ...models import features
from .catalogue import Action, side_of
from .clips import Clip

FRAMES = np.arange(0, 54, 2)  # of a window, at which clips are compared
EMPHASIS = np.interp(FRAMES, [0, 8, 30, 54], [0.5, 1, 1, 0.3])
LEAD_IN = 18  # frames for which a clip's first pose may be held
WIND_UP = 6  # frames shown before an event gets going
TURN_SCALE = 0.5
AS_GOOD = 0.85  # share of the best match, which another moment of the clip must reach
LEAST_LIKENESS = 0.12
LIMBS = [(part, side, rank) for side in (1, -1) for part, rank in ((Part.ARM, 0), (Part.LEG, 0), (Part.LEG, 1))]
LEG_SCALE = 0.5  # legs are measured in smaller units than arms


@dataclass(frozen=True)
class AlignedStart:
    """Where to start a window of a clip, so that it is aligned with the others."""

    start: int  # the frame of the clip, which may lie before its first
    is_mirrored: bool


@dataclass(frozen=True)
class Alignment:
    aligned_starts: list[AlignedStart]
    likeness: float  # to the action's most typical clip, up to 1
    vigour: float  # how far it swings the way that one does


def needs_alignment(action: Action) -> bool:
    """A gait or an idle is much the same at any time."""
    return action.kind == "event" or not (action.travel or action.free or "idle" in action.name)


def align_clips(clips: Sequence[Clip], weights: Sequence[float], action: Action) -> list[Alignment]:
    """The clip whose liveliest stretch the others can best match sets the time; the busier side is the right."""
    mirrors = [False] if side_of(action.name) else [False, True]
    starts = [_starts(clip) for clip in clips]
    windows = [
        np.stack([_windows(clip, each, is_mirrored, action) for is_mirrored in mirrors])
        for clip, each in zip(clips, starts, strict=True)
    ]
    swings = [_swings(each) for each in windows]
    leads = np.stack(
        [
            max(swing[:, _find_liveliest(window[0], each, action)], key=_rightness).ravel()
            for window, swing, each in zip(windows, swings, starts, strict=True)
        ]
    )
    # Between the cosine and the plain product, so that a twitch of the right shape does not beat the real thing.
    flat = [swing.reshape(*swing.shape[:2], -1) for swing in swings]
    matches = [each @ unit(leads).T / np.sqrt(length(each) + 1e-6)[..., None] for each in flat]
    lead = int((np.asarray(weights) @ [each.max(axis=(0, 1)) for each in matches] * length(leads) ** 0.25).argmax())
    return [
        _align_clip(match[..., lead], swing, leads[lead], each)
        for match, swing, each in zip(matches, flat, starts, strict=True)
    ]


def _starts(clip: Clip) -> Ints:
    spare = len(clip.features) - FRAMES[-1]
    if clip.beyond_ends == "hold":
        return np.arange(-LEAD_IN, max(spare + LEAD_IN, 1))
    return np.arange(len(clip.features) if clip.beyond_ends == "loop" else max(spare, 1))


def _windows(clip: Clip, starts: Ints, is_mirrored: bool, action: Action) -> Floats:
    """(starts, frames, values)."""
    poses, body = clip.features.astype(np.float32), clip.body
    outline = _summarise_poses(features.mirror(poses), body.mirror()) if is_mirrored else _summarise_poses(poses, body)
    times = starts[:, None] + FRAMES
    windows = outline[times % len(outline) if clip.beyond_ends == "loop" else times.clip(0, len(outline) - 1)]
    if "turn" in action.name:  # then the heading itself counts, and not just its rate
        windows[..., -1] = windows[..., -1].cumsum(axis=1) * TURN_SCALE
    return windows


def _summarise_poses(poses: Floats, body: Body) -> Floats:
    """(F, values), alike for any body: the ends of its left limbs, of its right ones, its head and its hips."""

    def end_of(part: Part, side: int = 0, rank: int = 0) -> Floats:
        bones = body.bones_of(part, side, rank)
        return poses[:, bones[-1]] * (LEG_SCALE if part == Part.LEG else 1) if bones else 0 * poses[:, 0]

    ends = [end_of(*limb)[:, features.POSITION] for limb in LIMBS]
    return np.hstack([*ends, 0.5 * end_of(Part.HEAD)[:, : features.CONTACT], 0.5 * poses[:, 0]]).astype(np.float32)


def _swings(windows: Floats) -> Floats:
    return (windows - windows.mean(axis=-2, keepdims=True)) * EMPHASIS[:, None].astype(np.float32)


def _find_liveliest(windows: Floats, starts: Ints, action: Action) -> int:
    """An event sets out from about the clip's first pose: to bow is to go down, not to come up."""
    away = ((windows - windows[:, :1]) ** 2).sum(axis=-1) @ EMPHASIS / EMPHASIS.sum()
    if action.kind != "event":
        return int(np.where(starts >= 0, away, -np.inf).argmax())
    away -= 2 * ((windows[:, 0] - windows[0, 0]) ** 2).sum(axis=-1)
    return max(0, int(np.where(starts >= 0, away, -np.inf).argmax()) - WIND_UP)


def _rightness(swing: Floats) -> float:
    left, right = (swing[:, : 3 * len(LIMBS)] ** 2).reshape(len(swing), 2, -1).sum(axis=(0, 2))
    return float(right - left)


def _align_clip(matches: Floats, swings: Floats, lead: Floats, starts: Ints) -> Alignment:
    """From the matches (mirrors, starts) of one clip's windows."""
    around = np.pad(matches, [(0, 0), (1, 1)], constant_values=-np.inf)
    best = matches.max()
    is_peak = (matches >= around[:, :-2]) & (matches >= around[:, 2:]) & (matches >= min(best, AS_GOOD * best))
    aligned_starts = [AlignedStart(int(starts[number]), bool(mirror)) for mirror, number in np.argwhere(is_peak)]
    cosine = float((unit(swings[is_peak]) @ unit(lead)).max())
    vigour = max(0.0, float((swings[is_peak] @ unit(lead)).max()))
    return Alignment(aligned_starts, max(LEAST_LIKENESS, cosine * abs(cosine)), vigour)
