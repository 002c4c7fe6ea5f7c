"""Tells standing from crouching, sitting and lying."""

from enum import IntEnum

import numpy as np

from ...core.arrays import Bools, Ints
from .tracks import Tracks


class Posture(IntEnum):
    STANDING = 0
    CROUCHED = 1  # also kneeling, and a person on all fours
    SEATED = 2  # a person on a chair, or an animal on its haunches
    ON_THE_GROUND = 3  # a person who sits on it
    LYING = 4


NAMED = {posture.name.lower().replace("_", " "): {posture} for posture in Posture} | {
    "up": {Posture.STANDING, Posture.CROUCHED, Posture.SEATED},
    "low": {Posture.CROUCHED, Posture.SEATED, Posture.ON_THE_GROUND},
    "down": {Posture.ON_THE_GROUND, Posture.LYING},
}
FEET_AHEAD = 0.25  # of the hips, on a chair; in a squat they are under the body


def find_postures(tracks: Tracks) -> Ints:
    """(F,). A body without legs always counts as standing."""
    (hips, chest), body = tracks.heights.T, tracks.body
    if not body.legs:
        return np.full(len(hips), Posture.STANDING)
    is_toppled = (tracks.axes(0)[1][:, 1] < 0.45) & (tracks.clearances.min(axis=1) < 1) & (chest < 0.8)
    if not tracks.is_upright:
        is_lying = (np.maximum(hips, chest) < 0.62) | (is_toppled & (np.abs(tracks.axes(0)[0][:, 1]) > 0.7))
        cases = {
            Posture.LYING: is_lying | (tracks.axes(0)[1][:, 1] < -0.3),
            Posture.SEATED: (hips < 0.72) & (chest > hips + 0.2),
        }
    else:
        feet_ahead = tracks.tips[:, body.ankles, 2].mean(axis=1)
        cases = {
            Posture.LYING: (hips < 0.45) & (chest < 0.36)
            | (hips < 0.7) & (chest < 0.28)
            | is_toppled & (chest < hips) & (hips < 0.5),
            Posture.ON_THE_GROUND: (hips < 0.27) | (hips < 0.42) & (feet_ahead > 0.65),
            Posture.SEATED: (hips < 0.78) & (feet_ahead > FEET_AHEAD) & (chest > 0.55),
            Posture.CROUCHED: hips < 0.71,
        }
    return np.select(list(cases.values()), list(cases), Posture.STANDING)


def is_posture(postures: Ints | int, name: str | None) -> Bools:
    """Any will do for no name."""
    return np.isin(postures, list(NAMED[name] if name else Posture))
