"""Plays a gait's loop between two keys, so that it leaves the one and comes to the other in step with them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..anatomy.body import Body
from ..core.arrays import Floats, length, smoothstep
from ..core.curve_correction import EXACT, fit_correction
from ..models.features import CONTACT, FPS, PATH
from ..models.library.editing import leg_bones, resample, scale_stride
from ..models.library.measures import TRAVELLING
from ..models.library.tracks import Tracks

PHASES_PER_FRAME = 2
TEMPOS, STRIDES = (0.6, 1.6), (0.3, 1.5)
TEMPO_COST = 4.0  # of the square of its logarithm, against a mismatch of the legs' usual swing
SHARED_WEIGHT = 0.4  # of what both legs of a pair do alike, which may be only another posture
EASING, UNDER_WAY = 16, 0.6  # frames from a rest to the full pace; and the share of that which needs no easing
LIFTED, STRIDING = 0.04, 0.25  # hip heights by which an ankle is raised, and ahead of another
SPEED_FRAMES, JOINING = 4.0, 5.0  # over which a speed counts, and the step to a key fades


@dataclass(frozen=True, eq=False)
class Passage:
    """A gap of so many frames.

    before, after  the features of up to two known frames on each side
    distance       from key to key in hip heights, if their places are given
    waits          whether the body stands for a while at both keys
    """

    frames: int
    before: Floats
    after: Floats
    distance: float | None
    waits: bool = False

    def are_moving(self, body: Body) -> tuple[bool, bool]:
        """At each end."""
        leaves, arrives = (_measure_rate(body, keys, TRAVELLING / FPS) >= 1 for keys in (self.before, self.after))
        return leaves, arrives


def fit_passage(loop: Floats, body: Body, passage: Passage) -> Floats:
    """The steps are made quicker or slower until a whole number of them fits, and longer or shorter to make up."""
    phases, pace = np.arange(len(loop) * PHASES_PER_FRAME) / PHASES_PER_FRAME, _measure_pace(body, loop)
    first_rate, last_rate = (
        0.0 if passage.waits else _measure_rate(body, keys, UNDER_WAY * pace)
        for keys in (passage.before, passage.after)
    )
    easing = 1 - smoothstep((np.arange(passage.frames + 1) + 0.5) / EASING)
    times = np.cumsum((1 - (1 - first_rate) * easing) * (1 - (1 - last_rate) * easing[::-1]))

    leaving = _measure_mismatches(loop, body, phases, passage.before[::-1], -first_rate)
    arriving = _measure_mismatches(loop, body, phases, passage.after, last_rate)
    least, most = (each * times[-1] * PHASES_PER_FRAME for each in TEMPOS)
    spans = np.arange(int(np.ceil(least)), int(np.ceil(most)) + 1)
    costs = leaving[:, None] + arriving[(np.arange(len(phases))[:, None] + spans) % len(phases)]
    tempos = spans / (times[-1] * PHASES_PER_FRAME)
    haste = 1.0 if passage.distance is None else max(passage.distance / (pace * times[-1]), STRIDES[0])
    first, best = np.unravel_index((costs + TEMPO_COST * np.log(tempos / haste**0.5) ** 2).argmin(), costs.shape)

    loop = scale_stride(loop, body, float(np.clip(haste / tempos[best], *STRIDES)))
    return resample(loop, phases[first] + tempos[best] * times[:-1], loops=True)


def meet_poses(gait: Floats, body: Body, passage: Passage, keeps_posture: bool) -> Floats:
    """Bends its ends to the keys. If it `keeps_posture`, all but the legs are held as in the keys all the way."""
    before, after = passage.before, passage.after
    carried_on = np.pad(gait.astype(float), [(2, 2), (0, 0), (0, 0)], mode="reflect", reflect_type="odd")
    misses, is_keyed = np.zeros(carried_on.shape), np.zeros(len(carried_on), bool)
    if len(before):  # a lone key is passed at the gait's own speed
        misses[:2], is_keyed[:2] = before - carried_on[2 - len(before) : 2], True
    misses[-2:], is_keyed[-2:] = after - carried_on[-2:][: len(after)], True
    misses[..., CONTACT], misses[:, 0, PATH] = 0, 0

    shares = smoothstep(np.linspace(0, 1, len(misses)))[:, None, None]
    posture = (misses[1] + shares * (misses[-2] - misses[1])) * (keeps_posture & ~leg_bones(body))[:, None]
    posture[:, 0] = 0
    return gait + (posture + fit_correction(misses - posture, EXACT * is_keyed, fade=JOINING))[2:-2]


def _measure_pace(body: Body, clip: Floats) -> float:
    """In hip heights a frame."""
    return float(length(Tracks(body, clip).rates[:, :2].mean(axis=0))) / FPS + 1e-6


def _measure_rate(body: Body, keys: Floats, pace: float) -> float:
    """The share of that pace, up to 1, at which the keys are passed. A lone key that stands is not passed at all."""
    if len(keys) > 1:
        return min(1.0, _measure_pace(body, keys[:1]) / pace)
    ankles = Tracks(body, keys).tips[:, body.ankles] - body.tips[body.ankles]
    return float(not len(keys) or np.abs(ankles[..., 1]).max() > LIFTED or np.ptp(ankles[..., 2]) > STRIDING)


def _measure_mismatches(loop: Floats, body: Body, phases: Floats, keys: Floats, rate: float) -> Floats:
    """For each phase, how unlike the first key its legs are. A second, `rate` frames on, tells which way they swing."""
    if not len(keys):
        return np.zeros(len(phases))
    own, keyed = (_describe_legs(body, each) for each in (resample(loop, phases, loops=True), keys))
    squares = cdist(own, keyed[:1], "sqeuclidean")[:, 0]
    if len(keys) > 1:
        speeds = rate * (np.roll(own, -1, axis=0) - np.roll(own, 1, axis=0)) * PHASES_PER_FRAME / 2
        squares += SPEED_FRAMES**2 * cdist(speeds, np.diff(keyed, axis=0), "sqeuclidean")[:, 0]
    return squares / (own.var(axis=0).sum() + 1e-9)


def _describe_legs(body: Body, clip: Floats) -> Floats:
    """(F, values): for each pair, the difference and the sum of its knees, ankles and toes."""
    tips = Tracks(body, clip).tips[:, [[leg.upper[0], leg.upper[-1], leg.soles[-1]] for leg in body.legs]]
    left, right = tips[:, 0::2], tips[:, 1::2]
    return np.stack([left - right, SHARED_WEIGHT * (left + right)], axis=1).reshape(len(clip), -1)
