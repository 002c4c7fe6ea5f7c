"""How far the body's bones are from a clip, at their worst."""

import numpy as np

from ..arrays import Floats, angle_between, length, rotation_of
from .body import Body
from .goals import Clip
from .wiring import Wiring

# Distance in sizes of the rig, and angle. Blender's IK solver stops a little short, so it gets more room.
KEYED_TOLERANCES = 1e-3, np.radians(0.5)
SOLVED_TOLERANCES = 5e-3, np.radians(3.0)


class Misses:
    def __init__(self, wiring: Wiring, body: Body, clip: Clip) -> None:
        self._rest, self._joints = wiring.rest, clip.followed
        self._bones = [body.bones[joint] for joint in self._joints]
        self._tolerances = KEYED_TOLERANCES if wiring.is_plain else SOLVED_TOLERANCES
        self.distances, self.angles = np.zeros((2, len(self._bones)))

    def add(self, clip: Clip, poses: Floats) -> None:
        """`poses` is (B, F, 4, 4), every bone's matrix on the clip's frames."""
        wanted, shown = clip.changes[self._joints] @ self._rest.matrices[self._bones, None], poses[self._bones]
        distances = length(shown[..., :3, 3] - wanted[..., :3, 3]) / self._rest.size
        self.distances = np.maximum(self.distances, distances.max(axis=1))
        self.angles = np.maximum(self.angles, angle_between(rotation_of(shown), rotation_of(wanted)).max(axis=1))

    @property
    def astray(self) -> list[int]:
        is_near = (self.distances <= self._tolerances[0]) & (self.angles <= self._tolerances[1])
        return [self._bones[row] for row in np.flatnonzero(~is_near)]
