"""A request's constraints in the body's space and the model's frames: the one value that sampling is given."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import Body, BodyMotion
from ...core.arrays import Bools, Floats
from ...core.bending import EXACT, alike_columns, correction
from ...core.rotations import about_y, from_columns, to_columns
from ..features import Trajectory

FADE = 4.0  # frames
FAINT = 0.3  # a variation's strength
WAYPOINT_FRAMES = 10  # a path is given this sparsely, so that the hips are free to sway about it


@dataclass(frozen=True, eq=False)
class KnownMotion:
    """F frames at the model's rate. Keys, kept bones, paths and variations all come to this.

    motion    means something where it is posed or placed; and everywhere if `likeness` is given
    posed     (F, B) where a bone must be exactly so
    placed    (F,) where the hips show the body's place and heading: exactly if they are posed, else roughly
    likeness  from 0 to 1: how much of `motion` a variation keeps
    loop      whether the last frame must be the first, a lap further on
    in_place  whether the travel is taken out afterwards
    heights   (F,) of a path, for a body that turns out to fly or swim
    """

    motion: BodyMotion
    posed: Bools
    placed: Bools
    likeness: float | None = None
    loop: bool = False
    in_place: bool = False
    heights: Floats | None = None

    def __len__(self) -> int:
        return len(self.placed)

    @classmethod
    def blank(cls, body: Body, frames: int) -> "KnownMotion":
        neutral = BodyMotion(np.tile(np.eye(3), (frames, len(body), 1, 1)), np.tile(body.tips, (frames, 1, 1)))
        return cls(neutral, np.zeros((frames, len(body)), bool), np.zeros(frames, bool))

    def along(self, body: Body, path: Trajectory, frames: Bools) -> "KnownMotion":
        """With waypoints from the path, in those frames."""
        numbers = np.arange(len(self))
        waypoints = frames & ((numbers % WAYPOINT_FRAMES == 0) | (numbers == numbers[-1]))
        rotations, hips = self.motion.rotations.copy(), self.motion.hips.copy()
        rotations[waypoints], hips[waypoints] = about_y(path.heading[waypoints, None]), path.ground[waypoints]
        return replace(self, motion=body.posed(rotations, hips), placed=self.placed | waypoints)

    def moved(self, shifts: Floats) -> "KnownMotion":
        return replace(self, motion=self.motion.moved(shifts))


def held_to(body: Body, motion: BodyMotion, goal: BodyMotion, posed: Bools, placed: Bools) -> BodyMotion:
    """Takes out, near the frames that are both posed and placed, what little the motion misses the goal by."""
    posed = posed & placed[:, None]
    if not posed.any():
        return motion
    columns, goals = to_columns(motion.rotations), to_columns(goal.rotations)
    for keyed, bones in alike_columns(posed):
        columns[:, bones] += correction(goals[:, bones] - columns[:, bones], EXACT * keyed, fade=FADE)
    hips = motion.hips + correction(goal.hips - motion.hips, EXACT * posed[:, 0], fade=FADE)
    return body.posed(from_columns(columns), hips)


def faded(body: Body, motion: BodyMotion, sketch: KnownMotion) -> BodyMotion:
    """A faint variation is blended with its source: the least noise, and clean-up, would change that too much."""
    if sketch.likeness is None or sketch.posed.any():
        return motion
    share, source = min(1.0, (1 - sketch.likeness) / FAINT), sketch.motion
    columns = to_columns(source.rotations + share * (motion.rotations - source.rotations))
    return body.posed(from_columns(columns), source.hips + share * (motion.hips - source.hips))
