"""The joints that matter, as a forest whose bones all have tips."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, length
from .body import MIRROR
from .name_hints import SIDES, Hint, side

NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Some of a skeleton's joints, under their skeleton indices. All but `parents` cover all of its joints."""

    parents: dict[int, int]
    hints: tuple[Hint, ...]
    stems: tuple[tuple[str, str], ...]  # as `read_stems` gives them
    weights: Floats  # shares of the whole skin; NaN where unknown
    heads: Floats
    tips: Floats

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """The roots are the children of NO_PARENT."""
        children: dict[int, list[int]] = {joint: [] for joint in (NO_PARENT, *self.parents)}
        for joint, parent in self.parents.items():
            children[parent].append(joint)
        return children

    @cached_property
    def size(self) -> float:
        """Never zero: joints that all lie in one place get a sliver of their whole skeleton's size."""
        own, whole = self.points(list(self.parents)), np.concatenate([self.heads, self.tips])
        return float(max(np.ptp(own, axis=0).max(), 1e-3 * np.ptp(whole, axis=0).max()))

    @cached_property
    def floor(self) -> float:
        return float(self.points(list(self.parents))[:, 1].min())

    @cached_property
    def reach(self) -> dict[int, float]:
        """Length of the longest run of bones from each joint."""
        reach: dict[int, float] = {}
        for joint in reversed(self.descendants(NO_PARENT)[1:]):
            onward = [self.distance(joint, child) + reach[child] for child in self.children[joint]]
            reach[joint] = max([self.bone_length(joint), *onward])
        return reach

    def points(self, joints: list[int]) -> Floats:
        return np.concatenate([self.heads[joints], self.tips[joints]])

    def distance(self, joint: int, other: int) -> float:
        return math.dist(self.heads[joint].tolist(), self.heads[other].tolist())

    def bone_length(self, joint: int) -> float:
        return math.dist(self.tips[joint].tolist(), self.heads[joint].tolist())

    def gaps(self, joints: list[int], point: Floats) -> Floats:
        """Distances from a point to the joints' bones."""
        heads, bones = self.heads[joints], self.tips[joints] - self.heads[joints]
        along = ((point - heads) * bones).sum(1) / np.maximum((bones * bones).sum(1), 1e-30)
        return length(heads + np.clip(along, 0, 1)[:, None] * bones - point)

    def descendants(self, joint: int) -> list[int]:
        """The joint and all below it, parents first."""
        found = [joint]
        for member in found:
            found.extend(self.children[member])
        return found

    def ancestors(self, joint: int) -> list[int]:
        """The joint and all above it, the root last."""
        found = [joint]
        while self.parents[found[-1]] != NO_PARENT:
            found.append(self.parents[found[-1]])
        return found

    def path(self, start: int, end: int) -> list[int]:
        up, down = self.ancestors(start), self.ancestors(end)
        shared = len(set(up) & set(down))
        return up[: len(up) - shared + 1] + down[: len(down) - shared][::-1]

    def pivot(self, joint: int, neighbour: int) -> Floats:
        """The point about which two adjacent bones turn against each other."""
        return self.heads[joint if self.parents[joint] == neighbour else neighbour]

    def without(self, branches: list[int]) -> "Tree":
        gone = {joint for branch in branches for joint in self.descendants(branch)}
        return replace(self, parents={joint: parent for joint, parent in self.parents.items() if joint not in gone})

    def rotate(self, rotation: Floats) -> "Tree":
        return replace(self, heads=self.heads @ rotation.T, tips=self.tips @ rotation.T)

    def mirror(self) -> "Tree":
        """In X, with left and right swapped in the names too."""
        hints = tuple(hint ^ SIDES if side(hint) else hint for hint in self.hints)
        return replace(self.rotate(np.diag(MIRROR)), hints=hints)
