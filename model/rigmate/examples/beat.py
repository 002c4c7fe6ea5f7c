"""Finds the beat of a gait in the bones that an edit keeps."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.body import Body, Part
from ..core.arrays import Bools, Floats, Ints, accumulate_steps
from ..models.features import FPS
from ..models.library.tracks import SIDES, Tracks

OCTAVE = 16
RATES = 0.33 / FPS * 2 ** (np.arange(4 * OCTAVE + 1) / OCTAVE)  # cycles a frame; the last octave only as a harmonic
WINDOW, HOP = 24.0, 8  # frames: the spread of the window in which a sine is fitted, and from one window to the next
SPEED_AT_ONE_HERTZ = 1.4  # hip heights a second. Stride and cadence both grow as the root of the speed
CADENCE_SPREAD = 1.0  # of the logarithm of a gait's cadence, about the one that suits its speed
ONE_BOB = 0.7  # a body bobs twice in a cycle, except in a gallop or a hop
CLEAR = 0.5  # the share of the best cue that the beat must explain
STRIDE, ARM_SWING, HANGING = 0.1, 0.1, -0.4  # standard deviations, in hip heights and arm lengths; a wrist's height


@dataclass(frozen=True)
class Cue:
    """A measure that goes to and fro with the steps."""

    values: Floats
    noise: float  # a swing so small says little
    weight: float
    is_height: bool = False

    @property
    def normalised(self) -> Floats:
        return (self.values - self.values.mean()) / np.hypot(self.values.std(), self.noise)


def list_cues(body: Body, clip: Floats, kept: Bools, by_its_legs: bool = False) -> list[Cue]:
    """`by_its_legs` gives a person the arms and chest of a plain walk, which a limp or a march may lack."""
    tracks = Tracks(body, clip)
    ahead, is_plain = tracks.tips[:, body.ankles, 2], by_its_legs and tracks.is_upright
    cues = [Cue(ahead[:, leg], 0.05, 3) for leg, bone in enumerate(body.ankles) if kept[bone]]
    for column in _list_kept_arms(tracks, kept):
        other_leg = body.ankles.index(tracks.last_of(Part.LEG, -SIDES[column]))
        cues.append(Cue(ahead[:, other_leg] if is_plain else tracks.reaches[:, column, 2], 0.08, 2))
    if tracks.is_upright and kept[tracks.chest]:
        left, right = (tracks.tips[:, tracks.last_of(Part.LEG, side), 2] for side in SIDES)
        cues.append(Cue(right - left if is_plain else tracks.axes(tracks.chest)[0][:, 2], 0.03, 1))
    ends = [bone for part in (Part.SPINE, Part.HEAD, Part.TAIL) for bone in body.bones_of(part)[-1:] if kept[bone]]
    cues += [Cue(tracks.tips[:, bone, 0], 0.01, 0.2) for bone in ends]
    return [*cues, Cue(tracks.axes(0)[0][:, 1], 0.015, 0.3), Cue(tracks.tips[:, 0, 1], 0.003, 0.4, is_height=True)]


def find_beat(cues: list[Cue], speed: float | None) -> Floats | None:
    """(F,): the cycles that have passed at each frame, from an arbitrary start. None if there is no clear beat."""
    frames = len(cues[0].values)
    centres = np.unique([*range(0, frames, HOP), frames - 1])
    shares, angles = _fit_sines(cues, centres)
    is_height, weights = np.array([(cue.is_height, cue.weight) for cue in cues]).T
    once, twice = shares[:-OCTAVE] * np.where(is_height, ONE_BOB, 1), shares[OCTAVE:] * is_height
    usual = np.sqrt((speed or SPEED_AT_ONE_HERTZ) / SPEED_AT_ONE_HERTZ) / FPS
    prior = np.exp(-0.5 * (np.log(RATES[:-OCTAVE] / usual) / CADENCE_SPREAD) ** 2)
    best, windows = ((np.maximum(once, twice) @ weights + 0.01) * prior[:, None]).argmax(axis=0), range(len(centres))

    explained = np.stack([once[best, windows], twice[best, windows]]).mean(axis=1)
    if explained.max() < CLEAR:
        return None
    is_twice, lead = np.unravel_index(((explained >= CLEAR) * explained * weights).argmax(), explained.shape)
    rows = best + OCTAVE * is_twice
    expected = (RATES[rows][1:] + RATES[rows][:-1]) / 2 * np.diff(centres)
    steps = expected + (np.diff(angles[rows, windows, lead]) - expected + 0.5) % 1 - 0.5
    return np.interp(range(frames), centres, accumulate_steps(np.maximum(steps, expected / 2))) / (1 + is_twice)


def swings_limbs(body: Body, clip: Floats, kept: Bools) -> bool:
    """Whether the kept legs stride; or, if there are none, a person's arms hang and swing by turns."""
    tracks = Tracks(body, clip)
    if ankles := [bone for bone in body.ankles if kept[bone]]:
        return bool(tracks.tips[:, ankles, 2].std(axis=0).min() > STRIDE)
    if len(_list_kept_arms(tracks, kept)) < 2:
        return False
    left, right = tracks.reaches[..., 2].T
    is_by_turns = (left - right).std() > max(ARM_SWING, (left + right).std())
    return bool(is_by_turns and tracks.reaches[..., 1].mean() < HANGING)


def _list_kept_arms(tracks: Tracks, kept: Bools) -> list[int]:
    """A person's, as columns of `Tracks.reaches`."""
    arms = [tracks.body.bones_of(Part.ARM, side) for side in SIDES]
    return [column for column, arm in enumerate(arms) if tracks.is_upright and all(arms) and kept[arm[-1]]]


def _fit_sines(cues: list[Cue], centres: Ints) -> tuple[Floats, Floats]:
    """Both (rates, centres, cues): the share of the cue that a sine explains there, and its phase in cycles.

    By least squares, which unlike a Fourier transform needs no more than one cycle.
    """
    values, noises = np.column_stack([cue.values for cue in cues]), np.array([cue.noise for cue in cues])
    frames = np.arange(len(values))
    windows = np.exp(-0.5 * ((frames - centres[:, None]) / WINDOW) ** 2)
    windows /= windows.sum(axis=1, keepdims=True)
    means = windows @ values
    variances = windows @ values**2 - means**2

    turns = 2 * np.pi * RATES[:, None] * frames
    waves = np.stack([np.cos(turns), np.sin(turns), np.ones_like(turns)], axis=-1)

    def weigh(others: Floats) -> Floats:
        products = (waves[..., None] * others[..., None, :]).reshape(len(RATES), len(frames), -1)
        return (windows @ products).reshape(len(RATES), len(centres), 3, -1)

    pulls = weigh(values)
    factors = np.linalg.solve(weigh(waves) + 1e-6 * np.eye(3), pulls)
    shares = ((factors * pulls).sum(axis=2) - means**2) / (variances + noises**2)
    return shares, (turns[:, centres, None] - np.arctan2(factors[:, :, 1], factors[:, :, 0])) / (2 * np.pi)
