"""Ways to hold the arms, by which such gestures are found among other captures, and recognised in a take.

They are directions against the chest and not places, so that they mean the same on any build.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, unit
from .tracks import Tracks

TOLERANCE = 30.0  # degrees
POSED = 13  # frames for which a pose must be kept


@dataclass(frozen=True)
class ArmPose:
    """Directions are outward, up and forward."""

    upper_arm: tuple[float, float, float]
    forearm: tuple[float, float, float]
    has_both: bool = True

    def measure(self, tracks: Tracks) -> Floats:
        """(F,), or (F, 2) for one arm: 2 in this very pose, and 1 where a bone is as far off as it may be."""
        cosines = (tracks.arm_directions * unit(np.array([self.upper_arm, self.forearm]))).sum(axis=-1)
        nearness = 2 - np.degrees(np.arccos(cosines.min(axis=-1).clip(-1, 1))) / TOLERANCE
        return nearness.min(axis=1) if self.has_both else nearness


ARM_POSES = {
    "hands on hips": ArmPose((0.68, -0.65, -0.35), (-0.52, -0.68, 0.5)),
    "arms folded": ArmPose((-0.1, -0.85, 0.5), (-0.95, 0.2, 0.25)),
    "hands on face": ArmPose((-0.05, -0.8, 0.6), (-0.3, 0.85, -0.4)),
    "hands joined": ArmPose((0.1, -0.9, 0.35), (-0.6, 0.65, 0.45)),
    "palms shown": ArmPose((0.75, -0.55, 0.35), (0.05, 0.95, 0.3)),
    "arms spread": ArmPose((0.95, -0.25, 0.15), (0.9, 0.1, 0.4)),
    "face shielded": ArmPose((0.1, 0.2, 0.95), (-0.7, 0.7, 0.0)),
    "hand at brow": ArmPose((0.87, 0.1, 0.47), (-0.85, 0.52, 0.05), has_both=False),
    "hand held out": ArmPose((0.15, -0.85, 0.5), (-0.1, 0.45, 0.9), has_both=False),
    "wrist in view": ArmPose((0.33, -0.85, 0.4), (-0.78, 0.32, 0.54), has_both=False),
}
