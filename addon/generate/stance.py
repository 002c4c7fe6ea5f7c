"""How a rig stands, where its rest pose lies down or is no pose at all. In the server's space, where Y is up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats, Y, from_quaternions, swing, transform_about, unit
from ..client.messages.replies import Understanding

AT_REST = 1e-3
CLEARLY_MORE_UPRIGHT = 0.1  # a stance that only shifts the rig, or tilts it a little, cannot be told by this


@dataclass(frozen=True, eq=False)
class Stance:
    changes: Floats  # (J, 4, 4) from the rest pose
    size: float

    @classmethod
    def of(cls, understanding: Understanding, pivots: Floats) -> Self:
        """`pivots` are the joints at rest."""
        size = float(np.ptp(pivots, axis=0).max())
        if (pose := understanding.stance) is None:
            return cls(np.tile(np.eye(4), (len(pivots), 1, 1)), size)
        return cls(transform_about(from_quaternions(pose.rotations), pivots, pose.positions), size)

    def from_rest(self, changes: Floats) -> Floats:
        """Changes (..., J, 4, 4) from the rest pose, as changes from the stance."""
        return changes @ np.linalg.inv(self.changes)

    def is_unused_by(self, present: Floats) -> bool:
        """Is this pose, given from rest, more like the rest pose than like the stance? Heading does not count."""
        if (np.abs(present - np.eye(4)) <= AT_REST * np.array([1, 1, 1, self.size])).all():
            return True
        at_rest, standing = (unit(each[:, :3, 1])[:, 1].mean() for each in (present, self.from_rest(present)))
        return bool(at_rest > standing + CLEARLY_MORE_UPRIGHT)

    def of_present(self, present: Floats) -> Floats:
        """Like `from_rest`; but a rig that still lies at rest counts as standing, so that its clip starts there."""
        return present if self.is_unused_by(present) else self.from_rest(present)


def stand_up(up: Floats) -> Floats:
    """The rotation by which the server takes that direction to Y."""
    return np.diag([-1.0, -1, 1]) if unit(up)[1] < -0.999 else swing(up, Y)
