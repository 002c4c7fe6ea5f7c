"""A request's constraints in the body's space and the model's frames: the one value that sampling is given."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import Body, BodyMotion
from ...core.arrays import Bools, Floats
from ...core.curve_correction import EXACT, fit_correction, group_columns
from ...core.rotations import about_y, from_columns, to_columns
from ..features import Trajectory
from .conditioning import Example

FADE = 4.0  # frames
FAINT = 0.3  # a variation's strength
WAYPOINT_FRAMES = 10  # a path is given this sparsely, so that the hips are free to sway about it


@dataclass(frozen=True, eq=False)
class KnownMotion:
    """F frames at the model's rate. Keys, kept bones, paths and variations all come to this.

    motion     valid only under the two masks; or everywhere if `likeness` is given
    pose_mask  (F, B) where a bone must be exactly so
    root_mask  (F,) where the hips give the body's place and heading: exactly if in `pose_mask` too, else roughly
    likeness   from 0 to 1: how much of `motion` a variation keeps
    loop       whether the last frame must be the first, a lap further on
    in_place   whether the travel is taken out afterwards
    heights    (F,) of a path, for a body that turns out to fly or swim
    example    what the rest is to resemble
    """

    motion: BodyMotion
    pose_mask: Bools
    root_mask: Bools
    likeness: float | None = None
    loop: bool = False
    in_place: bool = False
    heights: Floats | None = None
    example: Example | None = None

    def __len__(self) -> int:
        return len(self.root_mask)

    @classmethod
    def blank(cls, body: Body, frames: int) -> "KnownMotion":
        neutral = BodyMotion(np.tile(np.eye(3), (frames, len(body), 1, 1)), np.tile(body.tips, (frames, 1, 1)))
        return cls(neutral, np.zeros((frames, len(body)), bool), np.zeros(frames, bool))

    def add_waypoints(self, body: Body, path: Trajectory, frames: Bools, every: int = WAYPOINT_FRAMES) -> "KnownMotion":
        """With waypoints from the path, in those frames."""
        numbers = np.arange(len(self))
        waypoints = frames & ((numbers % every == 0) | (numbers == numbers[frames].max(initial=0)))
        rotations, hips = self.motion.rotations.copy(), self.motion.hips.copy()
        rotations[waypoints], hips[waypoints] = about_y(path.heading[waypoints, None]), path.ground[waypoints]
        return replace(self, motion=body.forward_kinematics(rotations, hips), root_mask=self.root_mask | waypoints)

    def translate(self, shifts: Floats) -> "KnownMotion":
        return replace(self, motion=self.motion.translate(shifts))


def snap_to_keys(body: Body, motion: BodyMotion, goal: BodyMotion, pose_mask: Bools, root_mask: Bools) -> BodyMotion:
    """Takes out, near the frames that are in both masks, what little the motion misses the goal by."""
    pose_mask = pose_mask & root_mask[:, None]
    if not pose_mask.any():
        return motion
    columns, goals = to_columns(motion.rotations), to_columns(goal.rotations)
    for keyed, bones in group_columns(pose_mask):
        columns[:, bones] += fit_correction(goals[:, bones] - columns[:, bones], EXACT * keyed, fade=FADE)
    hips = motion.hips + fit_correction(goal.hips - motion.hips, EXACT * pose_mask[:, 0], fade=FADE)
    return body.forward_kinematics(from_columns(columns), hips)


def blend_with_source(body: Body, motion: BodyMotion, known: KnownMotion) -> BodyMotion:
    """A faint variation is blended with its source: the least noise, and clean-up, would change that too much."""
    if known.likeness is None or known.pose_mask.any():
        return motion
    share, source = min(1.0, (1 - known.likeness) / FAINT), known.motion
    columns = to_columns(source.rotations + share * (motion.rotations - source.rotations))
    return body.forward_kinematics(from_columns(columns), source.hips + share * (motion.hips - source.hips))
