"""Where a clip starts: the spot, the heading, the size and the height of its floor. In the server's space."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats, Y, about, angle_about, length, moving, rotate, rotation_of, transform, twist, unit
from ..server.messages import Path, Understanding
from ..stored import Heights
from .reading import Reading
from .stance import Stance

# In heights of the hips.
ON_THE_FLOOR = 0.25  # a helper below this stands for the floor, and one above it for the body
TOUCHING = 0.03
FLAT_FOOT = np.cos(np.radians(10))


class Feet:
    """The last bone of each leg. Heights are measured from the rest pose's floor, in heights of the hips."""

    def __init__(self, reading: Reading, understanding: Understanding) -> None:
        body, to_server = reading.body, reading.placement.to_server
        self.joints = [limb.joints[-1] for limb in understanding.limbs if limb.kind == "leg"]
        self._ends = transform(to_server, np.array([body.pivots[self.joints], body.tips[self.joints]]))
        self._floor = understanding.floor
        self.hips = transform(to_server, body.pivots[understanding.hips])
        self.unit = max(self.hips[1] - self._floor, 1e-9)

    def soles(self, changes: Floats, scale: float) -> Floats:
        """From changes (..., J, 4, 4), the height of the floor that each foot would touch, as (..., feet)."""
        posed = transform(changes[..., None, self.joints, :, :], self._ends)[..., 1] - self._floor
        return (posed - scale * (self._ends[..., 1] - self._floor)).min(axis=-2) / self.unit

    def is_standing(self, changes: Floats, scale: float) -> bool:
        """Is one of the lowest feet flat? In a jump they hang or are tucked."""
        soles, ups = self.soles(changes, scale), unit(changes[self.joints, :3, 1])
        return bool(((soles < soles.min() + TOUCHING) & (ups[:, 1] > FLAT_FOOT)).any())


@dataclass(frozen=True, eq=False)
class Footing:
    start: Floats  # from the rest pose's place to the clip's
    floor: float  # as `Feet` measures it
    scale: float
    feet: Feet
    is_dropped: bool  # the pose is in mid-air, and the clip is not

    @classmethod
    def of(
        cls, reading: Reading, stance: Stance, understanding: Understanding, roots: list[int], hips_scale: float
    ) -> Self:
        """`roots` are the helpers above the hips, nearest first."""
        body, placement, feet = reading.body, reading.placement, Feet(reading, understanding)
        present = placement.changes_for_server(stance.changes[body.bones])
        pivots = transform(placement.to_server, body.pivots)
        hips = present[understanding.hips] @ placement.changes_for_server(np.linalg.pinv(stance.sway))
        pivot = pivots[understanding.hips]
        spot = transform(hips, pivot)
        scale = hips_scale * ((np.cbrt(abs(np.linalg.det(present[roots[0]]))) if roots else 1.0) or 1.0)
        if understanding.is_fixed:
            return cls(moving(scale * rotation_of(hips), pivot, spot), 0.0, scale, feet, False)
        turn = scale * about(Y, twist(hips[:3, :3], axis=1))
        if not feet.joints:
            return cls(moving(turn, pivot, spot), 0.0, scale, feet, False)

        under_hips = np.array([pivot[0], understanding.floor, pivot[2]])
        grounded = [root for root in roots if pivots[root, 1] - understanding.floor < ON_THE_FLOOR * feet.unit]
        ground = (transform(present[grounded[0]], under_hips)[1] - understanding.floor) / feet.unit if grounded else 0.0
        can_stay_up = feet.is_standing(present, scale) or any(limb.kind == "wing" for limb in understanding.limbs)
        floor, is_dropped = _floor(ground, feet.soles(present, scale).min(), stance.heights, can_stay_up)
        spot[1] = understanding.floor + floor * feet.unit
        return cls(moving(turn, under_hips, spot), floor, scale, feet, is_dropped)

    def onset(self, path: Path | None, understanding: Understanding) -> Floats:
        """Like `start`, but a clip that follows a line starts at its first point, facing along it."""
        if path is None or understanding.is_fixed:
            return self.start
        offsets = (path.points - path.points[0]) * [1, 0, 1]
        if not length(offsets).any():
            return self.start
        along = offsets[(length(offsets) > 1e-3 * length(offsets).max()).argmax()]
        turn = about(Y, angle_about(Y, rotate(self.start, np.array(understanding.forward)), along))
        spot = transform(self.start, self.feet.hips)
        return moving(turn, spot, np.array([path.points[0, 0], spot[1], path.points[0, 2]])) @ self.start

    def heights_of(self, changes: Floats) -> Heights | None:
        """Of a clip (J, F, 4, 4) that starts here."""
        if not self.feet.joints:
            return None
        lowest = self.feet.soles(changes.swapaxes(0, 1), self.scale).min(axis=-1)
        return Heights(float(self.floor), float(lowest.min()), float(lowest.max()))


def _floor(ground: float, sole: float, earlier: Heights | None, can_stay_up: bool) -> tuple[float, bool]:
    """And whether the body drops to it. Feet never lower it: a crouch in FK pushes them through."""
    if earlier and earlier.lowest_step - TOUCHING <= sole <= earlier.highest_step + TOUCHING:
        return max(ground, earlier.floor), False
    if sole < ground + TOUCHING:
        return ground, False
    return (sole, False) if can_stay_up else (ground, sole > ground + ON_THE_FLOOR)
