"""Where each foot lands on uneven ground, and its way from there to the next place."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import BodyMotion
from ..cleanup.collider import Collider
from ..cleanup.smoothing import envelope
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, Ints, find_runs, length, smoothstep, unit
from ..core.rotations import from_vectors, rotate, rotation_between, to_vectors
from .footsteps import LONGEST_SWING, measure_progress
from .terrain import HIGHEST_STEP, STEEPEST, Terrain

SHIFTS = np.linspace(-0.24, 0.24, 25)  # along the way, among which a foothold is chosen
UNEVEN_COST = 10.0  # of a hip height of it under a foot, against one of shift
HEEL, TOE = 0.25, 0.02  # behind the ankle, as a share of the foot's length; and clear ahead of the toes, in hip heights
STAIR = 0.12  # a foot that must rise so far goes up before it goes on
CLEARANCE, LIFT_SECONDS = 0.015, 0.13


@dataclass(frozen=True, eq=False)
class Surface:
    """The ground about a body that is at `levels` (F,), with its hips at `hips` (F, 3)."""

    terrain: Terrain
    levels: Floats
    hips: Floats

    def under(self, points: Floats, frames: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Heights and gradients at (frames, N, 3). The further from the hips, the higher the ground may be."""
        levels, away = self.levels[frames, None], length((points - self.hips[frames, None]) * HORIZONTAL)
        return self.terrain.measure(points, levels + HIGHEST_STEP + STEEPEST * away, levels)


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


def plan_foot(collider: Collider, motion: BodyMotion, leg: int, down: Bools, surface: Surface, fps: float) -> FootWay:
    """From its way over a level floor, on which it is `down` (F,)."""
    ankle = motion.tips[:, collider.body.ankles[leg]]
    outline = _outline(collider, motion, leg)
    heights, gradients = (
        gaussian_filter1d(each[:, 0], LIFT_SECONDS * fps, axis=0, mode="nearest")
        for each in surface.under(ankle[:, None])
    )
    shift, tilt = heights[:, None] * UP, _tilt_to(gradients)
    followed = shift.copy()
    if stances := find_runs(down):
        for (start, stop), centre, move, own in zip(stances, *_choose(motion, outline, stances, surface), strict=True):
            spokes = ankle[start:stop] - centre
            shift[start:stop], tilt[start:stop] = move + rotate(from_vectors(own), spokes) - spokes, own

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

    points = placed[:, None] + rotate(from_vectors(tilt)[:, None], outline - ankle[:, None])
    depths = (surface.under(points)[0] - points[..., 1]).max(axis=1)
    needed = np.where(~down & (depths > 0.003), depths + CLEARANCE, 0)
    aloft = np.clip(1 - 2.2 * gaussian_filter1d(1.0 * down, 0.04 * fps), 0, 1)
    lift = np.maximum(envelope(needed, LIFT_SECONDS * fps) * aloft * ~down, needed)
    return FootWay(placed + lift[:, None] * UP, tilt, support)


def _outline(collider: Collider, motion: BodyMotion, leg: int) -> Floats:
    """(F, N, 3): the points that it stands on, with a heel, which few rigs have a bone for, and room for the toes."""
    sole, bones = collider.soles[leg], collider.body.legs[leg].soles
    points, ahead = (
        collider.points(motion)[:, sole],
        collider.body.tips[collider.bones[sole], 2] + collider.offsets[sole, 2],
    )
    heel = points[:, ahead.argmin()] - HEEL * np.ptp(ahead) * motion.rotations[:, bones[min(1, len(bones) - 1)], :, 2]
    toe = points[:, ahead.argmax()] + TOE * motion.rotations[:, bones[-1], :, 2]
    ends = np.stack([heel, toe], axis=1)
    ends[..., 1] = np.maximum(ends[..., 1], points[..., 1].min(axis=1, keepdims=True))
    return np.concatenate([points, ends], axis=1)


def _choose(
    motion: BodyMotion, outline: Floats, stances: list[tuple[int, int]], surface: Surface
) -> tuple[Floats, Floats, Floats]:
    """For each stance: the middle of its footprint, the move to the nearest even place, and the tilt there."""
    frames = np.array([start + outline[start:stop, :, 1].sum(axis=1).argmin() for start, stop in stances])
    prints = outline[frames] * HORIZONTAL
    centres = prints.mean(axis=1)
    travel = np.gradient(gaussian_filter1d(motion.hips, 5, axis=0, mode="nearest"), axis=0)[frames]
    ways = unit((travel + 0.003 * motion.rotations[frames, 0, :, 2]) * HORIZONTAL)
    shifts = SHIFTS[:, None] * ways[:, None]
    tried = prints[:, None] + shifts[:, :, None]
    heights, gradients = surface.under(tried.reshape(len(frames), -1, 3), frames)
    slopes = gradients.reshape(tried.shape).mean(axis=2)
    levelled = heights.reshape(tried.shape[:3]) - np.einsum("ski,sni->skn", slopes, prints - centres[:, None])
    best = np.arange(len(frames)), (UNEVEN_COST * np.ptp(levelled, axis=2) + np.abs(SHIFTS)).argmin(axis=1)
    return centres, shifts[best] + levelled[best].max(axis=1)[:, None] * UP, _tilt_to(slopes[best])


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


def _tilt_to(gradients: Floats) -> Floats:
    return to_vectors(rotation_between(UP, UP - gradients))
