"""The joints that matter, as a forest whose bones all have tips."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, length
from ..core.skeleton import Skeleton
from . import names

NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Some of a skeleton's joints, under their skeleton indices. `heads` and `tips` cover all of its joints."""

    names: tuple[str, ...]
    parents: dict[int, int]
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
        return float(length(self.heads[joint] - self.heads[other]))

    def bone_length(self, joint: int) -> float:
        return float(length(self.tips[joint] - self.heads[joint]))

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

    def turned(self, rotation: Floats) -> "Tree":
        return replace(self, heads=self.heads @ rotation.T, tips=self.tips @ rotation.T)


def skinned_tree(skeleton: Skeleton) -> Tree:
    """Drops controls, end markers, cloth and hair, unless a part of the body hangs from them."""
    # Where weights are unknown, all but the obvious controls count as skinned.
    controls = np.where(np.isnan(skeleton.weights), list(map(names.is_control, skeleton.names)), skeleton.weights == 0)
    skinned = ~controls & ~np.array(list(map(names.is_dressing, skeleton.names)))
    points = np.concatenate([skeleton.positions[skinned], skeleton.tips[skinned]])
    if skinned.sum() < 2 or (np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max() < 1e-3 * skeleton.size:
        skinned[:] = True
    kept = skinned.copy()
    for joint in reversed(skeleton.order):
        if kept[joint] and skeleton.parents[joint] != NO_PARENT:
            kept[skeleton.parents[joint]] = True

    tips = skeleton.tips.copy()
    for joint in np.flatnonzero(np.isnan(tips[:, 0])):
        children = [child for child in skeleton.children[joint] if kept[child]] or list(skeleton.children[joint])
        tips[joint] = skeleton.positions[children or [joint]].mean(axis=0)
    for joint in np.flatnonzero(kept):
        if not any(kept[child] for child in skeleton.children[joint]):
            tips[joint] = _without_prop(skeleton, joint, tips[joint])
    parents = {joint: int(skeleton.parents[joint]) for joint in skeleton.order if kept[joint]}
    return Tree(skeleton.names, parents, skeleton.positions, tips)


def _without_prop(skeleton: Skeleton, leaf: int, tip: Floats) -> Floats:
    """A last bone that is longer than the three before it, and sits on a short one, is shaped by what it holds."""
    line = [leaf]
    while len(line) < 4 and skeleton.parents[line[-1]] != NO_PARENT:
        line.append(int(skeleton.parents[line[-1]]))
    spans = length(np.diff(skeleton.positions[line], axis=0))
    head, extent = skeleton.positions[leaf], length(tip - skeleton.positions[leaf])
    if len(spans) == 3 and extent > max(spans.sum(), 4.5 * spans[0]):
        return head + (tip - head) * spans.mean() / 2 / extent
    return tip
