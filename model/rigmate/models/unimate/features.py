"""Motion as the released models see it: (frames, joints, 12) at 30 frames a second.

channel  the root                                 every other joint
0-2      0, its height, 0                         its position over the root's place, in the facing's frame
3-8      the turn from the world to the facing    its parent's rotation, against that one's parent (6D)
9-11     the step to the next frame, in that frame's facing
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import HORIZONTAL, UP, Floats, accumulate_steps, unit
from ...core.rotations import inverse, rotate, to_columns
from .tree import JointTree, facing_of

CHANNELS = 12
POSITION, ROTATION, STEP = slice(0, 3), slice(3, 9), slice(9, 12)
CONSTANT = [0, 2, 4, 6, 7, 8]  # of the root


@dataclass(frozen=True, eq=False)
class Statistics:
    """(2, 12) each: for the root, and for the other joints."""

    means: Floats
    spreads: Floats

    def normalise(self, features: Floats) -> Floats:
        rows = np.minimum(np.arange(features.shape[-2]), 1)
        with np.errstate(all="ignore"):
            values = np.nan_to_num((features - self.means[rows]) / self.spreads[rows], posinf=0, neginf=0)
        values[..., 0, CONSTANT] *= self.spreads[0, CONSTANT] > 1e-6  # or rounding errors are blown up
        return values

    def denormalise(self, values: Floats) -> Floats:
        rows = np.minimum(np.arange(values.shape[-2]), 1)
        return values * self.spreads[rows] + self.means[rows]


def at_rest(tree: JointTree) -> Floats:
    return np.hstack([tree.rest, np.tile([1, 0, 0, 0, 1, 0, 0, 0, 0], (len(tree), 1))])


def encode(tree: JointTree, rotations: Floats, root: Floats) -> Floats:
    """F frames from F + 1 poses, as `tree.forward_kinematics` takes them. The clip is turned to start facing +Z."""
    positions = tree.forward_kinematics(rotations, root)
    facings = facing_of(positions, tree.pair, tree.is_axial)[:, None]
    local = inverse(rotations[:, tree.parents]) @ rotations
    local[:, :1] = facings[0] @ rotations[:, :1]
    slots = local[:, tree.parents]
    slots[:, :1] = facings @ inverse(facings[0])
    places = rotate(facings, positions - root[:, None] * HORIZONTAL)
    return np.concatenate([places[:-1], to_columns(slots[:-1]), rotate(facings[1:], np.diff(positions, axis=0))], -1)


def rotations_in(features: Floats) -> Floats:
    x = unit(features[..., 3:6])
    z = unit(np.cross(x, features[..., 6:9]))
    return np.stack([x, np.cross(z, x), z], axis=-1)


def decode(tree: JointTree, features: Floats) -> tuple[Floats, Floats]:
    """Rotations and the root's path, as `tree.forward_kinematics` takes them. A leaf turns with its parent."""
    slots = rotations_in(features)
    last_children = {parent: joint for joint, parent in enumerate(tree.parents)}
    rotations = np.empty_like(slots)
    for joint, parent in enumerate(tree.parents):
        local = slots[:, last_children[joint]] if joint in last_children else np.eye(3)
        rotations[:, joint] = rotations[:, parent] @ local if joint else local
    steps = rotate(inverse(slots[1:, 0]), features[:-1, 0, STEP] * HORIZONTAL)
    return rotations, accumulate_steps(steps * HORIZONTAL) + features[:, 0, 1:2] * UP
