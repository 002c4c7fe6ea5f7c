"""A foot's way over uneven ground, from each foothold to the next."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..cleanup.smoothing import envelope
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, find_runs, smoothstep, unit
from ..core.rotations import from_vectors, rotate
from .footholds import Foothold, tilt_to
from .footsteps import LONGEST_SWING, measure_progress
from .terrain import Surface

STAIR = 0.12  # a foot that must rise so far goes up before it goes on
CLEARANCE, LIFT_SECONDS = 0.015, 0.13


@dataclass(frozen=True)
class FootWay:
    """
    ankle    (F, 3)
    tilt     (F, 3) the rotation vector that the ground adds
    support  (F, 3) how far it has moved, without the arc of its swing
    """

    ankle: Floats
    tilt: Floats
    support: Floats


def plan_foot(
    ankle: Floats, outline: Floats, holds: list[Foothold], down: Bools, surface: Surface, fps: float
) -> FootWay:
    """From its way over a level floor, on which it is `down` (F,)."""
    heights, gradients = (
        gaussian_filter1d(each[:, 0], LIFT_SECONDS * fps, axis=0, mode="nearest")
        for each in surface.under(ankle[:, None])
    )
    shift, tilt = heights[:, None] * UP, tilt_to(gradients)
    followed = shift.copy()
    for hold in holds:
        spokes = ankle[hold.frames] - hold.centre
        shift[hold.frames], tilt[hold.frames] = hold.move + rotate(from_vectors(hold.tilt), spokes) - spokes, hold.tilt

    support, placed = shift.copy(), ankle + shift
    for start, stop in find_runs(~down):
        span = slice(max(start - 1, 0), min(stop + 1, len(down)))
        times = np.linspace(0, 1, len(ankle[span]))[:, None]
        if stop - start > LONGEST_SWING * fps or len(times) < 3:  # it is no step, and follows the ground
            misses = (shift - followed)[span]
            support[span] = followed[span] + misses[0] + times * (misses[-1] - misses[0])
            placed[span] = ankle[span] + support[span]
            continue
        first, last = shift[span][[0, -1]]
        support[span] = first + times * (last - first)
        placed[span] = _swing(ankle[span], first, last, tilt[span][[0, -1]].mean(axis=0), down[span][[0, -1]])
        tilt[span] = tilt[span][0] + smoothstep(times) * (tilt[span][-1] - tilt[span][0])

    shape = rotate(from_vectors(tilt)[:, None], outline - ankle[:, None])
    depths = _measure_depths(placed[:, None] + shape, surface)
    if stubbed := [(start, stop) for start, stop in find_runs(~down) if depths[start:stop].max() > STAIR / 2]:
        for span in (slice(start - 1, stop + 1) for start, stop in stubbed if start and stop < len(down)):
            placed[span] += _keep_between_footholds(placed[span, None] + shape[span])
        if not down[-1] and len(depths) > 1:  # with no foothold to come, it stops short of what it would hit
            late = max(find_runs(~down)[-1][0], len(down) - round(LIFT_SECONDS * fps), 1)
            for frame in late + np.flatnonzero(depths[late:] > STAIR / 2):
                placed[frame] += (
                    placed[frame - 1] + shape[frame - 1].mean(axis=0) - placed[frame] - shape[frame].mean(axis=0)
                ) * HORIZONTAL
        depths = _measure_depths(placed[:, None] + shape, surface)
    depths = np.maximum(depths + np.minimum(outline[..., 1].min(axis=1), 0), 0) * ~down  # beyond what it had before
    needed = depths + np.minimum(depths, CLEARANCE)
    aloft = np.clip(1 - 2.2 * gaussian_filter1d(1.0 * down, 0.04 * fps), 0, 1)
    lift = np.maximum(envelope(needed, LIFT_SECONDS * fps) * aloft * ~down, needed)
    return FootWay(placed + lift[:, None] * UP, tilt, support)


def _measure_depths(points: Floats, surface: Surface) -> Floats:
    return (surface.under(points)[0] - points[..., 1]).max(axis=1)


def _keep_between_footholds(points: Floats) -> Floats:
    """(F, 3) shifts. A paw swings out past where it lands, and would stub itself on the next stair."""
    way = unit((points[-1] - points[0]).mean(axis=0) * HORIZONTAL)
    front, back = (points @ way).max(axis=1), (points @ way).min(axis=1)
    return (np.maximum(back[0] - back, 0) - np.maximum(front - front[-1], 0))[:, None] * way


def _swing(ankle: Floats, first: Floats, last: Floats, tilt: Floats, is_down: Bools) -> Floats:
    """Its way, shifted by `first` at its start and by `last` at its end."""
    times, progress = np.linspace(0, 1, len(ankle)), measure_progress(ankle)
    way = ankle + first + progress[:, None] * (last - first)
    # What the slope under the foot does not account for is a stair.
    normal = from_vectors(tilt)[:, 1]
    stair = (last - first)[1] + (way[-1] - way[0]) * HORIZONTAL @ normal / normal[1]
    share = min(1.0, abs(stair) / STAIR) * is_down[0 if stair > 0 else 1]
    if stair > 0:
        delayed, risen = progress * smoothstep(times / 0.6), smoothstep(times / 0.65)
    else:
        delayed, risen = 1.0 - (1.0 - progress) * smoothstep((1.0 - times) / 0.5), smoothstep((times - 0.2) / 0.8)
    gone = progress + share * (delayed - progress)
    moved = np.column_stack([np.interp(gone, progress, each) for each in way.T])
    moved[:, 1] = way[:, 1] + share * stair * (risen - progress)
    return moved
