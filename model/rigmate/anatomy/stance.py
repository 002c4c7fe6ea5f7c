"""The pose that a rig is read and animated from, where its rest pose does not stand."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..core.arrays import UP, Bools, Floats, length
from ..core.constraints import Constraints, Key
from ..core.motion import Motion
from ..core.rest_poses import find_neutral_pose
from ..core.rotations import from_quaternions, inverse, rotate, to_quaternions
from ..core.skeleton import Skeleton
from .orientation import stand_up

FEWEST_POSES = 4  # fewer may all be of a jump or a fall
ON_THE_GROUND, SUNKEN, ALOFT = 0.08, 0.12, 0.5  # of the rig's size


@dataclass(frozen=True, eq=False)
class Stance:
    """
    skeleton  with the stance for its rest pose
    turns     (J, 3, 3) from the rig's own rest pose to the stance, or None if they are the same
    up        the direction of the rig's own rest pose that the stance has up
    """

    skeleton: Skeleton
    turns: Floats | None = None
    up: Floats = field(default_factory=UP.copy)

    @classmethod
    def at_rest(cls, skeleton: Skeleton) -> "Stance":
        """Or in its bind pose, if it has one."""
        if (pose := skeleton.bind_pose) is not None:
            return cls(skeleton)._pose(from_quaternions(pose.rotations[0]), pose.positions[0])
        return cls(skeleton if skeleton.poses is None else skeleton.replace(poses=None))

    @classmethod
    def among(cls, skeleton: Skeleton, poses: Motion) -> "Stance":
        """The most neutral of them."""
        frame = find_neutral_pose(skeleton, poses)
        return cls(skeleton)._pose(from_quaternions(poses.rotations[frame]), poses.positions[frame])

    def stand_up(self, up: Floats) -> "Stance":
        """About the origin, if its feet are there, as after an export with the wrong axis.

        Or else in the same place: on the ground at 0 if it is near that, or at the height that it lay at.
        """
        skeleton, turn = self.skeleton, stand_up(up)
        turned = self._pose(turn, skeleton.positions @ turn.T)
        is_over_the_origin = length(np.median(turned.skeleton.positions, axis=0)[[0, 2]]) < skeleton.size / 2
        if is_over_the_origin and abs(_find_lowest(turned.skeleton)) < ON_THE_GROUND * skeleton.size:
            return replace(turned, up=up)
        centre = np.median(skeleton.positions, axis=0)
        positions = (skeleton.positions - centre) @ turn.T + centre
        lay_at, feet = _find_lowest(skeleton), _find_lowest(self._pose(turn, positions).skeleton)
        floor = lay_at if abs(lay_at) > 1.2 * skeleton.size else 0.0
        return replace(self._pose(turn, positions + (floor - feet) * UP), up=up)

    @cached_property
    def is_posed(self) -> Bools:
        """(J,) the joints that it turns against their parents."""
        parents = self.skeleton.parents
        if self.turns is None:
            return np.zeros(len(parents), bool)
        above = np.where(parents[:, None, None] < 0, np.eye(3), self.turns[parents])
        return np.abs(self.turns - above).max(axis=(1, 2)) > 1e-6

    def from_rig(self, motion: Motion) -> Motion:
        """From rotations that count from the rig's own rest pose."""
        return motion if self.turns is None else _turn(motion, inverse(self.turns))

    def to_rig(self, motion: Motion) -> Motion:
        return motion if self.turns is None else _turn(motion, self.turns)

    def constraints_from_rig(self, constraints: Constraints) -> Constraints:
        if (turns := self.turns) is None:
            return constraints

        def convert(key: Key) -> Key:
            rotations = from_quaternions(key.rotations) @ inverse(turns[list(key.joints or range(len(turns)))])
            return Key(key.frame, to_quaternions(rotations[None])[0], key.positions, key.joints)

        variation = constraints.variation
        variation = variation and replace(variation, motion=self.from_rig(variation.motion))
        return replace(constraints, keys=tuple(map(convert, constraints.keys)), variation=variation)

    def _pose(self, turns: Floats, positions: Floats) -> "Stance":
        skeleton, turns = self.skeleton, np.broadcast_to(turns, (len(positions), 3, 3))
        tips = positions + rotate(turns, skeleton.tips - skeleton.positions)
        hulls = positions[:, None] + (skeleton.hulls - skeleton.positions[:, None]) @ inverse(turns)
        posed = skeleton.replace(positions=positions, tips=tips, hulls=hulls, poses=None, bind_pose=None)
        return Stance(posed, turns if self.turns is None else turns @ self.turns, self.up)


def find_kept_up(skeleton: Skeleton, stance: Stance) -> Floats:
    """The mean of the stance's directions that the skeleton's poses have up. Zero, if they are too few to tell."""
    if skeleton.poses is None or len(skeleton.poses) < FEWEST_POSES:
        return np.zeros(3)
    moves_skin = skeleton.weights != 0
    rotations = from_quaternions(stance.from_rig(skeleton.poses).rotations)
    return np.median(rotations[:, moves_skin | ~moves_skin.any(), 1].mean(axis=0), axis=0).round(1)


def find_floor(skeleton: Skeleton, stance: Stance) -> float | None:
    """A capture's rest pose often hangs from the origin, through the ground that its poses stand on.

    An importer may also leave one far above that ground.
    """
    if skeleton.floor is not None or skeleton.poses is None or len(skeleton.poses) < FEWEST_POSES:
        return skeleton.floor
    size, moves_skin = stance.skeleton.size, skeleton.weights != 0
    lowest = np.quantile(skeleton.poses.positions[:, moves_skin | ~moves_skin.any(), 1].min(axis=1), 0.2)
    at_rest = stance.skeleton.positions[moves_skin | ~moves_skin.any()]
    is_apart = not -SUNKEN * size <= at_rest[:, 1].min() - lowest <= ALOFT * np.ptp(at_rest, axis=0).max()
    return 0.0 if abs(lowest) < ON_THE_GROUND * size and is_apart else None


def _find_lowest(skeleton: Skeleton) -> float:
    moves_skin = skeleton.weights != 0
    joints = moves_skin | ~moves_skin.any()
    return float(np.nanmin([skeleton.positions[joints, 1], skeleton.tips[joints, 1]]))


def _turn(motion: Motion, turns: Floats) -> Motion:
    return Motion(motion.fps, to_quaternions(from_quaternions(motion.rotations) @ turns), motion.positions)
