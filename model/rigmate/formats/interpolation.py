"""Values between keyframes."""

import numpy as np

from ..core.arrays import Floats, Ints, length, unit
from ..core.errors import FileError

MAX_CLIP_SECONDS = 3600
MAX_JOINT_POSES = 10_000_000  # frames times joints; a few gigabytes while they are computed


def frame_times(seconds: float, fps: float, joint_count: int) -> Floats:
    """The `round(seconds * fps) + 1` instants to sample a clip at. The last is its end, or a cycle would break."""
    if not (seconds <= MAX_CLIP_SECONDS and seconds * fps * joint_count <= MAX_JOINT_POSES):
        raise FileError(f"the clip lasts {seconds:g} s, which is too long to load")
    return np.linspace(0, seconds, round(seconds * fps) + 1)


def bracket(key_times: Floats, times: Floats) -> tuple[Ints, Ints, Floats]:
    """For each time: the key before, the key after and the share of the way between them. The ends are held."""
    slack = 1e-6 * np.maximum(times, 1)  # files round their times, and a step must not come a frame late
    before = np.maximum(np.searchsorted(key_times, times + slack, side="right") - 1, 0)
    after = np.minimum(before + 1, len(key_times) - 1)
    span = key_times[after] - key_times[before]
    return before, after, np.clip((times - key_times[before]) / np.where(span > 0, span, np.inf), 0, 1)


def lerp(start: Floats, end: Floats, share: Floats) -> Floats:
    return start + (end - start) * share


def slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """Between quaternions (..., 4), the short way round; `share` is (..., 1)."""
    start, end = unit(start), unit(end)
    end = np.where((start * end).sum(-1, keepdims=True) < 0, -end, end)
    angle = 2 * np.arctan2(length(start - end), length(start + end))[..., None]
    angle = np.maximum(angle, 1e-9)
    return unit(np.sin((1 - share) * angle) * start + np.sin(share * angle) * end)
