"""A skeleton's poses over time."""

from dataclasses import dataclass

from .arrays import Floats, freeze


@dataclass(frozen=True, eq=False)
class Motion:
    """F poses of a skeleton's J joints, in the skeleton's space and order. Arrays are read-only.

    rotations  (F, J, 4) each joint's change from rest in world axes, as quaternions (x, y, z, w)
    positions  (F, J, 3) each joint's world position
    """

    fps: float
    rotations: Floats
    positions: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "rotations", freeze(self.rotations))
        object.__setattr__(self, "positions", freeze(self.positions))

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def seconds(self) -> float:
        return (len(self) - 1) / self.fps


@dataclass(frozen=True, eq=False)
class GroundPath:
    """A motion's travel, without its sway: what a root bone would carry.

    positions  (F, 3) the point of the floor under the hips
    headings   (F,) the turn since the first frame, in radians about +Y
    """

    positions: Floats
    headings: Floats
