"""Whether a skeleton's rest pose is a pose of its body, and which of its other poses could stand in for it.

Many captures and game rigs lay every bone along its own axis. At rest such a body is a bundle of parallel lines, and
only its frames unfold it.
"""

from itertools import combinations

import numpy as np

from .arrays import UP, Floats, Ints, length, unit
from .motion import Motion
from .rotations import from_quaternions, rotate
from .skeleton import Skeleton, children_of

COLLAPSED = 1e-3  # of the posed size
ON_THE_LINE = np.cos(np.radians(15))
STRAIGHT_SHARE = 0.8  # of all bone length; feet and clavicles may leave the line. A T-pose has about 0.65
FOLD, FOLD_FROM_HANGING = 60.0, 150.0  # degrees; sitting folds a true pose by 90° or more
FOLDED_SHARE = 0.15
TWIN_TOLERANCE = 0.2  # of a limb's length
ASYMMETRY_COST = 2.0
CLEARLY_BETTER = 0.06
LOPSIDED = 0.1  # of a limb's length


def is_no_pose(skeleton: Skeleton, poses: Motion) -> bool:
    """True if the joints lie in one place at rest, or the bones along one line that no pose comes near."""
    if not len(poses):
        return False
    at_rest = max(np.ptp(skeleton.positions, axis=0).max(), COLLAPSED**2 * skeleton.size)  # less is rounding
    if at_rest < COLLAPSED * np.ptp(poses.positions[0], axis=0).max():
        return True
    figure = _Figure(skeleton)
    bones = figure.bones[figure.is_link]
    if (figure.in_body & (figure.counts == 1)).sum() < 3 or not bones.any():  # a chain may well be straight
        return False
    line = np.linalg.eigh(unit(bones).T @ bones)[1][:, -1]
    # Spread arms or wings may be most of a body's length, but then the trunk crosses their line.
    trunk = figure.bones[figure.is_link & figure.is_middle]
    if not (_lie_along(line, bones, STRAIGHT_SHARE) and _lie_along(line, trunk, 0.5)):
        return False
    fold = FOLD_FROM_HANGING if _limbs_hang(figure, line) else FOLD
    return _measure_folded_share(skeleton, figure, poses, fold) > FOLDED_SHARE


def find_neutral_pose(skeleton: Skeleton, poses: Motion) -> int:
    """The most symmetric, upright and extended of the poses, with Y up. The first, unless another is clearly better."""
    figure = _Figure(skeleton)
    points = figure.pose(poses)
    costs = ASYMMETRY_COST * _measure_asymmetry(figure, points) + _measure_stoop(figure, points)
    costs += _measure_bend(figure, points)
    return int(costs.argmin()) if costs.min() < costs[0] - CLEARLY_BETTER else 0


def is_lopsided(skeleton: Skeleton) -> bool:
    """Whether its twin limbs are far from mirror images at rest, as in the middle of a step."""
    figure = _Figure(skeleton)
    at_rest = Motion(1.0, np.tile([0.0, 0.0, 0.0, 1.0], (1, len(skeleton), 1)), skeleton.positions[None])
    return bool(_measure_asymmetry(figure, figure.pose(at_rest))[0] > LOPSIDED)


class _Figure:
    """P points: the joints, then the known tips of those without children.

    bones      (P, 3) from each point's parent to it, at rest
    carried    (P,) the length of the bones below it
    counts     (P,) the number of points from it down
    hips       the point where the body starts. What is above or beside it only places the body, or is a helper
    twins      pairs of limbs that are alike, each as its points from the top down
    in_body    (P,) whether it is the hips or below them
    is_middle  (P,) whether it is in the body but in no twin
    is_link    (P,) whether it is the main way on from its parent, so that the line to it is a bone and not a width
    """

    def __init__(self, skeleton: Skeleton) -> None:
        is_last = np.array([not below for below in skeleton.children])
        self._tipped = np.flatnonzero(is_last & ~np.isnan(skeleton.tips[:, 0]))
        self.parents: Ints = np.concatenate([skeleton.parents, self._tipped])
        self.children = children_of(self.parents)
        self.order = [*skeleton.order, *range(len(skeleton), len(self.parents))]
        rest = np.concatenate([skeleton.positions, skeleton.tips[self._tipped]])
        self.bones: Floats = np.where(self.parents[:, None] < 0, 0, rest - rest[self.parents])
        self._lengths = length(self.bones)
        self.carried: Floats = np.zeros(len(rest))
        self.counts: Ints = np.ones(len(rest), int)
        for point in reversed(self.order):
            if (parent := self.parents[point]) >= 0:
                self.carried[parent] += self.carried[point] + self._lengths[point]
                self.counts[parent] += self.counts[point]

        self.hips = self._find_hips()
        self.twins: list[tuple[list[int], list[int]]] = []
        middle = [self.hips]
        for point in middle:
            pairs = self._pair_children(point)
            self.twins += [(self._list_limb(one), self._list_limb(other)) for one, other in pairs]
            middle += [child for child in self.children[point] if not any(child in pair for pair in pairs)]
        body, tops = self._list_limb(self.hips), {limb[0] for pair in self.twins for limb in pair}
        ways_on = ([child for child in self.children[point] if child not in tops] for point in body)
        links = [max(ways, key=self._rank) for ways in ways_on if ways]
        self.in_body, self.is_middle, self.is_link = (
            np.isin(np.arange(len(rest)), points) for points in (body, middle, links)
        )

    def pose(self, poses: Motion) -> Floats:
        """(F, P, 3)"""
        spokes = rotate(from_quaternions(poses.rotations)[:, self._tipped], self.bones[poses.positions.shape[1] :])
        return np.concatenate([poses.positions, poses.positions[:, self._tipped] + spokes], axis=1)

    def _rank(self, point: int) -> tuple[int, float]:
        return self.counts[point], self._lengths[point] + self.carried[point]

    def _find_hips(self) -> int:
        """Of the points that carry most of the rig: the first with twins, or else the first fork, or else the root."""
        stem = [max(np.flatnonzero(self.parents < 0).tolist(), key=self._rank)]
        for point in stem:
            stem += [child for child in self.children[point] if 2 * self.counts[child] > self.counts[stem[0]]]
        forks = [point for point in stem if len(self.children[point]) > 1]
        return next(filter(self._pair_children, forks), (forks or stem)[0])

    def _pair_children(self, point: int) -> list[tuple[int, int]]:
        """By their lengths alone, which hold in any pose."""
        carried, lengths = self.carried, self._lengths
        misfits = [
            ((abs(carried[one] - carried[other]) + abs(lengths[one] - lengths[other])) / carried[one], one, other)
            for one, other in combinations([child for child in self.children[point] if carried[child] > 0], 2)
            if self.counts[one] == self.counts[other]
        ]
        pairs, single = [], set(self.children[point])
        for misfit, one, other in sorted(misfits):
            if misfit < TWIN_TOLERANCE and {one, other} <= single:
                single -= {one, other}
                pairs.append((one, other))
        return pairs

    def _list_limb(self, top: int) -> list[int]:
        limb = [top]
        for point in limb:
            limb.extend(sorted(self.children[point], key=lambda child: self.counts[child]))
        return limb


def _lie_along(line: Floats, bones: Floats, share: float) -> bool:
    """Whether so much of their length does, either way round."""
    return bool(length(bones[np.abs(unit(bones) @ line) > ON_THE_LINE]).sum() >= share * length(bones).sum())


def _limbs_hang(figure: _Figure, line: Floats) -> bool:
    """Whether all limbs run against the trunk, as in the one true pose that is straight: standing, with arms down."""
    trunk = figure.bones[figure.is_middle & figure.is_link].sum(axis=0) @ line
    limbs = [limb for pair in figure.twins for limb in pair]
    longest = max((figure.carried[limb[0]] for limb in limbs), default=0)
    runs = [figure.bones[limb[1:]].sum(axis=0) @ line for limb in limbs if figure.carried[limb[0]] > 0.3 * longest]
    return bool(runs) and all(run * trunk < 0 for run in runs)


def _measure_folded_share(skeleton: Skeleton, figure: _Figure, poses: Motion, degrees: float) -> float:
    """The share of bone length that is below a joint which every pose turns by so much against its parent."""
    quaternions = unit(poses.rotations)
    half_cosines = np.abs((quaternions * quaternions[:, skeleton.parents]).sum(axis=-1)).max(axis=0)
    is_folded = half_cosines < np.cos(np.radians(degrees) / 2)
    folded = np.zeros(len(figure.parents))
    for joint in reversed(skeleton.order):
        if joint != figure.hips and figure.in_body[joint]:  # the turn of the hips is that of the whole body
            folded[figure.parents[joint]] += figure.carried[joint] if is_folded[joint] else folded[joint]
    return float(folded[figure.hips] / figure.carried[figure.hips])


def _measure_asymmetry(figure: _Figure, points: Floats) -> Floats:
    """(F,) how far the points are from their twins' images in the best mirror, in lengths of the longest limb."""
    if not figure.twins:
        return np.zeros(len(points))
    middle = np.flatnonzero(figure.is_middle).tolist()
    one, other = (points[:, middle + [point for pair in figure.twins for point in pair[side]]] for side in (0, 1))
    # With gaps g between twins and sums s about their mean, a mirror with the normal n leaves the squared error
    #   |g|² - (g · n)² + (s · n)²,  which is least for the first eigenvector of  Σ s sᵀ - g gᵀ.
    gaps, sums = one - other, one + other - (one + other).mean(axis=1, keepdims=True)
    least = np.linalg.eigvalsh(sums.swapaxes(1, 2) @ sums - gaps.swapaxes(1, 2) @ gaps)[:, 0]
    errors = np.sqrt(np.maximum((gaps**2).sum(axis=(1, 2)) + least, 0) / gaps.shape[1])
    return errors / max(figure.carried[limb[0]] for limb, _ in figure.twins)


def _measure_stoop(figure: _Figure, points: Floats) -> Floats:
    """(F,) how far the head is below its usual height. More than that earns nothing, or a horse would rear."""
    heights = points @ UP
    heights = heights[:, figure.is_middle] - heights[:, figure.in_body].min(axis=1, keepdims=True)
    head = heights[:, heights.mean(axis=0).argmax()]
    usual = np.quantile(head, 0.8, method="higher")
    return np.maximum(usual - head, 0) / max(usual, 1e-30)


def _measure_bend(figure: _Figure, points: Floats) -> Floats:
    """(F,) by what share the trunk and the limbs fall short of straight lines."""
    is_link, starts = figure.is_link, np.arange(len(figure.parents))
    for point in figure.order:
        if is_link[point]:
            starts[point] = starts[figure.parents[point]]
    is_end = is_link & ~np.isin(np.arange(len(is_link)), figure.parents[is_link])
    spans = length(points[:, is_end] - points[:, starts[is_end]]).sum(axis=1)
    lengths = length(points[:, is_link] - points[:, figure.parents[is_link]]).sum(axis=1)
    return (lengths - spans) / np.maximum(lengths, 1e-30)
