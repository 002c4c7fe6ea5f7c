"""Samples a clip whose last frame is its first, a lap further on."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import cdist

from ...core.arrays import Floats, length
from ...core.progress import Progress, part_of
from ...core.rotations import about_y, rotate
from ..features import PATH, Trajectory
from ..library.editing import states_of
from .buffer import FeatureBuffer
from .known_motion import KnownMotion
from .windows import CONTEXT, PromptSegment, Sampler, fill_buffer

SPARE = 30  # frames made beyond the loop's length, to choose its ends from
RETIMING_COST, DELAY_COST = 2.0, 0.002  # against a misfit: for the square of a tempo's logarithm; for a frame's delay
CLOSED_MISFIT = 0.2  # a misfit, in the features' units, that needs no new motion to close it
BRIDGE = 30  # frames
LEAST_TURN = np.radians(25)  # a lap that turns less was meant to go straight
LEAST_TRAVEL = 0.25  # and one that goes less far, in hip heights, to stay where it is


def fill_loop(
    sampler: Sampler, known: KnownMotion, segments: Sequence[PromptSegment], progress: Progress
) -> FeatureBuffer:
    period, given = len(known) - 1, FeatureBuffer.of(sampler.body, known)
    only_last = given.pose_mask[period] & ~given.pose_mask[0]
    given.features[0, only_last], given.pose_mask[0, only_last] = given.features[period, only_last], True
    is_bound = known.root_mask.any() or known.pose_mask.any() or len(segments) > 1
    buffer = given.at(np.arange(period + 1 + (CONTEXT if is_bound else SPARE)))
    example = known.example and known.example.at(np.arange(len(buffer)) % period)
    fill_buffer(sampler, buffer, segments, known.likeness, example, part_of(progress, 0, 2))
    if not is_bound:
        buffer, times = _choose_lap(buffer, period)
        example = example and example.at(times.round().astype(int))  # it keeps in step with the lap

    # Past its end, the clip must do what it did at its start. What leads up to that is open again.
    frames = np.arange(period + CONTEXT)
    ring = buffer.at(np.where(frames < period, frames, frames % period))
    turn, end = buffer.heading[period] - buffer.heading[0], buffer.ground[period]
    if given.root_mask.any() and not given.root_mask[period]:  # clean-up may not straighten a lap that has keys
        turn *= abs(turn) > LEAST_TURN
        end = end if length(end - buffer.ground[0]) > LEAST_TRAVEL else buffer.ground[0]
    for lap in range(period, len(ring), period):
        ring.ground[lap:] = end + rotate(about_y(turn), ring.ground[lap:] - buffer.ground[0])
        ring.heading[lap:] += turn
    tail = np.arange(period - min(BRIDGE, period // 2), period)
    ring.pose_mask[tail], ring.root_mask[tail], ring.sampled[tail] = given.pose_mask[tail], given.root_mask[tail], False
    if _measure_misfits(buffer.features)[0, period] < CLOSED_MISFIT:
        ring = ring.merge(buffer.features[: len(ring)])
    else:
        fill_buffer(sampler, ring, segments, None, example and example.at(frames % period), part_of(progress, 1, 2))
    return ring.at(np.arange(period + 1))


def _choose_lap(buffer: FeatureBuffer, period: int) -> tuple[FeatureBuffer, Floats]:
    """The stretch whose ends agree best, retimed to the period: a gait's steps rarely divide the length asked for."""
    misfits = _measure_misfits(buffer.features)[:SPARE, :-2]
    starts, stops = np.indices(misfits.shape)
    tempos = np.maximum(stops - starts, 1e-3) / period
    costs = misfits + RETIMING_COST * np.log(tempos) ** 2 + DELAY_COST * starts
    best = np.unravel_index(costs.argmin(), costs.shape)
    times = np.minimum(starts[best] + tempos[best] * np.arange(period + CONTEXT), len(buffer) - 1)
    lap = buffer.at(np.zeros(len(times), int))
    lap.features = CubicSpline(np.arange(len(buffer)), buffer.features)(times)
    lap.features[:, 0, PATH] *= tempos[best]
    path = Trajectory.of(lap.features)
    lap.ground, lap.heading = path.ground, path.heading
    return lap, times


def _measure_misfits(features: Floats) -> Floats:
    """(starts, F): how unlike each of the first frames is to every frame, in pose and speed."""
    states = states_of(features)
    return cdist(states[:SPARE], states)
