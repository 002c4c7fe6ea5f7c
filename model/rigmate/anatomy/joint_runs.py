"""Rows of joints, and how they are cut into the few bones that the model sees."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..core.arrays import Bools, Floats, length, unit
from .tree import Tree

MISSING = -1  # in place of a joint that only the twin of a limb has
STRAIGHT = np.cos(np.radians(1))


@dataclass(frozen=True, eq=False)
class JointRun:
    """Rig joints in a row, with the line through them: joint i's bone goes from point i to point i + 1."""

    joints: list[int]
    points: Floats

    @classmethod
    def through(cls, tree: Tree, joints: list[int]) -> "JointRun":
        """From head to head, and on to the last one's tip."""
        return cls(joints, np.concatenate([tree.heads[joints], tree.tips[joints[-1:]]]))

    def __len__(self) -> int:
        return len(self.joints)

    def __getitem__(self, span: slice) -> "JointRun":
        start, stop, _ = span.indices(len(self))
        return JointRun(self.joints[span], self.points[start : stop + 1])

    @cached_property
    def vectors(self) -> Floats:
        return self.points[1:] - self.points[:-1]

    @cached_property
    def lengths(self) -> Floats:
        return length(self.vectors)

    @cached_property
    def length(self) -> float:
        return float(self.lengths.sum())

    @property
    def chord(self) -> Floats:
        return self.points[-1] - self.points[0]

    @property
    def descent(self) -> float:
        """1 for straight down, 0 for level."""
        return float(-self.chord[1]) / self.length if self.length else 0.0

    @cached_property
    def alignments(self) -> Floats:
        """The cosine of the bend at each joint but the first."""
        directions = unit(self.vectors)
        return (directions[1:] * directions[:-1]).sum(axis=1)

    def only(self, kept: Bools) -> "JointRun":
        """The bone before a dropped joint takes over its length."""
        return JointRun(np.array(self.joints, int)[kept].tolist(), self.points[[*np.flatnonzero(kept), -1]])

    def without_missing_joints(self) -> "JointRun":
        """Its ends stay where they are, even if no joint is left."""
        joints = [joint for joint in self.joints if joint != MISSING]
        return JointRun(joints, self.points[[*range(max(len(joints), 1)), -1]])

    def point_along(self, vector: Floats) -> "JointRun":
        """Its first joint alone, with that for its bone."""
        return JointRun(self.joints[:1], self.points[0] + np.outer([0, 1], vector))

    def drop_empty_bones(self) -> "JointRun":
        """Of several joints in one place, the last one stays. At the run's end, none does: they only mark it."""
        has_length = self.lengths > 1e-3 * self.length
        return self.only(has_length) if has_length.any() else self[:1]

    def cut(self, most: int, at_bends: bool = False) -> list["JointRun"]:
        """At most so many stretches of about equal length; `at_bends` if there are enough of those."""
        if len(self) <= most:
            return [self[i : i + 1] for i in range(len(self))]
        along: Floats = np.concatenate([[0], np.cumsum(self.lengths)])
        bends = 1 + np.flatnonzero(self.alignments < STRAIGHT)
        places = bends if at_bends and len(bends) >= most - 1 else np.arange(1, len(self))
        cuts = [0]
        for stretch in range(1, most):
            choices = places[: len(places) - (most - stretch) + 1]
            choices = choices[choices > cuts[-1]]
            cuts.append(int(choices[np.abs(along[choices] - along[-1] * stretch / most).argmin()]))
        return [self[start:stop] for start, stop in pairwise([*cuts, len(self)])]
