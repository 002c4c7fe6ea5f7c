"""Keys on uneven ground. The model is shown them on a level floor, and the take is brought back to them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.body import Body, BodyMotion
from ...anatomy.leg_ik import place_ankles
from ...cleanup.collider import Collider
from ...core.arrays import UP, Bools, Floats, Ints, find_runs
from ...core.curve_correction import EXACT, fit_correction
from ...core.rotations import inverse
from ...directing.levelling import level_poses
from ...directing.terrain import Surface, Terrain
from ...models.sampling.known_motion import FADE, KnownMotion, snap_to_keys

LEVEL_FRAMES = 3.0


@dataclass(frozen=True, eq=False)
class KeyedGround:
    """At the model's frames."""

    body: Body
    given: KnownMotion
    level: KnownMotion
    start: float  # the ground's height at the first frame

    @classmethod
    def of(cls, collider: Collider, known: KnownMotion, terrain: Terrain | None, fps: float) -> "KeyedGround":
        body, frames = collider.body, np.flatnonzero(known.pose_mask[:, 0] | (known.likeness is not None))
        if not terrain or not len(frames):
            return cls(body, known, known, 0.0)
        way = np.column_stack([np.interp(range(len(known)), frames, each) for each in known.motion.hips[frames].T])
        levels = gaussian_filter1d(terrain.follow(way, way[0, 1] - body.tips[0, 1])[0], LEVEL_FRAMES, mode="nearest")
        is_known = known.pose_mask[frames][:, body.ankles] | (known.likeness is not None)
        poses = level_poses(
            collider, known.motion[frames], frames, is_known, Surface.of(terrain, levels, way, fps), fps
        )
        rotations, tips = known.motion.rotations.copy(), known.motion.tips - levels[:, None, None] * UP
        rotations[frames], tips[frames] = poses.rotations, poses.tips
        return cls(body, known, replace(known, motion=BodyMotion(rotations, tips)), float(levels[0]))

    def measure_rises(self, nearest: Ints, is_keyed: Bools) -> Floats:
        """(F, legs): how far each foot was lowered to the level floor, where it is keyed (F, B); and else NaN."""
        rises = (self.given.motion.tips - self.level.motion.tips)[nearest, :, 1]
        return np.where(is_keyed, rises, np.nan)[:, self.body.ankles]

    def restore(self, placed: BodyMotion, made: BodyMotion, nearest: Ints, is_keyed: Bools, down: Bools) -> BodyMotion:
        """A take that was `made` on the level floor, and then `placed`, meets its keys (F, B) again.

        Its frames are the clip's, each with the model's `nearest` one. Feet that are `down` (F, legs) stay planted.
        """
        body, given, level = self.body, self.given.motion[nearest], self.level.motion[nearest]
        rotations = given.rotations @ inverse(level.rotations) @ made.rotations
        goal = body.forward_kinematics(rotations, made.hips + given.hips - level.hips)
        snapped = snap_to_keys(body, placed, goal, is_keyed, is_keyed[:, 0])
        if not is_keyed[:, 0].any() or not down.any():
            return snapped
        ankles = placed.tips[:, body.ankles]
        for leg, bone in enumerate(body.ankles):
            misses = snapped.tips[:, bone] - placed.tips[:, bone]
            ankles[:, leg] += _hold_in_stances(misses, is_keyed[:, bone], down[:, leg])
        return place_ankles(body, snapped, ankles)


def _hold_in_stances(misses: Floats, is_keyed: Bools, down: Bools) -> Floats:
    """(F, 3): a foot's misses at its keys, kept for as long as it stands there, and else let go."""
    held = misses * is_keyed[:, None]
    for start, stop in find_runs(down):
        if len(keys := start + np.flatnonzero(is_keyed[start:stop])):
            held[start:stop] = np.column_stack([np.interp(range(start, stop), keys, each) for each in misses[keys].T])
    return fit_correction(held, EXACT * (is_keyed | down), fade=FADE)
