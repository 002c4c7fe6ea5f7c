"""Plays an event in less time. Its pauses and slow parts give way first, so a blow or a fall keeps its pace."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.optimize import brentq

from ..anatomy.body import Body
from ..core.arrays import Floats, accumulate_steps
from ..models.library.editing import resample, retime
from ..models.library.tracks import Tracks

FASTEST_TEMPO = 1.25  # up to which the whole is played evenly faster, and nobody notices
BRISK = 0.8  # the activity, in hip heights a second, of what gives way last
STILLEST = 0.15  # the share of its time that a pause needs
SWING_FRAMES = 7  # the turn of a swing or the top of a jump is brief, and no pause


def hurry(event: Floats, body: Body, frames: int) -> Floats:
    if len(event) <= FASTEST_TEMPO * frames or frames <= 2:
        return retime(event, len(event) / frames)[:frames]
    needs = measure_needs(event, body)

    def durations(scale: float) -> Floats:
        return np.minimum(scale * needs, 1 / FASTEST_TEMPO)

    scale = brentq(lambda scale: durations(scale).sum() - (frames - 1), 0, 1 / STILLEST)
    return resample(event, np.interp(np.arange(frames), accumulate_steps(durations(scale)), np.arange(len(event))))


def measure_needs(event: Floats, body: Body) -> Floats:
    """(F - 1,): the share of its own time that each step from frame to frame needs, to look no faster than the rest."""
    activity = gaussian_filter1d(maximum_filter1d(Tracks(body, event).activity, SWING_FRAMES), SWING_FRAMES / 2)
    return np.clip(activity[:-1] / BRISK, STILLEST**2, 1) ** 0.5
