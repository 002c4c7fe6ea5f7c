"""A hierarchy as points and limbs, for judging its shape."""

import numpy as np

from ...core.arrays import Floats, Ints, length
from ...core.rotations import rotate
from ...core.skeleton import children_of
from .document import Joint


class StickFigure:
    """P points: the J joints, then the End Sites.

    end_sites  (J, 3) from each joint to its tip; NaN where it has none
    parents    (P,)
    zero_pose  (P, 3)
    ends       the points without children
    twins      the ends that have a likeness, as a left limb has in the right
    """

    def __init__(self, joints: list[Joint]) -> None:
        self.end_sites = np.full((len(joints), 3), np.nan)
        heads = np.zeros((len(joints), 3))
        for index, joint in enumerate(joints):
            heads[index] = joint.offset + (heads[joint.parent] if joint.parent >= 0 else 0)
            if joint.end_site is not None and joint.end_site.any():  # exporters write zeros when they do not know
                self.end_sites[index] = joint.end_site
        self._tipped = np.flatnonzero(~np.isnan(self.end_sites[:, 0]))
        self.parents: Ints = np.array([*(joint.parent for joint in joints), *self._tipped])
        self.zero_pose = self.points(np.tile(np.eye(3), (len(joints), 1, 1)), heads)
        children = children_of(self.parents)
        self.ends: Ints = np.array([point for point, below in enumerate(children) if not below])
        self.twins = self._twins()

    def points(self, turns: Floats, heads: Floats) -> Floats:
        """(..., P, 3) from the joints' rotations (..., J, 3, 3) and positions (..., J, 3)."""
        tips = heads[..., self._tipped, :] + rotate(turns[..., self._tipped, :, :], self.end_sites[self._tipped])
        return np.concatenate([heads, tips], axis=-2)

    def _twins(self) -> Ints:
        """Ends as many bones and about as far from the root as another."""
        depths, reaches = np.zeros((2, len(self.parents)))
        for point, parent in enumerate(self.parents):
            if parent >= 0:
                depths[point] = depths[parent] + 1
                reaches[point] = reaches[parent] + length(self.zero_pose[point] - self.zero_pose[parent])
        depths, reaches = depths[self.ends], reaches[self.ends]
        alike = (depths[:, None] == depths) & np.isclose(reaches[:, None], reaches, rtol=0.1, atol=0)
        return self.ends[(alike.sum(axis=1) > 1) & (depths > 1)]
